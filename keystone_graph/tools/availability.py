"""Tells Keystone what history cannot: who is leaving, away or gone."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.base.callers import Role
from keystone_graph.base.dates import format_date, parse_date, parse_first_day
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Data, Model, Named
from keystone_graph.memory.availability import Absence, set_absence
from keystone_graph.memory.plans import LIVE
from keystone_graph.plans.leave import CoverWhileAway, HandBack, cover_for, hand_back
from keystone_graph.plans.progress import progress_of
from keystone_graph.plans.task_progress import narrowed
from keystone_graph.tools.catalog.declaration import Args, Form, Job, Slot, Use, tool
from keystone_graph.tools.undo import undoable

Availability = Literal["leaving", "away", "gone", "back"]


class AvailabilityArgs(Args):
    person: Annotated[str, Slot.PERSON]
    state: Availability
    day: Annotated[str | None, Slot.DAY] = None
    """The last day at work, or the last day away: "2027-03-31", "31 March", "in six weeks"."""
    start: Annotated[str | None, Slot.DAY] = None
    """The first day away. By default, today."""


class PlanToMove(Model):
    plan: str
    due: date


class Marked(Data):
    person: Named
    state: Availability
    day: date | None
    tasks: list[str]
    """Their open tasks, which may need another successor."""
    start: date | None = None
    cover: list[CoverWhileAway] = Field(default_factory=list)
    hand_back: list[HandBack] = Field(default_factory=list)
    """For someone who is back: what changed in their modules meanwhile."""
    plans_to_move: list[PlanToMove] = Field(default_factory=list)
    """Plans for them that end on another day than their last."""
    plans_to_end: list[str] = Field(default_factory=list)
    """For someone who is back: handovers that still have them leaving."""


@tool(
    Form("leaving {person} [{day}]", {"state": "leaving"}),
    Form("away {person} [{day}]", {"state": "away"}),
    Form("away {person} from {start} [to {day}]", {"state": "away"}),
    Form("away {person} from {start} until {day}", {"state": "away"}),
    Form("gone {person} [{day}]", {"state": "gone"}),
    Form("back {person}", {"state": "back"}),
    use=Use.CHANGE,
    role=Role.PLANNER,
    job=Job.PEOPLE,
)
def set_availability(context: Context, args: AvailabilityArgs) -> Marked:
    """Privately marks someone as leaving on a date; also `away` between two, `gone`, or `back`.

    Plans do not count on them. Nobody but planners can tell that someone is leaving or away.
    """
    snapshot, person, state = context.snapshot, context.person(args.person).id, args.state
    start = parse_first_day(args.start, snapshot.today) if args.start and state == "away" else None
    day = parse_date(args.day, start or snapshot.today, past=state == "gone") if args.day else None
    if day and start and day < start:
        raise KeystoneError("The last day away is before the first. Give them in order.")
    if day and state == "away" and day < snapshot.today:
        raise KeystoneError(
            f"{format_date(day)} has passed. Give their last day away, or use back."
        )
    if day and state in ("leaving", "gone"):
        has_left = day <= snapshot.today if state == "gone" else day < snapshot.earliest_day
        state = "gone" if has_left else "leaving"
    elif state == "gone":
        day = snapshot.absences[person].day if person in snapshot.gone else snapshot.today
    start = (start or snapshot.today) if state == "away" else None
    with undoable(context, f"{snapshot.directory.name_of(person)} is marked as {state}.") as change:
        change.people = [person]
        before = context.records.marked_absences().get(person)
        absence = None if state == "back" else Absence(person, state, day, start, context.caller.id)
        set_absence(context.store, person, absence)
    was_away_since = before.start if before and state == "back" else None
    held = [
        pairing.task
        for plan in (context.records.followed_plans() if state != "back" else ())
        for pairing in narrowed(progress_of(snapshot, plan), person=person).tasks
        if pairing.is_open
    ]
    return Marked(
        person=named(snapshot, person),
        state=state,
        day=day,
        tasks=held,
        start=start,
        cover=cover_for(snapshot, person, start, day) if start else [],
        hand_back=hand_back(snapshot, person, was_away_since) if was_away_since else [],
        plans_to_end=[
            plan.id
            for plan in context.records.plans(*LIVE)
            if state == "back" and not was_away_since and person in plan.leavers
            if plan.announced or plan.last_day
        ],
        plans_to_move=[
            PlanToMove(plan=plan.id, due=plan.due)
            for plan in context.records.plans(*LIVE)
            if state == "leaving" and day not in (None, plan.due)
            if person in plan.leavers
        ],
    )
