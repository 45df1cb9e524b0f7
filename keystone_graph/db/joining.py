"""The ways to the embedded server. They need no Redis client, which is slow to import."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from keystone_graph.base.errors import DatabaseDown

if TYPE_CHECKING:
    from keystone_graph.db.embedded import EmbeddedServer


@contextmanager
def embedded_starting(home: Path) -> Iterator[None]:
    """Has the server load its files meanwhile. Any fault is left for the Database to report."""
    with ExitStack() as joined:
        with suppress(DatabaseDown, OSError):
            server = join_embedded(home)
            joined.callback(server.leave)
            server.launch()
        yield


def join_embedded(home: Path) -> "EmbeddedServer":
    try:
        from keystone_graph.db.embedded import EmbeddedServer
    except ImportError:
        raise DatabaseDown(
            "There is no embedded FalkorDB for this platform. Set FALKORDB_URL to a server."
        ) from None
    try:
        return EmbeddedServer(home / "db")
    except OSError as error:
        raise DatabaseDown(
            f"Cannot keep data in {home} ({error.strerror}). "
            "Set KEYSTONE_HOME to a folder that you can write to."
        ) from None
