"""Decides whether a change that a model asks for is made at once, or waits for a press."""

import re
from collections.abc import Sequence
from functools import cached_property

from bot.assistant.agent.names import PEOPLE, NameReader
from bot.assistant.conversations import ALSO_PEOPLE, Turn, people_in, values_in
from bot.assistant.reading.consent import asks_to_write
from bot.assistant.reading.mentions import values_of
from bot.assistant.reading.vocabulary import PERSON
from bot.assistant.router.cards import value_words
from bot.assistant.router.route import route
from keystone_graph.analysis.context import SELF, Context
from keystone_graph.analysis.lookup import Unknown, match_areas, match_people
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call
from keystone_graph.base.text import fold
from keystone_graph.memory.plan_store import PLAN_ID
from keystone_graph.memory.plans import plan_id_of
from keystone_graph.tools.catalog.calls import catalog, validated
from keystone_graph.tools.catalog.declaration import Job, Slot

_LISTS = {
    Job.PLANS: ("Show my plans", "list_plans"),
    Job.PEOPLE: ("Show the people", "list_people"),
}


class WriteGuard:
    def __init__(
        self, context: Context, question: str, turns: Sequence[Turn], names: NameReader
    ) -> None:
        self._context = context
        self._question = question
        self._turns = turns
        self._names = names

    def spelled_out(self, call: Call) -> Call | None:
        """The same change, if the router, which reads no result, would make it without a press."""
        same = (read for read in self._routed if self._meaning(read) == self._meaning(call))
        return None if catalog()[call.tool].confirm else next(same, None)

    def check(self, call: Call) -> None:
        """Raises, so that no button carries a call that cannot run."""
        tool, context = catalog()[call.tool], self._context
        validated(tool, call)
        if tool.job is not Job.PLANS:  # a team may get someone whom the history lacks
            return
        try:
            context.people(people_in([call]))
            for module in values_in([call], Slot.MODULE):
                context.area(module)
        except Unknown as unknown:
            choices = ", ".join(unknown.choices)
            cure = f"Is it one of these: {choices}?" if choices else "Check the spelling."
            raise KeystoneError(
                f"No one {unknown.kind} is called {unknown.asked}. {cure}"
            ) from None

    def is_the_askers(self, call: Call) -> bool:
        """Whether its order, its text and its people are in their message, or in the thread."""
        tool, typed = catalog()[call.tool], _words(self._question)
        meant = values_of(self._names.words, PERSON)
        meant += [one for turn in self._turns for one in (*turn.people, *turn.listed_people)]
        known = {one for name in meant for one in self._ids(name)}
        return (
            asks_to_write(tool, self._question)
            and _words(" ".join(values_in([call], Slot.TEXT))) <= typed
            and all(self._ids(one) & known or _words(one) <= typed for one in people_in([call]))
        )

    @cached_property
    def _routed(self) -> list[Call]:
        reading = route(self._context, self._question, self._turns)
        return reading.calls if reading.verdict == "run" else []

    def _meaning(self, call: Call) -> object:
        tool, meaning = catalog()[call.tool], dict[str, object]()
        for name, value in validated(tool, call).model_dump(exclude_defaults=True).items():
            values = [str(one) for one in (value if isinstance(value, list) else [value])]
            if tool.slot(name) in PEOPLE or name in ALSO_PEOPLE:
                meaning[name] = {frozenset(self._ids(one)) or fold(one) for one in values}
            elif tool.slot(name) is Slot.MODULE:
                meaning[name] = match_areas(self._context.directory, values[0]) or values
            else:
                meaning[name] = fold(value_words(self._context, call, name))
        return call.tool, meaning

    def _ids(self, name: str) -> set[str]:
        if name.lower() in SELF:
            return {self._context.caller.person or "me"}
        return {one.id for one in match_people(self._context.directory, name)}


def way_on(context: Context, refused: Call) -> tuple[str, Call]:
    """A button in place of a change that could not be made. Its arguments may be anything."""
    tool = catalog()[refused.tool]
    plan = plan_id_of(str(refused.args.get("plan") or refused.args.get("task")))
    if PLAN_ID.fullmatch(plan):
        return f"Open {plan.upper()}", Call(tool="show_plan", args={"plan": plan})
    known = [one for one in people_in([refused]) if len(match_people(context.directory, one)) == 1]
    if tool.job is Job.PLANS and context.viewer.is_planner:
        return "Open the form", Call(tool="handover_form", args={"people": known} if known else {})
    label, name = _LISTS.get(tool.job, ("Show the notes", "recall"))
    if modules := values_in([refused], Slot.MODULE):
        return "Find the module", Call(tool="find_modules", args={"text": modules[0][:100]})
    return label, Call(tool=name)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text)))
