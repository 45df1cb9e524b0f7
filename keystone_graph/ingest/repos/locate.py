"""Works out which repositories a source stands for, and where their history is."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.base.settings import Source
from keystone_graph.base.text import without_secrets
from keystone_graph.base.web_urls import is_git_url, repository_of, web_address
from keystone_graph.connectors.forges.credentials import Credentials, Forges
from keystone_graph.ingest.git.git import Git
from keystone_graph.ingest.git.message import parse_message

if TYPE_CHECKING:
    from keystone_graph.connectors.forges.forge import Forge

Connect = Callable[[Credentials], "Forge"]

CLONE_FOLDER = "clone"  # of a URL, beside its caches

_GITHUB_NAME = re.compile(r"[A-Za-z0-9][\w-]*/(?:[\w.-]+|\*)", re.ASCII)
_PASSWORD_IN_URL = re.compile(r"://[^/@]*(?::|gh[pousr]_|github_pat_|glpat-)[^/]*@")
_LISTING_FORMAT = 1
_SAYS_NOTHING = {"", "repo", "repository", "clone", "checkout", "mirror", "git"}


@dataclass(frozen=True)
class RepoLocation:
    """One repository. `owner/*` gives many."""

    location: str
    source: Source

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.location.encode(errors="replace")).hexdigest()[:20]

    @property
    def is_folder(self) -> bool:
        return not (is_git_url(self.location) or self.is_github_name)

    @property
    def is_listed(self) -> bool:
        """Whether it came from `owner/*`."""
        return self.location != self.source.location

    @property
    def is_github_name(self) -> bool:
        return bool(_GITHUB_NAME.fullmatch(self.location))


def resolve_source(source: Source, base: Path) -> Source:
    """Makes a folder absolute, so that it means the same from anywhere."""
    location = source.location
    if _PASSWORD_IN_URL.search(location):
        raise KeystoneError(
            f"Leave the credentials out of {without_secrets(location)}. "
            "Set its forge's token, such as GITHUB_TOKEN, "
            "or use git's credential helper or an SSH key."
        )
    path = base / Path(location).expanduser()
    if not is_git_url(location) and (path.exists() or not _GITHUB_NAME.fullmatch(location)):
        location = str(path.resolve())
    return source.model_copy(update={"location": location})


def address_of(location: str, forges: Forges) -> str | None:
    """The site that a location names. A bare `owner/repo` is on GitHub."""
    if _GITHUB_NAME.fullmatch(location):
        return f"{forges.github.web_url}/{location}"
    if _is_owner(location):
        return (owner := web_address(location.removesuffix("/*"))) and f"{owner}/*"
    return web_address(location)


def locations_of(
    source: Source, forges: Forges, connect: Connect, folder: Path
) -> list[RepoLocation]:
    """`folder` keeps an owner's repositories for the day on which its forge cannot be asked."""
    if not _is_owner(source.location):
        return [RepoLocation(source.location, source)]
    if not (hosted := forges.at(address_of(source.location, forges))):
        settings = " or ".join(one.setting("URL") for one in forges.others)
        raise KeystoneError(f"To list {source.location}, set {settings} to its forge's address.")
    if not hosted.credentials.configured:
        token = hosted.credentials.setting("TOKEN")
        raise KeystoneError(f"Listing {source.location} needs a token. Set {token}.")
    forge, owner = connect(hosted.credentials), hosted.name.removesuffix("/*")
    found = forge.repositories(owner, source.include, source.exclude, source.forks, source.archived)
    if not found:
        raise KeystoneError(f"No repository of {owner} matches. Check the patterns and the token.")
    root = f"{hosted.credentials.web_url}/" * is_git_url(source.location)
    locations = {one.full_name: root + one.full_name for one in found if one.default_branch}
    # A renamed repository stays where it was first read, so that memory keeps its modules.
    for old in {one.location for one in last_listed(source, folder)} - {*locations.values()}:
        with suppress(KeystoneError):  # it was deleted
            if (name := forge.repository(old.removeprefix(root)).full_name) in locations:
                locations[name] = old
    save_cache(_listing(source, folder), _LISTING_FORMAT, list(locations.values()))
    return last_listed(source, folder)


def last_listed(source: Source, folder: Path) -> list[RepoLocation]:
    if not _is_owner(source.location):
        return []
    each = source.model_copy(update={"name": None, "web_url": None})
    names = load_cache(_listing(source, folder), _LISTING_FORMAT, list[str])
    return [RepoLocation(name, each) for name in names or ()]


def _is_owner(location: str) -> bool:
    is_remote = is_git_url(location) or _GITHUB_NAME.fullmatch(location)
    return location.endswith("/*") and bool(is_remote)


def _listing(source: Source, folder: Path) -> Path:
    return folder / f"{RepoLocation(source.location, source).key}.listing"


def site_of(source: Source, remote: str | None) -> str | None:
    return web_address(source.web_url or remote or "")


def origin_of(remote: str | None, clone: str) -> str | None:
    """A remote as a site or a folder, spelt one way and without credentials."""
    if remote and (site := web_address(remote)):
        return site.lower()
    path = (remote or "").removeprefix("file://")
    if not path or is_git_url(path):
        return None
    return os.path.normpath(Path(clone, path)).removesuffix("/.git")


def name_of(repo_location: RepoLocation, site: str | None, git: Git, head: str) -> str:
    if repo_location.source.name:
        return repo_location.source.name
    parts = re.split(r"[/\\:]", (site or repo_location.location).rstrip("/"))
    name = parts[-1].removesuffix(".git")
    if not site and name.lower() in _SAYS_NOTHING:
        name = _named_in_messages(git, head) or parts[-2].rpartition("+")[2]
    return re.sub(r"[^\w.+-]+", "-", name).strip("-") or "repo"


def _named_in_messages(git: Git, head: str) -> str | None:
    log = git.ask("rev-list", "--max-count=30", "--format=%x00%B%x00", head, "--") or ""
    urls = filter(None, (parse_message(text).url for text in log.split("\0")[1::2]))
    sites = Counter(filter(None, map(repository_of, urls)))
    return sites.most_common(1)[0][0].rpartition("/")[2] if sites else None
