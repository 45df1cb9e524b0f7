"""Traces of what only one person may know: warning comments and unexplained reverts."""
