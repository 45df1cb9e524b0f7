"""What a change's title says about the change."""

import re

_ROUTINE = re.compile(
    r"\b(?:bump\w*|typos?|spelling|copyright|spdx|pre-commit|lint\w*|whitespace|changelog"
    r"|clang-(?:format|tidy)|clippy|(?:rust|go)fmt|re-?format\w*|formatting|codespell|dependabot"
    r"|(?:forward|auto)[- ]?merge\w*|merge (?:branch|remote|pull|conflicts?)|lock ?files?|fonts?"
    r"|(?:update|upgrade|pin|unpin|require|use|drop|prepare|release|build with|test with)\w*\b"
    r".*(?:\bv?\d+\.\d+|[<>=]=? ?\d|\b(?:versions?|dependencies|deps|requirements|pins?)\b))"
    r"|^(?:merge|rel|release|v?\d+\.\d+)\b|^(?:chore|style|build)\((?:deps|release)",
    re.IGNORECASE,
)
_FIX = re.compile(
    r"\b(?:(?:hot|bug)?fix(?:e[sd])?|regression|crash|deadlock|segfault|race|leak)\b", re.IGNORECASE
)
_GUARD = re.compile(
    r"(?:avoid|prevent|protect|guard|ensure|tolerate|resolve|correct|don't|do not)\b", re.IGNORECASE
)
_SURFACE = re.compile(
    r"\b(?:doc(?:s|strings?|umentation)?|rustdocs?|format\w*|builds?|re-exports?"
    r"|compil\w+|licen[sc]e|debug|after merge|variable|feature gat\w+|typed|pins?"
    r"|readme|comments?|warnings?|styles?|links?|includes?|imports?|mypy|typing"
    r"|(?:type )?(?:hints?|annotations?)|examples?|naming|names?|tests?|pytests?|ci)\b",
    re.IGNORECASE,
)
_NEW_DESIGN = re.compile(r"\b(?:feat|add|implement|introduce|support|re(?:write|design))\b", re.I)
_TIDYING = re.compile(r"\b(?:remove|drop|delete|chore|rename|deprecate|clean ?up|refactor)\b", re.I)
_LABEL = re.compile(r"(?:\[[^\]]{1,30}\] ?|[\w/.{}-]{1,40}(?:, ?[\w/.{}-]+)*(?:\([^)]*\))?!?: +)*")
# One way was taken over another, which a title can tell without telling why.
_CHOICE = re.compile(
    r"(?!.*(?:\d\.\d|\b(?:attribute|property|field|parameter|dependency)\b))"
    r"(?:switch\w*\b.*\bto|replace\b.+\b(?:with|by)"
    r"|disable(?!.*\b(?:if|when|without|unless|or|for|after)\b)"
    r"|(?:increase|reduce|lower|raise|change)\b.*\b(?:timeout|limit|default|threshold|retries))\b",
    re.IGNORECASE,
)
_MOVE = re.compile(
    r"\b(?:mov(?:e|ing)\b.*\b(?:in)?to|port|migrat\w+|vendor\w*|copy|import|extract|fork)\b", re.I
)
# Before another noun, as in "crash handling", it is a feature's name.
_FAILURE = re.compile(
    r"\b(race|deadlock|hang|freeze|leak|crash|segfault|panic)(?:e?s)?(?=$|[,.]"
    r"| (?:conditions?|when|while|on|in|if|after|with|during|between|at|by|and|around|from|for)\b)",
    re.IGNORECASE,
)
_CAUSE = re.compile(r"\b(?:when|while|if|after|on|by|caus\w+|due|from|null|nil)\b", re.IGNORECASE)
_BEGUN = re.compile(
    r"\b(?:(?:part|phase|step|stage) (?:1|one|i)\b|first (?:step|pass|part)|groundwork"
    r"|(?:start|begin) (?:to |the )?(?:migrat|mov|port|convert|replac)\w+|partial(?:ly)? "
    r"(?:migrat|port|convert|implement)\w+|behind a (?:feature )?flag|temporar(?:y|ily) "
    r"(?:disable|skip|pin|fix|workaround))|[(\[]1/(?:n|\d+)[)\]]",
    re.IGNORECASE,
)


def without_label(title: str) -> str:
    """Without `fix(api):` or `[BUG]`."""
    return _LABEL.sub("", title, count=1)


def is_choice(title: str) -> bool:
    return bool(_CHOICE.match(without_label(title)))


def is_move(title: str) -> bool:
    """Blame gives its author the lines that it brought from elsewhere."""
    return bool(_MOVE.search(title))


def failure_in(title: str) -> str | None:
    """The kind that a fix names, if it is one whose cause is hard to find."""
    found = (
        _FAILURE.search(title.replace("segmentation fault", "segfault")) if is_fix(title) else None
    )
    return found[1].lower() if found else None


def tells_cause(title: str) -> bool:
    return bool(_CAUSE.search(title))


def work_begun(title: str) -> str | None:
    """The rest of a title that tells of a first part, a flag or a stopgap."""
    rest, found = _BEGUN.subn("", without_label(title))
    return rest if found else None


def is_routine(title: str) -> bool:
    """Version bumps, merges and tidying: there is nothing to learn from them."""
    return bool(_ROUTINE.search(title))


def is_about_behaviour(title: str) -> bool:
    return not (is_routine(title) or _SURFACE.search(title))


def is_design(title: str) -> bool:
    """Something was built that could have been built otherwise."""
    return (
        bool(_NEW_DESIGN.search(title))
        and len(title.split()) > 3
        and not (is_tidying(title) or is_fix(title))
    )


def is_tidying(title: str) -> bool:
    return bool(_TIDYING.search(title)) or is_move(title)


def is_fix(title: str) -> bool:
    is_called_one = _FIX.search(title) or _GUARD.match(without_label(title))
    is_labelled_otherwise = title.lower().startswith(("feat", "perf", "ref(", "refactor", "chore"))
    return bool(is_called_one) and not is_labelled_otherwise and is_about_behaviour(title)
