"""Traces of what only one person may know: doubtful comments and unexplained reverts."""
