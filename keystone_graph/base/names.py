"""Reads people's names as directories and git settings write them."""

import re
import unicodedata
from functools import lru_cache

from keystone_graph.base.text import fold

SHORTEST_HANDLE = 6  # shorter ones fit too many people

_REMARK = re.compile(r" ?(?:\([^()]*\)|\[[^\[\]]*\])(?= ?(?:$|[,(\[]|[-|/] ))")
_DEPARTMENT = re.compile(r"(,.*?\S) [-|/] .*")
_PARTICLE = re.compile(
    r"\w|(?:\w\.)+|v[ao]n|de[lnr]?|d[aiou]s?|l[ae]|te[nr]?|[ae]l|bin", re.IGNORECASE
)
_AFTER_A_NAME = re.compile(
    r"jr|sr|ii|iii|iv|ph\.?d|m\.d|esq|mba|inc|ltd|llc|gmbh|corp", re.IGNORECASE
)
_PLACEHOLDER = re.compile(
    r"|root|unknown|null|user|admin|ubuntu|your name|\(no author\)|anonymous|\W+"
)


@lru_cache(maxsize=65_536)
def plain_name(written: str) -> str:
    """`Doe, Jane M. (Sales)` is Jane M. Doe. A single word keeps its remark, which tells who."""
    written = " ".join(written.split())
    bare = _DEPARTMENT.sub(r"\1", _REMARK.sub("", written))
    parts = [part for one in bare.split(",") if (part := one.strip(' "'))]
    names = [part for part in parts if not _AFTER_A_NAME.fullmatch(part.rstrip("."))]
    # "Ann Lee, Bo Ray" is two people, unless a department follows.
    if len(names) == 2 and (min(map(_length, names)) < 2 or not written.endswith(parts[-1])):
        return " ".join([*names[::-1], *(part for part in parts if part not in names)])
    name = ", ".join(parts)
    return name if " " in name else written


def _length(name: str) -> int:
    """In words, without initials and the likes of "van" and "Jr."."""
    slight = (
        _PARTICLE.fullmatch(w) or _AFTER_A_NAME.fullmatch(w.rstrip(".")) for w in name.split()
    )
    return sum(not one for one in slight)


@lru_cache(maxsize=65_536)
def name_key(written: str) -> str:
    """The same for every way to write one name. Empty for a name that is nobody's."""
    name = fold(plain_name(written))
    if _PLACEHOLDER.fullmatch(name):
        return ""
    return " ".join(re.sub(r"[.,]", " ", name).split()) if " " in name else name


def first_and_last(key: str) -> str:
    words = key.split()
    return f"{words[0]} {words[-1]}" if len(words) > 2 else key


def is_full_name(key: str) -> bool:
    """Chinese, Japanese and Korean names are written without a space."""
    return " " in key or (len(key) > 1 and unicodedata.east_asian_width(key[0]) == "W")


def words_of(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name))


def squash(handle: str) -> str:
    return re.sub(r"[^a-z0-9]", "", fold(handle))
