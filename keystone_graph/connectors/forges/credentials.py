"""Where each forge is, and which of them holds a repository. It imports no HTTP client."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from msgspec import Struct

from keystone_graph.base.text import without_secrets
from keystone_graph.base.web_urls import GITHUB

if TYPE_CHECKING:
    from keystone_graph.connectors.forges.forge import Forge
    from keystone_graph.connectors.http import Sleep

_PART = r"(?!\.\.?(?:/|$))[\w.+-]+"
_PATH = re.compile(rf"{_PART}(?:/{_PART})*(?:/\*)?", re.ASCII)


class Credentials(Struct, frozen=True):
    """A token, or a GitHub App's id and private key. Given both, the App is used."""

    api_url: str = "https://api.github.com"
    token: str | None = None
    app_id: str | None = None
    private_key: str | None = None
    title: str = "GitHub"  # also its class, which is in the folder of that name
    has_subgroups: bool = False

    @property
    def kind(self) -> str:
        return self.title.lower()

    @property
    def login_forge(self) -> str:
        """As caches and the graph name it, where GitHub goes without saying."""
        return "" if self.kind == GITHUB else self.kind

    @property
    def is_app(self) -> bool:
        return bool(self.app_id and self.private_key)

    @property
    def configured(self) -> bool:
        return bool(self.api_url and (self.token or self.is_app))

    @property
    def web_url(self) -> str:
        url = self.api_url.strip()
        parts = urlsplit(url if "://" in url else f"https://{url}")
        host = parts.netloc.rpartition("@")[2].lower()
        if self.kind != GITHUB:  # it may be served under a path
            return f"{parts.scheme}://{host}{re.sub(r'(/api/v[0-9])?/*$', '', parts.path)}"
        # Enterprise Server has its API under a path; GitHub's own clouds have it on a subdomain.
        return f"{parts.scheme}://{host if parts.path.strip('/') else host.removeprefix('api.')}"

    def setting(self, suffix: str) -> str:
        """The name of a variable, such as GITLAB_TOKEN."""
        return f"{self.kind.upper()}_{suffix}"

    def path_of(self, address: str) -> str | None:
        """What follows the forge's own address: a repository, a group or `owner/*`."""
        root = f"{self.web_url}/".lower()
        path = address[len(root) :].rstrip("/") if address.lower().startswith(root) else ""
        is_too_deep = path.count("/") > 1 and not self.has_subgroups
        return path if _PATH.fullmatch(path) and not is_too_deep else None

    def connect(self, sleep: "Sleep | None") -> "Forge":
        """With no `sleep`, someone is waiting, so a request that fails is not tried again."""
        module = import_module(f"keystone_graph.connectors.{self.kind}.forge")
        forge: Forge = getattr(module, self.title)(self, sleep)
        return forge

    def __repr__(self) -> str:
        return f"Credentials(api_url={without_secrets(self.api_url)!r}, app_id={self.app_id!r})"

    def __rich_repr__(self) -> list[tuple[str, str | None]]:
        return [("api_url", without_secrets(self.api_url)), ("app_id", self.app_id)]


class Hosted(NamedTuple):
    """A name on one forge."""

    credentials: Credentials
    name: str

    @property
    def address(self) -> str:
        return f"{self.credentials.web_url}/{self.name}"


@dataclass(frozen=True)
class Forges:
    github: Credentials = field(default_factory=Credentials)  # where a bare owner/repo is
    others: tuple[Credentials, ...] = ()

    def __iter__(self) -> Iterator[Credentials]:
        return iter((self.github, *self.others))

    def at(self, address: str | None) -> Hosted | None:
        """The forge under whose address this one lies, whether or not it has a token."""
        address = (address or "").partition("#")[0]
        found = [
            Hosted(one, path) for one in self if one.api_url and (path := one.path_of(address))
        ]
        return min(found, key=lambda hosted: len(hosted.name), default=None)

    def readable(self, site: str | None) -> Hosted | None:
        """The repository at this site, if there are credentials for its forge."""
        hosted = self.at(site)
        return hosted if hosted and hosted.credentials.configured and "/" in hosted.name else None
