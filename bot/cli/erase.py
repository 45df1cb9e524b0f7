"""`keystone erase`."""

from typing import Annotated

import typer

from bot.assistant.audit import record
from bot.cli.options import OrgOption, open_keystone
from keystone_graph.access.viewer import UNRESTRICTED
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.lookup import Unknown
from keystone_graph.base.errors import KeystoneError
from keystone_graph.ingest.erase import erase_person


def erase(
    person: Annotated[str, typer.Argument(help="Their login or name.")],
    org: OrgOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Take a person out of the graph and out of memory, for good."""
    from bot.admin.kept_backups import keep_backup, kept_backups

    with open_keystone() as keystone:
        context = Context(keystone.org(org), UNRESTRICTED)
        try:
            found = context.person(person)
        except Unknown as unknown:
            choices = f" Choose from: {', '.join(unknown.choices)}." if unknown.choices else ""
            raise KeystoneError(f"“{person}” is not exactly one person.{choices}") from None
        question = f"Erase {found.name} ({found.id}), with every note and plan about them?"
        if not yes:
            typer.confirm(question, abort=True)
        erase_person(context.snapshot, found)
        record(keystone, actor=context.caller.id, action="erase", org=context.org.name)
        print(f"{found.name} is erased, and stays out of later syncs.")
        home = keystone.settings.home
        for folder in (home / "backups", home / "replaced", home / "damaged"):
            if any(folder.glob("*")):
                print(f"Earlier copies in {folder} still hold what was erased.")
        if kept_backups(keystone):
            keep_backup(keystone)  # so that restoring the newest does not bring them back
