"""Plans and tasks as memory holds them.

A `Plan` says who is leaving and when, so it is for its author and the planners. Until it is
announced, everyone else gets what `access/confidential.py` leaves of it.
Modules are stored ids: read them through `follow_module`.
"""

from datetime import date
from typing import Literal

from pydantic import Field

from keystone_graph.base.results import Evidence, Model
from keystone_graph.base.text import code_of
from keystone_graph.memory.person_ids import PersonId

PlanState = Literal["draft", "proposed", "adopted", "discarded", "closed"]
LIVE: tuple[PlanState, ...] = ("proposed", "adopted")
TaskState = Literal["assigned", "accepted", "declined"]
Reach = Literal["full", "partial", "quiet", "nobody", "elsewhere"]
Omission = Literal["no time", "dropped"]
# A handover's own tasks are numbered apart, or a gap in the ids would give them away.
FIRST_HANDOVER_NUMBER = 101


def plan_id_of(task_id: str) -> str:
    return task_id.partition(".")[0]


class Item(Model):
    """A file to go through, or a thing to transfer."""

    text: str
    url: str | None = None
    source: str | None = None
    """For a ticket or a page: its project or space, whose audience alone may see it."""
    repo: str | None = None
    """For any other transfer: its repository, or an empty text. Plans of 0.2.0 do not say."""
    key: str | None = None
    """Of a tie or an on-call duty, by which a sync finds it gone."""


class Size(Model):
    """Of a takeover."""

    kind: str
    write: int
    review: int
    target: float


class Task(Model):
    """One that nobody receives yet has its mentor as its successor."""

    plan: str = ""
    number: int
    kind: str
    """The name of one of `plans/task_kinds.py`."""
    is_takeover: bool = False
    """It makes someone a module's successor. The review works these out, within each one's cap."""
    module: str
    """Empty for a task that is about no one module."""
    apart: list[str] = Field(default_factory=list)
    """What `follow_module` needs beside the module's id."""
    code_files: list[str] = Field(default_factory=list)
    """The module's busiest files…"""
    code_changes: list[str] = Field(default_factory=list)
    """…and the last change to each. By these, the task follows files that move out."""
    successor: PersonId
    mentor: PersonId | None = None
    write: int = 0
    review: int = 0
    target: float = 0
    """The knowledge that those PRs give, before any decay."""
    usual_size: Size | None = None
    """In a handover: what a plan with no last day would ask."""
    start: date
    began: int
    """Changes merged after this moment count."""
    due: date
    reading: list[Evidence] = Field(default_factory=list)
    """PRs to read first."""
    reason: str = ""
    """Why this successor. For planners."""
    picked: bool = False
    """A planner chose them, so they need not be placed or have room."""
    state: TaskState = "assigned"
    title: str = ""
    items: list[Item] = Field(default_factory=list)
    risk: str = ""
    """What leaving it out risks."""
    asks: int = 0
    """The questions that there is time for…"""
    worth_asking: int = 0
    """…of these."""
    minutes: int = 0
    """Of the mentor's time."""
    week: int | None = None
    """Counted from the plan's start. A pairing has none, as it runs throughout."""
    day: date | None = None
    """Proposed for a walkthrough."""
    omitted: Omission | None = None
    done_on: date | None = None
    """When a person marked it as done."""
    has_own_date: bool = False
    """A planner chose `due`, so it stays when the plan moves."""
    nudged_at: int | None = None

    @property
    def id(self) -> str:
        return f"{self.plan}.{self.number}"

    @property
    def is_received(self) -> bool:
        return self.successor != self.mentor and (self.is_takeover or not self.omitted)


class PlannedModule(Model):
    """What a plan does for one module."""

    module: str
    without: list[PersonId]
    """Whose knowledge is left out of `before` and `after`."""
    before: float
    """Retained if nothing is done."""
    after: float
    """Retained on the due date if every task is done."""
    reach: Reach
    """full: back at the aim. partial: as far as the pace allows. quiet: too few PRs, so a
    walkthrough. nobody: no successor has room. elsewhere: another plan is at work on it."""
    pace: float
    """PRs a week."""
    needed: int | None = None
    """The PRs that the aim would take, if any number would do."""
    aim_on: date | None = None
    """When the aim would be reached, if that is after the due date."""
    lone: bool = False
    """A successor would end as its one main holder."""
    other_plan: str | None = None


class LostTask(Model):
    """A task that went when its successor was erased."""

    module: str
    write: int
    review: int
    after: float | None
    """The module's forecast at that time."""


class Suggestion(Model):
    """What a leaver says of one module."""

    mentor: PersonId
    module: str
    change: Literal["give", "drop", "comment"]
    person: PersonId | None = None
    """Who should take it."""
    text: str = ""
    is_settled: bool = False

    @property
    def code(self) -> str:
        return code_of(repr((self.module, self.change, self.person, self.text)))


class Plan(Model):
    id: str = ""
    """P1, P2…; a draft has none."""
    revision: int = 1
    """Rises with each edit, so that a card or a calendar event can be told from a newer one."""
    state: PlanState = "draft"
    author: str
    """The id of the caller who asked for it."""
    leavers: list[PersonId]
    area: str | None = None
    """The module or folder, if it was made for one."""
    successors: list[PersonId] = Field(default_factory=list)
    """Who may take over, if a planner has said so."""
    excluded: list[PersonId] = Field(default_factory=list)
    """Who may not."""
    last_day: date | None = None
    start: date
    began: int
    due: date
    basis: str = ""
    """A digest of all that the review read, to tell whether asking again could change it."""
    covers: list[PlannedModule] = Field(default_factory=list)
    left_out: int = 0
    """Modules that break too, beyond the most that one plan takes."""
    passed_over: list[str] = Field(default_factory=list)
    """Modules that were at risk and were not taken, or were dropped. They are no news later."""
    tasks: list[Task] = Field(default_factory=list)
    """Also those that were left out."""
    lost_tasks: list[LostTask] = Field(default_factory=list)
    reviews: list[str] = Field(default_factory=list)
    """The one that made it, then that of each swap."""
    hours: float | None = None
    """For a handover: what it may ask of each leaver in a week."""
    last_number: int = 0
    last_handover_number: int = 0
    """A dropped task's id is never given again."""
    edited: bool = False
    adopted_at: float | None = None
    adopter: str | None = None
    timezone: str = "UTC"
    """The adopter's, in which its weekly progress goes out."""
    report_to: str | None = None
    """The Slack user or channel that gets its weekly progress."""
    tell_successors: bool = False
    tell_leavers: bool = False
    """Plans that 0.2.0 adopted promised to tell them nothing."""
    announced: bool = False
    """A planner has said that the team knows."""
    suggestions: list[Suggestion] = Field(default_factory=list)

    @property
    def takeovers(self) -> list[Task]:
        return [task for task in self.tasks if task.is_takeover]

    def new_number(self, *, is_takeover: bool) -> int:
        """Takes it."""
        used = [task.number for task in self.tasks]
        low = (number for number in used if number < FIRST_HANDOVER_NUMBER)
        number = max([self.last_number, *low]) + 1
        if (is_takeover or not self.leavers) and number < FIRST_HANDOVER_NUMBER:
            self.last_number = number
        else:
            number = max(FIRST_HANDOVER_NUMBER, number, self.last_handover_number + 1)
            self.last_handover_number = number = max([number, *(one + 1 for one in used)])
        return number

    def takeovers_in(self, module: str) -> list[Task]:
        return [task for task in self.takeovers if task.module == module]

    def without_in(self, module: str) -> list[str]:
        """Those whose knowledge of a module it spreads."""
        return [one for cover in self.covers if cover.module == module for one in cover.without]
