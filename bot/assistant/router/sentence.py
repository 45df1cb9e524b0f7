"""A question being read for one tool, with a count of the words that are accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.assistant.conversations import Turn, values_in
from bot.assistant.reading.mentions import PUNCTUATION, Word
from bot.assistant.reading.vocabulary import MODULE, UNKNOWN, vocabulary
from keystone_graph.analysis.context import SELF, Context
from keystone_graph.analysis.lookup import match_people
from keystone_graph.base.words import stem
from keystone_graph.tools.catalog.declaration import Slot, Tool

_NEVER_A_TOPIC = {"knows", "risk", "people", "modules", "safe", "leave", "succeed", "reason"}


@dataclass
class Sentence:
    """`earlier` holds the thread's turns, then this message's earlier questions."""

    context: Context
    tool: Tool
    text: str
    words: Sequence[Word]
    earlier: Sequence[Turn]
    used: set[Word] = field(default_factory=set)
    leaned_on: list[Turn] = field(default_factory=list)
    assumed: bool = False  # some value is neither in the words nor in the thread
    strange: bool = False  # a name was taken from words that the graph does not know

    def runs(self, modules: bool = False) -> list[list[Word]]:
        """Unused stretches of words that are no part of the asking, and so name its subject."""
        known, masks = vocabulary(), [word.mask for word in self.words]
        runs: list[list[Word]] = [[]]
        for at, word in enumerate(self.words):
            if word.mask[0] == "{":
                belongs = word.mask == UNKNOWN or (modules and word.mask == MODULE)
            elif known.is_asking_word(word.mask):
                # "build" is part of the subject in "the build scripts", but not in "build a plan".
                belongs = (
                    word.mask not in known.function
                    and stem(word.mask) not in known.containers
                    and not _NEVER_A_TOPIC.intersection(known.concepts_at(masks, at))
                    and bool(
                        runs[-1] or self._before(word, False) in ("the", "our", "about", "knows")
                    )
                )
            else:
                belongs = word.mask not in PUNCTUATION and not word.mask.isdigit()
            if belongs and word not in self.used:
                runs[-1].append(word)
            else:
                runs.append([])
        return [
            run
            for run in runs
            if any(one.mask[0] == "{" or not known.is_asking_word(one.mask) for one in run)
        ]

    def _says(self, phrases: str) -> list[range]:
        return vocabulary().find([word.mask for word in self.words], phrases)

    def _free(self, *masks: str) -> list[Word]:
        return [
            one for one in self.words if one.mask in masks and one.values and one not in self.used
        ]

    def _take(self, words: Sequence[Word]) -> str:
        self.used.update(words)
        return " ".join(word.text for word in words)

    def _before(self, word: Word, skip_articles: bool = True) -> str:
        masks = [one.mask for one in self.words[: self.words.index(word)]]
        articles = ("the", "our", "a", "my") if skip_articles else ()
        return next((mask for mask in reversed(masks) if mask not in articles), "")

    def _introduced(self, name: str, words: list[Word]) -> list[Word]:
        return [
            one for one in words if self._before(one) in self.tool.words.after.get(name, "").split()
        ]

    def _from_thread(self, *slots: Slot, listed: str = "") -> list[str]:
        """What the latest turn that has any asked about, or else listed."""
        for turn in reversed(self.earlier):
            found = values_in(turn.calls, *slots)
            for one in values_in(turn.calls, Slot.EITHER) if listed else ():
                is_person = one in SELF or bool(match_people(self.context.directory, one))
                found += [one] * (is_person == (listed == "listed_people"))
            if found := found or getattr(turn, listed, [])[: 2 if self._says("both") else 1]:
                self.leaned_on.append(turn)
                return found
        return []
