"""What one viewer is to each question of an interview, and so what they may read of it."""

from collections.abc import Callable
from functools import cached_property

from keystone_graph.access.repos import VisibleRepos
from keystone_graph.access.viewer import Viewer
from keystone_graph.base.callers import OPERATOR
from keystone_graph.memory.availability import stored_absences
from keystone_graph.memory.plan_store import plans_in
from keystone_graph.memory.plans import LIVE, Plan, Task
from keystone_graph.memory.questions import (
    QUESTION_ID,
    Question,
    no_such_question,
    questions_of,
    read_question,
)
from keystone_graph.memory.store import Store

ModulesToday = Callable[[Task | Question], set[str]]


def is_shared(question: Question) -> bool:
    return not (question.is_withheld or question.is_waiting)


class Questions:
    def __init__(
        self, store: Store, viewer: Viewer, repos: VisibleRepos, modules_today: ModulesToday
    ) -> None:
        self._store, self._viewer, self._repos = store, viewer, repos
        self._modules_today = modules_today

    def own(self, plan: str | None = None) -> list[Question]:
        """Those in which the viewer has a part. With no plan, of any plan or none."""
        return list(filter(self.has_part_in, questions_of(self._store, plan)))

    def of_plan(self, plan: str) -> list[Question]:
        """The holder has a part in a plan's questions, but must not learn that there is a plan."""
        return list(filter(self.receives, questions_of(self._store, plan)))

    def answered(self) -> list[Question]:
        return list(filter(self.may_read, questions_of(self._store)))

    def find(self, id_: str) -> Question:
        """One that the viewer may not see reads as one that does not exist."""
        question = read_question(self._store, int(id_[1:])) if QUESTION_ID.fullmatch(id_) else None
        if question is None or not (self.has_part_in(question) or self.may_read(question)):
            raise no_such_question(id_)
        return question

    def will_await_approval(self, question: Question) -> bool:
        """An answer could tell of a leaving. In a plan all wait, or the waiting itself would."""
        if question.origin == "asker":  # or anyone could ask a colleague, to see whether it waits
            return question.awaits_approval
        holding = [plan for plan in self._plans.values() if question.holder in plan.leavers]
        if any(plan.announced for plan in holding if plan.state in LIVE):
            return question.awaits_approval
        mark = stored_absences(self._store).get(question.holder)
        is_leaving = any(plan.state == "adopted" for plan in holding)
        is_leaving |= bool(mark and mark.state == "leaving")
        return bool(question.awaits_approval or question.plan or is_leaving)

    def wording(self, question: Question) -> str:
        if self.may_read_wording(question):
            return question.text
        return f"About {question.module if self._repos.shows(question.module) else 'some code'}"

    def may_read_wording(self, question: Question) -> bool:
        """What Keystone or a model drafted can quote a comment in the code."""
        is_drafted = question.origin in ("drafted", "model")
        return (self._repos.quotes if is_drafted else self._repos.shows)(question.module)

    def may_read(self, question: Question) -> bool:
        """Its answer."""
        if not (question.answer and self._repos.shows(question.module)):
            return False
        return (self._viewer.is_private and self.has_part_in(question)) or is_shared(question)

    def has_part_in(self, question: Question) -> bool:
        return self.is_holder(question) or self.receives(question)

    def is_holder(self, question: Question) -> bool:
        is_known = question.started_by or question.answer or self._viewer.is_planner
        return (
            bool(is_known)
            and self._viewer.caller.person == question.holder
            and self._repos.shows(question.module)
        )

    def speaks_for_holder(self, question: Question) -> bool:
        """The terminal has no other way to give an answer."""
        return self.is_holder(question) or self._viewer.caller.id == OPERATOR.id

    def receives(self, question: Question) -> bool:
        """A planner, whoever put the question, or a successor on its module."""
        if not self._repos.shows(question.module):
            return False
        if self._viewer.may_act_for_user(question.asked_by):
            return True
        plan = self._plans.get(question.plan or "")
        if plan is None or plan.state == "proposed" or not self._viewer.knows_own_tasks(plan):
            return False
        return self._viewer.caller.person in self.successors_for(plan, question)

    def successors_for(self, plan: Plan, question: Question) -> list[str]:
        """Those who take its module over, and whoever a planner gave its open questions task."""
        if question.is_confidential:
            return []
        modules, is_open = self._modules_today(question), plan.announced or not plan.leavers
        taking = (
            task.successor
            for task in plan.tasks
            if task.is_takeover
            or (is_open and task.worth_asking and task.picked and not task.done_on)
            if task.is_received and task.state != "declined"
            if task.module == question.module or modules & self._modules_today(task)
        )
        return list(dict.fromkeys(taking))

    @cached_property
    def _plans(self) -> dict[str, Plan]:
        return {plan.id: plan for plan in plans_in(self._store, *LIVE, "closed")}
