"""Updates one repository's cache, reading only what is new."""

import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from keystone_graph.base.dates import end_of
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import write_atomically
from keystone_graph.base.text import code_of
from keystone_graph.base.web_urls import web_address
from keystone_graph.connectors.forges.cache import load_forge_data
from keystone_graph.connectors.forges.records import Repository
from keystone_graph.ingest.git import clones
from keystone_graph.ingest.git.commits import Commit, read_commits, read_commits_since
from keystone_graph.ingest.git.git import Git, GitFailed
from keystone_graph.ingest.git.landings import tip_at
from keystone_graph.ingest.git.remotes import Remote
from keystone_graph.ingest.git.tree import read_tree
from keystone_graph.ingest.repos.busier_branch import BusierBranch, Fetch
from keystone_graph.ingest.repos.cache import (
    FORGE_CACHE,
    PARSER_VERSION,
    DamagedCache,
    RepoCache,
    load_repo_cache,
    pack,
    save_repo_cache,
    with_batch,
)
from keystone_graph.ingest.repos.contents import read_contents
from keystone_graph.ingest.repos.locate import (
    CLONE_FOLDER,
    Connect,
    RepoLocation,
    name_of,
    origin_of,
    site_of,
)
from keystone_graph.memory.org import Org

Progress = Callable[[str, int, int], None]  # what is being done, how much of it, of how much
# Work on all of a repository's commits, and the time, while its files are still being parsed.
Meanwhile = Callable[[RepoCache, Mapping[str, Commit], int], None]

# Many repositories can wait for a network at once, but parsing takes a core and much memory.
_PARSING = threading.Semaphore(min(os.cpu_count() or 1, 4))


def public_despite(error: Exception) -> bool | None:
    """An outage says nothing of a repository, but one that is refused may have turned private."""
    from keystone_graph.connectors.http import is_passing

    return None if is_passing(error) else False


@dataclass
class Refresh:
    org: Org
    at: RepoLocation
    connect: Connect
    as_of: date | None
    progress: Progress
    meanwhile: Meanwhile
    chosen: str | None = None  # the branch that an admin chose, which may be gone
    problem: str | None = None  # the forge, and why it could not be read, if only that failed
    public: bool | None = False  # None if its forge is out of reach. Holds even if `run` fails
    hosted: Repository | None = None
    revision: str | None = None
    forge: str = ""  # as the cache has it

    def run(self) -> RepoCache:
        cached = self._from_clone() if self.at.is_folder else self._from_url()
        if cached != self.earlier:
            save_repo_cache(self.folder, cached)
        self._unfinished.unlink(missing_ok=True)
        return cached

    @property
    def _unfinished(self) -> Path:
        """While it exists, the cached contents may be those of another commit than the cache's."""
        return self.folder / "unfinished"

    @cached_property
    def folder(self) -> Path:
        return self.org.folder / self.at.key

    @cached_property
    def earlier(self) -> RepoCache | None:
        return load_repo_cache(self.folder)

    @cached_property
    def _current(self) -> RepoCache | None:
        """The earlier cache, if it was read as this sync would read it."""
        was, settings = self.earlier, self.org.settings
        now = (PARSER_VERSION, self.as_of, settings.ignore, settings.imports)
        is_alike = was and (was.parser, was.as_of, was.ignore, was.imports) == now
        return was if is_alike and not self._unfinished.exists() else None

    def _reusable(self) -> RepoCache | None:
        """Which forge it is on decides where its CODEOWNERS file is."""
        return self._current if self._current and self._current.forge == self.forge else None

    def unchanged_clone(self) -> RepoCache | None:
        """The cache of a local clone that has nothing new. This starts no git."""
        cached = self._current if self.at.is_folder else None
        # A cache that names no branch may have been read from the wrong one.
        if not cached or cached.branch is None or self.org.forges.readable(cached.site):
            return None
        if cached.forge != self._forge_at(cached.site):
            return None
        return cached if cached.clone_state and cached.clone_state == self._clone_state() else None

    def _clone_state(self) -> str | None:
        source, refs = self.at.source, clones.refs_digest(self.at.location)
        return refs and f"{refs} {source.name} {source.branch} {source.web_url} {self.chosen}"

    def _from_clone(self) -> RepoCache:
        source = self.at.source
        state = self._clone_state()  # first, so that a later change shows
        self._report("Opening", 0, 0)
        git = clones.open_clone(Path(self.at.location))
        own, numbering = clones.own_and_numbering_remote(git)
        named_site = site_of(source, numbering)
        site = self._read_forge(named_site)
        if own and own != numbering:
            self.public = False  # the forge spoke of upstream, and this is a fork of it
        if own == numbering and site != named_site:
            own = site  # it was renamed on its forge
        branches = clones.branches_of(git)
        given = self.chosen if self.chosen and branches.head(self.chosen) else source.branch
        branch, head = clones.branch_to_read(git, given, self._hosted_default(site), branches)
        is_partial = clones.lacks_content(git, head)
        describe, cached = partial(self._described, git, site, own), self._reusable()
        try:
            may_have_more = cached and is_partial and cached.clone_state != state  # blobs
            if cached and (cached.head, cached.partial) == (head, is_partial) and not may_have_more:
                cached = describe(cached)
            else:
                cached = self._read_history(git, head, is_partial, describe)
        except GitFailed:
            if is_partial:
                raise KeystoneError(clones.partial_clone_advice(self.at.location)) from None
            raise
        busier = None
        with suppress(GitFailed):  # another branch may be damaged
            busier = self._busier(git, head, branches.tips(), lambda _: None)
        return replace(cached, branch=branch, busier_branch=busier, clone_state=state)

    def _from_url(self) -> RepoCache:
        location, source, token = self.at.location, self.at.source, None
        self._report("Opening", 0, 0)
        forges, is_name = self.org.forges, self.at.is_github_name
        url = f"{forges.github.web_url}/{location}.git" if is_name else location
        site = self._read_forge(site_of(source, url))
        url = self.hosted.clone_url if self.hosted and is_name else url
        if self.hosted or self.public is None:  # git may work while the API is out of reach
            # The token is for that forge alone, and git follows no redirect with it.
            own, read = forges.readable(web_address(url)), forges.readable(site)
            if own and read and own.credentials == read.credentials and url.startswith("http"):
                url = url if source.web_url else f"{read.address}.git"
                token = partial(self.connect(read.credentials).clone_token, read.name)
        remote = Remote(url, source.branch, self.folder / CLONE_FOLDER, token)
        if self.chosen and self.chosen in remote.branches:
            remote.branch = self.chosen
        git, head, cached = Git(remote.clone), remote.head(), self._reusable()
        describe = partial(self._described, git, site, site or url)
        if cached and cached.head == head:
            cached = describe(cached)
        else:
            cached = self._read_history(git, remote.fetch(head), False, describe)
        cached = replace(cached, branch=remote.branch or "")
        state = code_of(f"{source.branch} {self.chosen} {remote.branch} {remote.branches}")
        if cached.remote_state != state:
            with suppress(KeystoneError):  # what was read is good, and the next sync tries again
                busier = self._busier(git, cached.head, remote.branches, remote.fetch_branches)
                return replace(cached, busier_branch=busier, remote_state=state)
        return cached

    def _busier(self, git: Git, head: str, tips: Mapping[str, str], fetch: Fetch) -> str | None:
        """A branch that the source names is taken to be meant."""
        if self.as_of or (self.at.source.branch and not self.chosen):
            return None
        finder = BusierBranch(git, head, int(self.org.clock()), self.org.settings.bots)
        return finder.among(tips, fetch)

    def _hosted_default(self, site: str | None) -> str | None:
        """What its forge last said still holds while it cannot be asked."""
        if self.hosted:
            return self.hosted.default_branch
        is_known = self.problem and self.earlier and self.earlier.site == site
        known = load_forge_data(self.folder / FORGE_CACHE) if is_known else None
        return known.repository.default_branch if known else None

    def _read_forge(self, site: str | None) -> str | None:
        """Before git, so that git then has every PR that was listed. Returns today's site."""
        self.forge = self._forge_at(site)
        if not (found := self.org.forges.readable(site)):
            return site
        forge = self.connect(found.credentials)
        try:
            self.hosted = forge.repository(found.name)
            self.public = self.hosted.public
            self.revision = forge.update(
                self.hosted.full_name,
                self.folder / FORGE_CACHE,
                partial(self._report, "Reading PRs of"),
            )
        except KeystoneError as error:
            if not self.hosted:
                self.public = public_despite(error)
            if self.at.is_github_name or self.at.is_listed:
                raise
            self.problem = f"{found.credentials.title}: {error}"
        return self.hosted.web_url if self.hosted else site

    def _forge_at(self, site: str | None) -> str:
        """What was known of it still holds in a shell that lacks the settings."""
        if found := self.org.forges.at(site):
            return found.credentials.login_forge
        return self.earlier.forge if self.earlier and self._is_same_site(site) else ""

    def _is_same_site(self, site: str | None) -> bool:
        return bool(self.earlier and (self.earlier.site == site or not self.at.is_folder))

    def _described(
        self, git: Git, site: str | None, own_remote: str | None, cached: RepoCache
    ) -> RepoCache:
        found = self.org.forges.readable(site)
        hosted = self.hosted.full_name if self.hosted else found and found.name
        revision, earlier = self.revision, self.earlier
        # The reviews that were read with a token still hold without one, but not for another site.
        if earlier and not revision and self._is_same_site(site):
            hosted, revision = hosted or earlier.hosted_as, earlier.forge_revision
        return replace(
            cached,
            name=name_of(self.at, site, git, cached.head),
            head_at=cached.head_at or cached.commits()[cached.head].at,
            former_names=earlier.former_names if earlier else (),
            site=site,
            site_is_stated=bool(self.at.source.web_url or self.org.forges.at(site)),
            origin=origin_of(own_remote, self.at.location),
            hosted_as=hosted,
            forge_revision=revision,
            forge=self.forge,
        )

    def _read_history(
        self, git: Git, head: str, is_partial: bool, describe: Callable[[RepoCache], RepoCache]
    ) -> RepoCache:
        settings, now = self.org.settings, int(self.org.clock())
        advance, known = partial(self._report, "Reading"), self._known(head, is_partial)
        with _PARSING, ThreadPoolExecutor(1) as beside:
            advance(0, 0)
            whole = read_commits(git, head, _commits_of(known), advance) if self.as_of else None
            tip = tip_at(whole, head, end_of(self.as_of), now) if whole and self.as_of else head
            tree = read_tree(git, tip, self.forge) if tip else None
            write_atomically(self._unfinished)
            files = tree and beside.submit(
                read_contents, git, tree, settings.ignore, settings.imports, self.folder
            )
            if known and not whole and (new := read_commits_since(git, head, known.head, advance)):
                batches, head_at = with_batch(self.folder, known.batches, new), new[0].at
                latest_at = max(known.latest_at, *(commit.at for commit in new))
            else:
                whole = whole or read_commits(git, head, _commits_of(known), advance)
                batches, head_at = with_batch(self.folder, (), whole.values()), whole[head].at
                latest_at = max(commit.at for commit in whole.values())
            cached = RepoCache(
                head=head,
                head_at=head_at,
                latest_at=latest_at,
                as_of=self.as_of,
                ignore=settings.ignore,
                imports=settings.imports,
                folder=str(self.folder),
                batches=batches,
                packed_tree=pack(tree),
                parser=PARSER_VERSION,
                partial=is_partial,
            )
            cached = describe(cached)
            if whole:
                self.meanwhile(cached, whole, now)
            if files:
                files.result()
        return cached

    def _known(self, head: str, is_partial: bool) -> RepoCache | None:
        """Not what an older parser read, or what was read without content which has come."""
        was = self.earlier
        has_gained = was and was.partial and (not is_partial or was.head == head)
        is_good = was and was.parser == PARSER_VERSION and not has_gained
        return was if is_good else None

    def _report(self, doing: str, done: int, total: int) -> None:
        self.progress(f"{doing} {clones.last_part(self.at.location)}", done, total)


def _commits_of(cached: RepoCache | None) -> dict[str, Commit]:
    with suppress(DamagedCache):
        return cached.commits() if cached else {}
    return {}
