"""What the rows that span repositories need of one, so that it is not read while it stands still.

People and modules are named by their nodes.
"""

import numpy as np
from msgspec import Struct

from keystone_graph.analysis.ranking.activity import YEAR
from keystone_graph.base.paths import module_id
from keystone_graph.base.settings import DAY
from keystone_graph.db.columns import (
    Flags,
    Floats,
    Ints,
    first_of_each,
    flags,
    group_by,
    ints,
    pair,
    run_starts,
    sums,
    where,
)
from keystone_graph.ingest.builder.credit import Contributions
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.layout import module_sizes
from keystone_graph.ingest.builder.repo_rows import RepoRows


class ModuleSizes(Struct):
    node: Ints
    size: Floats
    awake_at: Ints  # the last change that keeps its repository from being dormant


class Holdings(Struct):
    module: Ints
    person: Ints
    share: Floats
    turns: Floats
    epoch: Ints


class Seen(Struct):
    person: Ints
    last: Ints


class RecentContributions(Struct):
    person: Ints
    at: Ints
    authored: Flags
    gain: Floats  # in all modules, whatever its size


class RecentHandling(Struct):
    """Someone merged or reviewed a change, of which another was the first author."""

    person: Ints
    author: Ints
    at: Ints


class RecentTouches(Struct):
    module: Ints
    at: Ints
    share: Floats
    credit: Floats


class Summary(Struct):
    module_ids: list[str]
    modules: ModuleSizes
    holdings: Holdings
    seen: Seen
    parts: RecentContributions
    handling: RecentHandling
    touches: RecentTouches
    imports_digest: str
    prs: int
    direct: int
    changes: int  # that count
    reviewed: int
    by_people: bool
    texts: int
    skipped: dict[str, int]


def summarise(rows: RepoRows, person_nodes: Ints, until: int) -> Summary:
    """No question will be asked as of a time before `until`."""
    knowledge, nodes = rows.knowledge, rows.module_nodes
    facts, credit, (knows, _) = knowledge.facts, knowledge.credit, knowledge.holdings
    changes = facts.history.changes
    everyone = group_by(credit.all_contributions.person)
    parts = where(credit.contributions, changes.at[credit.contributions.change] > until - YEAR)
    gain = sums(credit.touches.change, facts.history.size, credit.credit) / credit.worth
    is_recent = knowledge.at >= until - knowledge.rules.pace_days * DAY
    numbered = int(np.count_nonzero(changes.number != NONE))
    return Summary(
        module_ids=[module_id(rows.changes.repo, one.folder) for one in facts.layout.modules],
        modules=ModuleSizes(
            nodes,
            module_sizes(facts.layout, facts.file_bytes),
            np.full(len(nodes), _awake_at(rows)),
        ),
        holdings=Holdings(
            nodes[knows.module],
            person_nodes[knows.person],
            knowledge.shares,
            knows.turns,
            knowledge.epoch[knows.module],
        ),
        seen=Seen(
            person_nodes[credit.all_contributions.person[everyone.first]],
            everyone.max(credit.all_contributions.seen),
        ),
        parts=RecentContributions(
            person_nodes[parts.person],
            changes.at[parts.change],
            parts.authored,
            parts.weight * gain[parts.change],
        ),
        handling=_handling(rows, parts, person_nodes),
        touches=where(
            RecentTouches(
                nodes[credit.touches.module], knowledge.at, credit.touches.share, credit.credit
            ),
            is_recent,
        ),
        imports_digest=facts.imports_digest,
        prs=numbered,
        direct=facts.history.size - numbered,
        changes=int(credit.counts.sum()),
        reviewed=int(run_starts(credit.contributions.change[~credit.contributions.authored]).sum()),
        by_people=bool(len(credit.contributions.change)),
        texts=rows.texts,
        skipped=dict(credit.skipped),
    )


def _awake_at(rows: RepoRows) -> int:
    """Version bumps and edits to CI or documents do not keep a repository awake."""
    knowledge, touches = rows.knowledge, rows.knowledge.credit.touches
    is_code = flags(one.kind == "code" for one in knowledge.facts.layout.modules)
    is_work = (is_code[touches.module] & (touches.live > 0)) | ~is_code.any()
    return int(knowledge.at[is_work].max(initial=0))


def _handling(rows: RepoRows, parts: Contributions, person_nodes: Ints) -> RecentHandling:
    changes = rows.knowledge.facts.history.changes
    wrote, read = where(parts, parts.authored), where(parts, ~parts.authored)
    leaders = where(wrote, run_starts(wrote.change))
    author = np.full(len(changes.at), NONE)
    author[leaders.change] = leaders.person
    person_of = ints([*(one.person for one in rows.changes.signers), NONE])
    change = np.concatenate([read.change, leaders.change])
    person = np.concatenate([read.person, person_of[changes.merger[leaders.change]]])
    kept = np.flatnonzero((person != NONE) & (author[change] != NONE) & (person != author[change]))
    kept = kept[first_of_each(pair(change[kept], person[kept]))]
    change, person = change[kept], person[kept]
    return RecentHandling(person_nodes[person], person_nodes[author[change]], changes.at[change])
