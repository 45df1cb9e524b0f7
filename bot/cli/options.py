"""What the commands share."""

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
    from bot.app import KeystoneApp
    from bot.settings import load_settings

    keystone = KeystoneApp(load_settings())
    try:
        keystone.keep_to_its_settings()
    except BaseException:
        keystone.close()
        raise
    return keystone
