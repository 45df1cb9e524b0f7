"""Brings memory up to today's format. Nothing else reads an older one."""
