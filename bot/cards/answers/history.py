"""Cards for a list of changes, for one change, and for the code that a model read."""

from bot.cards.card import Button, Card, call
from bot.cards.markup import (
    Markup,
    file_names,
    fmt,
    join,
    lines,
    link,
    period_words,
    plain,
    short_module,
    some_modules,
)
from bot.cards.registry import card_for
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, listing
from keystone_graph.tools.history import Change, ChangeList
from keystone_graph.tools.source import Code, Folder

CHANGES_PER_PAGE = 8
REMARKS_PER_PAGE = 2
FILES_SHOWN = 5


@card_for
def build_change_list(card: Card, data: ChangeList) -> None:
    about = f" with “{data.words}”" if data.words else ""
    since = f" since {format_date(data.since)}" if data.since else ""
    period = period_words(data.since, data.until) if data.until else since
    card.headline(
        count(data.total, "change") + about + period + f": {data.subject}" * bool(data.subject)
    )
    if data.total_authors > 1:
        most = [f"{one.name} {one.changes:,}" for one in data.authors[:3]]
        rest = data.total_authors - len(most)
        card.footnote(f"Written by {', '.join(most)}" + f" and {count(rest, 'other')}" * bool(rest))
    for change in card.page(data.changes, CHANGES_PER_PAGE):
        cited = fmt("{} {}", link(change.url, change.id), plain(change.title, 90))
        who = data.total_authors > 1 and listing([one.name for one in change.authors], 2)
        card.section(join([cited, who, format_date(change.day)]))
    card.note_unlisted(len(data.changes), data.total)
    newest = data.newest_commit and f"The newest commit is of {format_date(data.newest_commit)}."
    card.footnote(join([data.not_counted, newest], " "))


@card_for
def build_change(card: Card, data: Change) -> None:
    card.headline(f"{data.pr}: {data.title}")
    reviewed = "reviewed by" if data.merged else "reviewers:"
    card.footnote(
        join(
            [
                link(data.url, data.pr),
                data.authors and f"by {listing([one.name for one in data.authors])}",
                data.reviewers and f"{reviewed} {listing([one.name for one in data.reviewers])}",
                f"merged {format_date(data.merged)}" if data.merged else "still open",
                data.replaced and f"⚠️ Since replaced: {data.replaced}",
            ]
        )
    )
    if data.description:
        room = 700 if card.cited is None else 250  # an answer above it has told the rest
        card.section(Markup(f"> {plain(data.description.replace('`', ''), room)}"))
    elif data.withheld:
        card.section("Its text may not be quoted here. An admin can settle that: /keystone setup")
    elif data.merged:
        card.section("It has no description.")
    modules = some_modules([short_module(module) for module in data.modules])
    card.section(
        lines(
            join([count(data.file_count, "file"), modules], " in "),
            file_names(data.files, len(data.files)),
        )
    )
    for remark in card.page(data.discussion, REMARKS_PER_PAGE):
        source = link(remark.url, remark.writer or remark.kind)
        card.footnote(fmt("{}: {}", source, plain(remark.text, 250)))
    card.buttons(Button("Check its risk", call("check_pr", pr=data.pr)))


@card_for
def build_code(card: Card, data: Code) -> None:
    """It says what was read. The code itself stays out of Slack."""
    part = f"lines {data.first_line:,} to {data.last_line:,} of {data.total_lines:,}"
    card.title, card.shareable = f"Read {data.subject}", None
    card.footnote(fmt("Read {}, {}", link(data.url, data.subject), part))


@card_for
def build_folder(card: Card, data: Folder) -> None:
    card.headline(f"{data.subject} has {count(data.total, 'file')}")
    card.shareable = None
    busiest = (
        join([link(file.url, file.path), count(file.changes, "change")])
        for file in data.files[:FILES_SHOWN]
    )
    card.section(lines(*busiest))
