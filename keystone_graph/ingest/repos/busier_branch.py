"""Finds the branch that a team's work goes to, where the one that is read has fallen behind."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from keystone_graph.base.settings import DAY
from keystone_graph.base.text import fold
from keystone_graph.ingest.builder.bots import is_a_jobs_title, is_bot
from keystone_graph.ingest.git.git import Git, as_lines
from keystone_graph.ingest.git.message import Signature, parse_message

LAG = 60 * DAY
LIVELY = 20  # a branch with this many commits by people within LAG has not fallen behind
LEAST_COMMITS = 4
TIMES_AS_BUSY = 4
_LOOKED_AT = 500  # of the newest commits of the branch that is read

_VERSION = re.compile(r"\d\.[\dx]")
_DEVELOP = re.compile(r"dev(?:el(?:op(?:ment)?)?)?", re.IGNORECASE)
# By its commits alone, a team's work on a release looks like its work on the next one.
_NO_MAINLINE = re.compile(
    r"(?:^|[/_.-])(?:releases?|rel|stable|maint(?:enance)?|hotfix(?:es)?|lts|backports?)(?![a-z])"
    r"|^support/|^v?\d+(?:\.(?:\d+|x+))+$|^g[hl]-pages$|^gh-readonly-queue/",
    re.IGNORECASE,
)

Fetch = Callable[[Set[str]], None]  # brings the commits of the branches with these names


class _Commit(NamedTuple):
    parents: list[str]
    at: int
    author: Signature | None  # None for a bot's, and for a merge, which is nobody's work
    is_pr: bool


class _Claim(NamedTuple):
    """The greatest is the likeliest. A branch that was cut from it has its commits too."""

    is_called_develop: bool
    prs: int
    has_plain_name: bool
    turns: int  # how often the author changes, which one person's own branch hardly adds to
    fewest_commits: int
    name: str


@dataclass
class BusierBranch:
    git: Git
    head: str
    now: int
    bots: Sequence[str]  # beside those that are recognised

    def among(self, branches: Mapping[str, str], fetch: Fetch) -> str | None:
        """`branches` has each one's commit. They are fetched only where there is doubt."""
        tips = {name: sha for name, sha in branches.items() if not _NO_MAINLINE.search(name)}
        if not (others := set(tips.values()) - {self.head}):
            return None
        ours = self._log([self.head], f"--max-count={_LOOKED_AT}")
        worked = [one.at for one in ours.values() if one.author]
        if sum(at > self.now - LAG for at in worked) >= LIVELY:
            return None
        fetch(tips.keys())
        since = max(worked, default=0) - LAG
        live = [sha for sha, one in self._log(others, "--no-walk").items() if one.at > since]
        lacking = self._log([*live, f"^{self.head}"]) if live else {}
        claims = [
            claim
            for name, tip in tips.items()
            if (claim := _claim(name, _reached(tip, lacking), ours))
        ]
        most = max((one.turns for one in claims), default=0)
        return max(one for one in claims if one.turns * 2 + 1 >= most).name if claims else None

    def _log(self, revisions: Iterable[str], *options: str) -> dict[str, _Commit]:
        columns = "--format=%x00%H%x00%P%x00%ct%x00%an%x00%ae%x00%B%x00"
        listed = self.git.run("rev-list", columns, *options, "--stdin", stdin=as_lines(revisions))
        fields = iter(listed.decode(errors="replace").split("\0"))
        bots, commits = set(map(fold, self.bots)), {}
        for _, sha, parents, time, name, email, text in zip(*[fields] * 7, strict=False):
            author, message = Signature(fold(name), fold(email)), parse_message(text)
            is_job = is_bot(author) or is_a_jobs_title(message.title) or bots & {*author[:2]}
            commits[sha] = _Commit(
                parents.split(),
                min(int(time), self.now) if time.isdigit() else 0,
                None if is_job or " " in parents else author,
                message.number is not None,
            )
        return commits


def _reached(tip: str, commits: Mapping[str, _Commit]) -> dict[str, _Commit]:
    """Those of these that a branch has."""
    found, waiting = dict[str, _Commit](), [tip]
    while waiting:
        if (sha := waiting.pop()) in commits and sha not in found:
            found[sha] = commits[sha]
            waiting += commits[sha].parents
    return found


def _claim(name: str, lacking: Mapping[str, _Commit], ours: Mapping[str, _Commit]) -> _Claim | None:
    """`ours` are the newest commits of the branch that is read, and `lacking` those it lacks."""
    work = sorted(((one.at, one.author) for one in lacking.values() if one.author), reverse=True)
    bases = {sha for one in lacking.values() for sha in one.parents} - lacking.keys()
    if len(work) < LEAST_COMMITS or not bases:  # a site or a wiki has a root of its own
        return None
    theirs, authors = zip(*work, strict=True)
    worked = [one.at for one in ours.values() if one.author]
    parted = max((ours[sha].at for sha in bases if sha in ours), default=0)
    long_ago = theirs[0] - LAG
    since = min(long_ago, theirs[:LIVELY][-1])
    # A branch that takes a release every few weeks is not behind, however little else it gets.
    is_behind = min(parted, theirs[-LEAST_COMMITS]) < long_ago
    recent = [sum(at >= since for at in times) for times in (theirs, worked)]
    is_backport = _VERSION.search(name) and parted < max(worked, default=0)
    by_one = max(
        *Counter(one.name for one in authors).values(),
        *Counter(one.email or one.name for one in authors).values(),
    )
    is_called_develop = bool(_DEVELOP.fullmatch(name))
    is_shared = len(authors) - by_one > 1 or is_called_develop
    if is_backport or not (is_behind and is_shared) or recent[0] < TIMES_AS_BUSY * recent[1]:
        return None
    prs = sum(one.is_pr for one in lacking.values())
    turns = sum(a != b for a, b in pairwise(authors))
    return _Claim(is_called_develop, prs, "/" not in name, turns, -len(lacking), name)
