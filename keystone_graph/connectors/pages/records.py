"""A page or ticket, whichever service holds it. Times are epoch seconds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from keystone_graph.base.readers import Readers
from keystone_graph.base.text import printable, sanitize, shorten

MAX_CHARACTERS = 50_000  # of a page with its comments
MAX_COMMENTS = 200
_MAX_TITLE = 300


class Writer(Struct, frozen=True):
    name: str
    address: str | None = None  # services may hide it


class Part(Struct, frozen=True):
    """A page's body, or one comment."""

    text: str  # blank lines part paragraphs; "# " begins a heading, "- " an item, ``` code
    writer: Writer | None
    at: int


class Page(Struct, frozen=True, kw_only=True):
    id: str  # "jira:10012": unique over all services, and the same after a move
    kind: Literal["page", "ticket"]
    title: str
    url: str
    at: int  # of the last change
    body: Part
    comments: tuple[Part, ...] = ()  # oldest first, and none by a bot
    editors: tuple[Writer, ...] = ()  # beside the writer; of a ticket, those who commented
    cut: bool = False
    key: str | None = None  # of a ticket: "PAY-12"
    open: bool | None = None  # of a ticket
    assignee: Writer | None = None
    # From the settings, whenever the cache is opened. Until then nobody may see the page.
    source: str = ""  # "Jira PAY"
    audience: Readers = ()

    @property
    def writer(self) -> Writer | None:
        """Who last changed a page, or who filed a ticket. None for a bot or an unknown account."""
        return self.body.writer

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for part in (self.body, *self.comments) if part.text)

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts)


class Trial(NamedTuple):
    """A request that changes nothing, and that is refused for want of one permission."""

    needs: str
    request: Callable[[], object]
    optional: bool = False  # a sync works without it, but reads less


class PageReader(Protocol):
    """One space, database, project or team."""

    private: bool = False  # after `check`: the service shows it only to its own members
    unchecked: int = 0  # after `versions`: pages left out since their restrictions are unknown

    def check(self) -> None:
        """Raises a KeystoneError unless it exists and the credentials may read it."""

    def trials(self) -> Iterator[Trial]:
        """One for each kind of request that a sync makes beyond those of `check`."""

    def versions(self) -> dict[str, str]:
        """The service's id of every page in scope, with a text that changes when the page does."""

    def read(self, ids: Sequence[str]) -> Iterator[Page]:
        """Those of the pages that are still in scope."""


class TicketWriter(Protocol):
    def trials(self) -> Iterator[Trial]:
        """One for each permission that opening a ticket takes."""

    def open_ticket(self, key: str, title: str, body: str) -> str:
        """The URL of the ticket for this key, new or from an earlier call."""


def writer_of(name: str | None, address: str | None) -> Writer | None:
    name = shorten(" ".join(sanitize(name or address or "").split()), _MAX_TITLE)
    return Writer(name, printable(address or "").strip() or None) if name else None


def batches(ids: Sequence[str], size: int) -> Iterable[list[str]]:
    return (list(ids[start : start + size]) for start in range(0, len(ids), size))


def fit_to_keep(page: Page) -> Page:
    """Within the limits, and with no secret, address or control character in its text."""
    comments = sorted((one for one in page.comments if one.text), key=lambda one: one.at)
    room, cut, parts = MAX_CHARACTERS, page.cut or len(comments) > MAX_COMMENTS, []
    for part in (page.body, *comments[:MAX_COMMENTS]):
        text = sanitize(part.text)
        cut = cut or len(text) > room
        parts.append(replace(part, text=text[:room]))
        room = max(0, room - len(text) - 2)
    url = "".join(printable(page.url).split())
    return replace(
        page,
        title=shorten(" ".join(sanitize(page.title).split()), _MAX_TITLE) or "Untitled",
        url=url if url.startswith(("https://", "http://")) else "",
        body=parts[0],
        comments=tuple(part for part in parts[1:] if part.text),
        editors=tuple(one for one in dict.fromkeys(page.editors) if one != page.writer),
        cut=cut,
    )
