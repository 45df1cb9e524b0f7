"""Finds the sources that are one repository, and picks the freshest of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from keystone_graph.base.text import count
from keystone_graph.base.web_urls import is_git_url
from keystone_graph.ingest.repos.cache import RepoCache


@dataclass(eq=False)
class Copy:
    key: str
    location: str
    cached: RepoCache
    stale: bool = False
    given_name: str | None = None
    public: bool | None = False  # None if its forge is out of reach
    sources: Sequence[str] = ()  # the locations of those that bring it

    @cached_property
    def times(self) -> dict[str, int]:
        """Of every commit. Decoded only when the addresses leave a doubt."""
        return {sha: commit.at for sha, commit in self.cached.commits().items()}

    def holds(self, sha: str) -> bool:
        return sha == self.cached.head or sha in self.times

    @property
    def site(self) -> str | None:
        return self.cached.site and self.cached.site.lower()


@dataclass(eq=False)
class Repository:
    copies: list[Copy] = field(default_factory=list)

    @cached_property
    def freshest(self) -> Copy:
        best, *others = self.copies
        for copy in others:
            best = copy if _is_fresher(copy, best) else best
        return best

    @property
    def site(self) -> str | None:
        return next((one.cached.site for one in (self.freshest, *self.copies) if one.site), None)

    def is_public(self, were_public: Collection[str]) -> bool:
        """While its forge is out of reach, it is what one of these keys was."""
        said = {copy.public for copy in self.copies if copy.site}
        if said == {None}:
            return any(copy.key in were_public for copy in self.copies)
        return said - {None} == {True}

    @property
    def sources(self) -> list[str]:
        return sorted({location for copy in self.copies for location in copy.sources})

    def holds(self, sha: str) -> bool:
        return any(copy.holds(sha) for copy in self.copies)

    def describe_choice(self, name: str) -> Iterable[str]:
        best = self.freshest
        for copy in self.copies:
            if copy.cached.head != best.cached.head:
                lacking = count(len(best.times.keys() - copy.times.keys()), "commit")
                yield (
                    f"{name} was read from {best.location}, the fresher copy: "
                    f"{copy.location} lacks {lacking}."
                )


def group_copies(copies: Iterable[Copy]) -> list[Repository]:
    """Of copies that are equally fresh, the first is read."""
    repositories: list[Repository] = []
    by_clue: dict[str, list[tuple[Copy, Repository]]] = defaultdict(list)
    for copy in copies:
        cached = copy.cached
        clues = {cached.head, cached.name.lower(), copy.site, cached.origin, _path(copy)} - {None}
        alike = (pair for clue in sorted(map(str, clues)) for pair in by_clue[clue])
        repository = next((one for other, one in alike if _is_same(copy, other)), None)
        if repository is None:
            repositories.append(repository := Repository())
        repository.copies.append(copy)
        for clue in clues:
            by_clue[str(clue)].append((copy, repository))
    _disown_templates(repositories)
    return repositories


def _path(copy: Copy) -> str:
    return copy.location.removeprefix("file://")


def _is_same(a: Copy, b: Copy) -> bool:
    ours, theirs = a.cached.origin, b.cached.origin
    if a.site and b.site:
        if a.site != b.site:
            return False
        # Two forks of one upstream are that upstream only while neither goes its own way.
        is_fork = any(one and is_git_url(one) and one != a.site for one in (ours, theirs))
        return ours == theirs or not is_fork or _is_one_line(a, b)
    if a.cached.head == b.cached.head:
        return True
    same_name = a.cached.name.lower() == b.cached.name.lower()
    cloned = ours == _path(b) or theirs == _path(a)
    if cloned and same_name:
        return not a.times.keys().isdisjoint(b.times)
    return (cloned or same_name or bool(ours and ours == theirs)) and _is_one_line(a, b)


def _is_one_line(a: Copy, b: Copy) -> bool:
    return a.holds(b.cached.head) or b.holds(a.cached.head)


def _is_fresher(a: Copy, b: Copy) -> bool:
    ours, theirs = a.cached, b.cached
    if ours.head == theirs.head:
        worth = [(not x.stale, not x.cached.partial, bool(x.cached.hosted_as)) for x in (a, b)]
        return worth[0] > worth[1]
    if _is_one_line(a, b):
        return a.holds(theirs.head)
    # One has commits that were never pushed, or that a force-push took away.
    own = a.times.keys() - b.times.keys(), b.times.keys() - a.times.keys()
    return (len(own[0]), a.times[ours.head]) > (len(own[1]), b.times[theirs.head])


def _disown_templates(repositories: list[Repository]) -> None:
    """An upstream that several repositories share is a template, whose PRs are not theirs."""
    users = Counter(one.freshest.site for one in repositories)
    for copy in (copy for one in repositories for copy in one.copies):
        origin = copy.cached.origin
        if copy.site and users[copy.site] > 1 and origin and origin != copy.site:
            site = origin if is_git_url(origin) else None
            copy.cached = replace(
                copy.cached, site=site, hosted_as=None, forge_revision=None, forge=""
            )
