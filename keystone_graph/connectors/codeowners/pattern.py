"""CODEOWNERS patterns.

GitHub's are gitignore's, without `!` and `[ ]`, and with `dir/*` one level deep. GitLab's are shell
globs, which match at any depth unless they begin with a slash.
"""

import re
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache

_ANY_DEPTH = "**"
_CHARACTER = re.compile(r"\\.|\[(?:\\.|[^\]\\]){1,40}+\]|.", re.DOTALL)
_ESCAPED = re.compile(r"\\.", re.DOTALL)


class MatchDepth(Enum):
    """What a pattern covers of the path it names, as the end of a regular expression."""

    ITSELF = ""
    BELOW = ".+"
    BOTH = ".*"


@dataclass(frozen=True)
class Pattern:
    segments: tuple[str, ...]  # from the root
    reach: MatchDepth

    @classmethod
    def read(cls, text: str) -> "Pattern | None":
        """None for a pattern that GitHub does not accept."""
        parts = text.removeprefix("/").removesuffix("/").split("/")
        if text.startswith(("!", "\\#")) or "***" in text.replace("\\*", "") or "" in parts:
            return None
        if not {"[", "]"}.isdisjoint(_ESCAPED.sub("", text)):
            return None
        if "/" not in text.removesuffix("/"):
            parts.insert(0, _ANY_DEPTH)
        if text.endswith("/") or parts[-1] == _ANY_DEPTH:
            reach = MatchDepth.BELOW
        else:
            reach = MatchDepth.ITSELF if parts[-1] == "*" else MatchDepth.BOTH
        while parts and parts[-1] == _ANY_DEPTH:
            parts.pop()
        return cls(tuple(parts), reach)

    @classmethod
    def read_gitlab(cls, text: str) -> "Pattern | None":
        """None for a pattern that can match nothing. Only a final slash reaches into a folder."""
        *parts, last = (text[1:] if text.startswith("/") else f"{_ANY_DEPTH}/{text}").split("/")
        if not text or "" in parts:
            return None
        if last:
            return cls((*parts, "*" if last == _ANY_DEPTH else last), MatchDepth.ITSELF)
        while parts and parts[-1] == _ANY_DEPTH:
            parts.pop()
        return cls(tuple(parts), MatchDepth.BELOW)

    def matches(self, path: str) -> bool:
        return self._regex.fullmatch(path + "/") is not None

    @property
    def names(self) -> list[str]:
        """The file and folder names that every matching path contains."""
        return [name for name in map(_literal, self.segments) if name is not None]

    def lies_in(self, folder: str) -> bool:
        names = _names(folder)
        if self.reach is MatchDepth.ITSELF and len(self.segments) == len(names):
            return False
        return [_literal(segment) for segment in self.segments[: len(names)]] == names

    def within(self, folder: str) -> list[str]:
        """Patterns that together match exactly what this one matches under the folder."""
        end = len(self.segments)
        positions = {0}
        for name in _names(folder):
            if end in positions and self.reach is not MatchDepth.ITSELF:
                break
            positions = {after for at in positions for after in self._step(at, name)}
        rests = [self.segments[at:] for at in sorted(positions)]
        if (() in rests and self.reach is not MatchDepth.ITSELF) or (
            (_ANY_DEPTH, "*") in rests and self.reach is MatchDepth.ITSELF
        ):
            return [everything_in(folder)]
        slash = "/" if self.reach is MatchDepth.BELOW else ""
        return [_anchor(folder) + "/".join(rest) + slash for rest in rests if rest]

    def _step(self, at: int, name: str) -> set[int]:
        """Where in the segments matching goes on after one more folder name."""
        if at == len(self.segments):
            return set()
        if self.segments[at] == _ANY_DEPTH:
            return {at} | self._step(at + 1, name)
        return {at + 1} if re.fullmatch(_segment_regex(self.segments[at]), name + "/") else set()

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        runs = [""]
        for segment in self.segments:
            if segment == _ANY_DEPTH:
                runs.append("")
            else:
                runs[-1] += _segment_regex(segment)
        return re.compile(_join(runs, "(?:[^/]+/)*") + self.reach.value, re.DOTALL)


def everything_in(folder: str) -> str:
    return _anchor(folder) if folder else "*"


def files_directly_in(folder: str) -> str:
    return _anchor(folder) + "*"


def _names(folder: str) -> list[str]:
    return folder.split("/") if folder else []


def _anchor(folder: str) -> str:
    escaped = re.sub(r"[\\*?#\[\] \t]", r"\\\g<0>", folder)
    return f"/{escaped}/" if folder else "/"


def _literal(segment: str) -> str | None:
    characters = _CHARACTER.findall(segment)
    if any(one in ("*", "?") or _is_set(one) for one in characters):
        return None
    return "".join(character[-1] for character in characters)


@lru_cache(maxsize=4096)
def _segment_regex(segment: str) -> str:
    runs = [""]
    for character in _CHARACTER.findall(segment):
        if character == "*":
            runs.append("")
        elif _is_set(character):
            runs[-1] += _set_regex(character[1:-1])
        else:
            runs[-1] += "[^/]" if character == "?" else re.escape(character[-1])
    return _join(runs, "[^/]*") + "/"


def _is_set(character: str) -> bool:
    return character.startswith("[") and len(character) > 1


def _set_regex(members: str) -> str:
    negated = members.startswith(("!", "^"))
    spans = re.findall(r"\\?(.)(?:-\\?(.))?", members[negated:], re.DOTALL)
    listed = "".join(f"{re.escape(low)}-{re.escape(max(low, high))}" for low, high in spans)
    return f"[^/{listed}]" if negated else f"(?!/)[{listed}]"


def _join(runs: list[str], gap: str) -> str:
    """Each middle run takes its first match for good, so many stars cannot make matching slow."""
    if len(runs) == 1:
        return runs[0]
    return runs[0] + "".join(f"(?>{gap}?{run})" for run in runs[1:-1]) + gap + runs[-1]
