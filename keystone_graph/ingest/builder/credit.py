"""Who earns what from each change: by its size for live code, and little for the rest.

The rest is files that are gone, and manifests, settings and assets beside the code.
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
    matches,
    mix,
    order_by,
    pair,
    stacked,
    sums,
    where,
)
from keystone_graph.ingest.builder.aftermath import reverted_by
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.history import NONE, Authors, History
from keystone_graph.ingest.builder.layout import Touches, touches_of
from keystone_graph.ingest.builder.people import Signer
from keystone_graph.ingest.builder.places import Changed
from keystone_graph.ingest.builder.sizes import (
    TRACE,
    added_and_removed,
    lines_written,
    part_surviving,
    worth_of,
)

# However much there was of the rest, as after a rewrite, it stays a small part of the module.
MOST_MINOR_CREDIT = 0.15
LESSER_LINE = 0.3  # in a test or in supporting code, beside a module's product code
COSIGNER_WEIGHT = 0.4  # a forge adds that trailer for one accepted suggestion


class Contributions(Struct):
    """One person's part in one change, in the order of the changes."""

    change: Ints
    person: Ints
    authored: Flags
    weight: Floats  # a review's, or an equal part for each author, however much they wrote
    state: Ints  # of a review, among the history's words
    seen: Ints  # when they did it


class Earnings(Struct):
    """What one commit earned in one file of a module."""

    touch: Ints
    commit: Ints
    file: Ints
    lines: Floats  # that it added, and that were not rewritten since
    moved: Floats  # those of them that came from another file, and earn nothing
    credit: Floats


class UnsignedLines(Struct):
    """Those that came in a change which earns nothing, such as an import."""

    change: Ints
    file: Ints
    lines: Floats


class Writers(Struct):
    """Who gets what a commit earned, in the order of the commits. The erased are no person."""

    commit: Ints
    person: Ints
    part: Floats  # of its credit
    part_of_lines: Floats  # none for someone who only co-signed it


@dataclass
class Credit:
    """The flags are by change. Unless it says so, a table has only the changes that count."""

    counts: Flags
    by_agent: Flags  # a coding agent is among its authors
    unheld: Flags  # its authors are erased, or no person wrote or reviewed it
    hidden: Flags  # nothing may lead back to an erased person, but what they knew is still at risk
    worth: Floats  # what its size makes of each
    changed: Changed
    touches: Touches
    credit: Floats  # by touch
    earnings: Earnings
    unsigned: UnsignedLines
    writers: Writers
    contributions: Contributions
    # With those in changes that earn nothing, which still keep a person active.
    all_contributions: Contributions
    skipped: Counter[str]


def credit_changes(facts: RepoFacts, signers: Sequence[Signer], rules: Rules) -> Credit:
    history, counting, layout = facts.history, facts.counting, facts.layout
    size, authors = history.size, history.authors
    # An erased co-author's part goes to nobody.
    human = where(authors, flags(one.human for one in signers)[authors.signature])
    who = group_by(digests_of([one.human for one in signers])).of
    humans = np.bincount(
        human.change[group_by(pair(human.change, who[human.signature])).first], minlength=size
    )
    person_of = ints(one.person for one in signers)
    parts = _parts(history, person_of, humans, rules.review_weight)
    written = any_of(parts.change[parts.authored], size)
    reviewed = any_of(parts.change[~parts.authored], size)
    is_agent = flags(one.is_agent for one in signers)[authors.signature]
    by_agent = any_of(authors.change[is_agent], size)

    changed = where(counting.changed, counting.why_skipped[counting.changed.change] == 0)
    touches = touches_of(changed.change, layout.module[changed.file], layout.is_own[changed.file])
    touching = any_of(touches.change, size)
    counts = touching & (reviewed | (humans > 0) | by_agent)
    touches = where(touches, counts[touches.change])
    worth, earnings, unsigned = _earnings(facts, counts, touches, rules)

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
        worth=worth,
        changed=where(changed, counts[changed.change]),
        touches=touches,
        credit=sums(earnings.touch, len(touches.change), earnings.credit),
        earnings=earnings,
        unsigned=unsigned,
        writers=_writers(history, human, who, person_of),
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


def _earnings(
    facts: RepoFacts, counts: Flags, touches: Touches, rules: Rules
) -> tuple[Floats, Earnings, UnsignedLines]:
    """A change's worth goes to its files by their lines."""
    history, layout, modules = facts.history, facts.layout, len(facts.layout.modules)
    edits, file = history.edits, facts.places.of_path[history.edits.path]
    is_counted = counts[edits.change] & ~facts.places.is_excluded[file]
    is_lesser = layout.is_own & (layout.at_stake < 1)
    lines = lines_written(edits) * np.where(is_lesser[file], LESSER_LINE, 1)
    whole = sums(edits.change, history.size, lines * is_counted)
    stands = is_counted & (reverted_by(history) == NONE)[edits.change]
    surviving = part_surviving(edits, file, stands & facts.places.is_present[file])

    added, removed = added_and_removed(edits)
    others = ((added - removed + edits.lines_moved) * ~is_counted).clip(min=0) * surviving
    unsigned = where(UnsignedLines(edits.change, file, others), others > 0)

    rows = np.flatnonzero(is_counted & (layout.module[file] != NONE))
    change, file = edits.change[rows], file[rows]
    earning = (lines * np.where(stands, surviving, rules.minor_weight))[rows]
    module, is_own = layout.module[file], layout.is_own[file]
    touch = np.searchsorted(pair(touches.change, touches.module), pair(change, module))
    worth = worth_of(whole)
    credit = worth[change] * earning / whole[change]
    decayed = credit * decay_in_module(touches, history.changes.at, modules, rules.half_life)[touch]
    live, minor = (sums(module, modules, decayed * one) for one in (is_own, ~is_own))
    most = np.divide(live, minor, out=np.full(modules, np.inf), where=(live > 0) & (minor > 0))
    credit *= np.where(is_own, 1, np.minimum(rules.minor_weight, MOST_MINOR_CREDIT * most)[module])
    left = np.where(stands, surviving, TRACE)
    moved = (edits.lines_moved.clip(min=0) * left)[rows]
    own = (added.clip(min=TRACE) * left)[rows] + moved
    return worth, Earnings(touch, edits.commit[rows], file, own, moved, credit), unsigned


def _writers(history: History, humans: Authors, who: Ints, person_of: Ints) -> Writers:
    """Each commit's own authors. One that no person signed is by those who signed its change."""
    change_of = largest(history.edits.commit, history.commits, history.edits.change, least=NONE)
    own = where(humans, humans.commit != NONE)
    commits = np.flatnonzero(change_of != NONE)
    commits = commits[order_by(change_of[commits])]
    # Someone whom the forge names as an author, but no commit does, co-signed them all.
    keys = mix(humans.change, who[humans.signature])
    is_unnamed = ~np.isin(keys, keys[humans.commit != NONE])
    by_no_person = commits[~any_of(own.commit, history.commits)[commits]]
    tables = [own]
    for some, among in ((where(humans, is_unnamed), commits), (humans, by_no_person)):
        author, commit = matches(some.change, change_of[among])
        tables.append(where(some, author))
        tables[-1].commit = among[commit]
    every = stacked(tables)
    groups = group_by(pair(every.commit, who[every.signature]))
    commit, wrote = every.commit[groups.first], groups.max(1 - every.is_cosigner) > 0
    wrote |= ~any_of(commit[wrote], history.commits)[commit]
    parts = (
        one / sums(commit, history.commits, one)[commit]
        for one in (np.where(wrote, 1, COSIGNER_WEIGHT), wrote)
    )
    return Writers(commit, person_of[every.signature[groups.first]], *parts)
