"""Asks the primary model and then the backup, within the steps, tokens and time of one question."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from anthropic.types import Message, ToolUseBlock

from bot.app import KeystoneApp
from bot.assistant.agent import second_reading
from bot.assistant.agent.client import ModelFailed, echoed, text_of, uses_in
from bot.assistant.agent.draft import Draft
from bot.assistant.agent.form import as_messages, filled_in, prompt_of
from bot.assistant.agent.grounding import faults_in
from bot.assistant.agent.metering import OutOfTokens, call_model
from bot.assistant.agent.models import Endpoint, configured_models
from bot.assistant.agent.prompt import (
    DECLINE,
    OFF_SUBJECT,
    RATING,
    Prompt,
    model_text,
    prompt_for,
)
from bot.assistant.agent.toolbox import Toolbox
from bot.assistant.conversations import Turn
from bot.telemetry import span
from keystone_graph.analysis.change_log import history_ends
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.base.errors import DatabaseDown
from keystone_graph.base.results import Call, Result
from keystone_graph.base.text import listing, sanitize
from keystone_graph.memory.prompt_versions import version_in_force

PRIMARY_SHARE = 0.6  # of the time, where a backup may need the rest
NAMED_REPOS = 40
_FINISHED = ("end_turn", "stop_sequence")
_CUT_SHORT = ("max_tokens", "refusal", "model_context_window_exceeded", "schema_enforcement_failed")

log = logging.getLogger(__name__)


@dataclass
class AgentAnswer:
    """If its toolbox is empty and nothing was declined, the router must answer."""

    prompt_hash: str
    toolbox: Toolbox
    endpoint: Endpoint | None = None
    tokens: int = 0
    draft: Draft | None = None  # the last one, whether or not it may be shown
    grounded: bool | None = None  # None if it has no text
    declined: str | None = None
    is_partial: bool = False  # some of the question was declined
    failure: str | None = None
    disturbed: bool = False  # by an outage or a limit, which says nothing about the prompt


def ask_models(
    keystone: KeystoneApp,
    context: Context,
    question: str,
    turns: Sequence[Turn],
    run: Callable[[Context, Call], Result],
) -> AgentAnswer:
    toolbox = Toolbox(context, question, turns, run)
    return _Question(keystone, context, question, turns, toolbox).ask()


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
        org, setting = context.org, _setting(context)
        self._prompt = prompt_for(context.caller.role, version_in_force(org), org.models_read_code)
        self._opening = [*_history(turns), {"role": "user", "content": f"{setting}\n\n{text}"}]
        asked = [*(turn.question for turn in turns if turn.question), text]
        self._given = [setting, *(model_text("asker_said", text=one) for one in asked)]
        self._answer = AgentAnswer(self._prompt.hash, toolbox)
        self._steps = 0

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
                which = "model" if len(endpoints) == 1 else "backup model"
                answer.failure = f"the {which} {failure}"
                if not (toolbox.wrote or answer.draft):
                    toolbox.start_over()
                    answer.is_partial = False
                    continue
            except OutOfTokens as limit:
                answer.failure, answer.disturbed = str(limit), True
            except DatabaseDown:
                raise
            except Exception:  # another model would meet the same fault
                log.exception("A tool failed for the %s model", endpoint.role)
                answer.failure, answer.disturbed = "a tool failed for the model", True
                if not toolbox.wrote:
                    toolbox.start_over()
            break
        return answer

    def _converse(self, endpoint: Endpoint, deadline: float) -> None:
        messages: list[Any] = list(self._opening)
        may_retry = True
        while self._steps < self._bounds.max_steps:
            self._steps += 1
            reply = self._call(endpoint, self._prompt, messages, deadline)
            uses, said = uses_in(reply), echoed(reply)
            if reply.stop_reason == "pause_turn" and said["content"] and not uses:
                messages.append(said)
            elif not uses or reply.stop_reason in _CUT_SHORT:
                faults = self._finish(reply, endpoint, deadline)
                if not (faults and may_retry):
                    return
                may_retry, retry = False, model_text("retry", faults="\n".join(faults))
                messages += [said, {"role": "user", "content": retry}]
            elif self._declines(uses):
                return
            else:
                # Another server may name the stop otherwise, but then it may also be a failure.
                results = [self._use(use, reply.stop_reason == "tool_use") for use in uses]
                if self._bounds.max_steps - self._steps <= 2:  # one of them is for a retry
                    results.append({"type": "text", "text": model_text("answer_now")})
                messages += [said, {"role": "user", "content": results}]
        if self._toolbox.is_empty:
            raise ModelFailed("ran out of steps")

    def _declines(self, uses: list[ToolUseBlock]) -> bool:
        """Whether that ends the question. Beside other calls, it only leaves a part out."""
        reasons = [use.input.get("reason") for use in uses if use.name == DECLINE]
        has_acted = self._toolbox.wrote or self._toolbox.offered
        if len(reasons) == len(uses) and not has_acted:
            self._answer.declined = RATING if RATING in reasons else OFF_SUBJECT
        self._answer.is_partial |= bool(reasons)
        return bool(self._answer.declined)

    def _use(self, use: ToolUseBlock, may_write: bool) -> dict[str, object]:
        text, failed = model_text("declined_part"), False
        if use.name != DECLINE:
            text, failed = self._toolbox.use(use.name, dict(use.input), may_write)
        return {"type": "tool_result", "tool_use_id": use.id, "content": text, "is_error": failed}

    def _finish(self, reply: Message, endpoint: Endpoint, deadline: float) -> list[str]:
        """Gives the faults of its answer. After a stop that is no finish, the cards stand alone."""
        answer, tables = self._answer, self._toolbox.tables
        draft, stop = Draft(sanitize(text_of(reply))), reply.stop_reason
        is_whole = draft.cards is not None or draft.text.endswith(".")
        finished = stop in _FINISHED or (stop not in _CUT_SHORT and is_whole)
        if self._toolbox.is_empty:
            raise ModelFailed("used no tool" if finished else "stopped short")
        if not finished:
            return []
        answer.draft, answer.grounded = draft, False if draft.text else None
        if not draft.text:
            return []
        given = "\n".join([*self._given, *self._toolbox.said])
        faults = faults_in(draft, tables, given, self._context.snapshot)
        if not faults:
            form = second_reading.Reading
            material = second_reading.material_for(draft, tables, given)
            prompt = prompt_of(second_reading.PROMPT, form)
            reading = filled_in(self._call(endpoint, prompt, as_messages(material), deadline), form)
            if reading is None:
                raise ModelFailed("did not check its answer")
            faults = reading.named(draft)
        answer.grounded = not faults
        if faults:
            log.info("An answer failed its check", extra={"faults": len(faults)})
        return faults

    def _call(
        self, endpoint: Endpoint, prompt: Prompt, messages: list[Any], deadline: float
    ) -> Message:
        answer = self._answer
        answer.endpoint, left = endpoint, self._bounds.max_tokens - answer.tokens
        try:
            with span("model", model=endpoint.model, step=self._steps):
                reply, used = call_model(self._keystone, endpoint, prompt, messages, deadline, left)
        except ModelFailed:
            answer.disturbed = True
            raise
        answer.tokens += used
        return reply


def _setting(context: Context) -> str:
    """It goes with the question, so that the prompt stays the same for the cache."""
    snapshot, person = context.snapshot, context.caller.person
    return model_text(
        "setting",
        today=f"{snapshot.today:%A} {snapshot.today}",
        asker=named(snapshot, person).name if person else "not linked to the history",
        role=context.caller.role.name.lower(),
        repos=listing(
            [f"{repo} ({day})" for repo, day in history_ends(snapshot).items()], NAMED_REPOS
        ),
        teams=listing([one.name for one in snapshot.directory.teams.values()], NAMED_REPOS)
        or "none",
    )


def _history(turns: Sequence[Turn]) -> list[dict[str, str]]:
    messages = []
    for turn in turns:
        kept = turn.model_dump(exclude={"question", "answer", "private"}, exclude_defaults=True)
        said = model_text("earlier_turn", answer=turn.answer, calls=json.dumps(kept))
        messages += [
            {"role": "user", "content": turn.question or model_text("pressed_button")},
            {"role": "assistant", "content": said.strip()},
        ]
    return messages
