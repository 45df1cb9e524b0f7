"""Groups commits into the units in which they reached the default branch."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from keystone_graph.base.settings import DAY
from keystone_graph.ingest.git.commits import Commit

EARLIEST = 315_532_800  # 1980; older dates come from clocks that were never set
CLOCK_SLACK = 2 * DAY
ABSURD_JUMP = 365 * DAY


@dataclass(slots=True)
class Landing:
    """A PR, or a commit with none. A release merge has no work of its own."""

    commit: Commit
    at: int
    work: list[Commit]


@dataclass
class Walk:
    landings: list[Landing] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)  # parents before children
    tip_at: int = 0


@dataclass
class _Branch:
    """Commits that one merge brought in, and those of them that belong to no PR so far."""

    steps: Iterator[tuple[Commit, int]]
    merge: tuple[Commit, int] | None = None
    loose: list[Landing] = field(default_factory=list)
    own_prs: int = 0


def tip_at(commits: Mapping[str, Commit], head: str, moment: int, now: int) -> str | None:
    """The default branch's newest commit at that moment."""
    dated = _dated(_first_parents(commits, head, set()), now)
    return next((commit.sha for commit, at in reversed(dated) if at <= moment), None)


def walk_history(commits: Mapping[str, Commit], tip: str, now: int) -> Walk:
    """Follows every parent that is among `commits`, since PRs also come by release branches."""
    walk, seen = Walk(), set[str]()

    def steps(tips: tuple[str, ...], latest: int) -> Iterator[tuple[Commit, int]]:
        for sha in tips:
            for commit, at in _dated(_first_parents(commits, sha, seen), now, latest):
                yield commit, min(at, latest or at)

    trunk = _Branch(steps((tip,), 0))
    stack = [trunk]
    while stack:
        branch = stack[-1]
        step = next(branch.steps, None)
        if step is None:
            stack.pop()
            if stack:
                _merge(branch, stack[-1], walk)
            continue
        commit, at = step
        if commit.sha == tip:
            walk.tip_at = at
        if len(commit.parents) > 1:
            stack.append(_Branch(steps(commit.parents[1:], at), merge=step))
            continue
        walk.commits.append(commit)
        if commit.message.number is None:
            branch.loose.append(Landing(commit, at, [commit]))
        else:
            walk.landings.append(Landing(commit, at, [commit]))
            branch.own_prs += 1
    walk.landings += trunk.loose
    order = {commit.sha: position for position, commit in enumerate(walk.commits)}
    walk.landings.sort(key=lambda landing: order[landing.commit.sha])
    return walk


def _merge(branch: _Branch, into: _Branch, walk: Walk) -> None:
    assert branch.merge
    commit, at = branch.merge
    walk.commits.append(commit)
    if commit.message.number is None:
        into.loose += branch.loose
        return
    into.own_prs += 1
    if branch.own_prs >= len(branch.loose):
        # A release branch: its other commits were pushed to it directly.
        walk.landings += [*branch.loose, Landing(commit, at, [])]
    else:
        walk.landings.append(Landing(commit, at, [loose.commit for loose in branch.loose]))


def _first_parents(commits: Mapping[str, Commit], sha: str | None, seen: set[str]) -> list[Commit]:
    chain = []
    while sha and sha not in seen and (commit := commits.get(sha)):
        seen.add(sha)
        chain.append(commit)
        sha = commit.parents[0] if commit.parents else None
    return chain[::-1]


def _dated(chain: list[Commit], now: int, fallback: int = 0) -> list[tuple[Commit, int]]:
    """A date that is impossible, or far out of line with its neighbours, takes its parent's."""
    possible = [commit.at if EARLIEST <= commit.at <= now + CLOCK_SLACK else 0 for commit in chain]
    previous = next(filter(None, possible), fallback or EARLIEST)
    dated = []
    for commit, at, following in zip(chain, possible, [*possible[1:], 0], strict=False):
        too_early = at < previous - ABSURD_JUMP
        too_late = previous <= following < at - ABSURD_JUMP
        if not at or too_late:
            at = previous
        dated.append((commit, previous if too_early else at))
        # One early date is a wrong clock. Two in a row mean that the date before them was.
        if not too_early or 0 < following < previous - ABSURD_JUMP:
            previous = at
    return dated
