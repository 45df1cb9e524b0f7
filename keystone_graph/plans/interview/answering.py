"""Finds a question for someone who has a part in it, and keeps or takes back its answer."""

import re
from collections.abc import Sequence

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.moved_code import code_today
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.text import code_of
from keystone_graph.base.words import COMMON, runs_in
from keystone_graph.memory.questions import (
    OUTDATED,
    Question,
    change_question,
    forget_what_followed,
)
from keystone_graph.plans.interview.asking import checked_words

LONGEST_ANSWER = 12_000


_FORGOTTEN = re.compile(
    r"(?:n['’]?t|\bnot?|\bnever) (?:\w+ly |quite |even )?"
    r"(?:remember|recall|recollection|know|idea|clue|sure|memory of)\b"
    r"|\b(?:forg[eo]t\w*|dunno|idk|n/a)\b",
    re.IGNORECASE,
)
_EXCUSES = frozenset(
    """remember recall recollection memory know idea clue sure forget forgot forgotten dunno idk n
    dont cant sorry afraid honestly unfortunately tbh hmm ah oh nope ago long time years back old
    quite exactly totally completely details all well""".split()  # noqa: SIM905
)


def says_nothing(text: str) -> bool:
    """That its writer does not remember, and not a word more."""
    words = {word.lower() for word in runs_in(text)}
    return words <= COMMON | _EXCUSES and bool(_FORGOTTEN.search(text))


def own_question(context: Context, id_: str) -> Question:
    question = context.questions.find(id_)
    check_own(context, question)
    return question


def check_own(context: Context, question: Question) -> None:
    if not context.questions.speaks_for_holder(question):
        raise Refused(
            f"Only the person who is asked {question.id} can do that. If that is you, "
            "tell me who you are with: /keystone link YOUR-LOGIN"
        )


def check_answered(question: Question, seen: str | None = None) -> None:
    if not question.answer:
        raise KeystoneError(f"{question.id} has no answer. See: /keystone questions")
    if seen and seen != code_of(question.answer):
        raise KeystoneError(
            f"That answer has changed since. Read it again: /keystone questions {question.id}"
        )


def unapproved_answers(context: Context) -> list[Question]:
    """The caller's own, but those that they have restricted."""
    own = filter(context.questions.speaks_for_holder, context.questions.own())
    return [one for one in own if one.may_be_approved]


def code_of_answers(questions: Sequence[Question]) -> str:
    return code_of(repr([one.answer for one in questions]))


def keep_answer(context: Context, question: Question, text: str, message: str | None) -> Question:
    """A Slack `message` joins the answer, or replaces its own part. Other words replace all."""
    text = checked_words(text, "answer")
    code = code_today(context.snapshot, question)
    awaits_approval = context.questions.will_await_approval(question)

    def decide(present: Question) -> dict[str, object]:
        check_own(context, present)
        parts = (parts_of(present) if message else {}) | {message or "": text}
        checked_words(" ".join(parts.values()), "answer")  # a secret can come in two replies
        changes = _holding(present, parts)
        return changes and changes | code | {
            "answered_by": present.holder,
            "answered_at": int(context.org.clock()),
            "awaits_approval": awaits_approval,
            "relayed": not context.questions.is_holder(present),
        }

    return change_question(context.store, question, decide)


def withdraw(context: Context, question: Question, message: str | None) -> Question:
    """One Slack message's part of the answer, or all of it."""

    def decide(present: Question) -> dict[str, object]:
        rest = {key: text for key, text in parts_of(present).items() if message not in (None, key)}
        return _holding(present, rest)

    question = change_question(context.store, question, decide)
    forget_what_followed(context.store, question.number)
    return question


def parts_of(question: Question) -> dict[str, str]:
    """By Slack message. What came in no reply is under an empty text."""
    whole = {"": question.answer} if question.answer else {}
    return dict(zip(question.messages, question.parts, strict=True)) or whole


def _holding(question: Question, parts: dict[str, str]) -> dict[str, object]:
    """The changes by which a question comes to hold these parts."""
    # A message's id is the time at which it was written.
    parts = dict(sorted(parts.items(), key=lambda part: (len(part[0].partition(".")[0]), part[0])))
    answer = "\n\n".join(parts.values()) or None
    if answer == question.answer:
        return {}
    if answer and len(answer) > LONGEST_ANSWER:
        raise KeystoneError(
            f"That would make the answer longer than {LONGEST_ANSWER:,} characters, so it was "
            "not added. Put it in a document, and send the link."
        )
    changes = OUTDATED | {"answer": answer, "parts": [*parts.values()], "messages": [*parts]}
    if answer is None:
        return changes | {"state": "skipped", "answered_by": None, "answered_at": None}
    is_news = question.state != "answered"
    return changes | {"state": "answered", "edition": question.edition + is_news}
