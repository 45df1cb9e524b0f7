"""Finds what hangs on one person's account, in the files of a repository as they stand."""
