"""Errors that are shown to the user."""


class KeystoneError(Exception):
    """Its message names the cause and the cure, and is shown as it is, with no traceback."""


class DatabaseDown(KeystoneError):
    """FalkorDB cannot be reached, or cannot take a write."""


class NoRepositories(KeystoneError):
    """An organisation has no source to read."""


class NoUsableHistory(KeystoneError):
    """Nothing that was read is work by a person."""


class Refused(KeystoneError):
    """The caller may not do this, or not here."""
