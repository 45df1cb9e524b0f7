"""What this machine remembers of the graph that it last wrote, so that it can write less next time.

Each file names the revision that it describes. After another machine's sync, or a kill just before
the graph was to change, the graph has another one, and is then built whole.
"""

from pathlib import Path

from msgspec import Struct

from keystone_graph.db.column_files import load_columns, save_columns
from keystone_graph.db.parts import Ledger
from keystone_graph.db.writers import NeedsWholeLoad
from keystone_graph.ingest.builder.dependencies import Dependencies
from keystone_graph.ingest.builder.pages import Mentionable
from keystone_graph.ingest.builder.summary import Summary
from keystone_graph.ingest.builder.usage import Usage

# Raise it whenever the same facts give other rows.
ROWS_VERSION = 7


class RepoState(Struct):
    revision: str  # in which its rows were last written
    facts_digest: str
    rows_digest: str
    usage: Usage
    summary: Summary
    mentionable: Mentionable | None  # only where there are pages


class State(Struct):
    revision: str = ""
    repos: dict[str, RepoState] = {}  # by key
    ledger: Ledger = {}  # of the rows that span repositories
    dependencies: Dependencies | None = None


def load_state(folder: Path, revision: str) -> State | None:
    state = load_columns(folder / "built", ROWS_VERSION, State)
    return state if state and state.revision == revision else None


def save_state(folder: Path, state: State) -> None:
    save_columns(folder / "built", ROWS_VERSION, state)


def load_ledger(folder: Path, repo: RepoState) -> Ledger:
    found = load_columns(folder / "rows", ROWS_VERSION, tuple[str, Ledger])
    if not found or found[0] != repo.revision:
        raise NeedsWholeLoad
    return found[1]


def save_ledger(folder: Path, revision: str, ledger: Ledger) -> None:
    save_columns(folder / "rows", ROWS_VERSION, (revision, ledger))
