"""What a holder does with a question, and what its receiver does with the answer."""

from functools import partial
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Data, Done, Nothing, Outcome
from keystone_graph.base.text import count
from keystone_graph.memory.questions import Question, change_question
from keystone_graph.plans.interview import answering
from keystone_graph.plans.interview.asking import check_can_be_asked, is_stopped
from keystone_graph.plans.interview.listing import ShownQuestion, shown
from keystone_graph.tools.ask_holder import QuestionText, put_undoably
from keystone_graph.tools.catalog.declaration import (
    Args,
    Form,
    Job,
    Slot,
    Use,
    tool,
)
from keystone_graph.tools.undo import undoable

Seen = Annotated[str | None, Field(description="From a button. It changes when the answer does.")]
SlackMessage = Annotated[
    str | None, Field(description="The reply in Slack that holds this part of the answer.")
]

_CHOSEN = {
    ("approved", True): "is for everyone who may ask, and may go into the repository's docs",
    ("approved", False): "goes into no new pull request",
    ("kept", True): "stays if you are erased, without your name",
    ("kept", False): "is erased if you are",
    ("restricted", True): "is only for you, the planners, and those who asked or learn the module",
    ("restricted", False): "is for everyone who may ask Keystone",
}


class QuestionArgs(Args):
    question: str
    """A question's id, such as Q3."""


class AnswerArgs(QuestionArgs):
    text: Annotated[str, Slot.TEXT] = Field(max_length=40_000)
    """The answer, in the holder's own words."""
    message: SlackMessage = None


class AnswerKept(Data):
    outcome: ClassVar[Outcome] = "from_memory"
    question: ShownQuestion
    is_new: bool


@tool("answer {question} {text}", use=Use.DECISION, job=Job.PLANS)
def answer_question(context: Context, args: AnswerArgs) -> AnswerKept | Done:
    """Answers a question that was put to you, or replaces your answer."""
    if answering.says_nothing(args.text):
        question = answering.own_question(context, args.question)
        if not question.answer:
            return skip_question(context, SkipArgs(question=question.id))
        if args.message not in question.messages and args.message:
            return Done(message=f"Your answer to {question.id} stays as it is.")
        return withdraw_answer(context, WithdrawArgs(question=question.id, message=args.message))
    with undoable(context, role=Role.ASKER) as change:
        before = answering.own_question(context, args.question)
        question = answering.keep_answer(context, before, args.text, args.message)
        parts = answering.parts_of(before)
        deed = "given a further reply" if args.message else "answered anew"
        if args.message in parts:  # undoing it would take a copy of words that their writer removed
            deed, change.edits = "edited", None
        if question.answer != before.answer:
            change.summary = f"{question.id} is {deed if parts else 'answered'}."
    return AnswerKept(question=shown(context, [question])[0], is_new=not before.answer)


class WithdrawArgs(QuestionArgs):
    message: SlackMessage = None


@tool(
    "withdraw {question}", use=Use.DECISION, confirm="Delete this answer for good?", job=Job.PLANS
)
def withdraw_answer(context: Context, args: WithdrawArgs) -> Done:
    """Deletes your answer, and all that a model made of it. The question counts as skipped."""
    before = answering.own_question(context, args.question)
    answering.check_answered(before)
    with undoable(context, f"{before.id} is withdrawn.", final=True):
        question = answering.withdraw(context, before, args.message)
    what = "That part of the answer" if question.answer else "The answer"
    pull = f" It is still in this pull request: {before.pull}" if before.pull else ""
    return Done(message=f"{what} to {question.id} is deleted.{pull}")


class SkipArgs(QuestionArgs):
    skipped: bool = True
    """False opens it again."""


@tool("skip {question}", use=Use.DECISION, job=Job.PLANS)
def skip_question(context: Context, args: SkipArgs) -> Done:
    """Skips a question that was put to you. Whoever put it, or a planner, can drop it too."""
    question = context.questions.find(args.question)
    if not context.viewer.may_act_for_user(question.asked_by):
        answering.check_own(context, question)

    def decide(present: Question) -> dict[str, object]:
        _check_unanswered(present)
        return {"state": "skipped" if args.skipped else "open"}

    state = "skipped" if args.skipped else "open again"
    with undoable(context, f"{question.id} is {state}."):
        change_question(context.store, question, decide)
    return Done(message=f"{question.id} is {state}.", undoable=True)


class PassArgs(QuestionArgs):
    person: Annotated[str, Slot.PERSON]
    """Who knows better."""


@tool("pass {question} [on] to {person}", use=Use.DECISION, job=Job.PLANS)
def pass_question(context: Context, args: PassArgs) -> Done:
    """Passes a question that was put to you on to someone who knows better."""
    question, person = answering.own_question(context, args.question), context.person(args.person)
    check_can_be_asked(context, person.id)
    if person.id == question.holder:
        raise KeystoneError(f"{question.id} is with {person.name} already. Name someone else.")
    if question.is_confidential:
        raise Refused(
            f"{question.id} belongs to a confidential handover, so it stays with you. Skip it."
        )

    def decide(present: Question) -> dict[str, object]:
        answering.check_own(context, present)
        _check_unanswered(present)
        passed = {"holder": person.id, "passed_by": present.holder, "round": present.round + 1}
        return passed | {"state": "open", "kept": False, "restricted": False}

    with undoable(context, f"{question.id} is passed on.", final=True):
        change_question(context.store, question, decide)
    return Done(message=f"{question.id} goes to {person.name}.")


class ChooseArgs(QuestionArgs):
    choice: Literal["approved", "kept", "restricted"]
    yes: bool = True
    """False, or no, takes the choice back."""
    seen: Seen = None


@tool(
    Form("approve {question} [{yes}]", {"choice": "approved"}),
    Form("preserve {question} [{yes}]", {"choice": "kept"}),
    Form("restrict {question} [{yes}]", {"choice": "restricted"}),
    use=Use.DECISION,
    job=Job.PLANS,
)
def choose_for_answer(context: Context, args: ChooseArgs) -> Done:
    """Approves your answer for the repository, keeps it past your erasure, or limits its readers.

    A restricted answer is for you, the planners, whoever asked, and the module's successors.
    """
    before = answering.own_question(context, args.question)

    def decide(present: Question) -> dict[str, object]:
        if args.choice != "restricted":  # that can be chosen before a word is written
            answering.check_answered(present, args.seen)
        if args.choice == "approved" and args.yes and present.restricted:
            raise Refused(f"It is restricted. Lift that first: /keystone restrict {present.id} no")
        is_opened = args.choice == "restricted" and not args.yes
        return {args.choice: args.yes} | ({"awaits_approval": False} if is_opened else {})

    with undoable(
        context, f"{before.id} is {'' if args.yes else 'not '}{args.choice}.", role=Role.ASKER
    ):
        change_question(context.store, before, decide)
    message = f"Your answer to {before.id} {_CHOSEN[args.choice, args.yes]}."
    return Done(message=message, undoable=True)


class ApproveAllArgs(Args):
    seen: Seen = None


@tool(
    "approve all",
    use=Use.DECISION,
    job=Job.PLANS,
    confirm="Everyone may then read them, with your name, and they may go into the repository.",
)
def approve_answers(context: Context, args: ApproveAllArgs) -> Done | Nothing:
    """Approves all your answers at once, but those that you have restricted."""
    if not (waiting := answering.unapproved_answers(context)):
        return Nothing(reason="No answer of yours is waiting for approval.")
    if args.seen and args.seen != answering.code_of_answers(waiting):
        raise KeystoneError("Your answers have changed since. Read them again: /keystone questions")
    message = f"{count(len(waiting), 'answer')} approved."
    with undoable(context, message, role=Role.ASKER):
        for one in waiting:
            change_question(context.store, one, partial(_approval_of, one.answer))
    return Done(message=message, undoable=True)


def _approval_of(words: str | None, present: Question) -> dict[str, object]:
    return {"approved": True} if present.answer == words and not present.restricted else {}


class ConfirmArgs(QuestionArgs):
    confirmed: bool = True
    """False takes it back."""
    seen: Seen = None


@tool("confirm {question}", use=Use.DECISION, job=Job.PLANS)
def confirm_answer(context: Context, args: ConfirmArgs) -> Done:
    """Says that an answer tells you what you need. For a successor, its asker or a planner."""
    question = _received(context, args.question)

    def decide(present: Question) -> dict[str, object]:
        answering.check_answered(present, args.seen)
        return {"state": "confirmed" if args.confirmed else "answered"}

    state = "confirmed" if args.confirmed else "not confirmed"
    with undoable(context, f"{question.id} is {state}."):
        change_question(context.store, question, decide)
    return Done(message=f"The answer to {question.id} is {state}.", undoable=True)


class FollowUpArgs(QuestionArgs):
    text: QuestionText


@tool("follow-up {question} {text}", use=Use.DECISION, job=Job.PLANS)
def ask_follow_up(context: Context, args: FollowUpArgs) -> Done:
    """Asks the writer of an answer what it left unclear."""
    first = _received(context, args.question)
    answering.check_answered(first)
    holder = first.holder
    check_can_be_asked(context, holder)
    is_direct = first.origin == "asker"
    question = first.follow_up(args.text, "asker" if is_direct else "follow_up")
    question.stopped = not is_direct and is_stopped(context, first)
    question = put_undoably(context, question)
    is_going = question.started_by and not question.stopped
    when = "next" if is_going else "once a planner starts the interview"
    name = context.directory.name_of(holder)
    return Done(message=f"{name} gets {question.id} {when}. I will tell you of the answer.")


def _received(context: Context, id_: str) -> Question:
    question, reader = context.questions.find(id_), context.questions
    if reader.is_holder(question) or not reader.receives(question):
        raise Refused(
            "That is for a successor on the module, whoever asked, or a planner, "
            "and never for the answer's own writer."
        )
    return question


def _check_unanswered(question: Question) -> None:
    if question.answer:
        raise KeystoneError(
            f"{question.id} is answered. Its writer can first: /keystone withdraw {question.id}"
        )
