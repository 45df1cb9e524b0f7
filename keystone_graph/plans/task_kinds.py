"""The kinds of task. Each says how it is drafted, scheduled, worded and judged.

To add a kind, write a subclass of `TaskKind` here. Handovers draft the kinds in this order.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.text import count
from keystone_graph.db.database import Row
from keystone_graph.memory.plans import Item, Plan, Task
from keystone_graph.memory.questions import Question, forget_questions, questions_of
from keystone_graph.plans.handover.schedule import Timetable
from keystone_graph.plans.handover.transfers import gone_items
from keystone_graph.plans.pairing_progress import MERGED_SINCE, measure_pairing
from keystone_graph.plans.task_progress import (
    QuestionCount,
    TaskProgress,
    live_module_ids,
    questions_for,
)

if TYPE_CHECKING:
    from keystone_graph.plans.handover.layout import Layout, ModuleHandover

SESSION_MINUTES = 60
FEWEST_MINUTES = 15
QUESTION_MINUTES = 10

KINDS: dict[str, "TaskKind"] = {}


def kind_of(task: Task | TaskProgress) -> "TaskKind":
    return KINDS[task.kind]


@dataclass
class PlanActivity:
    """What has happened since a plan began. Each part is read once, if some task asks for it."""

    snapshot: Snapshot
    plan: Plan

    @cached_property
    def merged(self) -> list[Row]:
        takeovers = self.plan.takeovers
        modules = {module for task in takeovers for module in live_module_ids(self.snapshot, task)}
        since = min(task.began for task in takeovers)
        return self.snapshot.facts.read(MERGED_SINCE, modules=modules, since=since)

    @cached_property
    def questions(self) -> list[Question]:
        return questions_of(self.snapshot.store, self.plan.id)


class TaskKind:
    """What a kind does unless it says otherwise: it takes a week, and a person signs it off."""

    name: ClassVar[str]  # as plans and JSON have it
    noun: ClassVar[str]
    priority: ClassVar[int] = 1  # where time is short, the lowest get a week first
    is_meeting: ClassVar[bool] = False  # it needs both people on one day, and goes in a calendar
    is_measured: ClassVar[bool] = False  # by merged PRs, throughout the plan
    is_typed: ClassVar[bool] = False  # a person's own words, which go into no repository
    lists_questions: ClassVar[bool] = False  # on its agenda
    items_heading: ClassVar[str] = "To cover"
    ends_as: ClassVar[str | None] = None  # what gets it done, if not its successor's word

    def __init_subclass__(cls) -> None:
        KINDS[cls.name] = cls()

    def draft_for_module(self, module: "ModuleHandover") -> None:
        """Adds the task of this kind that a module's handover lacks."""

    def draft_for_leaver(self, layout: "Layout", leaver: str) -> None:
        """Adds those that are about no one module."""

    def schedule(self, task: Task, table: Timetable, *, anyway: bool = False) -> None:
        table.place(task, anyway=anyway, is_meeting=self.is_meeting)

    def unschedule(self, task: Task, layout: "Layout") -> None:
        """The plan's date has moved."""
        task.week = task.day = task.omitted = None
        task.due = task.due if task.has_own_date else layout.plan.due

    def prepare(self, tasks: Sequence[Task], layout: "Layout") -> None:
        """Stores what a plan's tasks of this kind need, once each has its week."""

    def describe(self, task: TaskProgress) -> str:
        """What to do, in a few words."""
        return task.title

    def needs_a_taker(self, task: Task | TaskProgress) -> bool:
        """Whether a plan's card lists it by name, and asks who takes it."""
        return self.is_typed or any(item.key for item in task.items)

    def refer_to(self, task: TaskProgress) -> str:
        return f"the {self.noun} on {task.module}" if task.module else f"“{task.title}”"

    def how_it_ends(self, task: Task) -> str:
        return "Afterwards, sign it off in Keystone's Home tab."

    def in_slack(self, task: TaskProgress) -> tuple[str, str]:
        """For an issue or a ticket: what to do in Slack, and the command."""
        return "Sign it off", f"/keystone done {task.task}"

    def judge(self, task: Task, progress: TaskProgress, activity: PlanActivity) -> None:
        """Fills in `progress`. What no PR can show is late once its week is over."""
        if task.week:
            progress.status = "behind" if progress.overdue else "not started"


class Pairing(TaskKind):
    """The successor writes and reviews a module's next PRs. The review drafts it."""

    name = noun = "pairing"
    is_measured = True
    ends_as = "your PRs merge"

    def describe(self, task: TaskProgress) -> str:
        reviews = f" and review {task.review}" if task.review else ""
        return f"Write the next {count(task.write, 'PR').removeprefix('1 ')}{reviews}"

    def how_it_ends(self, task: Task) -> str:
        return f"Your merged PRs in {task.module} count towards it, so there is nothing to report."

    def judge(self, task: Task, progress: TaskProgress, activity: PlanActivity) -> None:
        measure_pairing(activity.snapshot, activity.plan, task, progress, activity.merged)


class Walkthrough(TaskKind):
    """In a module with too few PRs for a pairing, the review drafts it as the takeover."""

    name = noun = "walkthrough"
    is_meeting = lists_questions = True
    items_heading = "Files"

    def draft_for_module(self, module: "ModuleHandover") -> None:
        takeovers = module.takeovers
        tasks = [task for task in takeovers if task.kind == self.name and not task.minutes]
        if takeovers and not module.has(self):
            tasks.append(module.add(self))
        for task in tasks:
            task.title, task.items = "Walk through the code", module.first_files
            task.reading, task.minutes = takeovers[0].reading, SESSION_MINUTES * bool(task.mentor)
            names = " and ".join(file.text.rpartition("/")[2] for file in task.items[:2])
            task.risk = f"{names or 'its code'} must be learnt unaided"

    def describe(self, task: TaskProgress) -> str:
        return task.title or ("A walkthrough and PRs to read" if task.mentor else "PRs to read")


class Interview(TaskKind):
    """The mentor answers a module's questions, and the successor confirms the answers."""

    name = noun = "questions"
    lists_questions = True
    ends_as = "you confirm the answers"
    priority = 0  # they are few, and nobody else can answer them

    def draft_for_module(self, module: "ModuleHandover") -> None:
        if module.has(self):
            return
        if questions := module.layout.questions_on(module.module.id, module.mentor):
            task = module.add(self)
            task.title, task.worth_asking = "Read and confirm the answers", len(questions)
            task.asks, task.minutes = len(questions), len(questions) * QUESTION_MINUTES
            task.risk = f"{count(len(questions), 'question')} about it may never get an answer"

    def schedule(self, task: Task, table: Timetable, *, anyway: bool = False) -> None:
        """They go out one at a time from the start, so they are due only halfway through."""
        table.place(task, anyway=anyway, from_week=(len(table.weeks) + 1) // 2)

    def prepare(self, tasks: Sequence[Task], layout: "Layout") -> None:
        """Also for a task with no time, or the questions that others see would show a last day."""
        snapshot, fresh = layout.snapshot, list[Question]()
        for task in (task for task in tasks if task.mentor and not task.done_on):
            own = questions_for(snapshot, task, layout.stored_questions)
            if task.omitted == "dropped":
                forget_questions(snapshot.store, (one for one in own if one.state == "open"))
            elif not own:
                fresh += layout.questions_on(task.module, task.mentor or "")
        layout.store_questions(fresh)

    def describe(self, task: TaskProgress) -> str:
        if not task.questions:
            return task.title
        verb = "Go through" if task.is_received else "Answer"
        return f"{verb} {count(task.questions.asked, 'question')}"

    def how_it_ends(self, task: Task) -> str:
        return "It is done once you have confirmed the answers."

    def in_slack(self, task: TaskProgress) -> tuple[str, str]:
        return "See them", f"/keystone questions {task.task.partition('.')[0]}"

    def judge(self, task: Task, progress: TaskProgress, activity: PlanActivity) -> None:
        super().judge(task, progress, activity)
        own = questions_for(activity.snapshot, task, activity.questions)
        states = Counter(question.state for question in own)
        asked, confirmed = states.total() - states["skipped"], states["confirmed"]
        answered = confirmed + states["answered"]
        progress.questions = QuestionCount(asked=asked, answered=answered, confirmed=confirmed)
        progress.progress = confirmed / (asked or 1)
        if own and not asked:  # all were skipped
            progress.status = "done"
        elif answered and (confirmed == asked or not progress.overdue):
            progress.status = "done" if confirmed == asked else "on track"


class WriteUp(TaskKind):
    name, noun = "write_up", "write-up"
    priority = 2  # what is written down helps least without the rest

    def draft_for_module(self, module: "ModuleHandover") -> None:
        if module.has(self):
            return
        task, has_docs, is_busy = module.add(self), module.module.documents, module.module.recent
        task.title = "Update its docs together" if has_docs else "Write a page together"
        task.risk = "its docs stay as they are" if has_docs else "it has no docs"
        task.minutes = SESSION_MINUTES
        task.items = [
            Item(text="How to build it, test it and debug it"),
            *(
                Item(text=f"What must stay true in {file.text}", url=file.url)
                for file in module.first_files[:2]
            ),
            Item(text="What is half done" if is_busy else "What would make it need a change"),
        ]

    def schedule(self, task: Task, table: Timetable, *, anyway: bool = False) -> None:
        """It is best written once the walkthrough has shown what is unclear."""
        own = (other for other in table.plan.tasks if other.module == task.module)
        after = max((other.week or 0 for other in own if kind_of(other).is_meeting), default=0)
        table.place(task, anyway=anyway, from_week=after)


class Transfer(TaskKind):
    """Open PRs, ownership, jobs, ties, on-call, tickets or duties go to someone who stays."""

    name = noun = "transfer"
    priority = 0  # quick and certain

    def draft_for_leaver(self, layout: "Layout", leaver: str) -> None:
        mentor = layout.mentor_among([leaver])
        for (sort, taker), items in layout.transfers_by_taker(leaver, mentor).items():
            task = layout.add(self, "", taker)
            task.title, task.risk, task.items = sort.title, sort.risk, items
            task.mentor = leaver if taker == leaver else mentor
            minutes = min(SESSION_MINUTES, max(FEWEST_MINUTES, sort.minutes_each * len(items)))
            task.minutes = minutes if mentor else 0

    def describe(self, task: TaskProgress) -> str:
        return f"{task.title} ({len(task.items)})" if task.items else task.title

    def how_it_ends(self, task: Task) -> str:
        if any(item.key for item in task.items):
            return "It closes by itself once a sync finds them gone."
        return super().how_it_ends(task)

    def judge(self, task: Task, progress: TaskProgress, activity: PlanActivity) -> None:
        super().judge(task, progress, activity)
        watched = [item for item in task.items if item.key]
        if watched and (gone := gone_items(activity.snapshot, watched, activity.plan.last_day)):
            progress.progress = len(gone) / len(watched)
            if len(gone) == len(watched):
                progress.status = "done"
            elif not progress.overdue:
                progress.status = "on track"


class Custom(TaskKind):
    """A duty in the words of a planner, or of the leaver."""

    name, noun = "custom", "duty"
    is_typed = True

    def schedule(self, task: Task, table: Timetable, *, anyway: bool = False) -> None:
        task.week = next(
            (one for one in table.weeks if task.due <= one.last), table.weeks[-1]
        ).number

    def refer_to(self, task: TaskProgress) -> str:
        return f"“{task.title}”"
