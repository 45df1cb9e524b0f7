"""Cards about the whole organisation."""

from collections import Counter

from bot.cards import drawings
from bot.cards.answers.what_if import NOTHING_WATCHED, breakage_count
from bot.cards.card import Button, Card, call
from bot.cards.markup import (
    NOT_JUDGED,
    STATUS_WORDS,
    Markup,
    agents_words,
    bar,
    cite,
    cite_titled,
    code,
    file_names,
    fmt,
    join,
    lines,
    module_line,
    percent,
    short_module,
    some_modules,
)
from bot.cards.registry import card_for
from keystone_graph.analysis.risk import BROKEN
from keystone_graph.analysis.risk_scan import Risk, RiskScan, StatusCounts
from keystone_graph.base.text import count, listing
from keystone_graph.tools.overview import KeystonePerson, Keystones, Overview
from keystone_graph.tools.treemap import Treemap


def status_counts_line(tally: StatusCounts, unjudged: int = 0) -> Markup:
    counts = {word: getattr(tally, status) for status, word in STATUS_WORDS.items()}
    counts |= {NOT_JUDGED: unjudged} if unjudged else {}
    return join(fmt("{} *{}*", word, f"{number:,}") for word, number in counts.items())


def risk_lines(risk: Risk) -> Markup:
    """What it is, who holds it, and why it matters."""
    holder = risk.holder
    held = holder and (
        f"{holder.name} wrote most of its busiest files"
        if risk.alone
        else f"{holder.name} holds {percent(holder.share)}"
    )
    return lines(
        module_line(
            risk.status, risk.module, risk.mark, risk.about, risk.supporting and "supporting code"
        ),
        join(
            [
                risk.status in BROKEN and f"Active people hold {percent(risk.retained)}",
                holder and join([held, *map(cite_titled, holder.evidence[:1])], ": "),
            ]
        ),
        join(
            [
                file_names(risk.files_at_stake, most=2) or count(risk.files, "file"),
                "dormant" if risk.dormant else count(risk.recent_changes, "recent change"),
                risk.dependents and f"imported by {count(risk.dependents, 'module')}",
                risk.undocumented and "nothing written",
                agents_words(risk.agents),
            ]
        ),
        risk.absent_owners
        and f"Code owner, but inactive or holding almost nothing: {listing(risk.absent_owners)}",
    )


def keystone_lines(keystone: KeystonePerson) -> Markup:
    at_stake = breakage_count(
        ["orphaned"] * keystone.orphaned + ["fragile"] * keystone.fragile,
        {"broken already": keystone.broken_already, "dormant": keystone.dormant},
    )
    held = (
        join(
            [
                fmt("{} {} {}", bar(one.share), percent(one.share), code(short_module(one.module))),
                file_names(one.files, most=1),
                cite(one.evidence[:1]),
            ]
        )
        for one in keystone.modules[:2]
    )
    words = f"would leave {at_stake}" if at_stake else "wrote most of some busy files"
    return lines(fmt("*{}*: {}", keystone.name, words), *held)


def risk_headline(tally: StatusCounts, unjudged: int = 0) -> str:
    watched, risky = sum(vars(tally).values()), tally.orphaned + tally.fragile + tally.single
    if not watched:
        return NOTHING_WATCHED
    modules = count(watched, "judged module" if unjudged else "module")
    return f"{risky:,} of {modules} {'is' if risky == 1 else 'are'} at risk"


@card_for
def build_overview(card: Card, data: Overview) -> None:
    risks = data.risks
    if len(risks) > 1:
        card.headline(f"{len(risks)} risks matter most, led by {short_module(risks[0].module)}")
    elif risks:
        card.headline(f"The risk that matters most is {short_module(risks[0].module)}")
    else:
        card.headline(risk_headline(data.tally, data.unjudged))
    for risk in risks:
        card.section(risk_lines(risk.model_copy(update={"absent_owners": []})))
    if data.keystones:
        people = (
            fmt("{} ({})", one.name, code(short_module(one.modules[0].module)))
            for one in data.keystones
        )
        card.section(fmt("*Most rests on*\n{}", join(people, ", ")))
    card.footnote(status_counts_line(data.tally, data.unjudged))
    card.footnote(
        join(
            [
                count(len(data.repos), "repository", "repositories"),
                count(data.changes, "change"),
                f"{count(data.people, 'person', 'people')}, {data.active_people:,} active",
                data.dormant and f"Dormant: {listing(data.dormant)}",
            ]
        )
    )
    card.buttons(
        Button("Risks", call("risk_scan")),
        Button("Keystones", call("keystones")),
        Button("Picture", call("module_wall")),
    )


@card_for
def build_risk_scan(card: Card, data: RiskScan) -> None:
    card.headline(
        risk_headline(data.tally, data.unjudged) + (f" in {data.repo}" if data.repo else "")
    )
    card.footnote(
        join(
            [
                status_counts_line(data.tally, data.unjudged),
                data.undocumented and f"{data.undocumented:,} with one holder and nothing written",
                data.absent_owner and f"{data.absent_owner:,} with an absent code owner",
                data.accepted
                and fmt("Accepted: {}", some_modules([one.module for one in data.accepted])),
            ]
        )
    )
    for risk in card.page(data.modules, 5):
        card.section(risk_lines(risk), Button("Details", call("module_risk", module=risk.module)))
    card.note_unlisted(len(data.modules), data.total)
    card.buttons(
        Button("Keystones", call("keystones", repo=data.repo)),
        Button("Picture", call("module_wall", repo=data.repo)),
        card.proof_button() if data.modules else None,
    )


@card_for
def build_keystones(card: Card, data: Keystones) -> None:
    where = f" in {data.repo}" if data.repo else ""
    unjudged = f"Too little history to judge: {count(data.unjudged, 'module')}" * bool(
        data.unjudged
    )
    occasional = count(data.occasional, "occasional contributor")
    unlisted = data.occasional and f"Modules also rest on {occasional}: /keystone setup"
    if not data.people and unlisted:
        card.headline(f"No member's leaving would break a module{where}")
        card.footnote(join([unlisted, unjudged]))
        return
    if not data.people:
        safe = "No one person's leaving would break a module" + " that can be judged" * bool(
            data.unjudged
        )
        card.headline(f"{safe if data.can_judge else NOTHING_WATCHED}{where}")
        card.footnote(unjudged)
        return
    card.headline(f"The most{where} rests on {listing([one.name for one in data.people[:3]])}")
    for keystone in card.page(data.people, 5):
        card.section(
            keystone_lines(keystone),
            Button("What if", call("what_if_leaves", people=[keystone.person], repo=data.repo)),
        )
    card.note_unlisted(len(data.people), data.total)
    card.footnote(
        join([unlisted, unjudged, "This shows how work is spread. It does not rate anyone."])
    )
    card.buttons(card.proof_button())


@card_for
def build_treemap(card: Card, data: Treemap) -> None:
    if not data.tiles:
        card.section(f"{NOTHING_WATCHED}.")
        return
    who = listing([one.name for one in data.people], 2)
    title = f"Without {who}" if who else "Modules by risk"
    before = StatusCounts(**Counter(str(tile.status) for tile in data.tiles))
    if who:
        after = StatusCounts(**Counter(str(tile.after) for tile in data.tiles))
        worse = sum(tile.after in BROKEN and tile.after != tile.status for tile in data.tiles)
        card.headline(f"{title}, {count(worse, 'module')} would turn orphaned or fragile")
        card.section(
            lines(
                fmt("Before: {}", status_counts_line(before)),
                fmt("After: {}", status_counts_line(after)),
            )
        )
    else:
        card.headline(risk_headline(before))
        card.section(status_counts_line(before))
    card.files.append(drawings.treemap(title, data.tiles))
