"""Reads a reply in the thread of a question, or of an answer, as the call that it means."""

import re
from dataclasses import replace

from bot.assistant.assistant import Reply, Request
from bot.assistant.typed_text import as_written
from bot.cards.card import call
from bot.cards.interview_messages import build_answer_offer
from bot.cards.press import Press
from bot.slack.request import SlackRequest
from bot.slack.sending import thread_name
from keystone_graph.analysis.lookup import match_people
from keystone_graph.base.dates import is_date_phrase
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call
from keystone_graph.memory.deliveries import Delivery, deliveries, posted_at
from keystone_graph.memory.org import Org
from keystone_graph.memory.questions import read_question
from keystone_graph.plans.interview.pacing import sent_at

_PASS = re.compile(r"(?:pass(?: it| this)?(?: on)? to|ask) (.{1,80})", re.IGNORECASE)
_THANKS = ("ok", "okay", "thanks", "thank you", "ok thanks")
_WORDS = {"skip": "skip_question", "pass": "skip_question", "withdraw": "withdraw_answer"}


def question_message_of(org: Org, incoming: SlackRequest) -> Delivery | None:
    """The question, reminder or answer in whose thread a reply was written."""
    if incoming.kind not in ("dm", "edit") or not (incoming.channel and incoming.thread):
        return None
    posted = posted_at(org, thread_name(incoming.channel, incoming.thread))
    return posted if posted and posted.question else None


def call_in_thread(
    request: Request, opening: Delivery, incoming: SlackRequest, mrkdwn: str
) -> Press | None:
    org, number = request.context.org, opening.question or 0
    text = as_written(mrkdwn, request.person_of).strip()
    if opening.kind == "answer":
        meant = _by_receiver(f"Q{number}", text) if not incoming.deleted else None
    elif text and not incoming.deleted:
        meant = _by_holder(request, number, text, incoming.message)
    else:
        question = read_question(org.store, number)
        is_part = question and incoming.message in question.messages
        withdraw = call("withdraw_answer", question=f"Q{number}", message=incoming.message)
        meant = withdraw if is_part else None
    return Press(org=org.name, calls=[meant]) if meant else None


def offer_as_answer(request: Request, incoming: SlackRequest) -> Reply | None:
    """For a DM beside the thread of a question that is waiting. Nothing is kept before a press."""
    context = request.context
    is_beside = incoming.kind == "dm" and context.caller.person
    waiting = [
        one
        for one in (context.questions.own() if is_beside else ())
        if one.state == "open" and not one.stopped and context.questions.is_holder(one)
    ]
    posted = deliveries(context.org.store) if waiting else {}
    asked = {at: one for one in waiting if (at := sent_at(posted, "question", one))}
    if not (asked and incoming.message):
        return None
    last = asked[max(asked)]
    message = build_answer_offer(
        context.org.name, last.id, context.questions.wording(last), incoming.message
    )
    return Reply("needs_confirmation", "router", message, private=True)


def with_offer(reply: Reply, offer: Reply) -> Reply:
    """Words that got no answer were most likely one themselves."""
    if reply.outcome in ("declined", "not_understood", "unknown_entity", "not_in_graph"):
        return replace(reply, message=offer.message)
    return replace(
        reply, message=replace(reply.message, blocks=[*offer.message.blocks, *reply.message.blocks])
    )


def _by_holder(request: Request, number: int, text: str, message: str | None) -> Call:
    id_ = f"Q{number}"
    words = re.sub(rf"(?i) {id_}\b", "", text).rstrip(".! ")
    bare = words.lower().removesuffix(" it").removesuffix(" this")
    if bare in _WORDS:
        return call(_WORDS[bare], question=id_)
    if bare == "undo":
        return call("undo")
    if bare in ("pause", "resume"):
        return call("pause_questions", paused=bare == "pause")
    if bare.startswith("pause until ") and is_date_phrase(day := bare.removeprefix("pause until ")):
        return call("pause_questions", until=day)
    if passed := _PASS.fullmatch(words):
        name = passed[1].strip('"')
        is_a_name = (" " not in name or name[0] == "@") and words.lower().startswith("pass")
        if is_a_name or match_people(request.context.directory, name):
            return call("pass_question", question=id_, person=name)
    if bare in (*_THANKS, "pass on", "pass it on", "help"):
        raise KeystoneError(
            f"That was not kept as an answer. Here you can answer {id_}, or write: "
            "skip, pass to PERSON, pause, or withdraw."
        )
    if whole := re.match(rf"(?is)answer {id_}\s+(.+)", text):
        return call("answer_question", question=id_, text=whole[1])
    return call("answer_question", question=id_, text=text, message=message)


def _by_receiver(id_: str, text: str) -> Call | None:
    if text.lower().rstrip(".! ") in ("confirm", "confirmed"):
        return call("confirm_answer", question=id_)
    return call("ask_follow_up", question=id_, text=text) if "?" in text else None
