"""What every forge has in common. Each has a folder of its own beside this one."""
