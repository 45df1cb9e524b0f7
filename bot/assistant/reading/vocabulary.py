"""The words that questions are put with, which tell a name from the sentence around it."""

import itertools
import re
import textwrap
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from keystone_graph.tools.catalog.index import outlines

PERSON, MODULE, REPO, TEAM, DAY, UNKNOWN = "{p}", "{m}", "{r}", "{g}", "{d}", "{t}"
PLAN, TASK, QUESTION, NUMBER = "{l}", "{k}", "{q}", "{n}"
WORDS_FILE = Path(__file__).with_name("words.toml")
LONGEST_PHRASE = 4

_CHOICE = re.compile(r"\(([^()]*)\)")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$")


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    if word in ("note", "notes", "noted"):  # no form of "not"
        return "note"
    word = _ENDING.sub("", f"{word[:-3]}y" if word.endswith(("ies", "ied")) else word)
    is_doubled = len(word) > 3 and word[-1] == word[-2] and word[-1] not in "sl0123456789"
    return word[:-1] if is_doubled else word


def templates_in(text: str) -> list[list[list[str]]]:
    """Each example as its parts, and each part as the wordings that it allows."""
    lines = textwrap.dedent(text).strip().replace("\n ", " ").splitlines()
    return [[part.split("|") for part in _CHOICE.split(line)] for line in lines]


def spellings(text: str) -> list[list[str]]:
    """Every sentence that some examples stand for."""
    return [
        " ".join(parts).split() for one in templates_in(text) for parts in itertools.product(*one)
    ]


class Vocabulary:
    def __init__(self) -> None:
        words = tomllib.loads(WORDS_FILE.read_text(encoding="utf-8"))
        self.function = frozenset(words["function"].split())
        self.containers = frozenset(map(stem, words["containers"].split()))
        self.lists: Mapping[str, frozenset[str]] = {
            name: frozenset(text.split()) for name, text in words["lists"].items()
        }
        self._concepts: dict[str, set[str]] = defaultdict(set)
        on_subject, elsewhere = set(self.function), set(words["ordinary"].split())
        for concept, text in words["concepts"].items():
            for phrase in text.split():
                self._concepts[phrase].add(concept)
                if "_" not in phrase:
                    is_off = concept in ("elsewhere", "rate", "untracked")
                    (elsewhere if is_off else on_subject).add(phrase)
        for tool in outlines().values():
            on_subject.update(tool.example_words.split())
        self._by_stem: dict[str, set[str]] = defaultdict(set)
        for phrase, concepts in self._concepts.items():
            self._by_stem[stem(phrase)] |= concepts
        self._asking = frozenset(map(stem, on_subject)) | self.containers
        self._known = self._asking | frozenset(map(stem, elsewhere))
        # "Sam" and "Mads" have the stems of "same" and "made", but are no forms of them.
        listed = on_subject | elsewhere
        self._bare_stems = {
            word[:-1] + ending
            for word in listed
            if word.endswith("e") and word[:-1] not in listed
            for ending in ("", "s", f"{word[-2:-1]}s")
        } - listed
        self._spelled = sorted(word for word in on_subject if len(word) > 2 and word.isalpha())

    def find(self, words: Sequence[str], phrases: str) -> list[range]:
        """Where the words have any of the phrases, such as "give_up" or the concept "@leave"."""
        stems, wanted = [stem(word) for word in words], phrases.split()
        parts = [list(map(stem, one.split("_"))) for one in wanted]
        concepts = {one[1:] for one in wanted if one[0] == "@"}
        found = []
        for at in range(len(words)):
            lengths = [len(one) for one in parts if stems[at : at + len(one)] == one]
            if lengths or (concepts and concepts.intersection(self.concepts_at(words, at))):
                found.append(range(at, at + max(lengths, default=1)))
        return found

    def is_asking_word(self, word: str) -> bool:
        """Whether questions are put with this word, so that it is unlikely to be their subject."""
        return stem(word) in self._asking and word not in self._bare_stems

    def is_known(self, word: str) -> bool:
        return stem(word) in self._known and word not in self._bare_stems

    def concepts_at(self, words: Sequence[str], at: int) -> Iterable[str]:
        root = "" if words[at] in self._bare_stems else stem(words[at])
        found = set(self._concepts.get(words[at]) or self._by_stem.get(root) or [])
        for end in range(at + 2, min(at + LONGEST_PHRASE, len(words)) + 1):
            found |= self._concepts.get("_".join(words[at:end]), set())
        return sorted(found)

    def concepts_in(self, words: Sequence[str]) -> set[str]:
        return {one for at in range(len(words)) for one in self.concepts_at(words, at)}

    def respelled(self, word: str) -> str:
        """The asking word that this is one slip of the finger from, or else itself."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        if len(word) < 3 or self.is_known(word):
            return word
        near = process.extract(word, self._spelled, scorer=OSA.distance, score_cutoff=1)
        for other, _, _ in near:
            # One other letter makes another word of most short words; a swap or a gap seldom does.
            swapped = sorted(other) == sorted(word)
            dropped = len(other) > len(word) and (len(word) > 3 or other in self.function)
            if other[0] == word[0] and (swapped or dropped or len(word) > 6):
                return str(other)
        return word


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()
