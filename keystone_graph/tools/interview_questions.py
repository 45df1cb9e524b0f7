"""Adding to an interview's questions, and listing them."""

from collections import Counter
from datetime import date
from typing import Annotated, ClassVar

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Data, Done, Named, Nothing, Outcome
from keystone_graph.memory.plan_store import PLAN_ID, no_such
from keystone_graph.memory.questions import (
    QUESTION_ID,
    Question,
    QuestionState,
)
from keystone_graph.plans.interview import asking
from keystone_graph.plans.interview.answering import code_of_answers, unapproved_answers
from keystone_graph.plans.interview.listing import ShownQuestion, shown
from keystone_graph.plans.interview.pacing import paused_until
from keystone_graph.tools.ask_holder import QuestionText, put_undoably
from keystone_graph.tools.catalog.declaration import Args, Job, Limit, Slot, Use, tool
from keystone_graph.tools.interview import questions_about


class AddQuestionArgs(Args):
    module: Annotated[str, Slot.MODULE]
    """The module that it is about."""
    text: QuestionText
    plan: str | None = None
    """By default, that of the running interview, else the newest in which you have a part."""


@tool("add-question [{plan}] {module} {text}", use=Use.DECISION, job=Job.PLANS)
def add_question(context: Context, args: AddQuestionArgs) -> Done:
    """Adds your own question to an interview, ahead of the drafted ones.

    For a successor on that module, or a planner.
    """
    modules = context.area(args.module).modules

    def put_to(holder: str, module: Module, plan: str | None = None) -> Question:
        return Question(
            plan=plan,
            holder=holder,
            module=module.id,
            apart=context.directory.apart_from(module),
            text=args.text,
            origin="successor",
        )

    fitting = [
        put_to(holder, module, plan.id)
        for plan in reversed(context.records.plans_with_a_part())
        if plan.id == (args.plan or plan.id).upper()
        for holder, held in asking.holdings_in(context, plan).items()
        for module in held
        if module in modules
    ]
    if context.viewer.is_planner and not args.plan:
        fitting += [
            put_to(holder, module)
            for module in modules
            for holder in asking.best_holders(context, [module])[:1]
        ]
    choices = list(filter(context.questions.receives, fitting))
    if not choices:
        raise KeystoneError(
            f"You have no task on {args.module} with someone to ask. "
            "Anyone can ask with: /keystone ask-holder MODULE TEXT"
        )
    for question in choices:
        if starter := asking.starter_of(context, question):
            question.started_by = starter
            break
    else:
        question = choices[0]
    question = put_undoably(context, question)
    when = "next" if question.started_by else "once a planner starts the interview"
    name = context.directory.name_of(question.holder)
    return Done(message=f"{name} gets {question.id} {when}. I will tell you of the answer.")


class ListArgs(Args):
    plan: str | None = None
    """A plan's id, such as P1, or one question's, such as Q3. By default, all of yours."""
    module: Annotated[str | None, Slot.MODULE] = None
    """Only those about this module."""
    limit: Limit = 200


class Paused(Named):
    until: date


class Questions(Data):
    outcome: ClassVar[Outcome] = "from_memory"
    plan: str | None
    questions: list[ShownQuestion]
    total: int
    counts: dict[QuestionState, int]
    may_start: bool
    """Some are open and not being asked, and the caller can change that."""
    may_export: bool
    unapproved: str | None = Field(None, exclude=True)
    """Stands for the caller's answers that wait for approval, if several do and all are listed."""
    paused: list[Paused] = Field(default_factory=list)


@tool("questions [{plan}]", "questions about {module}", use=Use.PRIVATE_READ, job=Job.PLANS)
def list_questions(context: Context, args: ListArgs) -> Questions | Nothing:
    """The questions of an interview or a handover, with their answers and which are open."""
    plan, module = (args.plan or "").upper() or None, args.module
    if plan and QUESTION_ID.fullmatch(plan):
        found, plan = [context.questions.find(plan)], None
    else:
        if plan and not PLAN_ID.fullmatch(plan):
            plan, module = None, args.plan
        found = context.questions.of_plan(plan) if plan else context.questions.own()
    if plan and not found:
        if not context.viewer.is_planner:
            raise no_such("plan", plan)
        context.records.plan(plan)
    if module:
        found = questions_about(context, found, module)
    is_planner = context.viewer.is_planner
    if not found:
        start = f" Start with: /keystone interview {plan or 'PLAN|MODULE'}" * is_planner
        return Nothing(
            reason=f"There are no questions {f'in {plan}' if plan else 'for you'}.{start}"
        )
    waiting = [one for one in found if one.state == "open"]
    holders = {one.holder for one in waiting if is_planner}
    own = unapproved_answers(context)
    return Questions(
        plan=plan,
        questions=shown(context, found[: args.limit]),
        total=len(found),
        counts=Counter(one.state for one in found),
        may_start=is_planner and any(one.stopped or not one.started_by for one in waiting),
        may_export=is_planner and any(one.answer for one in found),
        unapproved=code_of_answers(own) if own[1:] and all(one in found for one in own) else None,
        paused=[
            Paused(person=one, name=context.directory.name_of(one), until=until)
            for one in sorted(holders & context.directory.people.keys())
            if (until := paused_until(context, one, context.snapshot.today))
        ],
    )
