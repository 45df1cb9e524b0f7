"""Runs the calls that a model asks for, and decides what it may see of their results."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import ValidationError

from bot.assistant.agent.prompt import model_text, offered_to
from bot.assistant.agent.writes import WriteGuard
from bot.assistant.conversations import Turn
from keystone_graph.analysis.context import Context
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.base.results import Call, Result
from keystone_graph.base.text import sanitize

MOST_CALLS = 8
MOST_CHARACTERS = 9000
LIST_LENGTHS = (12, 6, 3, 1)
LONGEST_TEXT = 300


class Toolbox:
    """One for each question, so that a second model never repeats what the first one changed."""

    def __init__(
        self,
        context: Context,
        question: str,
        turns: Sequence[Turn],
        run: Callable[[Context, Call], Result],
    ) -> None:
        self._context = context
        self._guard = WriteGuard(context, question, turns)
        self._run = run
        self._tools = {tool.name: tool for tool in offered_to(context.caller.role)}
        self._results: dict[str, Result] = {}
        self.offered: list[Call] = []  # changes that wait for a press
        self.writes_tried = 0

    @property
    def results(self) -> list[Result]:
        """A name that a later call of the same tool got right needs no card of its own."""
        results = list(self._results.values())
        return [
            result
            for at, result in enumerate(results)
            if result.outcome != "unknown_entity"
            or not any(
                later.tool == result.tool
                and later.outcome != "unknown_entity"
                and self._mends(later, result)
                for later in results[at + 1 :]
            )
        ]

    @property
    def wrote(self) -> bool:
        return any(self._tools[result.tool].writes for result in self._results.values())

    @property
    def seen(self) -> list[Result]:
        return [result for result in self.results if not self._is_withheld(result)]

    def start_over(self) -> None:
        self._results.clear()
        self.offered.clear()

    def use(self, name: str, args: dict[str, Any], may_write: bool = True) -> tuple[str, bool]:
        """What to tell the model, and whether that is an error.

        Unless it `may_write`, even a change that is spelled out waits for a press.
        """
        tool = self._tools.get(name)
        if tool is None:
            return model_text("no_such_tool"), True
        if len(self._results) + len(self.offered) >= MOST_CALLS:
            return model_text("too_many"), True
        call = Call(tool=name, args={key: one for key, one in args.items() if one is not None})
        self.writes_tried += tool.writes
        try:
            if tool.writes:
                tool.args.model_validate(call.args)  # no button may carry a call that cannot run
                if not (permitted := self._guard.permit(tool, call)):
                    return model_text("not_asked_for"), True
                call = permitted.call
                if permitted.waits or not may_write:
                    self.offered += [call] * (call not in self.offered)
                    return model_text("waits"), False
            key = json.dumps([name, call.args], sort_keys=True)
            if key in self._results:
                return model_text("repeated"), True
            result = self._results[key] = self._run(self._context, call)
        except DatabaseDown:
            raise
        except (KeystoneError, ValidationError) as error:
            return sanitize(str(error)), True
        return model_text("withheld") if self._is_withheld(result) else _abridged(result), False

    def _is_withheld(self, result: Result) -> bool:
        return result.private and not self._context.viewer.is_private

    @staticmethod
    def _mends(later: Result, failed: Result) -> bool:
        choices = [choice.id for choice in getattr(failed.data, "choices", [])]
        return any(json.dumps(choice) in json.dumps(later.args) for choice in choices)


def _abridged(result: Result) -> str:
    """Lists are cut shorter until the result fits."""
    data = {
        "outcome": result.outcome,
        "as_of": str(result.basis.as_of),
        **result.data.model_dump(mode="json"),
    }
    if hidden := result.basis.hidden_repos:
        data["repositories_left_out_for_this_audience"] = hidden
    for length in LIST_LENGTHS:
        text = json.dumps(_cut(data, length), ensure_ascii=False, separators=(",", ":"))
        if len(text) <= MOST_CHARACTERS:
            return text
    return model_text("too_large")


def _cut(value: object, length: int) -> object:
    if isinstance(value, dict):
        return {
            key: _cut(item[:1] if key == "evidence" and isinstance(item, list) else item, length)
            for key, item in value.items()
            if item is not None and key != "url"
        }
    if isinstance(value, list):
        rest = [model_text("cut", count=len(value) - length)] if len(value) > length else []
        return [*(_cut(item, length) for item in value[:length]), *rest]
    if isinstance(value, str):
        return sanitize(value)[:LONGEST_TEXT]
    return round(value, 4) if isinstance(value, float) else value
