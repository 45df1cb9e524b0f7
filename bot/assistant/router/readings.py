"""One way to read a question: its calls, how likely it is, and what it leaves unexplained."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from pydantic import ValidationError

from bot.assistant.conversations import Turn
from bot.assistant.reading.consent import asks_to_write
from bot.assistant.reading.mentions import Word, masks_of
from bot.assistant.reading.vocabulary import DAY, MODULE, PERSON, REPO, vocabulary
from bot.assistant.router.arguments import Filler
from bot.assistant.router.classifier import ID_MASKS, examples_by_intent
from bot.assistant.router.clauses import without_scene
from keystone_graph.analysis.context import Context
from keystone_graph.base.results import Call
from keystone_graph.base.words import stem
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Slot, Tool
from keystone_graph.tools.catalog.wording import words_in

POOR, FAIR = 0.15, 0.6  # factors on a reading's probability, for each flaw
MOST_SUBJECTS = 4

_OBJECTS = ("the", "a", "an", "all", "me", "my", "this", "it")

Verdict = Literal["run", "confirm", "unsure", "incomplete", "help", "rating", "off_subject"]


@dataclass
class ParsedQuestion:
    """`calls` are to be run, to be confirmed or to be chosen among, as the verdict says."""

    verdict: Verdict
    calls: list[Call] = field(default_factory=list)
    confidence: float = 1
    guesses: list[Word] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # names, filters, dates, verbs and questions
    unread: list[str] = field(default_factory=list)  # other words that it does not know
    others: list[Call] = field(default_factory=list)  # the next likeliest readings
    cannot: str = ""  # an exclusion, a sum or a comparison that no call can hold
    follows_private: bool = False  # it takes a name from a private turn


def read_as(
    context: Context,
    tool: Tool,
    text: str,
    words: Sequence[Word],
    earlier: Sequence[Turn],
    repeating: Call | None = None,
) -> ParsedQuestion | None:
    """Its confidence says how well it accounts for the words. None if they cannot fill the tool."""
    parts = _one_for_each(tool, words)
    fillers = [Filler(context, tool, text, part, earlier) for part in parts]
    filled = [one.again(repeating.args) if repeating else one.arguments() for one in fillers]
    calls = [Call(tool=tool.name, args=args) for args in filled if args is not None]
    if len(calls) < len(parts) or not all(_is_valid(tool, call) for call in calls):
        return None
    known, masks, hints, first = vocabulary(), masks_of(words), tool.words, fillers[0]
    used = {word for filler in fillers for word in filler.used}
    values = {word.values for word in used} | {("me",)}
    names = [word for word in words if word.values and word.values not in values]
    if tool.writes and "today" not in repr(calls):
        names += [word for word in words if word.mask == "today"]
    spare = [word for word in words if word not in used]
    # In "archive the parser" the verb is the question, and the name is only its object.
    opening = [word for word in words if word.mask not in ("can", "could", "you", "please")][:2]
    is_order = len(opening) > 1 and (opening[1].values or opening[1].mask in _OBJECTS)
    verbs = [
        one for one in opening[:1] if is_order and one in spare and _is_foreign(tool, one.mask)
    ]
    runs = [run for run in first.runs() if not set(run) & {*used, *verbs}]
    titled = [
        run for run in runs if run[0].start and run[0].text.istitle() and len(run[0].text) > 1
    ]
    lacks_cue = bool(hints.cues and not repeating and not known.find(masks, hints.cues))
    ordered = tool.writes and asks_to_write(tool, text)
    if tool.writes and (lacks_cue or (hints.at_once == "if stated" and not ordered)):
        return None
    asking = [word for word in without_scene(words) or words if word in spare]
    foreign = [mask for mask in masks_of(asking) if stem(mask) not in _wording(tool.name)]
    elsewhere = known.concepts_in(foreign) & {"untracked", "elsewhere", "rate"}
    poor = [
        *(word.mask not in {*_wording(tool.name), DAY, REPO, "today"} for word in names),
        bool(verbs),
        lacks_cue,
        tool.writes and "elsewhere" in elsewhere,
        # In "is billing open source?" nothing asks for the tool, and something is not understood.
        bool(runs) and not repeating and not known.concepts_in(masks) & _wording(tool.name),
        first.strange and not repeating,
        hints.at_once == "if ordered"
        and not ordered
        and not known.find(masks, "{d} @make how should"),
    ]
    fair = len(names) + len(titled) + 2 * len(elsewhere - _wording(tool.name))
    fair += 0 if repeating else min(sum(run[0] in asking for run in runs), 3)
    leaned_on = [turn for filler in fillers for turn in filler.leaned_on]
    leaned_on += earlier[-1:] if repeating else []
    parsed = ParsedQuestion(
        "run",
        calls,
        POOR ** sum(poor) * FAIR**fair,
        guesses=[word for word in words if word.guessed and word in used],
        left_out=[*(word.text for word in verbs + names), *map(_typed, titled)],
        unread=[_typed(run) for run in runs if run not in titled],
        follows_private=any(turn.private for turn in leaned_on) or any(one.private for one in used),
    )
    is_doubtful = (
        leaned_on or first.assumed or first.strange or parsed.guesses or parsed.left_out
        or len(calls) > 1 or known.find(masks, "@forbid not t no never")
        or (runs and hints.at_once == "if stated")
        or any(value in hints.always_waits for value in calls[0].args.values())
    )  # fmt: skip
    if tool.writes and (is_doubtful or not ordered or hints.at_once == "never"):
        parsed.verdict = "confirm"
    return parsed


def _one_for_each(tool: Tool, words: Sequence[Word]) -> list[Sequence[Word]]:
    """ "Who knows the parser and billing?" is two calls of a tool that takes one module."""
    slots = [tool.slot(name) for name in tool.args.model_fields]
    kinds = [
        ((MODULE, REPO), Slot.MODULE in slots or Slot.TOPIC in slots),
        ((REPO,), Slot.REPO in slots),
        ((PERSON,), Slot.PERSON in slots),
        ((PERSON, MODULE), slots.count(Slot.EITHER) == 1),
        *(((mask,), name in tool.args.model_fields) for name, mask in ID_MASKS.items()),
    ]
    for masks in (masks for masks, takes_one in kinds if takes_one):
        listed: dict[Word, None] = {}
        for a, b in itertools.pairwise(one for one in words if one.mask in masks and one.values):
            between = {word.mask for word in words[words.index(a) + 1 : words.index(b)]} - {"the"}
            if between and between <= {"and", "or", ",", "vs", "versus"}:
                listed |= {a: None, b: None}
        if listed:
            kept = list(listed)[:MOST_SUBJECTS]
            return [[word for word in words if word is one or word not in listed] for one in kept]
    return [words]


def _is_valid(tool: Tool, call: Call) -> bool:
    try:
        return bool(tool.args.model_validate(call.args))
    except ValidationError:
        return False


def _is_foreign(tool: Tool, word: str) -> bool:
    """Whether neither this word nor any of its synonyms is in the tool's examples."""
    known = vocabulary()
    is_neutral = word in known.function or word[0] == "{" or word in known.lists["openers"]
    return not is_neutral and not {stem(word), *known.concepts_at([word], 0)} & _wording(tool.name)


@cache
def _wording(intent: str) -> set[str]:
    hints = catalog()[intent].words
    text = f"{examples_by_intent().get(intent, '')} {hints.cues}"
    words = words_in(text)
    return {*map(stem, words), *vocabulary().concepts_in(words)} - {"untracked", "elsewhere"}


def _typed(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)
