"""What the top of a file says: that a tool wrote it, or what its package is for."""

import re

from keystone_graph.base.file_roles import role_of
from keystone_graph.base.paths import folder_of
from keystone_graph.base.text import sanitize

HEAD_CHARACTERS = 4000
LEAST_WORDS = 3

# Only the comments before any code count, since a generator has the same words in a string.
_TOP_COMMENTS = re.compile(
    r'(?:\s++|/\*.*?(?:\*/|\Z)|<!--.*?-->|""".*?"""|(?://|#|--|;|%|<\?|["\']use )[^\n]*+)*+',
    re.DOTALL,
)
_HANDS_OFF = r"\b(?:do not|don't|should not be|must not be) (?:\w+ )?(?:edit|modif)"
_GENERATED = re.compile(
    r"@generated\b|<auto-?generated"
    rf"|generated\b.{{0,200}}{_HANDS_OFF}|{_HANDS_OFF}.{{0,200}}generated\b"
    r"|\b(?:this|the) (?:\w+ )?(?:file|code|class) (?:is|was|has been) "
    r"(?:auto(?:matically)?[- ]?)?generated\b"
    r"|^[\s/#*;%-]{0,20}(?:file|code) generated (?:by|from)\b",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_DESCRIPTION = re.compile(r'^\s{0,4}"?description"?\s*[=:]\s*"((?:[^"\\\n]|\\.)+)"', re.MULTILINE)
# Where each kind of file says what its folder is, the most telling first.
_SAYS_WHAT = {
    "package.json": _DESCRIPTION,
    "cargo.toml": _DESCRIPTION,
    "pyproject.toml": _DESCRIPTION,
    "composer.json": _DESCRIPTION,
    "doc.go": re.compile(r"^(?:// |/\*\s*)Package \w+ (\w.*(?:\n(?:// )?\w.*)*)", re.MULTILINE),
    "lib.rs": re.compile(r"^//! ([A-Z].*(?:\n//! \w.*)*)", re.MULTILINE),
    "mod.rs": re.compile(r"^//! ([A-Z].*(?:\n//! \w.*)*)", re.MULTILINE),
    "readme.md": re.compile(
        r"\A(?:\s*+(?:#[^\n]*|[<\[!][^\n]*|[^\n]+\n=+)\n){0,12}+\s*([A-Z].*(?:\n\w.*)*)"
    ),
    "__init__.py": re.compile(r'\A(?:\s*#.*)*+\s*"""\s*([A-Z][^"\n]*(?:\n\w[^"\n]*)*)'),
}
_MARKUP = re.compile(r"\]\([^)]*\)|[`*\[\]\\]|^//!?", re.MULTILINE)
_SAYS_NOTHING = re.compile(
    r"copyright|licen[sc]e|spdx|^(?:see|please|note|to|run|install|first|if|for|you|welcome)\b"
    r"|https?:|bootstrapped|:$",
    re.IGNORECASE,
)
_OPENING = re.compile(
    r"^(?:this \w+ )?(?:contains|provides|implements|holds|defines|is) ", re.IGNORECASE
)


def has_header(path: str) -> bool:
    is_text = role_of(path) in ("source", "script") or path.endswith((".yml", ".yaml"))
    return is_text or _name_of(path) in _SAYS_WHAT


def is_generated(text: str) -> bool:
    head = text[:HEAD_CHARACTERS]
    comments = _TOP_COMMENTS.match(head) if "generated" in head.lower() else None
    return bool(comments and _GENERATED.search(comments[0]))


def description_in(path: str, text: str) -> str | None:
    """The first sentence that says what the file's folder is."""
    pattern = _SAYS_WHAT.get(_name_of(path))
    if not (found := pattern and pattern.search(text[:HEAD_CHARACTERS])):
        return None
    paragraph = " ".join(sanitize(_MARKUP.sub("", found[1])).split())
    sentence = _OPENING.sub("", re.split(r"(?<=[a-z)])[.!](?: |$)", paragraph)[0])
    if len(sentence.split()) < LEAST_WORDS or _SAYS_NOTHING.search(sentence):
        return None
    return sentence[0].upper() + sentence[1:]


def by_folder(descriptions: dict[str, str]) -> dict[str, str]:
    """From descriptions by path. What stands beside a package's `src` speaks of that too."""
    ranks = [*_SAYS_WHAT]
    best_last = sorted(descriptions, key=lambda path: (-ranks.index(_name_of(path)), path))
    own = {folder_of(path): descriptions[path] for path in best_last}
    return {f"{folder}/src".lstrip("/"): text for folder, text in own.items()} | own


def _name_of(path: str) -> str:
    return path.rpartition("/")[2].lower()
