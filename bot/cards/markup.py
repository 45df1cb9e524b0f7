"""Slack's mrkdwn. All escaping and shortening of text happens here."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from urllib.parse import quote

from keystone_graph.analysis.risk import Status
from keystone_graph.base.dates import format_date
from keystone_graph.base.results import AgentWork, Evidence, Holding, ModuleMark
from keystone_graph.base.text import count, printable, shorten

BAR_WIDTH = 10
MAX_PIECE = 300
MAX_URL = 500
MAX_TITLE = 60
LONG_MODULE = 48

STATUS_WORDS: dict[Status, str] = {
    "orphaned": "🔴 Orphaned",
    "fragile": "🟠 Fragile",
    "single": "🟡 One main holder",
    "healthy": "🟢 Healthy",
}
NOT_JUDGED = "⚪ Too little history"

# What Slack would format. It has no way to escape these, but leaves a code span as it is.
_LOOKS_FORMATTED = re.compile(r"\*.*\*|~.*~|(?<![^\W_])_.*_(?![^\W_])|(?<![\w:]):[\w+-]+:(?![\w:])")
# They would fill all the room of a title.
_TICKETS = re.compile(r"^(?:\[[A-Z]+-\d+\][ ,:]*)+(?=\w)")
_LIST_ITEM = re.compile(r"^ *[-*] +")
_CODE_OR_CHANGE = re.compile(r"(`[^`]+`|[\w.-]*#\d+|[\w.-]+@[0-9a-f]{7}\b)")
_WHOLE_PIECES = re.compile(r"<[^<>]*>|`[^`]*`|&\w+;|.", re.DOTALL)


class Markup(str):
    """Finished mrkdwn. Any other string that reaches a card is shown as plain text."""

    __slots__ = ()


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(printable(text).split()), limit)


def plain(text: object, limit: int = MAX_PIECE) -> Markup:
    if isinstance(text, Markup):
        return text
    line = one_line(str(text), limit)
    return code(line, limit) if _LOOKS_FORMATTED.search(line) else Markup(_escape(line))


def code(text: str, limit: int = 120) -> Markup:
    return Markup(f"`{_escape(one_line(text, limit))}`")


def code_block(text: str, limit: int = 2500) -> Markup:
    return Markup(f"```{clip(Markup(_escape(printable(text).strip(chr(10)))), limit)}```")


def fmt(template: str, *values: object) -> Markup:
    """Fills a template of our own. Values are escaped unless they are Markup already."""
    return Markup(template.format(*map(plain, values)))


def join(parts: Iterable[object], separator: str = " · ") -> Markup:
    return Markup(separator.join(plain(part) for part in parts if part))


def lines(*parts: object) -> Markup:
    return join(parts, "\n")


def link(url: str | None, label: str) -> Markup:
    if not url or len(url) > MAX_URL or not url.startswith(("https://", "http://")):
        return plain(label)
    address = quote(url, safe="%/:?=&#+~@!,;").replace("&", "&amp;")
    return Markup(f"<{address}|{_escape(one_line(label, 100)).replace('|', '¦')}>")


def clip(markup: Markup, limit: int) -> Markup:
    """Never cuts a link, a code span or an entity in two."""
    if len(markup) <= limit:
        return markup
    end = 0
    for piece in _WHOLE_PIECES.finditer(markup):
        if piece.end() >= limit:
            break
        end = piece.end()
    return Markup(markup[:end] + "…")


def notification(text: str) -> str:
    """A message's fallback text, where Slack would act even on a bare @here."""
    return _escape(one_line(text, MAX_PIECE)).replace("@", "@\u200b")


def percent(share: float) -> str:
    """Never rounds across a default threshold, nor a little to none, nor most to all."""
    points = round(share * 100, 6)
    if 0 < points < 1:
        return "<1%"
    shown = round(points)
    return f"{shown - 1 if shown in (10, 25, 50, 100) and points < shown else shown}%"


def bar(share: float) -> Markup:
    filled = min(BAR_WIDTH, max(round(share * BAR_WIDTH), share >= 0.01))
    return Markup(f"`{'█' * filled}{'░' * (BAR_WIDTH - filled)}`")


def some_modules(modules: Sequence[str], most: int = 3) -> Markup:
    return _and_more(modules[:most], len(modules))


def _and_more(shown: Sequence[str], total: int) -> Markup:
    rest = total - len(shown)
    return join([*map(code, shown), rest > 0 and f"{rest:,} more"], ", ")


def cite(evidence: Iterable[Evidence]) -> Markup:
    """Names a repository once for a run of its PRs: "shop#12 #15"."""
    links, previous = [], None
    for one in evidence:
        repo, sigil, number = one.id.rpartition("#")
        links.append(link(one.url, sigil + number if repo == previous else one.id))
        previous = repo
    return join(links, " ")


def written_answer(text: str, sources: Sequence[Evidence]) -> Markup:
    """A model's text, with its lines, list and code. The changes that it names become links."""
    urls = {one.id: one.url for one in sources}
    numbered = [("#" + id_.partition("#")[2], url) for id_, url in urls.items()]
    times = Counter(number for number, _ in numbered)
    urls |= {number: url for number, url in numbered if times[number] == 1}

    def piece(text: str) -> str:
        name = text.strip("`")
        if urls.get(name):
            return link(urls[name], name)
        if name != text and name:
            return code(name)
        before, after = (" " * edge.isspace() for edge in (text[:1], text[-1:]))
        return before + plain(text, len(text) + 1) + after if text.strip() else before

    listed = (_LIST_ITEM.sub("• ", line) for line in text.split("\n"))
    shown = ("".join(map(piece, _CODE_OR_CHANGE.split(line))) for line in listed)
    return Markup(re.sub(r"\n{3,}", "\n\n", "\n".join(shown)))


def cite_titled(change: Evidence) -> Markup:
    return join(
        [link(change.url, change.id), plain(_TICKETS.sub("", change.title), MAX_TITLE)], " "
    )


def agents_words(agents: AgentWork | None) -> Markup | None:
    if agents is None:
        return None
    alone = f", {percent(agents.alone)} with no person as author or reviewer"
    words = f"coding agents had a hand in {percent(agents.share)}{alone * (agents.alone >= 0.1)}"
    return join([words, cite(agents.evidence[:1])], " ")


def work_of(holding: Holding) -> str:
    if holding.minor:
        return "only in settings or files that are gone"
    wrote = f"wrote {count(holding.authored, 'change')}" if holding.authored else ""
    reviewed = f"reviewed {holding.reviewed:,}" if holding.reviewed else ""
    return ", ".join(filter(None, (wrote, reviewed)))


def _escape(text: str) -> str:
    """A backtick cannot be escaped, so its twin among the modifier letters stands in."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("`", "ˋ")


def period_words(start: date | None, end: date | None) -> str:
    """Goes after "away"."""
    since = f" from {format_date(start)}" if start else ""
    return since + (f" {'to' if start else 'until'} {format_date(end)}" if end else "")


def name_with_standing(holding: Holding) -> Markup:
    if holding.standing in ("outsider", "bot") or not holding.active:
        why = holding.standing if holding.standing in ("outsider", "bot") else "not active"
        return fmt("{} _({})_", holding.name, why)
    if day := holding.leaves_on:
        return fmt("*{}* _(leaves on {})_", holding.name, format_date(day))
    return fmt("*{}*" if holding.standing == "member" else "*{}* _(occasional)_", holding.name)


def short_module(module: str) -> str:
    """Leaves out the middle of a long path, which is mostly a namespace."""
    first, *middle = module.split("/")
    if len(module) <= LONG_MODULE or len(middle) < 3:
        return module
    return "/".join([first, "…", *middle[-2:]])


def file_names(paths: Sequence[str], total: int = 0, most: int = 3) -> Markup:
    """With its folder where a name alone says nothing."""
    names = [path.rpartition("/")[2] for path in paths[:most]]
    shown = [
        "/".join(path.split("/")[-2:])
        if names.count(name) > 1
        or name.startswith(("index.", "mod.", "lib.", "main.", "__init__."))
        else name
        for path, name in zip(paths, names, strict=False)
    ]
    return _and_more(shown, total)


def module_line(status: Status | None, module: str, mark: ModuleMark, *more: object) -> Markup:
    """With no status, it has too little history for one."""
    marked = {"critical": "⭐ critical", "accepted": "an accepted risk"}.get(mark)
    word = STATUS_WORDS[status] + " overall" * (status == "healthy") if status else NOT_JUDGED
    return join([fmt("*{}*  {}", word, code(short_module(module))), marked, *more])


def nobody_words(nearest: Holding | None) -> Markup:
    words = "with nobody placed to take it"
    return fmt("{}; nearest is {}", words, name_with_standing(nearest)) if nearest else plain(words)
