"""The words that questions are put with, which tell a name from the sentence around it."""

import itertools
import re
import textwrap
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from keystone_graph.base.words import stem
from keystone_graph.tools.catalog.index import outlines

PERSON, MODULE, REPO, TEAM, DAY, UNKNOWN = "{p}", "{m}", "{r}", "{g}", "{d}", "{t}"
PLAN, TASK, QUESTION, NUMBER = "{l}", "{k}", "{q}", "{n}"
WORDS_FILE = Path(__file__).with_name("words.toml")
LONGEST_PHRASE = 4

_CHOICE = re.compile(r"\(([^()]*)\)")


def templates_in(text: str) -> list[list[list[str]]]:
    """Each example as its parts, and each part as the wordings that it allows."""
    lines = textwrap.dedent(text).strip().replace("\n ", " ").splitlines()
    return [[part.split("|") for part in _CHOICE.split(line)] for line in lines]


def spellings(text: str) -> list[list[str]]:
    """Every sentence that some examples stand for."""
    return [
        " ".join(parts).split() for one in templates_in(text) for parts in itertools.product(*one)
    ]


def _forms_of(words: Iterable[str]) -> frozenset[str]:
    """With the usual endings, whether or not English has each."""
    forms = set()
    for word in words:
        bare = re.sub(r"(?<=\w{3})(?:ing|ed|(?<!s)s)$", "", word)
        roots = (bare, bare.removesuffix("e"), bare + bare[-1], bare.removesuffix("y") + "i")
        forms |= {word, bare, f"{bare}s", f"{bare}e"}
        forms |= {root + ending for root in roots for ending in ("ing", "ed", "es")}
    return frozenset(forms)


class Vocabulary:
    def __init__(self) -> None:
        words = tomllib.loads(WORDS_FILE.read_text(encoding="utf-8"))
        self.function = frozenset(words["function"].split())
        self.containers = frozenset(map(stem, words["containers"].split()))
        self.lists: Mapping[str, frozenset[str]] = {
            name: frozenset(text.split()) for name, text in words["lists"].items()
        }
        self.qualifiers: Mapping[str, str] = words["qualifiers"]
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
        # By their forms, since "Sam" and "Andy" have the stems of "same" and "and".
        self._asking = _forms_of({*on_subject, *words["containers"].split()})
        self._known = self._asking | _forms_of(elsewhere)
        self._spelled = sorted(word for word in on_subject if len(word) > 2 and word.isalpha())

    def find(self, words: Sequence[str], phrases: str) -> list[range]:
        """Where the words have any of the phrases, such as "give_up" or the concept "@leave"."""
        stems, wanted = [stem(word) for word in words], phrases.split()
        parts = [list(map(stem, one.split("_"))) for one in wanted]
        concepts = {one[1:] for one in wanted if one[0] == "@"}
        found = []
        for at in range(len(words)):
            lengths = [len(part) for part in parts if stems[at : at + len(part)] == part]
            if lengths or (concepts and concepts.intersection(self.concepts_at(words, at))):
                found.append(range(at, at + max(lengths, default=1)))
        return found

    def is_asking_word(self, word: str) -> bool:
        """Whether questions are put with this word, so that it is unlikely to be their subject."""
        return word in self._asking

    def is_known(self, word: str) -> bool:
        return word in self._known

    def concepts_at(self, words: Sequence[str], at: int) -> Iterable[str]:
        root = stem(words[at]) if words[at] in self._known else ""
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
