"""Tells from its English wording what a sentence is. When in doubt, it is nothing."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from keystone_graph.base.statements import Strength


class Force(NamedTuple):
    strength: Strength
    negated: bool


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_CODE_SPAN = re.compile(r"`[^`]*`")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)[.!?][\")]?\s+(?=[A-Z`\"(])")
_OPENING = r"(?:^|[;:] |^(?:if|when|before|after|for|in|unless)\b[^,]{0,120}, )(?:please,? )?"
_PEOPLE = (
    r"(?:you|we|anyone|only \w+|\w*(?:maintain|review|develop|own)ers?|contributors?|authors?)"
)
_ADVERB = r"(?:,? (?:also|still|however|\w+ly),?)?"
_NOT = r"(?P<no>n't|" + _ADVERB + r" (?:not|never|avoid)\b(?! only))?"
_FORECAST = (
    r"(?! (?:also |not |now |then )?(?:want|wish|need|see|notice|get|find|have|encounter|run into"
    r"|be|know|receive|experience|like|consider|ask|wonder)\b)"
)

# Strongest first; the group `no` marks a prohibition.
_FORCES: list[tuple[Strength, re.Pattern[str]]] = [
    ("must", _pattern(rf"\b(?:must|(?<!we )shall)(?!-| have been){_NOT}(?!\w)")),
    ("must", _pattern(rf"{_OPENING}(?P<no>never|do not|don't) (?!worry|hesitate|forget|be afr)\w")),
    ("must", _pattern(rf"{_OPENING}(?:always|make sure|be sure|ensure|(?:do not|don't) forget) ")),
    ("must", _pattern(r"\b(?:is|are) (?P<no>not (?:allowed|permitted)|forbidden|prohibited)\b")),
    ("must", _pattern(rf"\b{_PEOPLE} (?P<no>may not){_FORECAST} |\bmay only be\b")),
    ("must", _pattern(rf"\b(?:is|are) mandatory\b|\b{_PEOPLE} (?:is|are) required to{_NOT}")),
    ("must", _pattern(r"\b(?:PRs?|pull requests?|changes?|commits?) (?:requires?|needs?) ")),
    ("should", _pattern(rf"\b(?:should|ought){_NOT}(?!\w)")),
    ("should", _pattern(rf"{_OPENING}(?:(?P<no>avoid)|prefer) ")),
    ("should", _pattern(rf"\b(?:is|are){_ADVERB} (?P<no>not recommended|discouraged)\b")),
    ("should", _pattern(rf"\b(?:is|are){_ADVERB} (?:recommended|preferred)\b{_NOT}")),
    ("should", _pattern(rf"\bwe{_ADVERB} (?P<no>do not |don't )?(?:recommend|prefer)\b")),
    ("may", _pattern(rf"\b{_PEOPLE} may{_FORECAST} (?!not)|\b(?:is|are) (?:allowed|permitted)\b")),
    ("may", re.compile(r"\bMAY\b(?! NOT)")),
]
# Each of those has one of these words. Most sentences have none, and are spared the rest.
_FORCE_WORD = re.compile(
    r"must|shall|never|do not|don't|always|sure|allowed|permitted|forbidden|prohibited|may"
    r"|mandatory|require|need|should|ought|avoid|prefer|recommend|discouraged"
)
_EXPECTATION = _pattern(
    r"\bshould(?:n't| not)? (?:now|then|already|just|see|look|work|get|take|suffice|help|give|show"
    r"|feel|refer|appear|print|output|produce|result|do the|happen|matter|need|have to"
    r"|be (?:able|enough|fine|good|ready|sufficient|easy|straightforward|noted|aware|familiar"
    r"|possible|similar|all|ok))\b"
    r"|\balthough \w+ should\b|\([^)]*\bshould\b|\bif [^.]{0,80}, or [^,]{0,40} should\b"
    r"|^should\b|\b(?:whether|how|what|why|where|which|that|who)\b(?: \S+){0,3} should\b"
)
_NOBODY = _pattern(r"^(?:no|nobody|nothing|none|under no)\b(?! matter)")
_LEANS_BACK = _pattern(
    r"(?:this|that|these|those|it|they|such|otherwise|instead|however|therefore|thus|so|but"
    r"|in (?:this|that|these|such) cases?|the reason|because [^,]*$)(?!\w)"
)
_POINTS_ELSEWHERE = _pattern(r"\b(?:following|below|above|as follows|like so|this example)\b")
_VERBS = (
    "activate add announce apply approve ask assign back build bump call cd change check checkout "
    "choose click clone close code comment commit compile configure confirm connect copy create "
    "define delete deploy disable do download drain edit enable ensure enter execute export fetch "
    "find fix follow fork generate get go identify implement import install launch log look make "
    "merge modify move navigate notify open page pause pick post prepare promote publish pull push "
    "read rebase reboot register release remove rename repeat replace replay restart restore "
    "resume revert review revoke roll rotate run save scale select send set sign start stop submit "
    "switch tag tell test trigger turn update upgrade upload use verify wait watch write"
)
_STEP = _pattern(
    r"(?:(?:first|then|next|finally|now|optionally),? |(?:if|when|once|in|on|from)\b[^,]{0,80}, )?"
    rf"(?:(?:{'|'.join(_VERBS.split())})\b(?! not| is| are)|`[^` ]+ )"
)
_MODAL = _pattern(r"\b(?:must|shall|should|may|ought to|always|please|you|we|do|the|an?)\b")
_NEGATION = _pattern(r"n't\b|\bnever\b")


def _bare(text: str) -> str:
    """The text with its code redacted, at the same length."""
    return _CODE_SPAN.sub(lambda span: f"`{'_' * (len(span[0]) - 2)}`", text).replace("’", "'")


def sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence on one line, after the number of line breaks that come before it."""
    start = len(text) - len(text.lstrip())
    for end in [*(found.end() for found in _SENTENCE_END.finditer(_bare(text))), len(text)]:
        if sentence := " ".join(text[start:end].split()):
            yield text.count("\n", 0, start), sentence
        start = end


def force_of(sentence: str) -> Force | None:
    """How strongly the sentence binds its reader, if it does."""
    bare = _bare(sentence)
    if bare.endswith("?") or not _FORCE_WORD.search(bare.lower()):
        return None
    for strength, pattern in _FORCES:
        found = pattern.search(bare)
        if found and not (strength == "should" and _EXPECTATION.search(bare)):
            denied = bool(_NOBODY.match(bare))
            negated = denied or bool(found.groupdict().get("no"))
            return Force("must" if denied and strength == "may" else strength, negated)
    return None


def leans_back(sentence: str) -> bool:
    """Whether it needs the sentence before it to be understood."""
    return bool(_LEANS_BACK.match(sentence)) and not re.match(r"It(?: is|'s) ", sentence)


def points_elsewhere(sentence: str) -> bool:
    return bool(_POINTS_ELSEWHERE.search(sentence))


def is_step(text: str) -> bool:
    return bool(_STEP.match(text))


@lru_cache(maxsize=8192)
def gist(text: str) -> tuple[str, ...]:
    """What is left to compare once strength and politeness are taken away. A "not" stays."""
    prose = _NEGATION.sub(" not", _CODE_SPAN.sub("`", text).replace("’", "'")).casefold()
    return *re.findall(r"\w+|[<>=+%`]", _MODAL.sub(" ", prose)), *_CODE_SPAN.findall(text)
