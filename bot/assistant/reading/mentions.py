"""Finds the people, modules, repositories, teams, dates and ids in a question, and masks them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.assistant.reading.names import key_of, names_in
from bot.assistant.reading.vocabulary import (
    DAY,
    MODULE,
    NUMBER,
    PERSON,
    PLAN,
    QUESTION,
    REPO,
    TASK,
    TEAM,
    UNKNOWN,
    vocabulary,
)
from keystone_graph.analysis.context import Context
from keystone_graph.base.dates import is_date_phrase, split_range
from keystone_graph.base.text import fold
from keystone_graph.base.words import stem

MOST_WORDS = 120
LONGEST_NAME = 5
LONGEST_DAY = 6
PUNCTUATION = frozenset("?!.;,:—–-")

_TOKEN = re.compile(
    r'"[^"]{1,80}"|'
    r"`[^`]+`|https?://\S*[\w/]|[@#]?\.?\w+(?:(?:[-./:#+]+|'(?=\w{3}))\w+)*(?:/|\+\+)?|[?!.;,:—–&+-]"
)
_DECORATION = re.compile(r"(?<!\S):[a-z_+]+:|^ *(?:[•*-]|\d[.)]) |```|(?<=[a-z])(?::\d+)+:?", re.M)
_PATH = re.compile(r"`.+`|\.\w.*|.*\w[/:]\.?\w.*|.+/|[\w-]+\.[a-z]{1,5}")
_PULL = re.compile(r"[\w./-]*#\d+|https?://\S+/pull/\d+\S*")
_ID = re.compile(r"(?P<prefix>p|plan|q)?-?(?P<number>\d{1,6}(?P<task>\.q?\d{1,3})?)")
_SELF = re.compile(
    r"(?<=\b(?:for|out|ace|eed|rom|een|and|ark|ose|ost|add|ove|ard) )me\b"
    r"(?! (?:a|an|the|who|what)\b)|\b(?:me|i)(?= and )|\bmyself\b"
    r"|\bi(?= (?:leave|left|quit|resign|go(?! to)|went|retire|were|was hit|get hit|got hit|won"
    r"|connected|(?:a?m|ll be|will be) (?:leaving|away|out|off|back|gone|on \w+ (?:until|from)))\b)"
    r"|\bmy(?= (?:successor|replacement|backup|departure|handover|last day|work|modules|profile)"
    r"s?\b)"
)


@dataclass(frozen=True, eq=False)
class Word:
    text: str  # as typed
    mask: str  # what the classifier sees: the folded word, or the kind of thing that it names
    values: tuple[str, ...] = ()  # what a tool is given; none for a pronoun
    guessed: bool = False  # read as the nearest name, or as the people whom it describes
    private: bool = False  # taken from a private turn of the thread
    start: int = 0  # where it begins in the message


def read_words(context: Context, text: str) -> list[Word]:
    return _Scanner(context, text).scan()


def masks_of(words: Sequence[Word]) -> list[str]:
    return [word.mask for word in words if word.mask not in PUNCTUATION]


def values_of(words: Sequence[Word], mask: str) -> list[str]:
    return list(
        dict.fromkeys(value for word in words if word.mask == mask for value in word.values)
    )


class _Scanner:
    def __init__(self, context: Context, text: str) -> None:
        self._known = vocabulary()
        self._names = names_in(context.directory)
        self._lists = self._known.lists
        # Each stays as long as it was, so that a word's place in the message is kept.
        text = _DECORATION.sub(lambda found: " " * len(found[0]), text).replace("\n", ";")
        tokens = [
            (one.start(), part) for one in _TOKEN.finditer(text) for part in self._parts(one[0])
        ]
        self._starts = [start for start, _ in tokens]
        self._typed = [part for _, part in tokens[:MOST_WORDS]]
        self._folded = ["and" if token in "&+" else fold(token) or "-" for token in self._typed]
        # A new hire called Maya is no misspelling of Mayank.
        self._is_of_a_newcomer = "newcomer" in self._known.concepts_in(self._folded)
        line = " ".join(word.replace(" ", "_") for word in self._folded)
        self._selves = {line.count(" ", 0, found.start()) for found in _SELF.finditer(line)}

    def scan(self) -> list[Word]:
        words: list[Word] = []
        at = 0
        while at < len(self._typed):
            length, word = self._named(at) or self._day(at) or self._misspelt(at) or self._plain(at)
            words.append(replace(word, start=self._starts[at]))
            at += length
        return [self._in_company(words, at) for at in range(len(words))]

    def _in_company(self, words: Sequence[Word], at: int) -> Word:
        """In "if ada and zed leave", zed is a person too, though the history lacks him."""
        word = words[at]
        is_ordinary = self._known.is_known(word.mask) and word.mask not in self._names.first
        if not word.mask[0].isalpha() or is_ordinary:
            return word
        for step in (-1, 1):
            joint, other, beyond = (
                words[near].mask if 0 <= near < len(words) else "?"
                for near in (at + step, at + 2 * step, at - step)
            )
            stands_alone = beyond in PUNCTUATION or self._known.is_known(beyond)
            is_named = 0 <= at + 2 * step < len(words) and words[at + 2 * step].values
            if (
                (joint, other) == ("and", PERSON)
                and is_named
                and stands_alone
                and beyond not in ("the", "our")
            ):
                return replace(word, mask=PERSON, values=(word.text,))
        return word

    def _parts(self, token: str) -> list[str]:
        """ "bus-factor" is two words; "dask-cuda" is one name."""
        parts, key = token.replace("/", "-").split("-"), key_of(token.strip('"'))
        is_name = key in self._names.whole or key in self._names.repos or key in self._names.folders
        if token[0] == '"':
            is_plain = is_name or self._names.people(key) or _PATH.fullmatch(token[1:-1])
            return [token[1:-1].strip() or token] if is_plain else [token]
        if len(parts) > 1 and not is_name:
            is_prose = all(self._known.is_known(part.lower() or "-") for part in parts)
            if is_prose and ("/" not in token or token.lower() == "and/or"):
                return parts
        return [token]

    def _at(self, at: int) -> str:
        return self._folded[at] if 0 <= at < len(self._folded) else ""

    def _near(self, at: int, step: int, among: str) -> bool:
        return self._at(at + step) in self._lists[among]

    def _spans(self, at: int, longest: int) -> list[tuple[int, str]]:
        ends = range(min(len(self._typed), at + longest), at, -1)
        return [(end - at, " ".join(self._typed[at:end])) for end in ends]

    def _named(self, at: int) -> tuple[int, Word] | None:
        names, typed, word = self._names, self._typed[at], self._folded[at]
        if typed[0] == '"':
            return 1, Word(typed[1:-1], UNKNOWN, (typed[1:-1],))
        if numbered := self._numbered(at):
            return 1, numbered
        for length, text in self._spans(at, LONGEST_NAME):
            key = key_of(text)
            if word in PUNCTUATION or text[-1] in PUNCTUATION:
                continue
            if length > 1 and set(key.split()) & self._known.function and key not in names.whole:
                continue
            if key in names.teams and (
                self._at(at + length) == "team"
                or (
                    key not in names.repos
                    and key not in names.folders
                    and (self._may_be_module(at) or self._at(at - 1) in ("to", "joined", "joins"))
                )
            ):
                return length + (self._at(at + length) == "team"), Word(
                    text, TEAM, (names.teams[key],)
                )
            if key in names.repos and (length > 1 or self._may_be_module(at)):
                return length, Word(text, REPO, (names.repos[key],))
            is_short = key in names.repo_parts and not self._known.is_asking_word(key)
            if is_short and (key not in names.folders or self._at(at + 1) == "repo"):
                return length, Word(text, REPO, (names.repo_parts[key],), guessed=True)
            is_folder = key in names.folders and (length > 1 or self._may_be_module(at))
            if is_folder and names.folders[key][0] == "." and text[0] != ".":
                is_folder = not self._known.is_known(key)  # "GitHub" is not .github
            is_person = names.people(key) and (length > 1 or self._may_be_person(at, key))
            if is_person and not (is_folder and not self._looks_like_a_name(at)):
                return self._person(at, length, text, key)
            if is_folder:
                return length, Word(text, MODULE, (names.folders[key],))
        parts = typed.split("/", 7)  # a link to a file or a folder
        if len(parts) == 8 and parts[5] in ("tree", "blob") and key_of(parts[4]) in names.repos:
            return 1, Word(typed, MODULE, (f"{names.repos[key_of(parts[4])]}:{parts[7]}",))
        if word.startswith("@"):
            return 1, Word(typed, PERSON, (typed,))
        if _PATH.fullmatch(word) and not word.startswith("http") and not is_date_phrase(word):
            is_abbreviation = word in ("e.g", "i.e")
            return None if is_abbreviation else (1, Word(typed, MODULE, (typed.strip("`"),)))
        return None

    def _numbered(self, at: int) -> Word | None:
        typed, word, before = self._typed[at], self._folded[at], self._at(at - 1)
        found = _ID.fullmatch(word)
        if found and (found["prefix"] == "q" or before == "question" or ".q" in word):
            if is_date_phrase(word) and not self._known.find(
                self._folded, "@questions answer confirm skip pass"
            ):
                return None
            return Word(typed, QUESTION, (word.upper() if found["prefix"] else f"Q{word}",))
        if found and before == "task" and not found["task"]:
            return Word(typed, TASK, (found["number"],))  # of the plan that the thread is about
        if found and (found["prefix"] or before in ("plan", "task")):
            return Word(typed, TASK if found["task"] else PLAN, (f"P{found['number']}",))
        is_long = word.isdigit() and len(word) > 2 and before in ("review", "check", "merge")
        is_pull = _PULL.fullmatch(word) or (word.isdigit() and before in ("pr", "request"))
        is_note = before == "note" and word.isalnum() and not word.isalpha()
        return Word(typed, NUMBER, (typed,)) if is_pull or is_long or is_note else None

    def _person(self, at: int, length: int, text: str, key: str) -> tuple[int, Word]:
        after = self._at(at + length)
        has_surname = after.isalpha() and self._typed[at + length].istitle()
        if length == 1 and text.istitle() and has_surname and not self._known.is_known(after):
            whole = f"{text} {self._typed[at + 1]}"
            if len(after) == 1:  # "Peter E"
                return 2, self._person_word(whole, key, guessed=True)
            if near := self._names.nearest_person(key_of(whole)):
                return 2, self._person_word(whole, near, guessed=True)
            if not self._names.first.get(after) and not is_date_phrase(after):
                return 2, Word(whole, PERSON, (whole,))  # "Ada Jones" is not the only Ada
        return length, self._person_word(text, key)

    def _person_word(self, text: str, key: str, guessed: bool = False) -> Word:
        """A name that fits several active people stays a name, so that the tool asks which."""
        found = self._names.likeliest(key)
        guessed |= found != self._names.people(key)
        value = min(found) if len(found) == 1 else key.title() if guessed else text
        return Word(text, PERSON, (value,), guessed)

    def _looks_like_a_name(self, at: int) -> bool:
        opens = at == 0 or self._at(at - 1) in PUNCTUATION
        return bool(
            self._typed[at].startswith("@")
            or (self._typed[at].istitle() and not opens)
            or self._near(at, 1, "after_a_name")
        )

    def _may_be_person(self, at: int, key: str) -> bool:
        if self._typed[at].startswith("@"):
            return True
        if len(key) < 2 or (is_date_phrase(key) and self._near(at, -1, "before_a_day")):
            return False
        if key in self._known.function and key not in ("will", "may", "don"):
            return False
        if self._looks_like_a_name(at) or self._near(at, -1, "before_a_name"):
            return True
        if self._known.is_known(key):
            return self._typed[at].istitle() and self._at(at + 1) in ("is", "has", "and")
        is_surname = key not in self._names.whole and key not in self._names.first
        return self._at(at - 1) not in ("the", "a") and not (
            is_surname and self._at(at - 1) not in ("for", "and", "about", "from", "on", "")
        )

    def _may_be_module(self, at: int) -> bool:
        word = self._folded[at]
        if not self._known.is_asking_word(word) or (
            stem(self._at(at + 1)) in self._known.containers and word not in self._known.function
        ):
            return True
        if self._at(at + 1) == "in" and self._near(at, -1, "before_a_module") and len(word) < 4:
            return word not in self._known.function  # "lib in the browser"
        concepts = set(self._known.concepts_at(self._folded, at))
        follows_repo = key_of(self._at(at - 1)) in {*self._names.repos, *self._names.repo_parts}
        ends_a_list = self._at(at - 1) in ("and", "or", "to") and self._at(at + 1) in ("", "?", ".")
        return (
            word not in self._known.function
            and stem(word) not in self._known.containers
            and not concepts & self._lists["never_a_module"]
            and (ends_a_list or self._near(at, -1, "before_a_module") or follows_repo)
        )

    def _day(self, at: int) -> tuple[int, Word] | None:
        for length, text in self._spans(at, LONGEST_DAY):
            lowered = text.lower()
            if lowered == "last day" or (
                lowered == "may" and not self._near(at, -1, "before_a_day")
            ):
                continue
            if ends := split_range(lowered):
                return length, Word(text, DAY, ends)
            if is_date_phrase(lowered.replace(" ,", ",")):
                return length, Word(text, DAY, (text.replace(" ,", ",").rstrip(","),))
        return None

    def _misspelt(self, at: int) -> tuple[int, Word] | None:
        names, word = self._names, self._folded[at]
        if not word[0].isalpha() or self._known.is_known(word):
            return None
        is_name = self._looks_like_a_name(at) or self._near(at, -1, "before_a_name")
        if not is_name and self._known.respelled(word) != word:
            return None
        for length, text in self._spans(at, 2):
            key = key_of(text)
            if length == 2 and (self._known.is_known(self._at(at + 1)) or " " not in key):
                continue
            likely = length == 2 or is_name or self._near(at, -1, "before_a_misspelt_name")
            likely = likely or self._at(at + 1) in ("is", "and", "has")
            if likely and not self._is_of_a_newcomer and (near := names.nearest_person(key)):
                return length, self._person_word(text, near, guessed=True)
            if len(key) > 4 and (near := names.nearest_place(key)):
                mask, spelled = (
                    (REPO, names.repos) if near in names.repos else (MODULE, names.folders)
                )
                return length, Word(text, mask, (spelled[near],), guessed=True)
        return None

    def _plain(self, at: int) -> tuple[int, Word]:
        typed, word = self._typed[at], self._folded[at]
        if at in self._selves:
            return 1, Word(typed, PERSON, ("me",))
        if word in self._lists["pronouns"]:
            return 1, Word(typed, PERSON)
        is_generic = word in self._known.function or stem(word) in self._known.containers
        if self._is_what_is_known(at) and not is_generic and word not in self._lists["groupings"]:
            return 1, Word(typed, UNKNOWN)  # in "who knows the review tool", no review is asked for
        is_first_name = (
            self._is_capitalised(at)
            and at
            and self._at(at + 1).isalpha()
            and self._is_capitalised(at + 1)
        )
        if self._is_stranger(at) or (
            is_first_name
            and self._near(at, -1, "before_a_misspelt_name")
            and self._names.people(self._at(at + 1))
        ):
            length = 2 if self._at(at + 1).isalpha() and self._is_capitalised(at + 1) else 1
            name = " ".join(self._typed[at : at + length])
            return length, Word(name, PERSON, (name,))
        return 1, Word(typed, word if self._typed[at].isupper() else self._known.respelled(word))

    def _is_what_is_known(self, at: int) -> bool:
        """One of the two words after "knows the", or after "context on the"."""
        is_second = self._at(at).isalpha() and self._at(at - 1) not in self._known.function
        article = at - 1 - (is_second and self._at(at - 1).isalpha())
        verb = article - 1 - (self._at(article - 1) in ("on", "with"))
        return self._at(article) in ("the", "our") and self._near(verb, 0, "before_a_topic")

    def _is_capitalised(self, at: int) -> bool:
        return self._typed[at].istitle() and not self._known.is_known(self._folded[at])

    def _is_stranger(self, at: int) -> bool:
        """Someone whom the history lacks, as in "if Zed leaves" or "a new hire, Maya"."""
        if not self._is_capitalised(at):
            is_word = self._known.is_known(self._folded[at]) or not self._folded[at].isalpha()
            return not is_word and self._at(at - 1) == "if" and self._near(at, 1, "after_a_name")
        after = at + 2 if self._at(at + 1) and self._is_capitalised(at + 1) else at + 1
        before = at - 1 if self._at(at - 1) in PUNCTUATION else at
        return (
            self._near(before, -1, "before_a_name")
            or (self._at(after) != "s" and self._near(after, 0, "after_a_name"))
            or (self._is_of_a_newcomer and self._at(at - 1) not in ("", "in", "on", "the", "."))
            or (self._is_of_a_newcomer and self._at(after) in ("is", "starts", "just"))
        )
