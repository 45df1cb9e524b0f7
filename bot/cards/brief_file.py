"""The handover brief as a Markdown file."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from bot.cards.accounts import shift_words, stale_on_call, who_is_left
from bot.cards.markup import percent
from keystone_graph.analysis.on_call import OnCall
from keystone_graph.base.dates import format_date
from keystone_graph.base.results import Evidence
from keystone_graph.base.text import count, printable
from keystone_graph.plans.handover.brief import Answered, Ask, Handover
from keystone_graph.plans.handover.need import FirstFile
from keystone_graph.plans.handover.written import Written
from keystone_graph.plans.interview.pages import as_page_text
from keystone_graph.tools.brief import Brief

LISTED_DEPENDENTS = 6


def brief_markdown(brief: Brief) -> str:
    parts = [
        f"# Handover: {_text(brief.subject)}",
        "Private. It shows how work is spread, and rates nobody.",
    ]
    if brief.first_files:
        parts += [
            "## Hand over first",
            "The files that someone else is most likely to have to change.",
            _files(brief.first_files),
        ]
    if brief.ties:
        places = (_link(tie.url, f"{tie.repo}:{tie.path}, line {tie.line}") for tie in brief.ties)
        listed = [f"{_text(tie.words)}: {at}" for tie, at in zip(brief.ties, places, strict=True)]
        parts += ["## On their account", _bullets(listed)]
    if brief.on_call:
        parts += ["## On call", _bullets([*map(_duty, brief.on_call)])]
    parts += filter(None, [stale_on_call(brief.on_call_read)])
    for handover in brief.modules:
        parts += _module(handover)
    if left := brief.total - len(brief.modules):
        parts.append(f"Left out: {count(left, 'module')} of less weight. Ask for each by name.")
    for title, changes in (
        ("Other open PRs", brief.other_open_prs),
        ("Reviews waiting", brief.pending_reviews),
    ):
        if changes:
            parts += [f"## {title}", _changes(changes)]
    if not brief.knows_open_prs:
        parts.append("Open PRs and pending reviews are not known: they come from a forge alone.")
    if brief.failed_sources:
        parts.append(f"Could not be read: {_text(', '.join(brief.failed_sources))}.")
    return "\n\n".join(parts) + "\n"


def _duty(duty: OnCall) -> str:
    facts = [
        f"{_link(duty.url, duty.title)} {_text(who_is_left(duty))}",
        "it reaches them through a schedule" * duty.through_schedule,
        shift_words(duty.shifts_after),
    ]
    return "; ".join(filter(None, facts))


def _module(one: Handover) -> Iterator[str]:
    yield f"## {_code(one.module)}"
    status = {"single": "left with one main holder"}.get(one.status, one.status)
    taker = one.successor
    thin = " (thin evidence)" if taker and taker.basis == "thin" else ""
    facts = [
        f"{_text(one.holder.name)} holds {percent(one.holder.share)}. Without them it is "
        f"**{status}**, with {percent(one.retained)} retained.",
        f"**{_text(taker.name)}** takes it: {_text(taker.reason)}{thin}."
        if taker
        else "**Nobody** active is placed to take it.",
    ]
    if near := one.nearest:
        facts[-1] += f" Nearest is {_text(near.name)}: {_text(near.reason)}."
    if one.dependents:
        facts.append(
            f"Imported by {_some(one.dependents[:LISTED_DEPENDENTS], len(one.dependents))}."
        )
    if one.owners:
        facts.append(f"Code owners: {_link(one.owners.url, one.owners.title)}.")
    yield _bullets(facts)
    if one.first_files:
        yield "### Files to start with"
        yield _files(one.first_files)
    if one.asks:
        yield "### Ask"
        yield "\n".join(f"- [ ] {_question(ask)}" for ask in one.asks)
    if one.answers:
        yield "### Answered"
        yield from map(_answer, one.answers)
    if one.sole_files:
        yield f"### Files that only {_text(one.holder.name)} has written in"
        rest = one.sole_file_count - len(one.sole_files)
        yield _bullets([*map(_code, one.sole_files), *([f"and {rest:,} more"] if rest else [])])
    for title, changes in (("Read first", one.read_first), ("Open PRs", one.open_prs)):
        if changes:
            yield f"### {title}"
            yield _changes(changes)
    yield from _written(one)


def _files(files: Sequence[FirstFile]) -> str:
    return "\n".join(f"{at}. {_link(one.url, one.path)}" for at, one in enumerate(files, 1))


def _question(ask: Ask) -> str:
    about = ", ".join(ask.files) or ("link" if ask.url else "")
    return _text(ask.text) + (f" ({_link(ask.url, about)})" if about else "")


def _answer(one: Answered) -> str:
    quote_ = "\n".join(f"> {line}" for line in as_page_text(printable(one.answer)).split("\n"))
    state = "confirmed" if one.confirmed else "not confirmed yet"
    credit = filter(None, [_text(one.by or ""), format_date(one.day) if one.day else "", state])
    return f"**{one.id}** {_question(one)}\n\n{quote_}\n\n({', '.join(credit)})"


def _written(one: Handover) -> Iterator[str]:
    if not one.documents:
        yield "**Nothing is written:** no README, runbook, decision record or note covers it."
        return
    yield "### What is written"
    yield "In " + ", ".join(_link(place.url, place.title) for place in one.documents) + "."
    if one.written:
        yield _bullets([_statement(statement) for statement in one.written])
    if rest := one.written_count - len(one.written):
        yield f"{count(rest, 'lesser statement')} left out."


def _statement(one: Written) -> str:
    first, *steps = one.text.splitlines() or [""]
    label, source = f"**{(one.strength or one.kind).capitalize()}**", _link(one.url, one.title)
    if one.kind == "command":
        return f"{label}: {', '.join(map(_code, [first, *steps]))} ({source})"
    return "\n  - ".join([f"{label}: {_text(first)} ({source})", *map(_text, steps)])


def _changes(changes: Sequence[Evidence]) -> str:
    return _bullets(
        [f"{_link(one.url, one.id)} {_text(one.title)} ({format_date(one.day)})" for one in changes]
    )


def _some(names: Sequence[str], total: int) -> str:
    rest = f" and {total - len(names):,} more" if total > len(names) else ""
    return ", ".join(map(_code, names)) + rest


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _link(url: str | None, label: str) -> str:
    return f"[{_text(label)}]({quote(url, safe='%/:?=&#+~@!,;')})" if url else _text(label)


def _code(text: str) -> str:
    return f"`{' '.join(printable(text).split()).replace('`', 'ˋ')}`"


def _text(text: str) -> str:
    """Escapes only what would format, so that the file also reads well unrendered."""
    return re.sub(
        r"[\\`*\[\]<>&~|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(printable(text).split())
    )
