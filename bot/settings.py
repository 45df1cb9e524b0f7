"""Settings: keystone.toml for choices, the environment (and .env) for secrets."""

import io
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from bot.settings_files import find_config, remembered_files
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import read_text
from keystone_graph.base.page_settings import PageCredentials, PageSettings
from keystone_graph.base.settings import Names, OrgName, OrgSettings, Section
from keystone_graph.base.text import without_secrets
from keystone_graph.connectors.forges.credentials import Credentials, Forges
from keystone_graph.connectors.pagerduty.records import PagerDutyCredentials

MAX_FILE_BYTES = 1_000_000
DOTENV = Path(".env")

Lowered = BeforeValidator(lambda given: given.strip().lower() if isinstance(given, str) else given)
SlackId = Annotated[str, BeforeValidator(lambda given: str(given).strip().upper())]
RoleName = Annotated[Literal["asker", "planner", "admin"], Lowered]
M = TypeVar("M", bound=BaseModel)


class Environment(PageCredentials):
    """What is not given comes from the variable of its name, in any letter case, unless empty."""

    model_config = ConfigDict(extra="ignore", str_strip_whitespace=True)

    keystone_home: Path = Path("~/.keystone")
    """The data folder."""
    keystone_config: Path | None = None
    """The settings file, in place of the one that the data folder was set up with."""
    falkordb_url: SecretStr | None = None
    """A FalkorDB server: `falkor://:PASSWORD@host:6379`, or `falkors://…` for TLS."""
    slack_bot_token: SecretStr | None = None
    """The bot token, `xoxb-…`."""
    slack_app_token: SecretStr | None = None
    """The app-level token for Socket Mode, `xapp-…`."""
    slack_signing_secret: SecretStr | None = None
    """For serving over HTTP."""
    slack_api_url: str = "https://slack.com/api/"
    """Slack's Web API."""
    anthropic_api_key: SecretStr | None = None
    """The primary model's key. Without one, nothing is sent to any model."""
    anthropic_base_url: str | None = None
    """The primary model's server."""
    anthropic_workspace_id: str | None = None
    """The workspace to use, `wrkspc_…`, if that key is for a whole organisation."""
    keystone_backup_api_key: SecretStr | None = None
    """The backup model's key."""
    keystone_backup_base_url: str | None = None
    """The backup model's server."""
    keystone_backup_workspace_id: str | None = None
    """The workspace to use, if the backup's key is for a whole organisation."""
    github_token: SecretStr | None = None
    """For reviews, open PRs and private repositories."""
    github_api_url: str = "https://api.github.com"
    """For Enterprise Server, `https://HOST/api/v3`."""
    github_app_id: str | None = None
    """A GitHub App's id, in place of a token."""
    github_app_private_key: SecretStr | None = None
    """That App's private key, or the path of it."""
    gitlab_url: str | None = None
    """Your GitLab, such as `https://gitlab.com`. Sources under it are read through its API."""
    gitlab_token: SecretStr | None = None
    """A personal, group or project access token for it."""
    gitea_url: str | None = None
    """Your Gitea or Forgejo. Sources under it are read through its API."""
    gitea_token: SecretStr | None = None
    """An access token for it."""
    pagerduty_token: SecretStr | None = None
    """A read-only API key, for on-call."""
    pagerduty_api_url: str = "https://api.pagerduty.com"
    """For an account in the EU, `https://api.eu.pagerduty.com`."""
    keystone_mcp_token: SecretStr | None = None
    """The bearer token of `keystone mcp --http`."""
    keystone_audit_key: SecretStr | None = None
    """The key of the audit trail's hash chain."""
    otel_exporter_otlp_endpoint: str | None = None
    """Where to send OpenTelemetry spans."""

    @model_validator(mode="before")
    @classmethod
    def _with_variables(cls, given: dict[str, Any]) -> dict[str, Any]:
        """pydantic-settings would do the same, but is slow to import."""
        variables = {name.lower(): value for name, value in os.environ.items()}
        return {name: variables[name] for name in cls.model_fields if variables.get(name)} | given

    def secrets(self) -> list[str]:
        return [one.get_secret_value() for one in vars(self).values() if isinstance(one, SecretStr)]


class Access(Section):
    ask: Names = Field(default_factory=lambda: ["everyone"])
    """Who may ask: Slack user ids, user group ids, or `everyone` (full members only)."""
    plan: Names = Field(default_factory=list)
    """Who may also plan and mark availability. Until it is set, the workspace's admins."""
    admin: Names = Field(default_factory=list)
    """Who may also administer. Until it is set, the workspace's admins."""
    private_people: bool = True
    """Answer every question about a named person privately, mentions too."""


class Slack(Section):
    channels: dict[SlackId, OrgName] = Field(default_factory=dict)
    """The organisation of each channel, by channel id."""
    people: dict[SlackId, str] = Field(default_factory=dict)
    """The login or name of each Slack user, by user id."""
    pins: dict[OrgName, Names] = Field(default_factory=dict)
    """For each organisation, the ids of channels whose pinned messages count as written down."""


class Agent(Section):
    model: str = "claude-sonnet-5-6"
    """The primary model."""
    backup_model: str = "claude-haiku-5-5"
    """The backup model, used if it has a key or a server."""
    max_steps: int = Field(10, ge=1, le=20)
    """The most model calls for one question, not counting those that check its answer."""
    max_tokens: int = Field(150_000, ge=1000)
    """The most tokens for one question."""
    seconds: float = Field(90, gt=0)
    """The most time for one question, after which the router answers."""
    read_code: bool = False
    """Let a model see source code: files and diffs, for the agent, MCP clients and interviews."""


class Limits(Section):
    questions_per_minute: int = Field(20, ge=1)
    """For each user."""
    question_length: int = Field(2000, ge=50)
    """In characters."""
    query_seconds: float = Field(10, gt=0)
    """For each database query of a question."""
    daily_tokens: int = Field(2_000_000, ge=0)
    """Model tokens per UTC day, with cached input at its price; then the router answers."""
    conversation_days: float = Field(30, ge=0)
    """How long conversations are kept. With 0, none is."""


class Serve(Section):
    sync_minutes: float = Field(60, ge=0)
    """Minutes between syncs. With 0, `serve` does not sync."""
    backups: int = Field(7, ge=0)
    """How many daily backups `serve` keeps in `KEYSTONE_HOME/backups`. With 0, it takes none."""
    host: str = "127.0.0.1"
    """The address of the health endpoints, and of Slack's requests over HTTP."""
    port: int = Field(3000, ge=0, le=65535)
    """Their port."""


class Mcp(Section):
    stdio_role: RoleName = "planner"
    """The role of a client over stdio."""
    http_role: RoleName = "asker"
    """The role of a client over HTTP."""
    http_writes: bool = False
    """Offer the tools that write over HTTP too."""


class OrgConfig(PageSettings, OrgSettings):
    """An [orgs.NAME] table."""


class Config(Section):
    default_org: OrgName | None = None
    """The organisation meant when none is named and there are several."""
    orgs: dict[OrgName, OrgConfig] = Field(default_factory=dict)
    access: Access = Field(default_factory=Access)
    slack: Slack = Field(default_factory=Slack)
    agent: Agent = Field(default_factory=Agent)
    limits: Limits = Field(default_factory=Limits)
    serve: Serve = Field(default_factory=Serve)
    mcp: Mcp = Field(default_factory=Mcp)


@dataclass(frozen=True)
class Settings:
    env: Environment
    config: Config
    config_path: Path | None = None
    dotenv_path: Path | None = None  # if the current folder has one that says anything to Keystone

    @property
    def home(self) -> Path:
        return self.env.keystone_home.expanduser().absolute()

    @property
    def forges(self) -> Forges:
        env = self.env
        app = env.github_app_id, secret_value(env.github_app_private_key)
        return Forges(
            Credentials(env.github_api_url, secret_value(env.github_token), *app),
            (
                _forge("GitLab", env.gitlab_url, env.gitlab_token, has_subgroups=True),
                _forge("Gitea", env.gitea_url, env.gitea_token),
            ),
        )

    @property
    def pagerduty(self) -> PagerDutyCredentials:
        env = self.env
        return PagerDutyCredentials(env.pagerduty_api_url, secret_value(env.pagerduty_token))

    @property
    def page_credentials(self) -> PageCredentials:
        return PageCredentials(**self.env.model_dump(include=set(PageCredentials.model_fields)))


def secret_value(secret: SecretStr | None) -> str | None:
    return (secret.get_secret_value().strip() or None) if secret else None


def _forge(
    title: str, url: str | None, token: SecretStr | None, *, has_subgroups: bool = False
) -> Credentials:
    """It has no default address, or the token for a company's own server could go to another."""
    return Credentials(url or "", secret_value(token), title=title, has_subgroups=has_subgroups)


def load_settings() -> Settings:
    """The same from any folder, once the data folder has been used with a settings file."""
    dotenv = _dotenv(DOTENV)
    env = _validated(Environment, dotenv, "the environment")
    home = env.keystone_home.expanduser().absolute()
    remembered = remembered_files(home)
    if remembered.dotenv:
        earlier = _dotenv(Path(remembered.dotenv)) | {"keystone_home": env.keystone_home}
        env = _validated(Environment, earlier | dotenv, "the environment")
    dotenv_path = DOTENV.absolute() if dotenv.keys() & Environment.model_fields.keys() else None
    path = find_config(home, env.keystone_config, remembered)
    if path is None:
        return Settings(env, Config.model_construct(), None, dotenv_path)  # spares its validator
    try:
        table = tomllib.loads(read_text(path, MAX_FILE_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise KeystoneError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes; "
            "write a Windows path in 'single' ones."
        ) from None
    return Settings(env, _validated(Config, table, str(path)), path, dotenv_path)


def _dotenv(path: Path) -> dict[str, Any]:
    """What .env says, unless the real environment says otherwise."""
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    already = {name.lower() for name, value in os.environ.items() if value}
    values = dotenv_values(stream=io.StringIO(read_text(path, MAX_FILE_BYTES)), interpolate=False)
    return {
        name.lower(): value.strip()
        for name, value in values.items()
        if value and name.lower() not in already
    }


def _validated(shape: type[M], values: dict[str, Any], origin: str) -> M:
    try:
        return shape(**values)
    except ValidationError as error:
        faults = []
        for fault in error.errors()[:5]:
            where = ".".join(str(part) for part in fault["loc"] if part != "[key]")
            unknown = fault["type"] == "extra_forbidden"
            problem = "there is no such setting" if unknown else fault["msg"]
            if unknown and any(word in where for word in ("token", "secret", "api_key")):
                problem = "secrets go in the environment or .env"
            faults.append(f"{where}: {problem.removeprefix('Value error, ')}")
        raise KeystoneError(
            without_secrets(f"Fix {origin}. {'; '.join(faults)}. See docs/settings.md.")
        ) from None
