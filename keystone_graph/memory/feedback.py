"""What askers said of their answers: ratings, and the corrections that they agreed to keep."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from keystone_graph.base.results import Call, Model
from keystone_graph.memory.org import Org
from keystone_graph.memory.store import Table

MOST_TAUGHT = 200  # the router compares each question with every one of them


class Correction(Model):
    id: str
    number: int
    author: str
    question: str
    calls: list[Call]
    """What the question meant."""


class StoredCorrection(Correction):
    people: list[str]
    """Those whom its calls name, and last its author, if they are in the history."""


@dataclass(frozen=True)
class Rating:
    """It has nothing of who asked what."""

    answer: str
    source: str  # the router, or a version of the prompt
    good: bool


class Ratings(Model):
    source: str
    up: int
    down: int


CORRECTIONS, RATINGS = Table("Correction", StoredCorrection), Table("Rating", Rating)


def ratings(org: Org) -> list[Ratings]:
    votes = Counter((rating.source, rating.good) for rating in org.store.all(RATINGS))
    sources = sorted({source for source, _ in votes})
    return [Ratings(source=one, up=votes[one, True], down=votes[one, False]) for one in sources]


def add_correction(
    org: Org, author: str, question: str, calls: Sequence[Call], people: Sequence[str] = ()
) -> str:
    """In place of its author's earlier one of that question."""
    (number,) = org.store.next_numbers("corrections")
    new = StoredCorrection(
        id=f"C{number}",
        number=number,
        author=author,
        question=question,
        calls=[*calls],
        people=[*people],
    )
    with org.store.transaction():
        same = (old for old in corrections(org) if (old.author, old.question) == (author, question))
        org.store.delete(CORRECTIONS, *same)
        org.store.put(CORRECTIONS, new)
    return new.id


def corrections(org: Org) -> list[StoredCorrection]:
    return sorted(org.store.all(CORRECTIONS), key=lambda correction: correction.number)


def taught_examples(org: Org) -> list[tuple[str, Call]]:
    """For the router: the latest sentences that each mean one call, oldest first."""
    single = [(one.question, one.calls[0]) for one in corrections(org) if len(one.calls) == 1]
    return single[-MOST_TAUGHT:]
