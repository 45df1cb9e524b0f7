"""How each signature is used in one repository: all that the matching of people needs of it."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from keystone_graph.base.names import name_key
from keystone_graph.base.settings import DAY
from keystone_graph.base.web_urls import login_forge
from keystone_graph.db.columns import (
    Flags,
    digests_of,
    group_by,
    lists,
    matches,
    mix,
    run_starts,
    sums,
    where,
)
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.history import History
from keystone_graph.ingest.builder.pull_matching import opener_of
from keystone_graph.ingest.git.message import Signature
from keystone_graph.ingest.ties.leads import Lead

NAME_HALF_LIFE = 180 * DAY  # so that someone who changed their name is shown under the new one
CHANGEOVER = 30 * DAY  # for which an old signature may linger beside a new one


class Record(NamedTuple):
    """The changes that were written or reviewed under one signature, or several."""

    changes: int
    first: int
    last: int

    @staticmethod
    def of(records: Collection["Record"]) -> "Record":
        changes, firsts, lasts = zip(*records, strict=True)
        return Record(sum(changes), min(firsts), max(lasts))

    def overlaps(self, other: "Record") -> bool:
        """Whether both were in use at once, and not just while one took over from the other."""
        shared = min(self.last, other.last) - max(self.first, other.first)
        shorter = min(self.last - self.first, other.last - other.first)
        return shared >= min(CHANGEOVER, shorter / 2)


class Use(NamedTuple):
    weight: float  # of its changes and reviews, decayed; 0 if it only merged or commented
    led: int  # changes of which it is the first author
    like_a_job: int  # of those
    reviews: bool
    record: Record


class Signing(NamedTuple):
    """Changes from a fork, or with a reviewer who is called as an author is."""

    authors: list[Signature]
    reviewers: list[Signature]  # only those namesakes
    fork_owner: str
    times: int


class Usage(Struct):
    newest: int
    signatures: list[Signature]
    uses: list[Use]
    signings: list[Signing]
    logins: list[str]  # that its open PRs and its list of writers name
    forge: str  # on which they hold
    leads: list[Lead]  # without their lines


def usage_of(facts: RepoFacts) -> Usage:
    history = facts.history
    changes, authors, reviews = history.changes, history.authors, history.reviews
    count, newest = len(history.signatures), int(changes.landed.max(initial=0))
    weight = np.exp2((changes.landed - newest) / NAME_HALF_LIFE)
    written, read = (sums(one.signature, count, weight[one.change]) for one in (authors, reviews))
    leaders = where(authors, run_starts(authors.change))  # who helps a job's PR along is no job
    columns = (
        written + read,
        np.bincount(leaders.signature, minlength=count),
        np.bincount(leaders.signature[changes.is_like_a_job[leaders.change]], minlength=count),
        read > 0,
    )
    uses = [*map(Use, *(column.tolist() for column in columns), _records(history))]
    logins = {*(facts.may_push or ())}
    for pull in facts.open_pulls:
        logins.update(pull.requested, pull.reviewed, [opener_of(pull)])
    forge = login_forge(facts.site)
    leads = sorted({tie.lead._replace(line=0) for tie in facts.ties})
    signatures = history.signatures
    return Usage(newest, signatures, uses, _signings(history), sorted(logins), forge, leads)


def _records(history: History) -> list[Record]:
    count, tables = len(history.signatures), (history.authors, history.reviews)
    # A change counts once, however many of its commits bear the signature.
    pairs = [one.change.astype(np.int64) * count + one.signature for one in tables]
    change, signature = np.divmod(np.unique(np.concatenate(pairs)), count or 1)
    landed = history.changes.landed[change]
    first, last = np.full(count, landed.max(initial=0)), np.zeros(count, landed.dtype)
    np.minimum.at(first, signature, landed)
    np.maximum.at(last, signature, landed)
    columns = np.bincount(signature, minlength=count), first, last
    return [*map(Record, *(column.tolist() for column in columns))]


def _signings(history: History) -> list[Signing]:
    authors, forks = history.authors, history.changes.fork_owner
    namesakes = where(history.reviews, _reviews_by_namesakes(history))
    rows = np.union1d(namesakes.change, np.flatnonzero(forks.is_given))
    signers = [lists(one.change, history.size, one.signature) for one in (authors, namesakes)]
    alike = group_by(mix(forks, *signers)[rows])
    rows, signature = rows[alike.first], history.signatures.__getitem__
    wrote, read = ([[*map(signature, own)] for own in one.values(rows)] for one in signers)
    return [*map(Signing, wrote, read, forks.values(rows), alike.sizes().tolist())]


def _reviews_by_namesakes(history: History) -> Flags:
    authors, reviews = history.authors, history.reviews
    name = digests_of([name_key(one.name) for one in history.signatures])
    review, author = matches(reviews.change, authors.change)
    is_namesake = name[reviews.signature[review]] == name[authors.signature[author]]
    return np.bincount(review[is_namesake], minlength=len(reviews.change)) > 0
