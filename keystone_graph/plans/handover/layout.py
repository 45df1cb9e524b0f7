"""Makes a plan for a person into a handover, and keeps it whole after each edit."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.ranking.candidates import candidates_for
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.text import count
from keystone_graph.memory.availability import Absence
from keystone_graph.memory.plan_edits import forget_questions, save_plan
from keystone_graph.memory.plans import Item, Plan, Task, TaskKind
from keystone_graph.memory.questions import Question, add_questions
from keystone_graph.plans.handover.first_files import first_files
from keystone_graph.plans.handover.questions import draft_questions
from keystone_graph.plans.handover.schedule import SESSION_MINUTES, Timetable
from keystone_graph.plans.handover.transfers import DUTIES, Sort, transfers_of
from keystone_graph.plans.progress import modules_of, progress_of, questions_for
from keystone_graph.plans.review.run import now_of
from keystone_graph.plans.workload import workload

AGENDA_FILES = 5
MOST_QUESTIONS = 6  # for one module
FEWEST_MINUTES = 15
CANDIDATES = 3


def timetable(snapshot: Snapshot, plan: Plan) -> Timetable:
    people = {one for task in plan.all_tasks for one in (task.successor, task.mentor) if one}
    absences: dict[str, Absence] = {}
    for person in people:
        if absence := snapshot.all_absences.get(snapshot.directory.id_today(person)):
            absences[person] = absence
    return Timetable(plan, snapshot.today, absences)


def new_task(snapshot: Snapshot, plan: Plan, kind: TaskKind, module: str, successor: str) -> Task:
    """Adds it to the plan, in no week yet."""
    found = snapshot.directory.modules.get(module)
    task = Task(
        plan=plan.id,
        number=plan.next_number,
        extra=kind,
        module=module,
        apart=snapshot.directory.apart_from(found) if found else [],
        successor=successor,
        start=snapshot.today,
        began=now_of(snapshot),
        due=plan.due,
    )
    plan.extras.append(task)
    return task


class Layout:
    """Changes the plan that it is given. The caller holds `plan_lock`."""

    def __init__(self, context: Context, plan: Plan) -> None:
        self._context, self._snapshot, self._plan = context, context.snapshot, plan
        self._drafted: dict[str, list[Question]] = {}

    def begin(self) -> None:
        self._plan.hours = self._snapshot.rules.handover_hours
        for cover in self._plan.covers:
            self._fill(cover.module)
        for leaver in self._plan.leavers:
            self._add_transfers(leaver)
        self.save()

    def follow_seats(self, module: str, former: str | None = None) -> None:
        """A module's tasks go to its new successor, from the `former` one or from nobody."""
        plan, seats = self._plan, self._plan.tasks_in(module)
        done = self._done()
        for task in plan.extras if seats else ():
            is_theirs = task.successor in (former, task.mentor) and not task.picked
            if task.module == module and is_theirs and task.id not in done:
                task.successor = max(seats, key=lambda seat: seat.number).successor
                task.state = "assigned"
                if task.kind == "walkthrough":
                    task.week = task.day = None
        if any(seat.kind == "walkthrough" for seat in seats):  # it takes the other's place
            plan.extras = [
                task
                for task in plan.extras
                if (task.module, task.kind) != (module, "walkthrough") or task.done_on
            ]
        if plan.hours:
            self._fill(module)

    def reschedule(self, due: date) -> None:
        """Whatever is not done or dropped looks for a week again, also what had no time."""
        plan, done = self._plan, self._done()
        stored = self._snapshot.questions.own(plan.id)
        plan.due = due
        plan.hours = plan.hours and self._snapshot.rules.handover_hours
        last_week = timetable(self._snapshot, plan).weeks[-1].number
        for task in plan.all_tasks:
            if task.id in done:
                task.week = task.week and min(task.week, last_week)
            elif task.omitted != "dropped":
                task.due, task.week, task.day, task.omitted = due, None, None, None
                if task.kind == "questions":  # those that have an answer stay
                    own = questions_for(self._snapshot, task, stored)
                    task.asks = sum(one.state != "open" for one in own)

    def force(self, task: Task) -> None:
        timetable(self._snapshot, self._plan).place(task, anyway=True)

    def save(self) -> None:
        """Finds a week for each task that needs one, and stores the plan with its questions."""
        plan, table = self._plan, timetable(self._snapshot, self._plan)
        table.share_out_reviews()
        rank = {cover.module: at for at, cover in enumerate(plan.covers)}
        waiting = [
            task
            for task in plan.all_tasks
            if (task.extra or (task.kind == "walkthrough" and task.minutes))
            and not (task.week or task.omitted or task.done_on)
        ]
        # Transfers are quick and certain; what is written down helps least without the rest.
        tiers = {"transfer": 0, "write_up": 2}
        waiting.sort(
            key=lambda one: (tiers.get(one.kind, 1), rank.get(one.module, len(rank)), one.number)
        )
        for task in waiting:
            if task.kind == "custom":
                task.week, task.due = table.weeks[-1].number, plan.due
            else:
                table.place(task)
        self._store_questions()
        save_plan(self._snapshot.org, plan)

    def _done(self) -> set[str]:
        tasks = progress_of(self._snapshot, self._plan).tasks
        return {one.task for one in tasks if one.status == "done"}

    def _mentor(self, people: list[str]) -> str | None:
        """The first of them who leaves, and is still there to hand over."""
        plan, directory = self._plan, self._snapshot.directory
        if plan.last_day and plan.last_day <= self._snapshot.today:
            return None
        leavers = set(map(directory.id_today, plan.leavers)) & directory.people.keys()
        there = (one for one in map(directory.id_today, people) if one in leavers)
        return next(filter(self._snapshot.is_active, there), None)

    def _fill(self, id_: str) -> None:
        """Gives a module those of its walkthrough, questions and write-up that it lacks."""
        plan, module = self._plan, self._snapshot.directory.modules.get(id_)
        seats, mentor = plan.tasks_in(id_), self._mentor(plan.without_in(id_))
        elsewhere = any(one.module == id_ and one.reach == "elsewhere" for one in plan.covers)
        if not module or not mentor or elsewhere:
            return
        files = first_files(self._snapshot, mentor, [module])[:AGENDA_FILES]
        agenda = [Item(text=file.path, url=file.url) for file in files]
        held = Counter(task.successor for task in plan.all_tasks)
        seat = min(seats, key=lambda one: held[one.successor], default=None)
        taker = seat.successor if seat else mentor
        kinds = {task.kind for task in plan.all_tasks if task.module == id_}

        def add(kind: TaskKind) -> Task:
            task = new_task(self._snapshot, plan, kind, id_, taker)
            task.mentor, task.reason = mentor, seat.reason if seat else ""
            return task

        walks = [one for one in seats if one.kind == "walkthrough" and not one.minutes]
        for task in [add("walkthrough")] if seats and "walkthrough" not in kinds else walks:
            task.title, task.items, task.reading = "Walk through the code", agenda, seats[0].reading
            task.minutes = SESSION_MINUTES if task.mentor else 0
            names = " and ".join(file.path.rpartition("/")[2] for file in files[:2])
            task.risk = f"{names or 'its code'} must be learnt unaided"
        if "questions" not in kinds and (questions := self._questions(mentor, module)):
            task = add("questions")
            task.title, task.worth_asking = "Read and confirm the answers", len(questions)
            task.risk = f"{count(len(questions), 'question')} about it may never get an answer"
        if "write_up" not in kinds:
            task = add("write_up")
            task.minutes, task.items = SESSION_MINUTES, [*_points(module, agenda)]
            task.title = "Update its docs together" if module.documents else "Write a page together"
            task.risk = "its docs stay as they are" if module.documents else "it has no docs"

    def _questions(self, mentor: str, module: Module) -> list[Question]:
        if module.id not in self._drafted:
            self._drafted[module.id] = draft_questions(self._context, mentor, [module])
        return self._drafted[module.id][:MOST_QUESTIONS]

    def _store_questions(self) -> None:
        """Each task gets as many as it has time for, the best of every module first."""
        snapshot, plan = self._snapshot, self._plan
        stored = snapshot.questions.own(plan.id)
        fresh: list[tuple[int, Question]] = []
        for task in (one for one in plan.extras if one.kind == "questions" and not one.done_on):
            own, wanted = questions_for(snapshot, task, stored), 0 if task.omitted else task.asks
            beyond = own[wanted : max(wanted, task.worth_asking) if wanted else None]
            if spare := [one.number for one in beyond if one.state == "open"]:
                forget_questions(snapshot.org, plan.id, spare)
            modules = modules_of(snapshot, task)
            if len(own) < wanted and task.mentor and modules:
                mentor = snapshot.directory.id_today(task.mentor)
                drafted = self._questions(mentor, snapshot.directory.modules[modules[0]])
                new = [one for one in drafted if all(one.text != old.text for old in own)]
                fresh += enumerate(new[: wanted - len(own)], (task.week or 0) * MOST_QUESTIONS)
        fresh.sort(key=lambda pair: pair[0])
        add_questions(snapshot.org, [one.model_copy(update={"plan": plan.id}) for _, one in fresh])

    def _add_transfers(self, leaver: str) -> None:
        """One task for each sort and taker: the module's successor, else the best placed."""
        snapshot, plan = self._snapshot, self._plan
        if not plan.tasks and all(cover.reach == "elsewhere" for cover in plan.covers):
            return
        within = list(self._context.area(plan.area).modules) if plan.area else None
        mentor = self._mentor([leaver])
        found = [
            one
            for one in transfers_of(self._context, leaver, within)
            if mentor or one.sort != DUTIES
        ]
        load = workload(snapshot)
        modules = sorted({one.module for one in found if one.module})
        takers = {
            module: one.person
            for module, best in candidates_for(snapshot, modules, plan.leavers, CANDIDATES).items()
            for one in reversed(best)
            if one.placed and load.can_serve(one.person)
        } | {seat.module: seat.successor for seat in reversed(plan.tasks)}
        lead = plan.tasks[0].successor if plan.tasks else mentor
        grouped: dict[tuple[Sort, str], list[Item]] = defaultdict(list)
        for one in found:
            if taker := takers.get(one.module or "", lead):
                grouped[one.sort, taker].append(one.item)
        for (sort, taker), items in grouped.items():
            task = new_task(snapshot, plan, "transfer", "", taker)
            task.title, task.risk, task.items, task.mentor = sort.title, sort.risk, items, mentor
            minutes = min(SESSION_MINUTES, max(FEWEST_MINUTES, sort.minutes_each * len(items)))
            task.minutes = minutes if mentor else 0


def _points(module: Module, agenda: list[Item]) -> Iterator[Item]:
    yield Item(text="How to build it, test it and debug it")
    for file in agenda[:2]:
        yield Item(text=f"What must stay true in {file.text}", url=file.url)
    yield Item(text="What is half done" if module.recent else "What would make it need a change")
