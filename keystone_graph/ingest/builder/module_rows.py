"""The graph's rows for one repository's modules, and for who knows them."""

from collections.abc import Sequence

import numpy as np

from keystone_graph.analysis.ranking.activity import YEAR
from keystone_graph.analysis.work_log import NOBODY, UNIT
from keystone_graph.base.paths import module_id
from keystone_graph.base.text import shorten
from keystone_graph.db.columns import (
    Column,
    Floats,
    Ints,
    Lazy,
    any_of,
    as_json,
    largest,
    lists,
    mapped,
    only_where,
    order_by,
    pair,
    places_in_runs,
    taken,
    where,
)
from keystone_graph.db.parts import GraphPart
from keystone_graph.ingest.builder.change_rows import without_erased
from keystone_graph.ingest.builder.file_rows import module_files, write_files, write_sole_authors
from keystone_graph.ingest.builder.knowledge import Knowledge
from keystone_graph.ingest.builder.people import People

ABOUT_CHARACTERS = 80
LISTED_PROOF = 3
LISTED_AGENT_CHANGES = 2


def write_modules(
    part: GraphPart,
    repo: str,
    knowledge: Knowledge,
    people: People,
    person_nodes: Ints,
    change_nodes: Ints,
    until: int,
) -> Ints:
    """Gives their nodes. No question will be asked as of a time before `until`."""
    layout, touches, count = knowledge.facts.layout, knowledge.credit.touches, knowledge.modules
    ids = [module_id(repo, one.folder) for one in layout.modules]
    person_ids = [one.id for one in people.all]
    about = [knowledge.facts.about.get(one.folder, "") for one in layout.modules]
    has_changes = knowledge.epoch > 0
    nodes = part.nodes(
        "Module",
        ids,
        id=ids,
        kind=[one.kind for one in layout.modules],
        supporting=[one.is_supporting for one in layout.modules],
        about=mapped(_in_few_words, without_erased(people, about)),
        owners=[one.owners for one in layout.modules],
        owners_line=[one.owners_line for one in layout.modules],
        not_read=[one.languages_not_read for one in layout.modules],
        imports_read=[one.imports_read for one in layout.modules],
        files=[one.files for one in layout.modules],
        listing=layout.listing,
        written=module_files(knowledge, person_ids),
        changes=np.bincount(touches.module, minlength=count),
        live=np.bincount(touches.module[touches.live > 0], minlength=count),
        last=only_where(has_changes, knowledge.epoch),
        epoch=only_where(has_changes, knowledge.epoch),  # format 1 has only `last`
        work=knowledge.work(),
        total=knowledge.total,
        unheld=knowledge.unheld,
        **_agents_part(knowledge, change_nodes),
        work_log=only_where(has_changes, _work_logs(knowledge, person_nodes)),
        recent_log=_recent_logs(knowledge, person_nodes, until),
    )
    part.edges(
        "TOUCHES",
        change_nodes[touches.change],
        nodes[touches.module],
        share=touches.share,
        files=touches.files,
        credit=knowledge.credit.credit,
        live=touches.live > 0,
        authors=_authors_of_touches(knowledge, person_ids),
    )
    near = knowledge.co_changes
    part.edges(
        "CO_CHANGES", nodes[near.module], nodes[near.other], n=near.times, weight=near.weight
    )
    _write_knows(part, knowledge, person_nodes, change_nodes, nodes)
    write_sole_authors(part, knowledge, person_nodes, nodes)
    write_files(part, knowledge, person_ids, change_nodes, nodes)
    return nodes


def _in_few_words(text: str) -> str:
    """Only once the erased are out of it, since half a name would not be found."""
    return shorten(text, ABOUT_CHARACTERS)


def _authors_of_touches(knowledge: Knowledge, person_ids: Sequence[str]) -> Lazy:
    """Only where some of a change's authors wrote nothing in the module."""
    credit, wrote = knowledge.credit, knowledge.written
    count, parts = len(credit.credit), credit.contributions
    authors = np.bincount(parts.change[parts.authored], minlength=len(credit.counts))
    is_partial = np.bincount(wrote.touch, minlength=count) < authors[credit.touches.change]
    wrote = where(wrote, is_partial[wrote.touch])
    return only_where(is_partial, lists(wrote.touch, count, taken([*person_ids], wrote.person)))


def _agents_part(knowledge: Knowledge, change_nodes: Ints) -> dict[str, Column]:
    credit, work = knowledge.credit, knowledge.work()
    rows = np.flatnonzero(credit.by_agent[credit.touches.change])
    touches = where(credit.touches, rows)
    weightiest = -credit.credit[rows] * knowledge.decay[rows]
    cited = where(touches, order_by(touches.module, ~credit.unheld[touches.change], weightiest))

    def part_of_work(done: Floats) -> Floats:
        return np.divide(done, work, out=np.zeros_like(work), where=work > 0)

    return {
        "by_agents": part_of_work(knowledge.work(credit.by_agent)),
        "by_agents_alone": part_of_work(knowledge.work(credit.by_agent & credit.unheld)),
        "agent_changes": lists(
            cited.module, knowledge.modules, change_nodes[cited.change], LISTED_AGENT_CHANGES
        ),
    }


def _work_logs(knowledge: Knowledge, person_nodes: Ints) -> Lazy:
    gains, credit = knowledge.gains, knowledge.credit
    alone = ~any_of(credit.contributions.change, len(credit.counts))[credit.touches.change]
    module = np.concatenate([gains.module, credit.touches.module[alone]])
    at = np.concatenate([gains.at, knowledge.at[alone]])
    person = np.concatenate([person_nodes[gains.person], np.full(alone.sum(), NOBODY)])
    score = (np.concatenate([gains.work, credit.credit[alone]]) * UNIT).round().astype(np.int64)
    order, in_order = order_by(pair(module, at)), knowledge.in_order
    enough = in_order[
        places_in_runs(credit.touches.module[in_order]) == knowledge.rules.min_changes - 1
    ]
    judged_from = largest(credit.touches.module[enough], knowledge.modules, knowledge.at[enough])
    columns = (lists(module[order], knowledge.modules, one[order]) for one in (at, person, score))
    return mapped(as_json, *columns, only_where(judged_from > 0, judged_from))


def _recent_logs(knowledge: Knowledge, person_nodes: Ints, until: int) -> Lazy:
    """What the ranking reads, of which a later day only takes less."""
    gains = knowledge.gains
    since = knowledge.epoch.clip(max=until)[gains.module] - YEAR
    gains = where(gains, (gains.at > since) & (gains.work > 0))
    columns = gains.at, person_nodes[gains.person], gains.turns, gains.live
    return mapped(as_json, *(lists(gains.module, knowledge.modules, one) for one in columns))


def _write_knows(
    part: GraphPart,
    knowledge: Knowledge,
    person_nodes: Ints,
    change_nodes: Ints,
    module_nodes: Ints,
) -> None:
    knows, proof = knowledge.holdings
    share = knowledge.shares
    wrote, read = (
        lists(own.knows, len(share), change_nodes[own.change], LISTED_PROOF)
        for own in (where(proof, proof.authored), where(proof, ~proof.authored))
    )
    part.edges(
        "KNOWS",
        person_nodes[knows.person],
        module_nodes[knows.module],
        score=knows.score,
        share=share,
        cost=1 - np.log(share),  # on a shortest path: the better known, the cheaper
        authored=knows.authored,
        reviewed=knows.reviewed,
        last=knows.last,
        live=knows.live,
        wrote=wrote,
        read=read,
    )
