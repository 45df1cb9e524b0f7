"""A place where a file names one account. It is a tie if that account is someone's here."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from keystone_graph.base.results import RULE_KINDS, TieKind
from keystone_graph.base.text import code_of

LONGEST_LINE = 1000
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)(?:\s.*|$)|^\s*(?:#|//|<!--|\*).*")


class Lead(NamedTuple):
    kind: TieKind
    line: int
    name: str  # of the secret, the dependency or the rule. Never a value, or an address
    accounts: tuple[str, ...]  # ways to tell whose it is, the firmest first
    host: str = ""  # of a namespace, where the file says it

    @property
    def key(self) -> str:
        """The same wherever it moves, and whatever its rule is called."""
        what = self.kind if self.kind in RULE_KINDS else self.name
        return code_of(f"{what} {self.accounts[:1]}".lower())


# Stands for whatever a file says that is too large, or cannot be parsed.
UNREAD = Lead("alert", 0, "", ())


def code_lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered, and without their comments."""
    for number, line in enumerate(text.split("\n"), start=1):
        if len(line) <= LONGEST_LINE and (code := _COMMENT.sub("", line).strip()):
            yield number, code
