"""Gives each repository its name. Memory knows modules by it, so it never passes to another."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from keystone_graph.ingest.repos.copies import Repository
from keystone_graph.memory.sources import RepoName


class Names:
    def __init__(self, stored: Sequence[RepoName]) -> None:
        self.records = {one.name: one for one in stored}
        self.notes: list[str] = []

    def keys_of(self, name: str) -> tuple[str, ...]:
        return self.records[name].keys if name in self.records else ()

    def assign(self, repositories: Sequence[Repository]) -> dict[Repository, RepoName]:
        """Of new repositories that want one name, the first gets it."""
        named = self._recognise(repositories)
        owners, present = self._owners(), {one.name for one in named.values()}
        # A name that someone asked for goes before one that comes from an address.
        for repo in sorted(repositories, key=lambda repo: not _given_name(repo)):
            record, given = named.get(repo), _given_name(repo)
            holder = owners.get(given.lower()) if given else None
            if given and holder and holder not in present:
                self._release(holder, given)  # its repository was forgotten
                holder = None
            if given and holder in (None, record and record.name):
                name = given
            else:
                name = record.name if record else _free_name(repo, owners)
                if given:
                    self.notes.append(f"The name {given} is taken, so its repository is {name}.")
            named[repo] = self._record(repo, name, record, owners)
            present.add(name)
        return named

    def _owners(self) -> dict[str, str]:
        """Every name that was ever given, and what its repository is called today."""
        records = self.records.values()
        return {name.lower(): one.name for one in records for name in (*one.former, one.name)}

    def _release(self, holder: str, name: str) -> None:
        record = self.records.pop(holder, None)
        if record and holder.lower() != name.lower():
            former = tuple(one for one in record.former if one.lower() != name.lower())
            self.records[holder] = replace(record, former=former)

    def _record(
        self, repo: Repository, name: str, old: RepoName | None, owners: dict[str, str]
    ) -> RepoName:
        cached = repo.freshest.cached
        former = {*old.former, old.name} if old else set()
        if old:
            del self.records[old.name]
        self.records[name] = record = RepoName(
            name,
            tuple(sorted(copy.key for copy in repo.copies)),
            tuple(sorted(former - {name})),
            _site(repo),
            (old and old.anchor) or cached.head,
        )
        owners.update(dict.fromkeys(map(str.lower, (name, *former)), name))
        return record

    def _recognise(self, repositories: Sequence[Repository]) -> dict[Repository, RepoName]:
        records = list(self.records.values())
        by_place = {(record.keys, record.site): record for record in records if record.anchor}
        places = {repo: (tuple(sorted(_keys(repo))), _site(repo)) for repo in repositories}
        if all(place in by_place for place in places.values()):
            return {repo: by_place[place] for repo, place in places.items()}

        named: dict[Repository, RepoName] = {}
        claimed: set[str] = set()
        for _, repo, record in sorted(_matches(repositories, records), key=lambda one: one[0]):
            if record.name in claimed:
                continue
            if first := named.get(repo):
                if _keys(repo).isdisjoint(record.keys):
                    continue
                # Two that were taken for different repositories have turned out to be one.
                del self.records[record.name]
                both = replace(first, former=(*first.former, *record.former, record.name))
                named[repo] = self.records[first.name] = both
            else:
                named[repo] = record
            claimed.add(record.name)
        in_use = {key for repo in repositories for key in _keys(repo)}
        for name in self.records.keys() - claimed:
            keys = tuple(key for key in self.records[name].keys if key not in in_use)
            self.records[name] = replace(self.records[name], keys=keys)
        return named


def _matches(
    repositories: Sequence[Repository], records: Sequence[RepoName]
) -> Iterator[tuple[tuple[bool, bool, bool, int], Repository, RepoName]]:
    """Each name that may be a repository's, after a rank that sorts the surest first."""
    if not records:
        return
    by_clue: dict[str | None, list[RepoName]] = defaultdict(list)
    for record in records:
        for clue in filter(None, (*record.keys, record.site, record.anchor)):
            by_clue[clue].append(record)
    at_key = {key: repo for repo in repositories for key in _keys(repo)}
    for repo in repositories:
        site, wanted = _site(repo), repo.freshest.cached.name
        clues = by_clue.keys() & {*_keys(repo), site, *repo.freshest.times}
        for record in sorted({one for clue in clues for one in by_clue[clue]}):
            holds = not record.anchor or repo.holds(record.anchor)
            same_key = not _keys(repo).isdisjoint(record.keys)
            same_site = site is not None and site == record.site
            if same_key:
                fits = holds or same_site or not (site and record.site)
            else:
                # It moved. A commit in common is too little: what grew from a template has one.
                heirs = [at_key[key] for key in record.keys if key in at_key]
                displaced = bool(heirs) and not any(heir.holds(record.anchor) for heir in heirs)
                namesake = record.name == wanted or record.name.startswith(f"{wanted}-")
                fits = same_site or (bool(record.anchor) and holds and (displaced or namesake))
            if fits:
                yield (not holds, not same_key, not same_site, len(record.name)), repo, record


def _keys(repo: Repository) -> set[str]:
    return {copy.key for copy in repo.copies}


def _site(repo: Repository) -> str | None:
    return repo.site and repo.site.lower()


def _given_name(repo: Repository) -> str | None:
    return next((copy.given_name for copy in repo.copies if copy.given_name), None)


def _free_name(repo: Repository, taken: Mapping[str, str]) -> str:
    first = repo.copies[0]
    wanted = _given_name(repo) or first.cached.name
    owner = re.sub(r"[^\w.+-]+", "-", repo.site.split("/")[-2]) if repo.site else first.key[:6]
    numbered = (f"{wanted}-{owner}-{number}" for number in itertools.count(2))
    choices = itertools.chain((wanted, f"{wanted}-{owner}"), numbered)
    return next(name for name in choices if name.lower() not in taken)
