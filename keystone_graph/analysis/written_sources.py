"""Where knowledge is written down. A wiki or a tracker would be one more `WrittenSource`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.directory import Directory, Module
from keystone_graph.base.statements import Statement


@dataclass(frozen=True)
class Writing:
    """One document, note or message."""

    title: str
    url: str | None
    modules: Sequence[str]  # those of the modules asked for that it is about
    statements: Sequence[Statement]
    has_lines: bool = False  # whether a link can point at one of its lines


class WrittenSource(Protocol):
    @property
    def name(self) -> str:
        """What a card calls this source if it fails."""

    def read(
        self, directory: Directory, modules: Sequence[Module], viewer: Viewer
    ) -> Iterable[Writing]:
        """Gives only what the viewer may see.

        `mentions_in` ties a free text to its modules.
        """
