"""Written text in one shape, wherever it was written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Protocol

from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.directory import Directory
from keystone_graph.analysis.mentions import mentions_in
from keystone_graph.base.statements import Statement
from keystone_graph.memory.questions import Question


@dataclass(frozen=True)
class Writing:
    """A document, a page, a note, an answer or a message."""

    kind: str
    id: str
    source: str  # how a card cites it
    text: str = ""
    url: str | None = None
    modules: Sequence[str] | None = None  # None where they are still to be read from the text
    title: str = ""  # an answer's question, or a thread's first message
    day: date | None = None
    writer: str | None = None
    person: str | None = None
    question: Question | None = None
    statements: Sequence[Statement] | None = None  # where they have been extracted already

    def about(self, directory: Directory) -> Sequence[str]:
        if self.modules is not None:
            return self.modules
        return [module.id for module in mentions_in(directory, f"{self.text} {self.title}").modules]


class WrittenSource(Protocol):
    @property
    def name(self) -> str:
        """What a card calls this source if it fails."""

    def read(self, viewer: Viewer) -> Iterable[Writing]:
        """Gives only what the viewer may see."""
