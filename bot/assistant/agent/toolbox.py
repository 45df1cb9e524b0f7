"""Runs the calls that a model asks for, and keeps what came of them."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from bot.assistant.agent.names import NameReader
from bot.assistant.agent.prompt import MORE, PROPOSE, model_text, offered_to, proposable_by
from bot.assistant.agent.rows import Table
from bot.assistant.agent.writes import WriteGuard
from bot.assistant.conversations import Turn
from bot.assistant.router.cards import describe
from keystone_graph.analysis.context import Context
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.base.results import Call, Result
from keystone_graph.base.text import sanitize
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Tool

MOST_RESULTS = 16
MOST_OFFERS = 8  # as many as one button can carry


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
        self.names = NameReader(context, question)
        self._guard = WriteGuard(context, question, turns, self.names)
        self._run = run
        role = context.caller.role
        self._tools = {one.name: one for one in offered_to(role, context.org.models_read_code)}
        self._decisions = {tool.name: tool for tool in proposable_by(role)}
        self._tables: dict[str, Table] = {}
        self.offered: list[Call] = []  # changes that wait for a press
        self.unasked: list[Call] = []  # those of them that may come from a result's text
        self.refused: list[tuple[Call, str]] = []  # changes that cannot be made, and why
        self.said: list[str] = []  # to the model, beside the results
        self.writes_tried = 0

    @property
    def tables(self) -> list[Table]:
        return [*self._tables.values()]

    @property
    def wrote(self) -> bool:
        return any(catalog()[table.result.tool].writes for table in self.tables)

    @property
    def is_empty(self) -> bool:
        return not (self._tables or self.offered or self.refused)

    def start_over(self) -> None:
        for kept in (self._tables, self.offered, self.unasked, self.refused, self.said):
            kept.clear()

    def use(self, name: str, args: dict[str, Any], may_write: bool = True) -> tuple[str, bool]:
        """What to tell the model, and whether that is an error.

        Unless it `may_write`, even a change that is spelled out waits for a press.
        """
        try:
            if name == MORE:
                return self._more(str(args.get("row"))), False
            tool = self._tools.get(name)
            if name == PROPOSE:
                tool, args = self._decisions.get(str(args.get("change"))), args.get("args") or {}
            if tool is None or not isinstance(args, dict):
                return model_text("no_such_tool"), True
            given = {key: value for key, value in args.items() if value is not None}
            call = self.names.meant(tool, Call(tool=tool.name, args=given))
            return self._change(tool, call, may_write) if tool.writes else self._result(call), False
        except DatabaseDown:
            raise
        except KeystoneError as error:
            self.said.append(sanitize(str(error)))
            return self.said[-1], True

    def _change(self, tool: Tool, call: Call, may_write: bool) -> str:
        self.writes_tried += 1
        try:
            self._guard.check(call)
            if read := may_write and tool.for_models and self._guard.spelled_out(call):
                told = self._result(read)
            else:
                told = self._offer(call)
        except KeystoneError as error:
            self.refused.append((call, sanitize(str(error))))
            raise
        self.refused = [one for one in self.refused if one[0].tool != call.tool]  # it was mended
        return told

    def _offer(self, call: Call) -> str:
        if call not in self.offered:
            if len(self.offered) >= MOST_OFFERS:
                raise KeystoneError(f"One proposal holds at most {MOST_OFFERS} changes.")
            self.offered.append(call)
            # Another edit can number a plan's tasks anew.
            self.offered.sort(key=lambda one: "task" not in one.args)
            self.unasked += [call] * bool(self._tables and not self._guard.is_the_askers(call))
        self.said.append(model_text("waits", change=describe(self._context, call)))
        return self.said[-1]

    def _result(self, call: Call) -> str:
        key = json.dumps([call.tool, call.args], sort_keys=True)
        if key in self._tables:
            return model_text("repeated", row=self._tables[key].id)
        if len(self._tables) >= MOST_RESULTS:
            raise KeystoneError(model_text("too_many"))
        explained = {said for table in self.tables for said in table.meanings.values()}
        result = self._run(self._context, call)
        table = self._tables[key] = Table(len(self._tables) + 1, result)
        return table.text(explained)

    def _more(self, id_: str) -> str:
        for table in self.tables:
            for row in (row for row in table.rows if row.id == id_):
                return table.text_from(row)
        raise KeystoneError(model_text("no_such_row", row=id_[:20]))
