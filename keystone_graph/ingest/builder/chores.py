"""Work that shows no knowledge of the code: reverts, re-lands, release bumps, moves, reformats."""

import re
from collections.abc import Iterable

REVERTS = "reverts and re-lands"

_REFORMATTING = re.compile(
    r"\b(?:re-?format\w*|(?:run|ran|apply|applied|use|with|enable|adopt|update|upgrade|bump) "
    r"`?(?:clang-format|black|prettier|isort|gofmt|rustfmt|cargo fmt|ruff.format|formatt\w+)"
    r"|format (?:all|the|code|everything)|(?:update|fix|bump|add|use) (?:the |all )?"
    r"(?:copyright|licen[sc]e header|spdx)\w*|(?:fix|remove|strip) (?:trailing )?whitespace)\b",
    re.IGNORECASE,
)

_BRINGING_IN = re.compile(
    r"^(?!feat)(?:.*[:\]] )?(?:initial |re-?)?(?:import(?:ed)?\b"
    r"(?!:|.* (?:csv|excel|json|xml|files?)\b)"
    r"|vendor (?:in |the )?\S+(?: \S*\d\S*| library| sdk)?$|cop(?:y|ied) (?:in|over)\b)"
    r"|\b(?:vendor(?:ed|ing)|third.party (?:code|lib|sdk|dep)\w*|from upstream|subtree|code drop"
    r"|a copy of)\b",
    re.IGNORECASE,
)
_MAYBE_BROUGHT_IN = re.compile(
    r"\b(?:import|upstream|vendor|third.party|snapshot|bring|brought|initial commit|v?\d+\.\d+"
    r"|repo(?:sitory)?\b)",
    re.IGNORECASE,
)
_UPGRADE = re.compile(
    r"\b(?:bump|upgrade|sync|roll|pull|merge|refresh)\w*|\bv?\d+\.\d+|\bupdated? \S+ (?:to|from)\b"
    r"|\b(?:deps|dependenc\w+|librar\w+|latest|versions?)\b|^(?:add|update) \S+(?<!\.ipynb)$",
    re.IGNORECASE,
)
_PREFIX = r"(?:\[[^\]]{1,40}\] ?|[\w/.-]{1,30}(?:\([^)]{0,30}\))?!?: ){0,2}"
_REVERT = re.compile(
    rf"{_PREFIX}(?:\[?(?:revert(?:s|ed|ing)?|re-?land(?:s|ed|ing)?|unrevert)\b"
    r"(?! (?:button|command|action|support|option|logic)\b)"
    r"|(?:re-?apply|re-?commit|re-?submit|roll ?(?:back|forward)|back(?:ed)? ?out)"
    r"(?::| [\"'“#]| of | pr | changeset| commit))"
    r"|.*[(\[]re-?land(?: of [^)\]]*)?[)\]]",
    re.IGNORECASE,
)
_REGENERATION = re.compile(rf"(?!feat){_PREFIX}re-?generat(?:e|ed|ing)\b", re.IGNORECASE)
REVERTED_TITLE = re.compile(r'Revert:? "(.+?)(?: \(#\d+\))?"\s*$')
_VERSION = r"[`'\"]?v?\d+\.\d+[\w.+-]*[`'\"]?"
_RELEASE_FORMS = (
    r"(?:(?:prepare|prep|cut|tag|start|begin|post)[ -](?:for |the |a )?)?(?:release|version|rel)"
    rf"[: ]+(?:[\w@/-]+ )?{_VERSION}",
    rf"(?:(?:bump|prepare|prepare for) (?:to )?)?{_VERSION}(?: release)?",
    r"(?:bump|increment|update|set)(?:s|ed|ing|d)? (?:the |all |package |crate |app )?versions?"
    rf"(?: numbers?)?(?: (?:from {_VERSION} )?(?:to|for) (?:(?:the )?release ?)?(?:{_VERSION})?)?",
    r"prepare (?:for )?(?:the )?(?:next )?(?:release(?: \S+)?|development iteration)",
    r"bump version: .*|version (?:bump|packages)|release|publish",
)
_RELEASE = re.compile(
    rf"{_PREFIX}(?:{'|'.join(_RELEASE_FORMS)})\.?(?: \[[\w -]+\])?\s*", re.IGNORECASE
)
# Every title is tested, and these spare nearly all of them the patterns above.
_HINT_OF_REVERT = re.compile(r"re(?:vert|-?(?:land|apply|commit|submit))|roll|back(?:ed)? ?out")
_HINT_OF_RELEASE = re.compile(r"rel|version|publish|prepare|\.\d")

_WORD = re.compile(r"[a-z]+")
_COSMETIC_WORDS = frozenset(
    {"typo", "typos", "spelling", "grammar", "whitespace", "indentation", "copyright", "stray"}
    | {"lint", "linting", "linter", "eslint", "clippy", "rubocop", "spotless", "prettier", "gofmt"}
    | {"rustfmt", "formatting", "reformat", "comment", "comments", "javadoc", "docstring", "fixme"}
    | {"documentation", "doc", "docs", "unused", "warning", "warnings", "suppress", "bump"}
    | {
        "cleanup",
        "spaces",
        "tidy",
        "nit",
        "nits",
        "rename",
        "snapshot",
        "snapshots",
        "style",
        "fmt",
    }
)


def is_cosmetic(title: str) -> bool:
    """Whether it reads as tidying up, and so is poor proof."""
    return not _COSMETIC_WORDS.isdisjoint(_WORD.findall(title.lower()))


def is_tidying(title: str) -> bool:
    return is_cosmetic(title) or is_reformatting(title)


class Chores:
    """Tells from a commit's title. Give it the commits oldest first."""

    def __init__(self, reverted: Iterable[str] = ()) -> None:
        self.reverted = set(reverted)  # titles that have not landed again

    def kind_of(self, title: str) -> str | None:
        lowered = title.lower()
        if title in self.reverted or (_HINT_OF_REVERT.search(lowered) and _REVERT.match(title)):
            self.reverted.discard(title)  # a plain title may come again, for other work
            self.reverted.update(REVERTED_TITLE.findall(title))
            return REVERTS
        if "generat" in lowered and _REGENERATION.match(title):
            return "regenerations"
        is_release = _HINT_OF_RELEASE.search(lowered) and _RELEASE.fullmatch(title)
        return "release bumps" if is_release else None


def is_reformatting(title: str) -> bool:
    return bool(_REFORMATTING.search(title))


def is_bringing_in(title: str) -> bool:
    """Whether many new files under this title were written elsewhere."""
    return bool(_BRINGING_IN.search(title))


def may_be_brought_in(title: str) -> bool:
    """For a change so large that a hint is enough."""
    return bool(_MAYBE_BROUGHT_IN.search(title))


def is_upgrade(title: str) -> bool:
    return bool(_UPGRADE.search(title)) or is_bringing_in(title)
