"""Reads the names in a model's call as the router would, so that a key makes no answer worse."""

from functools import cached_property

from bot.assistant.reading.mentions import Word, read_words
from bot.assistant.reading.names import key_of, names_in
from bot.assistant.reading.vocabulary import PERSON, REPO
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.lookup import match_areas, match_people
from keystone_graph.analysis.scope import match_team
from keystone_graph.base.results import Call
from keystone_graph.tools.catalog.declaration import Slot, Tool

PEOPLE = (Slot.PERSON, Slot.PEOPLE, Slot.EITHER)
_PLACES = (Slot.MODULE, Slot.TOPIC, Slot.REPO)
ALSO_PEOPLE = ("to", "without", "author")  # the router fills none of these, so they have no slot


class NameReader:
    def __init__(self, context: Context, question: str) -> None:
        self._context, self._question = context, question
        self.guesses: dict[str, Word] = {}

    @cached_property
    def words(self) -> list[Word]:
        return read_words(self._context, self._question)

    def meant(self, tool: Tool, call: Call) -> Call:
        args = dict(call.args)
        for name, value in call.args.items():
            is_person = tool.slots.get(name) in PEOPLE or name in ALSO_PEOPLE
            if is_person or tool.slots.get(name) in _PLACES:
                values = value if isinstance(value, list) else [value]
                read = [self._read(it, is_person) if isinstance(it, str) else it for it in values]
                args[name] = read if isinstance(value, list) else read[0]
        return Call(tool=call.tool, args=args)

    def _read(self, text: str, is_person: bool) -> str:
        directory, key = self._context.directory, key_of(text).removeprefix("the ")
        is_clear = is_person and len(match_people(directory, text)) == 1
        if is_clear or match_areas(directory, text) or match_team(self._context.snapshot, text):
            return text
        people = names_in(directory).likeliest(key) if is_person else set()
        # "golang client" for client_golang
        repos = tuple(
            it for it in directory.repos if key and {*key.split()} == {*key_of(it).split()}
        )
        guesses = [
            *(word for word in self.words if word.guessed and key_of(word.text) == key),
            Word(text, REPO, repos, guessed=True),
            Word(text, PERSON, tuple(people), guessed=True),
        ]
        for word in guesses:
            if len(word.values) == 1 and (is_person or word.mask != PERSON):
                self.guesses[key] = word
                return word.values[0]
        return text
