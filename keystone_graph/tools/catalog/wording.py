"""How people ask for each tool in a sentence: `tools/wording/FAMILY.toml` has a table for each.

Examples are in lower case, without punctuation. In them, {p} is a person, {m} a module, {r} a
repository, {g} a team, {d} a date, {t} unknown words, {l} a plan, {k} a task, {q} a question, and
{n} a pull request or a note. "@leave" is a group of synonyms in bot/assistant/reading/words.toml.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec

FOLDER = Path(__file__).parents[1] / "wording"
_NOT_TEXT = {"true": True, "false": False, "none": None}  # a key in TOML is always a text


class PlainWords(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One tool's table."""

    reads: str = ""
    """How a card says what was understood: "who knows {topic}".

    Of wordings between " | ", the first whose arguments are all given is used. One that begins
    with "away: " is only for a call with that value.
    """
    examples: str = ""
    """One sentence a line, with "(a|b)" for either word. A line that is indented more goes on."""
    cues: str = ""
    """Phrases of which the message must have one. "_" joins words, and "@" names a concept."""
    choices: Mapping[str, Mapping[Any, str]] = {}
    """By argument, each value with the phrases that choose it. The first that fits wins."""
    after: Mapping[str, str] = {}
    """By argument, the phrases that come just before its value."""
    needs_one_of: tuple[str, ...] = ()
    """Optional arguments, of which a call needs one."""
    honours: str = ""
    """The qualifiers that its card can answer: "exclusion", "sum" or "comparison"."""
    instead: str | None = None
    """The tool to try where the message lacks this one's subject, or names one it cannot take."""
    dictation: str = ""
    """Openings, written like examples, after which the rest of a message is this tool's text."""
    holder_stands_in: bool = False
    """With a module and nobody named, its largest holder is meant."""
    counts_from_the_plan: bool = False
    """A length of time, such as "two weeks", counts from the plan's date."""
    at_once: Literal["never", "if ordered", "if stated"] = "never"
    """When a change that rests on no guess is made without a press."""
    always_waits: tuple[str, ...] = ()
    """Values among `choices` that wait for a press even so."""


@cache
def wording_of(family: str) -> dict[str, PlainWords]:
    """By tool, for those of `tools/FAMILY.py`."""
    file = FOLDER / f"{family}.toml"
    text = file.read_bytes() if file.exists() else b""
    return {
        name: msgspec.structs.replace(words, choices=_typed_choices(words))
        for name, words in msgspec.toml.decode(text, type=dict[str, PlainWords]).items()
    }


def _typed_choices(words: PlainWords) -> dict[str, dict[Any, str]]:
    return {
        argument: {_NOT_TEXT.get(value, value): phrases for value, phrases in choices.items()}
        for argument, choices in words.choices.items()
    }


def words_in(examples: str) -> list[str]:
    return re.findall(r"\{.\}|[a-z]+", examples)
