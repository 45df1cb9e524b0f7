"""Each repository's audience, and what it leaves for one viewer.

its audience is       its text goes to              its titles and paths go to
set                   that audience                 that audience
not set, and public   everyone                      everyone
not set otherwise     planners and contributors     everyone
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from keystone_graph.access.viewer import Viewer
from keystone_graph.base.readers import CONTRIBUTORS, EVERYONE, PLANNERS, Readers
from keystone_graph.base.settings import Source
from keystone_graph.db.build_info import RepoInfo
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org

UNTIL_SET: Readers = (CONTRIBUTORS, PLANNERS)
WHERE_TO_ASK = (
    "Ask where its audience allows, or have an admin add planners to it: /keystone audiences"
)

REPOS_WORKED_IN = Query(
    "repos_worked_in",
    "The repositories in which someone has written or reviewed.",
    """
    MATCH (p:Person {id: $person})-[:KNOWS]->(m:Module)
    RETURN DISTINCT split(m.id, ':')[0] AS repo
    """,
)

_REPO = re.compile(r"[^#@!:]+(?=[#@!:])")


class RepoAudience(NamedTuple):
    readers: Readers  # of its text
    is_set: bool
    in_settings: bool = False


def repo_of(name: str) -> str | None:
    """Of a module, a change or a document: `shop:api`, `shop#12`, `shop@1a2b3c4`."""
    found = _REPO.match(name)
    return found[0] if found else None


def repo_audiences(
    repos: Sequence[RepoInfo], sources: Sequence[Source], said: Mapping[str, Readers]
) -> dict[str, RepoAudience]:
    """By the settings as they are, so that a narrower audience holds before the next sync.

    `said` is what admins have said in Slack, which the settings overrule.
    """
    stated = {source.location: source.audience for source in sources if source.audience}
    synced = {location for repo in repos for location in repo.locations}
    awaited = [
        source
        for source in sources
        if source.audience and EVERYONE not in source.audience and source.location not in synced
    ]
    audiences = {}
    for repo in repos:
        locations = [source.location for source in awaited if _may_bring(source, repo)]
        locations += [location for location in repo.locations if location in stated]
        if locations:
            location = min(locations, key=lambda location: location.endswith("*"))
            audience = RepoAudience(stated[location], is_set=True, in_settings=True)
        elif repo.name in said:
            audience = RepoAudience(said[repo.name], is_set=True)
        else:
            audience = RepoAudience((EVERYONE,) if repo.public else UNTIL_SET, is_set=False)
        audiences[repo.name] = audience
    return audiences


def unsettled_repos(audiences: Mapping[str, RepoAudience]) -> list[str]:
    """Those that are neither set nor known to be public."""
    unset = {repo: audience for repo, audience in audiences.items() if not audience.is_set}
    return sorted(repo for repo, audience in unset.items() if EVERYONE not in audience.readers)


def _may_bring(source: Source, repo: RepoInfo) -> bool:
    """Until a sync has read a source, only its name tells which repository it is."""
    last = re.split(r"[/:\\]", source.location.rstrip("/"))[-1].removesuffix(".git")
    return last == "*" or repo.name.lower() in (last.lower(), (source.name or "").lower())


class VisibleRepos:
    def __init__(
        self,
        org: Org,
        viewer: Viewer,
        audiences: Mapping[str, RepoAudience],
        follow_repo: Callable[[str], str | None],
    ) -> None:
        self._org, self._viewer, self._follow_repo = org, viewer, follow_repo
        self._audiences = audiences
        self.hidden = frozenset(
            name
            for name, audience in audiences.items()
            if audience.is_set and not self._reads(name)
        )

    @cached_property
    def unquoted(self) -> frozenset[str]:
        """Those whose text is withheld. Of the `hidden` ones, everything is."""
        return frozenset(name for name in self._audiences if not self._reads(name))

    def unread(self, repos: Iterable[str]) -> list[str]:
        """Those of these that may be named, but not quoted."""
        return sorted(self.unquoted.intersection(repos) - self.hidden)

    def shows(self, name: str) -> bool:
        """A module, a change or a repository, also under a name that memory still has for it."""
        return not (self.hidden and self.name_today(name) in self.hidden)

    def quotes(self, name: str) -> bool:
        return self.name_today(name) not in self.unquoted

    def name_today(self, name: str) -> str:
        repo = repo_of(name) or name
        return self._follow_repo(repo) or repo

    def _reads(self, name: str) -> bool:
        readers = self._audiences[name].readers
        if self._viewer.is_among(readers) or self._viewer.repo == name:
            return True
        return CONTRIBUTORS in readers and self._viewer.is_private and name in self._worked_in

    @cached_property
    def _worked_in(self) -> set[str]:
        person = self._viewer.caller.person
        rows = self._org.facts.read(REPOS_WORKED_IN, person=person) if person else []
        return {row["repo"] for row in rows}
