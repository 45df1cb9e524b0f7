"""The graph's rows for one repository's modules and files, and for who knows them."""

import msgspec
import numpy as np

from keystone_graph.analysis.ranking.activity import YEAR
from keystone_graph.analysis.work_log import NOBODY, UNIT
from keystone_graph.base.paths import module_id
from keystone_graph.base.text import printable
from keystone_graph.db.columns import (
    Column,
    Floats,
    Ints,
    Lazy,
    any_of,
    group_by,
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
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.knowledge import Knowledge

LISTED_PROOF = 3
LISTED_AGENT_CHANGES = 2
LISTED_SOLE_FILES = 10


def write_modules(
    part: GraphPart,
    repo: str,
    knowledge: Knowledge,
    person_nodes: Ints,
    change_nodes: Ints,
    until: int,
) -> Ints:
    """Gives their nodes. No question will be asked as of a time before `until`."""
    layout, touches, count = knowledge.facts.layout, knowledge.credit.touches, knowledge.modules
    ids = [module_id(repo, one.folder) for one in layout.modules]
    has_changes = knowledge.epoch > 0
    nodes = part.nodes(
        "Module",
        ids,
        id=ids,
        kind=[one.kind for one in layout.modules],
        owners=[one.owners for one in layout.modules],
        owners_line=[one.owners_line for one in layout.modules],
        not_read=[one.languages_not_read for one in layout.modules],
        imports_read=[one.imports_read for one in layout.modules],
        files=[one.files for one in layout.modules],
        listing=layout.listing,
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
    )
    near = knowledge.co_changes
    part.edges(
        "CO_CHANGES", nodes[near.module], nodes[near.other], n=near.times, weight=near.weight
    )
    _write_knows(part, knowledge, person_nodes, change_nodes, nodes)
    _write_sole_authors(part, knowledge, person_nodes, nodes)
    _write_files(part, knowledge, change_nodes, nodes)
    return nodes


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


def _as_json(*columns: object) -> str:
    return msgspec.json.encode(columns).decode()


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
    return mapped(_as_json, *columns, only_where(judged_from > 0, judged_from))


def _recent_logs(knowledge: Knowledge, person_nodes: Ints, until: int) -> Lazy:
    """What the ranking reads, of which a later day only takes less."""
    gains = knowledge.gains
    since = knowledge.epoch.clip(max=until)[gains.module] - YEAR
    gains = where(gains, (gains.at > since) & (gains.weight > 0))
    columns = gains.at, person_nodes[gains.person], gains.work, gains.live
    return mapped(_as_json, *(lists(gains.module, knowledge.modules, one) for one in columns))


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


def _write_sole_authors(
    part: GraphPart, knowledge: Knowledge, person_nodes: Ints, module_nodes: Ints
) -> None:
    """The files that one person alone has written in, code first, then by their changes."""
    credit, layout, places = knowledge.credit, knowledge.facts.layout, knowledge.facts.places
    wrote = where(credit.contributions, credit.contributions.authored)
    files = len(layout.module)
    authors = np.bincount(wrote.change, minlength=len(credit.counts))
    writer = np.where(authors == 1, largest(wrote.change, len(authors), wrote.person), NONE)
    changed = where(credit.changed, authors[credit.changed.change] > 0)
    highest = largest(changed.file, files, writer[changed.change], least=NONE)
    is_shared = any_of(changed.file[writer[changed.change] != highest[changed.file]], files)
    rows = np.flatnonzero((highest != NONE) & ~is_shared & places.is_present)
    held = pair(highest[rows], layout.module[rows])
    edits = np.bincount(changed.file, minlength=files)
    order = order_by(held, ~layout.is_code[rows], -edits[rows])
    rows, groups = rows[order], group_by(held[order])
    first = rows[groups.first]
    part.edges(
        "SOLE_AUTHOR",
        person_nodes[highest[first]],
        module_nodes[layout.module[first]],
        files=groups.sizes(),
        examples=lists(groups.of, len(first), taken(places.path, rows), LISTED_SOLE_FILES),
    )


def _write_files(
    part: GraphPart, knowledge: Knowledge, change_nodes: Ints, module_nodes: Ints
) -> None:
    """A list of changes on each file, newest first: an edge for each would double a load."""
    facts, changed = knowledge.facts, knowledge.credit.changed
    changed = where(
        changed, facts.places.is_present[changed.file] & ~knowledge.credit.hidden[changed.change]
    )
    changed = where(
        changed, order_by(pair(changed.file, facts.history.changes.at[changed.change]))[::-1]
    )
    files = group_by(-changed.file)
    rows = changed.file[files.first]
    path, size = taken(facts.places.path, rows), facts.file_bytes[rows]
    changes = lists(files.of, len(rows), change_nodes[changed.change])
    nodes = part.nodes(
        "File",
        path,
        path=mapped(printable, path),
        size=only_where(size >= 0, size),
        changes=mapped(lambda own: ",".join(map(str, own)), changes),
    )
    part.edges("PART_OF", nodes, module_nodes[facts.layout.module[rows]])
