"""Whether the asker's own words ask for a change to memory. Router and agent both obey it."""

import re
from functools import cache

from bot.assistant.reading.vocabulary import spellings, vocabulary
from keystone_graph.base.dates import is_date_phrase
from keystone_graph.tools.catalog.declaration import Outline, Tool

_OPENING = (
    r"(?:(?:hey|hi|ok|okay|yes|great|also|and|then|so|now|oh|please|pls|just|keystone|fyi|btw"
    r"|let'?s|go ahead and|help (?:me|us)|(?:can|could|would|will) (?:you|we)"
    r"|(?:i|we)(?: want| need| would like|'d like)(?: you)? to)[ ,:]+)*"
)
_CLAUSE = re.compile(rf"(?:^|[.?!;,:—–] *| - | and | then ){_OPENING}")


def dictated(tool: Outline, text: str) -> tuple[str, str] | None:
    """For "… remember that X": whatever comes before, and X as it was typed."""
    if not (tool.dictation and _first_words(tool.dictation).search(text)):
        return None
    before, after = _dictations(tool.dictation)
    if found := after.fullmatch(text):
        return "", found["text"]
    if found := before.search(text):
        return text[: found.start()], found["text"].removesuffix("?").strip()
    return None


@cache
def _first_words(examples: str) -> re.Pattern[str]:
    """Rules most texts out, which spares a terminal question compiling every opening."""
    return re.compile("|".join({words[0] for words in spellings(examples)}), re.IGNORECASE)


@cache
def _dictations(examples: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    openings = "|".join(sorted(map(" ".join, spellings(examples)), key=len, reverse=True))
    before = re.compile(
        rf"(?:^|[.?!;,] +| and | also | then ){_OPENING}(?>(?:{openings})\b"
        r"(?: this| the following)?(?: for (?:later|me|next time|the future)| to memory)?"
        r"(?:[ :,—–-]+(?:that|saying)\b)?[ :,—–-]*)"
        r"(?!(?:what|when|who|how|why|anything|if|whether|me|in|into|to|as|[a-z]?\d\w*)\b)"
        r"(?P<text>\w.*|[\"'`@#*].*)",
        re.IGNORECASE | re.DOTALL,
    )
    after = re.compile(
        rf"(?P<text>[^?]*?\w) ?[.,;—–-]{{1,3}} {_OPENING}(?:{openings})(?: of)? ?(?:that|this|it)"
        r"(?: down)?(?: for later)?(?: please)?[.!?]?",
        re.IGNORECASE,
    )
    return before, after


def asks_to_write(tool: Tool, text: str) -> bool:
    """An order with one of the tool's cues in it or, where that is enough, a plain statement."""
    if tool.words.dictation:
        return dictated(tool, text) is not None
    known, words = vocabulary(), _words(text)
    cues = tool.words.cues or " ".join(form.pattern.split()[0] for form in tool.forms)
    verbs = {at.start for at in known.find(words, " ".join(known.lists["orders"]))}
    is_forbidden = any(
        verbs & set(range(at.stop, at.stop + 4)) for at in known.find(words, "@forbid")
    )
    if is_forbidden or not known.find(words, cues):
        return False
    for clause in map(_words, _CLAUSE.split(text.lower())):
        is_order = known.lists["orders"] & {*clause[:1], "_".join(clause[:2])}
        if is_order and known.find(clause, cues) and not known.find(clause, "if whether see"):
            return True
    is_doubtful = "?" in text or known.find(words, "@doubt") or words[0] in known.lists["auxiliary"]
    return tool.words.at_once != "if ordered" and not is_doubtful


def _words(text: str) -> list[str]:
    words = re.findall(r"\w+", text.lower())
    return ["{d}" if is_date_phrase(word) and word != "may" else word for word in words]
