"""The card for a query of modules."""

from itertools import starmap

from bot.cards.answers.overview import status_counts_line
from bot.cards.card import Card
from bot.cards.markup import (
    Markup,
    cite,
    code,
    fmt,
    join,
    lines,
    module_line,
    percent,
    short_module,
)
from bot.cards.registry import card_for
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, listing
from keystone_graph.tools.modules import ModuleList, ModuleRow, RepoRow

ROWS_PER_PAGE = 6
_FILTERS = {
    "documented": ("no docs", "with docs"),
    "supporting": ("product code", "supporting code"),
    "active": ("no recent change", "changed recently"),
}


@card_for
def build_module_list(card: Card, data: ModuleList) -> None:
    asked = card.asked.args if card.asked else {}
    if "holder" in asked and data.modules:
        asked = asked | {"holder": data.modules[0].holders[0].name}
    filters = ", ".join(filter(None, starmap(_filter_words, asked.items())))
    if data.without:
        who = listing([one.name for one in data.without], 2)
        filters = ", ".join(filter(None, [f"without {who}", filters]))
    by_repo = asked.get("by") == "repo" and data.repos
    if by_repo and data.total == data.out_of:
        worst = data.repos[0]
        card.headline(
            f"Most work is at risk in {worst.repo}" if worst.loss else "No product code is at risk"
        )
        card.footnote(filters)
    else:
        fitting = f"{data.total:,} of {count(data.out_of, 'module')}"
        card.headline(f"{fitting}: {filters}" if filters else count(data.total, "module"))
    if by_repo:
        for repo in card.page(data.repos, ROWS_PER_PAGE):
            card.section(_repo_lines(repo, is_filtered=data.total < data.out_of))
    else:
        for row in card.page(data.modules, ROWS_PER_PAGE):
            card.section(_module_lines(row, asked.get("sort")))
        card.note_unlisted(len(data.modules), data.total)
    if asked.get("mark") == "critical" and not data.marked_critical:
        how = code("/keystone mark MODULE as critical")
        card.section(fmt("No module is marked as critical yet, so none can fit. Mark one: {}", how))
    if data.unjudged:
        card.footnote(f"Not counting {count(data.unjudged, 'module')} with too little history.")


def _filter_words(name: str, value: object) -> str:
    if name in _FILTERS:
        return _FILTERS[name][bool(value)]
    if name == "holders":
        return f"at most {count(int(str(value)), 'holder')}"
    return {
        "repo": f"in {value}",
        "under": f"in {value}",
        "status": "one main holder" if value == "single" else str(value).replace("-", " "),
        "mark": f"marked {value}",
        "holder": f"held by {value}",
        "share": f"{value}% or more held by one",
    }.get(name, "")


def _repo_lines(row: RepoRow, *, is_filtered: bool) -> Markup:
    number, what = (row.total, "fit") if is_filtered else (row.modules_at_risk, "at risk")
    first = number and fmt("first {}", code(short_module(row.worst)))
    return lines(
        join([fmt("*{}*", row.repo), f"{number:,} of {count(row.out_of, 'module')} {what}", first]),
        not is_filtered and status_counts_line(row.tally),
    )


def _module_lines(row: ModuleRow, sort: object) -> Markup:
    held = (
        join([f"{one.name} {percent(one.share)}", cite(one.evidence[:1])], " ")
        for one in row.holders[:2]
    )
    return lines(
        module_line(row.status, row.module, row.mark, row.supporting and "supporting code"),
        join([f"Active people hold {percent(row.retained)}", *held]),
        join(
            [
                count(row.recent_changes, "recent change"),
                sort == "changes" and f"{row.changes:,} in all",
                sort == "files" and count(row.files, "file"),
                sort == "oldest" and row.last_change and f"last on {format_date(row.last_change)}",
                row.dependents and f"imported by {count(row.dependents, 'module')}",
                not row.documents and "no docs",
            ]
        ),
    )
