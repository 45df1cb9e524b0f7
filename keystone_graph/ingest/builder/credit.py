"""Who earns what from each change: all for live code, and little for the rest.

The rest is files that are gone, manifests, settings and assets beside the code, and one small
edit repeated across many modules.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from keystone_graph.base.settings import Rules
from keystone_graph.db.columns import (
    Flags,
    Floats,
    Ints,
    any_of,
    digests_of,
    flags,
    group_by,
    ints,
    largest,
    mix,
    pair,
    sums,
    where,
)
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.history import NONE, History
from keystone_graph.ingest.builder.layout import Touches, touches_of
from keystone_graph.ingest.builder.people import Signer
from keystone_graph.ingest.builder.places import Changed

# However much there was of the rest, as after a rewrite, it stays a small part of the module.
MOST_MINOR_CREDIT = 0.15
SWEEP_MODULES, SWEEP_FILES_EACH = 8, 2
SAME_FILE_MODULES, SAME_FILE_PART = 4, 0.75


class Contributions(Struct):
    """One person's part in one change, in the order of the changes."""

    change: Ints
    person: Ints
    authored: Flags
    weight: Floats
    state: Ints  # of a review, among the history's words
    seen: Ints  # when they did it


@dataclass
class Credit:
    """The tables have only the changes that count. The flags are by change."""

    counts: Flags
    by_agent: Flags  # a coding agent is among its authors
    unheld: Flags  # its authors are erased, or no person wrote or reviewed it
    hidden: Flags  # nothing may lead back to an erased person, but what they knew is still at risk
    changed: Changed
    touches: Touches
    credit: Floats  # by touch
    contributions: Contributions
    all_contributions: (
        Contributions  # with those in changes that earn nothing, which still keep a person active
    )
    skipped: Counter[str]


def credit_changes(facts: RepoFacts, signers: Sequence[Signer], rules: Rules) -> Credit:
    history, counting, layout = facts.history, facts.counting, facts.layout
    size, authors = history.size, history.authors
    # An erased co-author's part goes to nobody.
    human = where(authors, flags(one.human for one in signers)[authors.signature])
    who = digests_of([one.human for one in signers])[human.signature]
    humans = np.bincount(human.change[group_by(mix(human.change, who)).first], minlength=size)
    parts = _parts(history, ints(one.person for one in signers), humans, rules.review_weight)
    written = any_of(parts.change[parts.authored], size)
    reviewed = any_of(parts.change[~parts.authored], size)
    is_agent = flags(one.is_agent for one in signers)[authors.signature]
    by_agent = any_of(authors.change[is_agent], size)

    changed = where(counting.changed, counting.why_skipped[counting.changed.change] == 0)
    touches = touches_of(changed.change, layout.module[changed.file], layout.is_own[changed.file])
    touching = any_of(touches.change, size)
    counts = touching & (reviewed | (humans > 0) | by_agent)
    changed = where(changed, counts[changed.change])
    touches = where(touches, counts[touches.change])
    touches.live[_sweeps(facts, changed, touches)[touches.change]] = 0

    skipped = Counter(
        dict(zip(counting.reasons, np.bincount(counting.why_skipped).tolist(), strict=False))
    )
    skipped["only in deleted folders"] = skipped.pop("") - int(touching.sum())
    skipped["by bots"] = int(touching.sum() - counts.sum())
    return Credit(
        counts=counts,
        by_agent=by_agent,
        unheld=~written & ((humans > 0) | ~reviewed),
        hidden=counts & (humans > 0) & ~written & ~reviewed,
        changed=changed,
        touches=touches,
        credit=_credit(touches, history.changes.at, len(layout.modules), rules),
        contributions=where(parts, counts[parts.change]),
        all_contributions=parts,
        skipped=+skipped,
    )


def decay_in_module(touches: Touches, at: Ints, modules: int, half_life: float) -> Floats:
    """To the time of each module's newest change, so that no other change or day alters it."""
    when = at[touches.change]
    return np.exp2((when - largest(touches.module, modules, when)[touches.module]) / half_life)


def _parts(history: History, person_of: Ints, humans: Ints, review_weight: float) -> Contributions:
    """An author is no reviewer of their own change, and a reviewer's first state holds."""
    authors, reviews = history.authors, history.reviews
    change = np.concatenate([authors.change, reviews.change])
    person = person_of[np.concatenate([authors.signature, reviews.signature])]
    state = np.concatenate([np.zeros_like(authors.change), reviews.state])
    long_ago = np.concatenate([authors.written_long_ago, np.zeros_like(reviews.change)])
    groups = group_by(pair(change, person + 1))
    first, written = groups.first, groups.max(long_ago)
    change, authored = change[first], first < len(authors.change)
    parts = Contributions(
        change,
        person[first],
        authored,
        np.where(authored, 1 / humans.clip(min=1)[change], review_weight),
        state[first],
        np.where(written, written, history.changes.landed[change]),
    )
    return where(parts, parts.person != NONE)


def _credit(touches: Touches, at: Ints, modules: int, rules: Rules) -> Floats:
    decay = decay_in_module(touches, at, modules, rules.half_life)
    rest = touches.share - touches.live
    live, minor = (sums(touches.module, modules, part * decay) for part in (touches.live, rest))
    most = np.divide(live, minor, out=np.full(modules, np.inf), where=(live > 0) & (minor > 0))
    weight = np.minimum(rules.minor_weight, MOST_MINOR_CREDIT * most)
    credit: Floats = touches.live + rest * weight[touches.module]
    return credit


def _sweeps(facts: RepoFacts, changed: Changed, touches: Touches) -> Flags:
    """A file or two in each of many modules, or the same file in several, and nothing new."""
    size = facts.history.size
    in_code = where(
        touches, flags(one.kind == "code" for one in facts.layout.modules)[touches.module]
    )
    modules = np.bincount(in_code.change, minlength=size)
    is_thin = (
        (np.bincount(touches.change, minlength=size) >= SAME_FILE_MODULES)
        & (facts.history.changes.added == 0)
        & (modules > 0)
        & (sums(in_code.change, size, in_code.files) <= SWEEP_FILES_EACH * modules)
    )
    thin = where(changed, is_thin[changed.change])
    names = group_by(pair(thin.change, facts.places.name[thin.file]))
    repeated = largest(thin.change[names.first], size, names.sizes())
    is_one_name = repeated >= np.maximum(
        SAME_FILE_MODULES, SAME_FILE_PART * np.bincount(thin.change, minlength=size)
    )
    sweeps: Flags = is_thin & ((modules >= SWEEP_MODULES) | is_one_name)
    return sweeps
