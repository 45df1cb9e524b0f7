"""Asks the primary model and then the backup, within the steps, tokens and time of one question."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from anthropic.types import Message, ToolUseBlock

from bot.app import KeystoneApp
from bot.assistant.agent.client import ModelFailed, echoed, send, text_of, tokens_of, uses_in
from bot.assistant.agent.grounding import ungrounded
from bot.assistant.agent.models import Budget, Endpoint, configured_models
from bot.assistant.agent.prompt import (
    DECLINE,
    OFF_SUBJECT,
    OWN_DECISION,
    RATING,
    model_text,
    prompt_for,
)
from bot.assistant.agent.toolbox import Toolbox
from bot.assistant.conversations import Turn
from bot.telemetry import span
from keystone_graph.analysis.context import Context
from keystone_graph.base.errors import DatabaseDown
from keystone_graph.base.results import Call, Result
from keystone_graph.db.keys import Keys
from keystone_graph.memory.prompt_versions import version_in_force

REPLY_TOKENS = 4096  # a model's thinking counts against it too
LEAST_REPLY_TOKENS = 256
BYTES_PER_TOKEN = 3  # fewer than in real text, so that estimates err on the high side
PRIMARY_SHARE = 0.6  # of the time, where a backup may need the rest
PART_LEFT_OUT = "Part of the question is outside what I know"

_FINISHED = ("end_turn", "stop_sequence")
_CUT_SHORT = ("max_tokens", "refusal", "model_context_window_exceeded", "schema_enforcement_failed")

log = logging.getLogger(__name__)


@dataclass
class AgentAnswer:
    """With no results, no offer and no refusal, the router must answer. `failure` says why."""

    prompt_hash: str
    model: str | None = None
    tokens: int = 0
    results: Sequence[Result] = ()
    offered: Sequence[Call] = ()  # changes that wait for a press
    writes_tried: int = 0  # whether or not they were made
    lead: str | None = None
    grounded: bool | None = None
    declined: str | None = None
    byline: str = ""
    failure: str | None = None
    disturbed: bool = False  # by an outage or a limit, which says nothing about the prompt


class _OutOfTokens(Exception):
    """No model may be called again for this question."""


def ask_models(
    keystone: KeystoneApp,
    context: Context,
    question: str,
    turns: Sequence[Turn],
    run: Callable[[Context, Call], Result],
) -> AgentAnswer:
    return _Question(
        keystone, context, question, turns, Toolbox(context, question, turns, run)
    ).ask()


class _Question:
    def __init__(
        self,
        keystone: KeystoneApp,
        context: Context,
        text: str,
        turns: Sequence[Turn],
        toolbox: Toolbox,
    ) -> None:
        self._keystone = keystone
        self._bounds = keystone.config.agent
        self._context = context
        self._toolbox = toolbox
        self._budget = Budget(keystone)
        self._prompt = prompt_for(context.caller.role, version_in_force(context.org))
        self._opening = [*_history(turns), {"role": "user", "content": text}]
        self._answer = AgentAnswer(self._prompt.hash)
        self._steps = 0
        self._left_out = False

    def ask(self) -> AgentAnswer:
        answer, toolbox = self._answer, self._toolbox
        endpoints = configured_models(self._keystone.settings)
        end = time.monotonic() + self._bounds.seconds
        for endpoint in endpoints:
            share = 1 if endpoint is endpoints[-1] else PRIMARY_SHARE
            deadline = end - (end - time.monotonic()) * (1 - share)
            try:
                self._converse(endpoint, deadline)
            except ModelFailed as failure:
                log.warning("The %s model %s", endpoint.role, failure)
                answer.failure = (
                    f"the {'model' if len(endpoints) == 1 else 'backup model'} {failure}"
                )
                if not toolbox.wrote:
                    toolbox.start_over()
                    self._left_out = False
                    continue
            except _OutOfTokens as limit:
                answer.failure, answer.disturbed = str(limit), True
            except DatabaseDown:
                raise
            except Exception:  # another model would meet the same fault
                log.exception("A tool failed for the %s model", endpoint.role)
                answer.failure, answer.disturbed = "a tool failed for the model", True
                if not toolbox.wrote:
                    toolbox.start_over()
            answer.results, answer.offered = toolbox.results, toolbox.offered
            backup = " (the backup model)" if endpoint.role == "backup" else ""
            answer.byline = f"Answered by {endpoint.model}{backup}"
            if self._left_out:
                answer.byline = f"{PART_LEFT_OUT} · {answer.byline}"
            break
        answer.writes_tried = toolbox.writes_tried
        return answer

    def _converse(self, endpoint: Endpoint, deadline: float) -> None:
        messages: list[Any] = list(self._opening)
        while self._steps < self._bounds.max_steps:
            try:
                reply = self._call(endpoint, messages, deadline)
            except ModelFailed:
                self._answer.disturbed = True
                raise
            uses, said = uses_in(reply), echoed(reply)
            if reply.stop_reason == "pause_turn" and said["content"] and not uses:
                messages.append(said)
            elif not uses or reply.stop_reason in _CUT_SHORT:
                self._finish(reply)
                return
            elif self._declines(uses):
                return
            else:
                # Another server may name the stop otherwise, but then it may also be a failure.
                results = [self._use(use, reply.stop_reason == "tool_use") for use in uses]
                messages += [said, {"role": "user", "content": results}]
        if not (self._toolbox.results or self._toolbox.offered):
            raise ModelFailed("ran out of steps")

    def _declines(self, uses: list[ToolUseBlock]) -> bool:
        """Whether that ends the question. A part that is off the subject leaves the rest."""
        toolbox = self._toolbox
        reasons = [use.input.get("reason") for use in uses if use.name == DECLINE]
        is_all = len(reasons) == len(uses)
        if not reasons or toolbox.wrote:
            return bool(reasons)
        if RATING in reasons:
            self._answer.declined = RATING
        elif OWN_DECISION in reasons:
            toolbox.start_over()  # the router has the buttons for these
        elif is_all and not toolbox.offered:
            self._answer.declined = OFF_SUBJECT
        else:
            self._left_out = True
            return is_all
        return True

    def _use(self, use: ToolUseBlock, may_write: bool) -> dict[str, object]:
        text, failed = model_text("declined_part"), False
        if use.name != DECLINE:
            text, failed = self._toolbox.use(use.name, dict(use.input), may_write)
        return {"type": "tool_result", "tool_use_id": use.id, "content": text, "is_error": failed}

    def _finish(self, reply: Message) -> None:
        """Only a finished turn gives a lead. After any other stop, the cards stand alone."""
        lead, stop = text_of(reply), reply.stop_reason
        finished = stop in _FINISHED or (stop not in _CUT_SHORT and lead.endswith("."))
        if not (self._toolbox.results or self._toolbox.offered):
            raise ModelFailed("used no tool" if finished else "stopped short")
        if not finished or self._toolbox.offered:  # a lead could call the change done
            return
        if lead and self._toolbox.seen:
            faults = ungrounded(lead, self._toolbox.seen, self._context.snapshot)
            self._answer.grounded = not faults
            self._answer.lead = None if faults else lead
            if faults:
                log.info("A lead was dropped", extra={"faults": len(faults)})

    def _call(self, endpoint: Endpoint, messages: list[Any], deadline: float) -> Message:
        answer, keys = self._answer, Keys(self._keystone.database)
        resting = f"model-rests:{endpoint.role}:{endpoint.model}"
        if reason := keys.get(resting):
            raise ModelFailed(reason)
        if time.monotonic() >= deadline:
            raise ModelFailed("was too slow")
        sent = json.dumps([self._prompt.system, self._prompt.tools, messages], ensure_ascii=False)
        estimate = len(sent.encode()) // BYTES_PER_TOKEN
        room = min(REPLY_TOKENS, self._bounds.max_tokens - answer.tokens - estimate)
        if room < LEAST_REPLY_TOKENS:
            raise _OutOfTokens("the question needs more tokens than agent.max_tokens")
        reserved = self._reserve(estimate + room)
        self._steps += 1
        answer.model = endpoint.model
        try:
            with span("model", model=endpoint.model, step=self._steps):
                reply = send(endpoint, self._prompt, messages, room, deadline)
        except ModelFailed as failure:
            self._budget.settle(reserved, reserved if failure.billed else 0)
            if failure.rest:
                keys.put(resting, str(failure), failure.rest)
            raise
        used = tokens_of(reply) or estimate  # some local servers do not count
        self._budget.settle(reserved, used)
        answer.tokens += used
        return reply

    def _reserve(self, tokens: int) -> int:
        try:
            if self._budget.reserve(tokens):
                return tokens
        except DatabaseDown:
            raise _OutOfTokens("the token budget cannot be kept just now") from None
        raise _OutOfTokens("today's token budget is spent")


def _history(turns: Sequence[Turn]) -> list[dict[str, str]]:
    messages = []
    for turn in turns:
        calls = json.dumps(turn.model_dump(exclude={"question", "private"}, exclude_defaults=True))
        messages += [
            {"role": "user", "content": turn.question or model_text("pressed_button")},
            {"role": "assistant", "content": model_text("earlier_turn", calls=calls)},
        ]
    return messages
