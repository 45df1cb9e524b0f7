"""Makes a plan for a person into a handover, and keeps it whole after each edit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache, cached_property, partial

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.moved_code import busiest_code
from keystone_graph.analysis.ranking.candidates import candidates_for
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.memory.availability import absences_on
from keystone_graph.memory.plan_store import save_plan
from keystone_graph.memory.plans import Item, Plan, Task
from keystone_graph.memory.questions import Question
from keystone_graph.plans.handover.need import first_files
from keystone_graph.plans.handover.questions import draft_questions
from keystone_graph.plans.handover.schedule import Timetable
from keystone_graph.plans.handover.transfers import DUTIES, ON_CALL, Sort, in_hand
from keystone_graph.plans.interview.asking import holdings_in, store_drafted
from keystone_graph.plans.progress import progress_of
from keystone_graph.plans.review.run import now_of
from keystone_graph.plans.task_kinds import KINDS, TaskKind, kind_of
from keystone_graph.plans.workload import workload

AGENDA_FILES = 5
CANDIDATES = 3


def timetable(snapshot: Snapshot, plan: Plan) -> Timetable:
    """It keeps to everyone's days away, also when a successor's word has freed some hours."""
    return Timetable(
        plan, snapshot.today, absences_on(snapshot.store, snapshot.today, snapshot.earliest_day)
    )


class Layout:
    """Changes the plan that it is given. The caller holds `plan_lock`."""

    def __init__(self, context: Context, plan: Plan) -> None:
        self.context, self.snapshot, self.plan = context, context.snapshot, plan
        self._drafted: dict[str, list[Question]] = {}  # by mentor
        self._busiest_code = cache(partial(busiest_code, self.snapshot))

    def begin(self, hours: float | None) -> None:
        self.plan.hours = hours or self.snapshot.rules.handover_hours
        for cover in self.plan.covers:
            self._fill(cover.module)
        for leaver in self.plan.leavers:
            for kind in KINDS.values():
                kind.draft_for_leaver(self, leaver)
        self.save()

    def add(self, kind: TaskKind, module: str, successor: str) -> Task:
        """A task in no week yet."""
        plan, directory = self.plan, self.snapshot.directory
        found = directory.modules.get(module)
        files, changes = self._busiest_code(module) if found else ([], [])
        task = Task(
            plan=plan.id,
            number=plan.new_number(is_takeover=False),
            kind=kind.name,
            module=module,
            apart=directory.apart_from(found) if found else [],
            code_files=files,
            code_changes=changes,
            successor=successor,
            start=self.snapshot.today,
            began=now_of(self.snapshot),
            due=plan.due,
        )
        plan.tasks.append(task)
        return task

    def follow_takeover(self, module: str, former: str | None = None) -> None:
        """A module's tasks go to its new successor, from the `former` one or from nobody."""
        plan, takeovers, done = self.plan, self.plan.takeovers_in(module), self._done()
        others = [task for task in plan.tasks if task.module == module and not task.is_takeover]
        for task in others if takeovers else ():
            if task.kind in {takeover.kind for takeover in takeovers} and not task.done_on:
                plan.tasks.remove(task)  # the takeover takes its place
            elif task.successor in (former, task.mentor) and not (task.picked or task.id in done):
                task.successor = max(takeovers, key=lambda takeover: takeover.number).successor
                task.state = "assigned"
                if kind_of(task).is_meeting:
                    task.week = task.day = None
        if plan.hours:
            self._fill(module)

    def reschedule(self, due: date) -> None:
        """Whatever is not done or dropped looks for a week again, also what had no time."""
        plan, done = self.plan, self._done()
        plan.due = due
        last_week = timetable(self.snapshot, plan).weeks[-1].number
        for task in plan.tasks:
            if task.id in done:
                task.week = task.week and min(task.week, last_week)
            elif task.omitted != "dropped":
                kind_of(task).unschedule(task, self)

    def force(self, task: Task) -> None:
        kind_of(task).schedule(task, timetable(self.snapshot, self.plan), anyway=True)

    def finish(self, task: Task) -> None:
        """One that is done early frees its hours."""
        task.done_on = today = self.snapshot.today
        weeks = timetable(self.snapshot, self.plan).weeks
        if task.week:
            task.week = min(task.week, 1 + sum(week.last < today for week in weeks))
        self.fit()

    def save(self) -> None:
        """Stores the plan with its questions. It takes a planner, who sees all of those."""
        self.fit()
        for kind in KINDS.values():
            kind.prepare([task for task in self.plan.tasks if task.kind == kind.name], self)
        save_plan(self.snapshot.store, self.plan)

    def fit(self) -> None:
        """Finds a week for each task that needs one, also for those that had no time before."""
        plan, table = self.plan, timetable(self.snapshot, self.plan)
        table.share_out_reviews()
        rank = {cover.module: at for at, cover in enumerate(plan.covers)}
        waiting = [
            task
            for task in plan.tasks
            if not (task.week or task.done_on or kind_of(task).is_measured)
            if task.omitted != "dropped"
            if task.minutes or not task.is_takeover
        ]
        waiting.sort(
            key=lambda task: (kind_of(task).priority, rank.get(task.module, len(rank)), task.number)
        )
        for task in waiting:
            kind_of(task).schedule(task, table)

    def mentor_among(self, people: Iterable[str]) -> str | None:
        """The first of them who leaves, and is still there to hand over."""
        plan, snapshot = self.plan, self.snapshot
        if plan.last_day and plan.last_day <= snapshot.today:
            return None
        leavers = snapshot.directory.people.keys() & plan.leavers
        return next((one for one in people if one in leavers and snapshot.is_active(one)), None)

    @cached_property
    def stored_questions(self) -> list[Question]:
        return self.snapshot.questions.own(self.plan.id)

    def questions_on(self, module: str, mentor: str) -> list[Question]:
        """Those of the mentor's best, over all their modules, that are about this one."""
        if mentor not in self._drafted:
            held = holdings_in(self.context, self.plan).get(mentor, [])
            self._drafted[mentor] = draft_questions(self.context, mentor, held)
        return [question for question in self._drafted[mentor] if question.module == module]

    def store_questions(self, questions: Sequence[Question]) -> None:
        """The best first, which is the order in which they are asked."""
        drafted = (one for own in self._drafted.values() for one in own if one in questions)
        store_drafted(self.context, self.plan, [*drafted])

    def transfers_by_taker(
        self, leaver: str, mentor: str | None
    ) -> dict[tuple[Sort, str], list[Item]]:
        """Each goes to its module's successor, else to the best placed of the successors."""
        snapshot, plan, takeovers = self.snapshot, self.plan, self.plan.takeovers
        if not takeovers and {cover.reach for cover in plan.covers} == {"elsewhere"}:
            return {}
        within = list(self.context.area(plan.area).modules) if plan.area else None
        found = [
            held
            for held in in_hand(self.context, leaver, within, plan.last_day)
            if mentor or held.sort != DUTIES
        ]
        few = {takeover.successor for takeover in takeovers}
        others = snapshot.directory.people.keys() - few if few else {*plan.leavers, *plan.excluded}
        load, modules = workload(snapshot), sorted({held.module for held in found if held.module})
        takers = {
            module: candidate.person
            for module, best in candidates_for(snapshot, modules, others, CANDIDATES).items()
            for candidate in reversed(best)
            if candidate.placed and load.can_serve(candidate.person)
        } | {takeover.module: takeover.successor for takeover in reversed(takeovers)}
        lead = takeovers[0].successor if takeovers else mentor
        grouped = defaultdict(list)
        for held in found:
            taker = None if held.sort == ON_CALL else takers.get(held.module or "", lead)
            # History cannot say who should carry a pager. Such a task waits for a planner.
            if taker := taker or (leaver if held.item.key else None):
                grouped[held.sort, taker].append(held.item)
        return grouped

    def _done(self) -> set[str]:
        tasks = progress_of(self.snapshot, self.plan).tasks
        return {task.task for task in tasks if task.status == "done"}

    def _fill(self, id_: str) -> None:
        """Gives a module the tasks that it lacks."""
        plan, module = self.plan, self.snapshot.directory.modules.get(id_)
        elsewhere = any(cover.module == id_ and cover.reach == "elsewhere" for cover in plan.covers)
        if module and not elsewhere and (mentor := self.mentor_among(plan.without_in(id_))):
            handover = ModuleHandover(self, module, mentor)
            for kind in KINDS.values():
                kind.draft_for_module(handover)


class ModuleHandover:
    """One module of a handover, while its tasks are drafted."""

    def __init__(self, layout: Layout, module: Module, mentor: str) -> None:
        self.layout, self.module, self.mentor = layout, module, mentor
        self.takeovers = layout.plan.takeovers_in(module.id)
        held = Counter(task.successor for task in layout.plan.tasks)
        self._freest = min(self.takeovers, key=lambda task: held[task.successor], default=None)

    @cached_property
    def first_files(self) -> list[Item]:
        files = first_files(self.layout.snapshot, self.mentor, [self.module])[:AGENDA_FILES]
        return [Item(text=file.path, url=file.url) for file in files]

    def has(self, kind: TaskKind) -> bool:
        tasks = self.layout.plan.tasks
        return any((task.module, task.kind) == (self.module.id, kind.name) for task in tasks)

    def add(self, kind: TaskKind) -> Task:
        """For the successor with the fewest tasks, or with none for the mentor alone."""
        freest = self._freest
        task = self.layout.add(kind, self.module.id, freest.successor if freest else self.mentor)
        task.mentor, task.reason = self.mentor, freest.reason if freest else ""
        return task
