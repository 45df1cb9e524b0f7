"""Which parts of Confluence, Notion, Jira and Linear are read, for whom, and with what tokens."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from keystone_graph.base.readers import Readers, readers_of_pages
from keystone_graph.base.settings import Section

Service = Literal["confluence", "notion", "jira", "linear"]


class Shared(Section):
    audience: Annotated[Readers, BeforeValidator(readers_of_pages)]
    """Who may see it: `everyone` who may ask, `planners` in private, or Slack channel ids."""

    @model_validator(mode="before")
    @classmethod
    def _from_audience(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Shared) else {"audience": given}


class Tracker(Shared):
    write: bool = False
    """In Jira and Linear: Keystone may open a plan's tasks there."""


def _keyed(pattern: str, wanted: str, plain: Callable[[str], str] = str.upper) -> BeforeValidator:
    """Keys end up in addresses and queries, so each has to fit the pattern's group."""

    def read(given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError(f'write a table with lines of the form KEY = "everyone"; {wanted}')
        table = {}
        for name, value in given.items():
            if not (found := re.fullmatch(pattern, name.strip(), re.ASCII | re.IGNORECASE)):
                raise ValueError(f"{name!r} does not fit; {wanted}")
            if (key := plain(found[1])) in table:
                raise ValueError(f"{key} is named twice")
            table[key] = value
        return table

    return BeforeValidator(read)


_SPACES = _keyed(r"(~?[\w:-]{1,200})", "a space's key follows /spaces/ in its address", str)
_PROJECTS = _keyed(r"([a-z0-9]\w{0,30})", "the key is the PAY of the ticket PAY-12")
_DATABASES = _keyed(
    r"(?:https://[^?#]*[/-])?([0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})(?:[?#].*)?",
    "name a database by its link, or by the 32 characters of its id",
    lambda found: found.replace("-", "").lower(),
)


@dataclass(frozen=True)
class Place:
    """One space, database, project or team of the settings."""

    service: Service
    key: str
    audience: Readers
    write: bool = False

    @property
    def name(self) -> str:
        return f"{self.service.title()} {self.key}"


class PageSettings(Section):
    confluence: Annotated[dict[str, Shared], _SPACES] = Field(default_factory=dict)
    """The Confluence spaces to read, by key, each with its
    [audience](services.md#confluence-notion-jira-and-linear)."""
    notion: Annotated[dict[str, Shared], _DATABASES] = Field(default_factory=dict)
    """The Notion databases to read, by id or link, each with its audience."""
    jira: Annotated[dict[str, Tracker], _PROJECTS] = Field(default_factory=dict)
    """The Jira projects to read, by key, each with its audience, and `write` to open tickets."""
    linear: Annotated[dict[str, Tracker], _PROJECTS] = Field(default_factory=dict)
    """The Linear teams to read, by key, each with its audience, and `write` to open tickets."""

    def places(self) -> list[Place]:
        return [
            Place(service, key, one.audience, isinstance(one, Tracker) and one.write)
            for service in get_args(Service)
            for key, one in sorted(getattr(self, service).items())
        ]


class PageCredentials(BaseModel):
    """Read from the environment. Addresses are too, so no settings file can redirect a token."""

    model_config = ConfigDict(defer_build=True)

    atlassian_url: str | None = None
    """The site of Confluence and Jira, `https://NAME.atlassian.net`."""
    atlassian_email: str | None = None
    """The address of the account that owns their tokens."""
    confluence_token: SecretStr | None = None
    """An Atlassian API token for Confluence."""
    confluence_api_url: str | None = None
    """For a token with scopes, `https://api.atlassian.com/ex/confluence/CLOUD_ID`."""
    jira_token: SecretStr | None = None
    """An Atlassian API token for Jira."""
    jira_api_url: str | None = None
    """For a token with scopes, `https://api.atlassian.com/ex/jira/CLOUD_ID`."""
    notion_token: SecretStr | None = None
    """The secret of a Notion integration."""
    notion_api_url: str = "https://api.notion.com"
    """Notion's API."""
    linear_api_key: SecretStr | None = None
    """A Linear API key."""
    linear_api_url: str = "https://api.linear.app"
    """Linear's API."""
