"""A review's record in memory. It is all that the Analyst, the Planner and the Reviewer share.

    (Run)-[:HAS_STEP]->(Step)-[:NEXT {handoff}]->(Step)
    (Step)-[:PRODUCED]->(Finding|Draft)

Nothing of a run is visible until a plan is stored that lists it among its `reviews`.
"""

import json
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from typing import Literal, Self, TypeVar

from pydantic import Field

from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.base.results import Evidence, Model
from keystone_graph.db.database import Graph, Row
from keystone_graph.db.lease import Lease
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org
from keystone_graph.memory.plan_store import PLANS
from keystone_graph.memory.plans import Plan

Actor = Literal["Analyst", "Planner", "Reviewer"]
Fault = Literal["pace", "capacity", "successor", "task", "citation", "forecast"]

WAIT_SECONDS = 20
_NESTED = ("exposures", "objections", "swap")  # a node holds plain values only, so these are JSON

Parsed = TypeVar("Parsed", bound=Model)

_ADD_STEP = """
    MATCH (r:Run {review: $review})
    OPTIONAL MATCH (r)-[:HAS_STEP]->(last:Step) WHERE last.number = r.steps
    CREATE (r)-[:HAS_STEP]->(s:Step)
    SET s = $step, s.review = $review, s.number = r.steps + 1
    FOREACH (_ IN CASE WHEN last IS NULL THEN [] ELSE [1] END |
        CREATE (last)-[:NEXT {handoff: last.hands_over}]->(s))
    WITH r, s SET r.steps = s.number
    """
START_RUN = Query(
    "start_review",
    "Opens a review with what was asked for.",
    "CREATE (r:Run) SET r = $request, r.review = $review, r.steps = 0, r.started = timestamp()",
)
ADD_FINDING = Query(
    "add_review_finding",
    "The Analyst's step.",
    _ADD_STEP + "CREATE (s)-[:PRODUCED]->(f:Finding) SET f = $finding, f.review = $review",
)
ADD_DRAFT = Query(
    "add_review_draft",
    "The Planner's step.",
    _ADD_STEP
    + "CREATE (s)-[:PRODUCED]->(d:Draft) SET d = $draft, d.review = $review, d.step = s.number",
)

ADD_VERDICT = Query("add_review_verdict", "The Reviewer's step.", _ADD_STEP)
READ_REQUEST = Query(
    "review_brief",
    "What a review was asked for.",
    "MATCH (r:Run {review: $review}) RETURN properties(r) AS node",
)
READ_FINDING = Query(
    "review_finding",
    "What the Analyst found.",
    "MATCH (f:Finding {review: $review}) RETURN properties(f) AS node",
)
READ_DRAFT = Query(
    "review_draft",
    "The Planner's latest draft.",
    "MATCH (d:Draft {review: $review}) RETURN d.plan AS plan ORDER BY d.step DESC LIMIT 1",
)

READ_STEPS = Query(
    "review_steps",
    "The steps of some reviews.",
    """
    MATCH (r:Run)-[:HAS_STEP]->(s:Step) WHERE r.review IN $reviews
    RETURN properties(s) AS node ORDER BY r.started, s.number
    """,
)

LEFTOVERS = Query(
    "review_leftovers",
    "The drafts, and the reviews that belong to no plan.",
    """
    MATCH (r:Run) WHERE NOT r.review IN $kept RETURN r.review AS review
    UNION MATCH (d:Draft) RETURN d.review AS review
    """,
)

SWEEP = Query(
    "sweep_reviews",
    "Deletes those.",
    """
    MATCH (n) WHERE n:Draft OR ((n:Run OR n:Step OR n:Finding) AND NOT n.review IN $kept)
    DETACH DELETE n
    """,
)


class Swap(Model):
    plan: str
    without: list[str]
    successors: list[str]
    numbers: list[int]
    """Of their tasks."""
    running: int
    """The module's other tasks, which go on as they are and use their part of its pace."""
    added: bool = False
    """A planner adds a successor, so the module need not be at risk."""


class ReviewRequest(Model):
    """What a review is asked for."""

    author: str
    leavers: list[str]
    area: str | None = None
    modules: list[str] = Field(default_factory=list)
    """The area's."""
    picked: list[str] = Field(default_factory=list)
    """The modules to take, if a planner has chosen."""
    successors: list[str] = Field(default_factory=list)
    excluded: list[str] = Field(default_factory=list)
    last_day: date | None = None
    start: date
    began: int
    due: date
    usual_due: date | None = None
    """For a handover: where it would end with no last day."""
    basis: str = ""
    swap: Swap | None = None

    @property
    def days(self) -> int:
        return (self.due - self.start).days


class ModuleAtRisk(Model):
    """A module that needs a plan."""

    module: str
    without: list[str]
    mentor: str | None
    retained: float
    holders: dict[str, float]
    """The shares of the largest holders who stay."""
    reading: list[Evidence]


class Finding(Model):
    exposures: list[ModuleAtRisk]
    left_out: int
    passed_over: list[str] = Field(default_factory=list)


class Objection(Model):
    fault: Fault
    module: str
    text: str
    allowed: int | None = None
    """For the pace: the most PRs that the module will see in the time."""


class Step(Model):
    role: Actor
    summary: str
    hands_over: str
    objections: list[Objection] = Field(default_factory=list)


class ReviewLog:
    def __init__(self, org: Org, review: str) -> None:
        self._memory = org.memory
        self.id = review

    @classmethod
    def start(cls, org: Org, request: ReviewRequest) -> Self:
        review, swap = uuid.uuid4().hex, request.swap
        people = [*request.leavers, *request.successors, *request.excluded]
        people += [*([*swap.without, *swap.successors] if swap else ())]
        org.memory.write(START_RUN, review=review, request=_to_node(request, people))
        return cls(org, review)

    def request(self) -> ReviewRequest:
        return _from_node(ReviewRequest, self._one(READ_REQUEST)["node"])

    def finding(self) -> Finding:
        return _from_node(Finding, self._one(READ_FINDING)["node"])

    def draft(self) -> Plan:
        return Plan.model_validate_json(self._one(READ_DRAFT)["plan"])

    def steps(self) -> list[Step]:
        return _steps(self._memory, [self.id])

    def add_finding(self, step: Step, finding: Finding, leavers: Sequence[str]) -> None:
        others = [person for one in finding.exposures for person in (*one.without, *one.holders)]
        self._write(
            ADD_FINDING,
            step=_to_node(step, leavers),
            finding=_to_node(finding, [*leavers, *others]),
        )

    def add_draft(self, step: Step, draft: Plan) -> None:
        people = _everyone(draft)
        node = {"plan": draft.model_dump_json(), "people": people}
        self._write(ADD_DRAFT, step=_to_node(step, people), draft=node)

    def add_verdict(self, step: Step, draft: Plan) -> None:
        self._write(ADD_VERDICT, step=_to_node(step, _everyone(draft)))

    def _write(self, query: Query, **params: object) -> None:
        self._memory.write(query, review=self.id, **params)

    def _one(self, query: Query) -> Row:
        return _only(self._memory.read(query, review=self.id))


@contextmanager
def plan_lock(org: Org) -> Iterator[None]:
    """One review or decision at a time, so that two cannot both take someone's last free place.

    What reviews leave behind is deleted at its end, also that of a process which died in one.
    """
    busy = "Another plan is being worked on. Try again in a moment."
    with Lease(org.database, f"plans:{org.name}").held(WAIT_SECONDS, busy):
        try:
            yield
        finally:
            with suppress(DatabaseDown):  # the next one takes it
                kept = [review for plan in org.store.all(PLANS) for review in plan.reviews]
                if org.memory.read(LEFTOVERS, kept=kept):
                    org.memory.write(SWEEP, kept=kept)


def steps_of(org: Org, plan: Plan) -> list[Step]:
    """Those of its review, then of each swap."""
    return _steps(org.memory, plan.reviews)


def _steps(memory: Graph, reviews: Sequence[str]) -> list[Step]:
    return [_from_node(Step, row["node"]) for row in memory.read(READ_STEPS, reviews=reviews)]


def _to_node(model: Model, people: Collection[str]) -> Row:
    """`people` is how an erasure finds the node."""
    values = model.model_dump(mode="json")
    values = {key: value for key, value in values.items() if value is not None}
    values["people"] = sorted(set(people))
    return {key: json.dumps(value) if key in _NESTED else value for key, value in values.items()}


def _from_node(kind: type[Parsed], node: Row) -> Parsed:
    values = {key: json.loads(value) if key in _NESTED else value for key, value in node.items()}
    return kind.model_validate(values)


def _only(rows: list[Row]) -> Row:
    if not rows:
        raise KeystoneError("The review was interrupted and changed nothing. Ask again.")
    return rows[0]


def _everyone(draft: Plan) -> list[str]:
    spread = (person for cover in draft.covers for person in cover.without)
    return [*draft.leavers, *spread, *(task.successor for task in draft.tasks)]
