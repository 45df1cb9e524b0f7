"""Brings memory up to today's format."""
