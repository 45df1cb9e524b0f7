"""Reads the names in a model's call as the router would, so that a key makes no answer worse."""

from functools import cached_property

from bot.assistant.conversations import ALSO_PEOPLE
from bot.assistant.reading.mentions import Word, read_words
from bot.assistant.reading.names import key_of, names_in
from bot.assistant.reading.vocabulary import PERSON, REPO
from keystone_graph.access.repos import repo_of
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.lookup import match_areas, match_people
from keystone_graph.analysis.scope import match_team
from keystone_graph.base.results import Call
from keystone_graph.tools.catalog.declaration import Slot, Tool

PEOPLE = (Slot.PERSON, Slot.PEOPLE, Slot.EITHER)
_PLACES = (Slot.MODULE, Slot.TOPIC, Slot.REPO)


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
            slot = Slot.PERSON if name in ALSO_PEOPLE else tool.slots.get(name)
            if name == "pr" and "/" not in str(value) and (repo := repo_of(str(value))):
                args[name] = self._read(repo, Slot.REPO) + str(value).removeprefix(repo)
            elif slot in (*PEOPLE, *_PLACES):
                values = value if isinstance(value, list) else [value]
                read = [self._read(it, slot) if isinstance(it, str) else it for it in values]
                args[name] = read if isinstance(value, list) else read[0]
        return Call(tool=call.tool, args=args)

    def _read(self, text: str, slot: Slot | None) -> str:
        directory, key = self._context.directory, key_of(text).removeprefix("the ")
        is_person = slot in PEOPLE
        if (
            (is_person and len(match_people(directory, text)) == 1)
            or (text in directory.repos if slot is Slot.REPO else match_areas(directory, text))
            or match_team(self._context.snapshot, text)
        ):
            return text
        people = names_in(directory).likeliest(key) if is_person else set()
        words = set(key.split()) - {"repo"}  # "android" for posthog-android
        repos = tuple(it for it in directory.repos if words and words <= {*key_of(it).split()})
        guesses = [
            *(word for word in self.words if word.guessed and key_of(word.text) == key),
            Word(text, PERSON, tuple(people), guessed=True),
            Word(text, REPO, () if slot in (Slot.TOPIC, Slot.PERSON, Slot.PEOPLE) else repos, True),
        ]
        for word in guesses:
            if len(word.values) == 1 and (is_person or word.mask != PERSON):
                self.guesses[key] = word
                return word.values[0]
        return text
