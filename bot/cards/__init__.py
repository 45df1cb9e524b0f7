"""Turns results into Block Kit. Nothing here reads the database."""
