"""Replays history, to see whether the ranking names those who went on to do the work."""
