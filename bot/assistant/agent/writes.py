"""Decides whether a change that a model asks for is made, waits for a press, or is refused."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from bot.assistant.conversations import Turn, people_in, values_in
from bot.assistant.reading.consent import asks_to_write
from bot.assistant.reading.groups import UnclearPlace, with_groups
from bot.assistant.reading.mentions import Word, read_words
from bot.assistant.reading.vocabulary import PERSON
from bot.assistant.router.route import route
from keystone_graph.analysis.context import SELF, Context
from keystone_graph.analysis.lookup import match_areas, match_people
from keystone_graph.base.results import Call
from keystone_graph.base.text import fold
from keystone_graph.tools.catalog.declaration import Slot, Tool

_PEOPLE = (Slot.PERSON, Slot.PEOPLE, Slot.EITHER)
_NEVER_SWAPPED = (Slot.WORD, Slot.MODULE)
_AS_TYPED = (Slot.DAY, Slot.TEXT)  # where the router's reading is the asker's very words


@dataclass(frozen=True)
class Permitted:
    call: Call
    waits: bool  # for a press


class WriteGuard:
    """A change is made at once only if the router, which reads no result, reads it there too."""

    def __init__(self, context: Context, question: str, turns: Sequence[Turn]) -> None:
        self._context = context
        self._question = question
        self._turns = turns

    def permit(self, tool: Tool, call: Call) -> Permitted | None:
        """None unless the change, its text and its people all come from the asker."""
        texts = " ".join(values_in([call], Slot.TEXT))
        if not asks_to_write(tool, self._question) or not self._was_typed(texts):
            return None
        people = self._people(call)
        if not people <= self._people_meant():
            return None
        if not all(self._ids(name) or self._was_typed(name) for name in people_in([call])):
            return None
        reading = route(self._context, self._question, self._turns)
        for read in reading.calls if reading.verdict == "run" else ():
            if read.tool != tool.name or self._people(read) != people:
                continue
            differing = self._differences(tool, call, read)
            if not differing:
                return Permitted(read, waits=bool(tool.confirm) or not self._is_spelled_out(read))
            if any(tool.slot(name) in _NEVER_SWAPPED and name in read.args for name in differing):
                return None  # such as "gone", where the message says "away"
        return Permitted(call, waits=True)

    def _differences(self, tool: Tool, call: Call, read: Call) -> list[str]:
        def meaning(name: str, one: Call) -> object:
            value = one.args.get(name, tool.args.model_fields[name].default)
            if tool.slot(name) in _AS_TYPED:
                return name in read.args or not value
            if tool.slot(name) is Slot.MODULE and value:
                areas = match_areas(self._context.directory, str(value))
                return {module.id for area in areas for module in area.modules} or value
            values = value if isinstance(value, list) else [value]
            if tool.slot(name) in _PEOPLE and value:
                return {frozenset(self._ids(str(one))) or fold(str(one)) for one in values}
            return {fold(str(one)) for one in values}

        names = call.args.keys() | read.args.keys()
        return [name for name in names if meaning(name, call) != meaning(name, read)]

    def _is_spelled_out(self, call: Call) -> bool:
        """Its people and modules are named in this very message, with no guess."""
        sure = [value for word in self._words if not word.guessed for value in word.values]
        named = {one for name in sure for one in self._ids(name)}
        places = values_in([call], Slot.MODULE, Slot.TEAM)
        return self._people(call) <= named and all(
            place in sure or self._was_typed(place) for place in places
        )

    @cached_property
    def _words(self) -> list[Word]:
        return read_words(self._context, self._question)

    def _people_meant(self) -> set[str]:
        words = self._words
        with suppress(UnclearPlace):
            words = with_groups(self._context, words, self._turns)
        mentions = [word for word in words if word.mask == PERSON]
        names = [value for word in mentions for value in word.values]
        if not (names and all(word.values for word in mentions)):
            for turn in self._turns:  # "his" may be anyone whom the thread was about
                names += turn.people or turn.listed_people
        return {one for name in names for one in self._ids(name)}

    def _people(self, call: Call) -> set[str]:
        return {one for name in people_in([call]) for one in self._ids(name)}

    def _ids(self, name: str) -> set[str]:
        if name.lower() in SELF:
            return {self._context.caller.person or "me"}
        return {one.id for one in match_people(self._context.directory, name)}

    def _was_typed(self, text: str) -> bool:
        return set(re.findall(r"\w+", fold(text))) <= set(re.findall(r"\w+", fold(self._question)))
