"""Cards for how things hang together: the map, a path, and what depends on a module."""

from bot.cards.card import Button, Card, call
from bot.cards.markup import (
    STATUS_WORDS,
    bar,
    cite,
    code,
    fmt,
    join,
    lines,
    link,
    name_with_standing,
    percent,
    work_of,
)
from bot.cards.registry import card_for
from keystone_graph.base.text import count, listing
from keystone_graph.tools.impact import BlastRadius
from keystone_graph.tools.knowledge_map import KnowledgeMap
from keystone_graph.tools.path import Connection


@card_for
def build_map(card: Card, data: KnowledgeMap) -> None:
    where = f" in {data.repo}" if data.repo else ""
    card.headline(f"The work{where} falls into {count(data.total, 'cluster')}")
    for cluster in card.page(data.clusters, 5):
        size = fmt("and {} more", cluster.size - 1) if cluster.size > 1 else ""
        holders = (f"{one.name} {percent(one.share)}" for one in cluster.holders[:3])
        card.section(
            lines(
                join(
                    [
                        fmt("{} {}", code(cluster.name), size),
                        cluster.at_risk and f"⚠️ {cluster.at_risk} at risk",
                    ]
                ),
                join(holders) or "Nobody active holds it",
            )
        )
    card.note_unlisted(len(data.clusters), data.total)
    if data.bridges:
        bridges = (f"{one.name} ({len(one.clusters)})" for one in data.bridges)
        card.section(fmt("*Bridges between clusters:* {}", join(bridges, ", ")))
        card.footnote("A bridge holds a tenth or more of each of that many clusters.")
    card.buttons(Button("Picture", call("module_wall", repo=data.repo)))


@card_for
def build_connection(card: Card, data: Connection) -> None:
    start, *between, end = [node.label for node in data.nodes]
    if between:
        card.headline(f"{start} and {end} meet through {listing(between)}")
    else:
        (step,) = data.steps
        card.headline(f"{step.name} holds {percent(step.share)} of {step.module}")
    for step in data.steps:
        name = name_with_standing(step)
        held = fmt(
            "{} {} holds {} of {}", bar(step.share), name, percent(step.share), code(step.module)
        )
        card.section(join([held, work_of(step), cite(step.evidence[:2])]))
    card.buttons(card.proof_button())


@card_for
def build_blast_radius(card: Card, data: BlastRadius) -> None:
    not_read = data.not_read and f"Imports in {listing(data.not_read)} files are not read"
    if not data.total and not data.own_language_read:
        card.headline(f"Cannot tell what depends on {data.module}: its language is not read")
        card.footnote(not_read or "")
        return
    if not data.total:
        which = "code that Keystone reads" if not_read else "other code module"
        card.headline(f"No {which} imports {data.module}")
        card.footnote(not_read or "")
        card.footnote("Only imports in the source count: not calls over a network, nor linking.")
        return
    verb = "depends" if data.total == 1 else "depend"
    card.headline(f"{count(data.total, 'module')} {verb} on {data.module}")
    card.footnote(join([f"{data.direct:,} directly", f"in {listing(data.repos, 6)}", not_read]))
    for one in card.page(data.dependents, 6):
        place = link(one.url, f"{one.file.rpartition('/')[2]}:{one.line}")
        route = (
            fmt("through {}", join(map(code, one.chain[1:-1]), " → "))
            if one.hops > 1
            else "directly"
        )
        card.section(
            lines(
                fmt("{} {}", code(one.module), route),
                join(
                    [
                        fmt("{}, as in {}", count(one.imports, "import"), place),
                        one.holder and f"{one.holder.name} holds {percent(one.holder.share)}",
                        one.status and one.status != "healthy" and STATUS_WORDS[one.status],
                    ]
                ),
            )
        )
    card.note_unlisted(len(data.dependents), data.total)
    card.buttons(Button("Who knows it", call("who_knows", topic=data.module)))
