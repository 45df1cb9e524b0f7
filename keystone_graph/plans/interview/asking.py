"""Puts questions in line for a holder: an interview's, a successor's, or anyone's."""

from collections.abc import Mapping, Sequence

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import knowers
from keystone_graph.analysis.moved_code import code_today, modules_of
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.settings import DAY
from keystone_graph.base.text import fold, holds_secret, printable
from keystone_graph.db.keys import Keys
from keystone_graph.memory.plans import Plan
from keystone_graph.memory.questions import Question, add_questions, change_question, questions_of
from keystone_graph.plans.handover.questions import draft_questions
from keystone_graph.plans.task_progress import modules_of_cover

EACH_ASKER_A_DAY = 3
EACH_SUCCESSOR_A_DAY = 20
MOST_WAITING = 10  # of askers' questions, for one holder


def checked_words(text: str, kind: str) -> str:
    text = printable(text).strip()
    if holds_secret(text):
        raise KeystoneError(
            f"That {kind} seems to hold a token, key or password, so it was not stored. "
            "Send it again, saying where the secret is kept instead. If it is a real one, "
            "delete your message and replace the secret."
        )
    if not text:
        raise KeystoneError(f"That {kind} is empty. Write it out as text.")
    return text


def best_holders(context: Context, modules: Sequence[Module]) -> list[str]:
    """The members who know most of them, and can still be asked."""
    rows = knowers(context.snapshot, [module.id for module in modules])
    people = dict.fromkeys(row["person"] for row in rows if row["score"] > 0)
    return [person for person in people if context.snapshot.is_member(person)]


def can_be_asked(context: Context, person: str) -> bool:
    return person in context.directory.people and context.snapshot.is_member(person)


def check_can_be_asked(context: Context, person: str) -> None:
    if not can_be_asked(context, person):
        name = context.directory.name_of(person) if person in context.directory.people else "They"
        raise KeystoneError(
            f"{name} cannot be asked: only active members are. "
            "Find someone else with: /keystone who MODULE"
        )


def questions_for_interview(
    context: Context, plan: Plan | None, holdings: Mapping[str, Sequence[Module]]
) -> list[Question]:
    """The plan's stored questions, or those on these modules. With none, they are drafted."""
    stored = context.questions.own(plan.id if plan else None)
    if plan:
        mine = stored
    else:
        wanted = {(holder, module.id) for holder, held in holdings.items() for module in held}
        mine = [
            one
            for one in stored
            if one.plan is None and one.origin != "asker"
            for holder in [one.passed_by or one.holder]
            if any((holder, at.id) in wanted for at in modules_of(context.snapshot, one))
        ]
    drafted = [one for one in mine if one.origin == "drafted"]
    if plan and drafted:
        return mine
    covered = {at.id for one in drafted for at in modules_of(context.snapshot, one)}
    put_before = {one.drafted or one.text for one in context.questions.answered()}
    new = [
        one
        for holder, held in holdings.items()
        if (rest := [module for module in held if module.id not in covered])
        for one in draft_questions(context, holder, rest)
        if one.text not in put_before
    ]
    return [*mine, *store_drafted(context, plan, new)]


def store_drafted(
    context: Context, plan: Plan | None, drafted: Sequence[Question]
) -> list[Question]:
    placed = [
        one.model_copy(update={"plan": plan and plan.id, **code_today(context.snapshot, one)})
        for one in drafted
    ]
    return add_questions(context.store, placed)


def start_asking(
    context: Context, plan: Plan | None, holdings: Mapping[str, Sequence[Module]]
) -> list[Question]:
    """Lets the open questions go out. The caller holds `plan_lock`."""
    started = {"started_by": context.caller.id, "stopped": False}
    return [
        # Some may have gone out by the time that it is taken back.
        change_question(context.store, question, lambda now: started, {"stopped": True})
        for question in questions_for_interview(context, plan, holdings)
        if question.state == "open" and can_be_asked(context, question.holder)
    ]


def holdings_in(context: Context, plan: Plan) -> dict[str, list[Module]]:
    """Whose knowledge of which modules a plan spreads."""
    held: dict[str, dict[str, Module]] = {}
    for cover in plan.covers:
        modules = modules_of_cover(context.snapshot, plan, cover)
        for holder in cover.without:
            if can_be_asked(context, holder):
                held.setdefault(holder, {}).update({module.id: module for module in modules})
    return {holder: list(modules.values()) for holder, modules in held.items()}


def is_stopped(context: Context, question: Question) -> bool:
    """The interview that a question belongs to."""
    return any(one.stopped and one.state == "open" for one in _interview_of(context, question))


def starter_of(context: Context, question: Question) -> str | None:
    """Of the interview that a question would join, if that is running."""
    asked = (
        one for one in _interview_of(context, question) if one.origin in ("drafted", "successor")
    )
    starter = next(filter(None, (one.started_by for one in asked)), None)
    return None if is_stopped(context, question) else starter


def _interview_of(context: Context, question: Question) -> list[Question]:
    """Its plan's questions, or those on its module that belong to no plan."""
    stored, modules = (
        questions_of(context.store, question.plan),
        modules_of(context.snapshot, question),
    )
    return [
        one
        for one in stored
        if question.plan
        or (not one.plan and any(at in modules for at in modules_of(context.snapshot, one)))
    ]


def put_question(context: Context, question: Question) -> Question:
    """A person's own question. The same words to the same holder are stored once."""
    org, caller = context.org, context.caller
    text = checked_words(question.text, "question")
    theirs = [one for one in questions_of(context.store) if one.holder == question.holder]
    for one in theirs:
        is_same = (fold(one.text), one.follows) == (fold(text), question.follows)
        if is_same and one.asked_by == caller.id and one.state != "skipped":
            return one
    is_direct = question.origin == "asker"
    waiting = sum(one.origin == "asker" and one.state == "open" for one in theirs)
    if is_direct and waiting >= MOST_WAITING:
        raise Refused("They have many questions waiting already. Ask someone else, or later.")
    limit = EACH_ASKER_A_DAY if is_direct else EACH_SUCCESSOR_A_DAY
    key = f"questions-put:{org.name}:{caller.id}:{is_direct}:{int(org.clock() // DAY)}"
    if Keys(org.database).add(key, 1, DAY, limit) is None:
        raise Refused(f"You have put {limit} questions today, which is the most. Ask tomorrow.")
    own = {"text": text, "asked_by": caller.id, "asker": caller.person}
    plan = context.records.followed_plan(question.plan or "") if context.viewer.is_planner else None
    question.is_confidential |= bool(plan and plan.leavers and not plan.announced)
    # It may have gone out by the time that it is taken back.
    return add_questions(context.store, [question.model_copy(update=own)], {"state": "skipped"})[0]
