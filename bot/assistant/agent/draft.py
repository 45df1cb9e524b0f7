"""Takes a model's last message apart: its text, the rows that it cites, and its choice of cards."""

import re
from dataclasses import dataclass
from functools import cached_property

_ROW = r"\d+(?:\.\d+)?"
# Code such as `sizes[0]` has no space or stop before its bracket.
_CITATION = re.compile(rf"(?: +|(?<=[.,;:!?)%`”\"])|^)(?:\[{_ROW}(?:[,;–-] ?{_ROW})*\])+", re.M)
_CITED_AFTER_A_STOP = re.compile(rf"([.!?][”\"]?)({_CITATION.pattern})", re.M)
_RANGE = re.compile(r"(\d+)\.(\d{1,3})[–-] ?\1\.(\d{1,3})")
_CARDS = re.compile(r"(?i)(?:^|\s)\**cards?:\**((?:[\s\d,.\[\]]|and|none)*)\Z")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!e\.g\.)(?<!i\.e\.) +(?![a-z]+ )")
_LIST_MARK = re.compile(r"^ *(?:[-*•]|\d\d?[.)]) +")


@dataclass(frozen=True)
class Claim:
    text: str
    rows: list[str]


class Draft:
    def __init__(self, message: str) -> None:
        chosen = _CARDS.search(message.strip())
        self._written = message.strip()[: chosen.start() if chosen else None].replace("**", "")
        # None if it says nothing of them.
        self.cards = [*dict.fromkeys(re.findall(r"(?<![.\d])\d+", chosen[1]))] if chosen else None

    @cached_property
    def text(self) -> str:
        """As the asker reads it."""
        return _CITATION.sub("", self._written).strip()

    @cached_property
    def rows(self) -> list[str]:
        return _rows_in(self._written)

    @cached_property
    def claims(self) -> list[Claim]:
        """Its sentences. One that cites nothing rests on its line's rows, or else on all."""
        claims = []
        for line in _CITED_AFTER_A_STOP.sub(r"\2\1", self._written).splitlines():
            for sentence in _SENTENCE_END.split(_LIST_MARK.sub("", line)):
                if text := _CITATION.sub("", sentence).strip():
                    claims.append(Claim(text, _rows_in(sentence) or _rows_in(line) or self.rows))
        return claims


def _rows_in(text: str) -> list[str]:
    def spelled_out(found: re.Match[str]) -> str:
        return " ".join(f"{found[1]}.{at}" for at in range(int(found[2]), int(found[3]) + 1))

    cited = _RANGE.sub(spelled_out, " ".join(_CITATION.findall(text)))
    return [*dict.fromkeys(re.findall(_ROW, cited))]


def result_of(row: str) -> str:
    """Which is also the row of that result's totals."""
    return row.partition(".")[0]
