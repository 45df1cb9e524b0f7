"""One card for each kind of result. The registry finds every one that a module here declares."""
