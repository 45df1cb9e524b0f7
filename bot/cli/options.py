"""What the commands share."""

import importlib
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bot.app import KeystoneApp

OrgOption = Annotated[
    str | None,
    typer.Option("--org", metavar="NAME", help="The organisation, if there are several."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_keystone() -> "KeystoneApp":
    """Import what needs the database after this, so that the server starts during the imports."""
    from bot.settings import load_settings, secret_value
    from keystone_graph.db.joining import embedded_starting

    settings = load_settings()
    is_embedded = not secret_value(settings.env.falkordb_url)
    with embedded_starting(settings.home) if is_embedded else nullcontext():
        _import_without("redis", "opentelemetry")  # for metrics that Keystone never turns on
        from bot.app import KeystoneApp
        from keystone_graph.memory.org import awaits_migration

        keystone = KeystoneApp(settings)
    try:
        if awaits_migration(keystone.database):
            from bot.admin.kept_backups import keep_backup

            keep_backup(keystone)
        keystone.keep_to_its_settings()
    except BaseException:
        keystone.close()
        raise
    return keystone


def _import_without(package: str, optional: str) -> None:
    """As if the package that it can do without were not installed."""
    if optional not in sys.modules:
        sys.modules[optional] = None  # type: ignore[assignment]
        try:
            importlib.import_module(package)
        finally:
            del sys.modules[optional]
