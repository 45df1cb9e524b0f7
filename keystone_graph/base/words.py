"""The words by which a text is searched, and those by which it says why."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from keystone_graph.base.unspaced import UNSPACED, characters_and_pairs, with_spaces

_WORD = re.compile(r"[^\W_]+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ENDING = re.compile(
    r"(?<=...)(?:i[sz]ations?|i[sz](?:e[sdr]?|ing)|at(?:ions?|ors?|ing|e[sd]?)|ability|able|ments?"
    r"|ions?|y?ings?|ie[sd]|enc(?:y|ies|es?)|ent(?:ly|s)?|ity|ers?|ly|y?e[sd]?|(?<![su])s|ys?)$"
)
# What a question is made of, whatever it is about.
_COMMON_WORDS = """
a about actually after again all also am an and any anymore anyone anything are aren as at be
because been before behind being both but by came can cannot come could d did didn do does doesn
doing don done each either else even ever every for from get gets getting go goes got had has have
having he her here his how i if in instead into is isn it its itself just like ll longer m made make
makes me might more much must my no nor not now of off on once one only onto or other our out over
own plain purpose rather rationale re really reason reasons s same she should simply so some someone
something still such t than that the their them then there these they this those though through to
too under up upon us use used uses using ve very via was wasn way we were what whats when where
whether which while who whom whose why will with without won would you your
"""
COMMON = frozenset(_COMMON_WORDS.split())

_REASON = re.compile(
    r"\b(?:because|due to|so that|so we|since (?:we|it|they|this|there))\b"
    r"|(?<=[\w,] )(?<!need |want )to (?:avoid|prevent|ensure|fix)\b|\b(?:that|this|which) is why\b"
    r"|\bthe (?:\w+ )?(?:reason|rationale|motivation)\b|^(?:reason|rationale|motivation|why):"
    r"|\bwe (?:chose|decided|opted|picked|rejected|settled on)\b"
    r"|\b(?:was|were) (?:chosen|rejected|caused by)\b|\b(?:deliberately|intentionally|by design)\b"
    "|因[为為此]|由[于於]|[为為]了|所以|以[免便]|避免|防止|否[则則]|[导導]致|原因|而不是"
    "|ため|ので|なぜなら|理由|ないように|[だすたる]から|代わりに",
    re.IGNORECASE | re.MULTILINE,
)
_HINT = re.compile(
    r"\b(?:since|in order to|to (?:allow|keep|stop)|otherwise|reason|caus(?:e[sd]?|ing)|motivat\w+"
    r"|instead of|rather than|so (?:it|the)|which (?:means|makes|lets))\b",
    re.IGNORECASE,
)
_CODE_SPAN = re.compile(r"`[^`\n]*`")


def gives_reason(text: str, *, or_hints: bool = False) -> bool:
    """Whether it says why. A question does not, nor do words within code.

    A hint such as "instead of" is enough to prefer a text, but not to list it as a reason.
    """
    prose = "" if text.endswith("?") else _CODE_SPAN.sub("code", text)
    return bool(_REASON.search(prose) or (or_hints and _HINT.search(prose)))


def parts_of(word: str) -> tuple[str, ...]:
    """`getHTTPClient` is itself, and also get, http and client."""
    parts = _PART.findall(word) if word.isascii() and not word.islower() else []
    apart = [part.lower() for part in parts if len(part) > 2] if len(parts) > 1 else []
    return word.lower(), *apart


def as_searched(text: str) -> str:
    """Full-width letters as plain ones, and Chinese and Japanese set apart from what is around."""
    return text if text.isascii() else with_spaces(unicodedata.normalize("NFKC", text))


def runs_in(text: str) -> list[str]:
    """Runs of letters and digits. One of Chinese or Japanese can hold many words."""
    return _WORD.findall(as_searched(text))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Rough, but the same for a question and for a text."""
    if word in ("note", "notes", "noted"):  # no form of "not"
        return "note"
    root = _ENDING.sub("", word[:40], count=1)
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root


def stems_in(text: str) -> list[str]:
    return [*chain.from_iterable(map(_stems_of, runs_in(text)))]


@lru_cache(maxsize=50_000)
def _stems_of(run: str) -> tuple[str, ...]:
    if UNSPACED.match(run):
        return characters_and_pairs(run)
    return tuple(stem(word) for word in parts_of(run) if word not in COMMON)


def count_words(stems: Sequence[str]) -> float:
    """Characters and pairs overlap, so that about five of them stand for one word."""
    return sum(1 if one.isascii() or not UNSPACED.match(one) else 0.2 for one in stems)
