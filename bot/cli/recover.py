"""`keystone recover`."""

from typing import Annotated

import typer

from keystone_graph.base.errors import KeystoneError


def recover(
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on without what is missing.")
    ] = False,
) -> None:
    """Save what is whole in the embedded database's damaged files, and keep a copy of them."""
    from bot.admin.kept_backups import missing_memory
    from bot.app import KeystoneApp
    from bot.assistant import audit
    from bot.settings import load_settings
    from keystone_graph.db.joining import join_embedded
    from keystone_graph.db.log_files import DamagedFiles
    from keystone_graph.memory.org import synced_orgs

    settings = load_settings()
    try:
        keystone = KeystoneApp(settings)
        print("The database opens, so no file was changed.")
    except DamagedFiles:
        server = join_embedded(settings.home)
        try:
            copy = server.recover(settings.home / "damaged")
            keystone = KeystoneApp(settings)
        finally:
            server.leave()
        print(f"Recovered all that was whole. The damaged files are kept in {copy}.")
    with keystone:
        if not keystone.loss.is_missing():
            print("Nothing is known to be missing.")
            return
        if not accept_loss:
            raise KeystoneError(missing_memory(keystone))
        for name in synced_orgs(keystone.database):
            keystone.org(name).memory.exists()  # opening it starts one that is gone
        keystone.loss.settle()
        audit.record(keystone, actor="operator", action="accept loss", org=None)
    print("Going on without what is missing. Bring the facts up to date with: keystone sync")
