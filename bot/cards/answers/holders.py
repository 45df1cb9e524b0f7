"""Cards about one module or topic, and the list of modules found."""

from bot.cards.answers.overview import risk_headline, risk_lines, status_counts_line
from bot.cards.card import Button, Card, call
from bot.cards.markup import (
    STATUS_WORDS,
    Markup,
    agents_words,
    bar,
    cite,
    cite_titled,
    code,
    fmt,
    join,
    lines,
    name_with_standing,
    percent,
    work_of,
)
from bot.cards.registry import card_for
from keystone_graph.base.results import Holding
from keystone_graph.base.text import count
from keystone_graph.tools.find import Found
from keystone_graph.tools.holders import ModuleRisk, WhoKnows

PEOPLE_PER_PAGE = 6


def holder_line(holding: Holding) -> Markup:
    name = name_with_standing(holding)
    share = fmt("{} {} {}", bar(holding.share), percent(holding.share), name)
    return join([share, work_of(holding), *map(cite_titled, holding.evidence[:1])])


@card_for
def build_who_knows(card: Card, data: WhoKnows) -> None:
    topic = " ".join(data.found_words) if data.missing_words else data.subject
    subject = data.subject if data.modules else f"“{topic}”"
    active = next((one for one in data.people if one.active), None)
    if active is None:
        card.headline(f"Nobody active holds {subject}")
    elif active is data.people[0]:
        card.headline(f"{active.name} holds the most of {subject}: {percent(active.share)}")
    else:
        card.headline(
            f"Of active people, {active.name} holds the most of {subject}: {percent(active.share)}"
        )
    if data.missing_words:
        missing = " or ".join(f"“{word}”" for word in data.missing_words)
        card.section(fmt("⚠️ No change mentions {}, so this may not be what you meant.", missing))
    card.section(lines(*map(holder_line, card.page(data.people, PEOPLE_PER_PAGE))))
    card.note_unlisted(len(data.people), data.total_people)
    if matched := data.matched_changes:
        card.footnote(
            fmt(
                "From the {} most like these words, such as {}",
                count(matched, "change"),
                cite(data.relied_on[:5]),
            )
        )
    if data.module_holders:
        around = (f"{one.name} {percent(one.share)}" for one in data.module_holders)
        card.section(fmt("Its module, {}: {}", code(data.modules[0]), join(around, ", ")))
    card.footnote(
        join(
            [
                data.asked_for
                and fmt(
                    "{} has no history of its own, so this is its module", code(data.asked_for)
                ),
                len(data.modules) > 1 and f"Summed over {count(len(data.modules), 'module')}",
                agents_words(data.agents),
            ]
        )
    )
    if data.people:
        whole = data.modules[0] if data.module_holders else data.subject
        risk = Button("How risky is it", call("module_risk", module=whole))
        card.buttons(risk if data.modules else None, card.proof_button())


@card_for
def build_module_risk(card: Card, data: ModuleRisk) -> None:
    if data.parts:
        card.headline(f"{risk_headline(data.parts.tally, data.parts.unjudged)} in {data.module}")
        factor = data.active_bus_factor and f"bus factor {data.active_bus_factor}"
        card.footnote(join([status_counts_line(data.parts.tally, data.parts.unjudged), factor]))
        for risk in data.parts.modules:
            card.section(risk_lines(risk))
        card.section(Markup("*Taken together*"))
    else:
        unwatched = "⚪ Retired" if data.mark == "retired" else "⚪ Not judged"
        verdict = STATUS_WORDS[data.status] if data.watched else unwatched
        card.headline(f"{verdict}: {data.module}")
    if data.asked_for:
        card.footnote(fmt("This is the module that {} lies in.", code(data.asked_for)))
    among_active = (
        f"{data.active_bus_factor} among active people"
        if data.active_bus_factor
        else "nobody active"
    )
    card.fields(
        [
            fmt("*Held by active people*\n{} {}", bar(data.retained), percent(data.retained)),
            fmt("*Bus factor*\n{} overall, {}", data.bus_factor, among_active),
            fmt("*Changes*\n{} in all, {} recent", f"{data.changes:,}", f"{data.recent_changes:,}"),
            fmt("*Imported by*\n{}", count(data.dependents, "module")),
        ]
    )
    shown = data.holders[: 3 if data.parts else 5]
    card.section(lines(*map(holder_line, shown)))
    card.footnote(
        join(
            [
                data.total_people > len(shown)
                and f"{data.total_people - len(shown):,} more hold less",
                len(data.modules) > 1 and f"Summed over {count(len(data.modules), 'module')}",
                data.mark != "normal" and f"Marked as {data.mark}",
                data.dormant and "Its repository is dormant",
                agents_words(data.agents),
                not data.documents and "No README, runbook or decision record",
                not data.watched
                and data.mark != "retired"
                and "No verdict: it is not code or CI, or has too few changes",
            ]
        )
    )
    top = next((one for one in data.holders if one.active), None)
    card.buttons(
        Button(f"What if {top.name} leaves", call("what_if_leaves", people=[top.person]))
        if top
        else None,
        Button("What depends on it", call("blast_radius", module=data.module))
        if data.dependents
        else None,
        card.proof_button(),
    )


@card_for
def build_found(card: Card, data: Found) -> None:
    card.headline(
        f"{count(data.total, 'module')} {'matches' if data.total == 1 else 'match'} “{data.text}”"
    )
    for found in card.page(data.modules, 8):
        facts = [
            STATUS_WORDS[found.status] if found.status else f"{found.kind}, not judged",
            count(found.changes, "change"),
            found.holder and f"largest active holder {found.holder.name}",
        ]
        card.section(
            lines(code(found.module), join(facts)),
            Button("Who knows it", call("who_knows", topic=found.module)),
        )
    card.note_unlisted(len(data.modules), data.total)
