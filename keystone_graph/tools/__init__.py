"""The tools. The catalog finds every one that a module here declares."""
