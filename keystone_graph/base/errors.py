"""Errors that are shown to the user."""

from collections.abc import Iterator
from contextlib import contextmanager


class KeystoneError(Exception):
    """Its message names the cause and the cure, and is shown as it is, with no traceback."""

    field: str | None = None  # the argument at fault, beside which a dialog shows it


@contextmanager
def blaming_field(field: str) -> Iterator[None]:
    try:
        yield
    except KeystoneError as error:
        error.field = error.field or field
        raise


class DatabaseDown(KeystoneError):
    """FalkorDB cannot be reached, or cannot take a write."""


class NoRepositories(KeystoneError):
    """An organisation has no source to read."""


class NoUsableHistory(KeystoneError):
    """Nothing that was read is work by a person."""


class Refused(KeystoneError):
    """The caller may not do this, or not here."""
