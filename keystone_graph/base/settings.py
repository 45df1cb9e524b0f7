"""The numbers behind every definition, and what an organisation's settings can say."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from keystone_graph.base.readers import Readers, readers_of_repo

DAY = 86_400


class Section(BaseModel):
    """A table of keystone.toml. Keys are read in any letter case, with - or _."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        defer_build=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key.strip().lower().replace("-", "_"): value for key, value in given.items()}


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _org_name(given: Any) -> Any:
    name = given.strip().lower() if isinstance(given, str) else given
    if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,62}(?<!\.)", name):
        raise ValueError("an organisation's name has up to 63 letters, digits, dots, - and _")
    return name


Names = Annotated[list[str], BeforeValidator(_as_list)]
OrgName = Annotated[str, BeforeValidator(_org_name)]
Fraction = Annotated[float, Field(gt=0, le=1)]


class Rules(Section):
    half_life_days: float = Field(365, ge=30)
    """Days after which a change counts half."""
    review_weight: float = Field(0.4, ge=0, le=1)
    """What a review weighs; authoring weighs 1."""
    minor_weight: Fraction = 0.1
    """What work weighs on files that are gone, and on manifests and assets beside the code."""
    active_days: int = Field(180, ge=1)
    """A person is active who wrote or reviewed within this many days of "as of"."""
    orphaned_below: Fraction = 0.25
    """A module is orphaned when less than this is retained."""
    fragile_below: Fraction = 0.5
    """A module is fragile when less than this is retained."""
    leaver_share: Fraction = 0.1
    """The least that leavers must hold of a module for it to count as broken by them."""
    min_changes: int = Field(6, ge=1)
    """Risk looks at modules with at least this many changes."""
    max_files: int = Field(300, ge=1)
    """A change of more counted files earns nothing, unless it is a feature of mostly new files."""
    split_share: Fraction = 0.15
    """A folder, unless in a package, is split if it has over this part of a repository's work."""
    pace_days: int = Field(180, ge=7)
    """The days over which a module's pace is measured."""
    dormant_days: int = Field(200, ge=1)
    """A repository with no change to its code for this many days is dormant, and weighs little."""
    horizon_days: int = Field(90, ge=7)
    """How long a plan runs when no last day is given."""
    max_open_tasks: int = Field(3, ge=1)
    """The most open tasks that plans give one person."""
    occasional_changes: int = Field(3, ge=0)
    """Until marked, someone with no more changes than this in the last year is occasional."""
    handover_hours: float = Field(5, gt=0, le=40)
    """The hours a week that a handover asks of the person who hands over."""
    stall_days: int = Field(21, ge=1)
    """A task with no gain for this many days has stalled."""
    stale_hours: float = Field(48, gt=0)
    """Cards warn of a repository that has not been read for this long."""

    @property
    def half_life(self) -> float:
        """In seconds."""
        return float(self.half_life_days * DAY)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.orphaned_below > self.fragile_below:
            raise ValueError("orphaned_below cannot be above fragile_below")
        return self


class Source(Section):
    location: str = Field(min_length=1)
    """A clone's folder, a git URL, `owner/repo` on GitHub, or `owner/*`, also as an address."""
    name: str | None = Field(None, pattern=r"^[\w.+-]+$")
    """The repository's name on cards. By default, the last part of its address."""
    web_url: str | None = Field(None, pattern=r"(?i)^https?://[^\s@]+$")
    """The repository's web address, for PR links when neither messages nor remote give one."""
    branch: str | None = None
    """The branch to read. By default, the repository's default branch."""
    include: Names = Field(default_factory=list)
    """With `owner/*`: read only the repositories whose names match these patterns."""
    exclude: Names = Field(default_factory=list)
    """With `owner/*`: leave out the repositories whose names match these patterns."""
    forks: bool = False
    """With `owner/*`: read forks too."""
    archived: bool = False
    """With `owner/*`: read archived repositories too."""
    audience: Annotated[Readers, BeforeValidator(readers_of_repo)] = ()
    """Its [audience](privacy.md#repositories): `everyone`, `planners`, `contributors`, channels."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"location": given} if isinstance(given, str) else given


class Check(Section):
    repos: Names = Field(default_factory=list)
    """Repositories (`owner/repo`, or an address) whose open PRs `serve` checks."""
    notify: Literal["comment", "review", "dm"] = "comment"
    """A comment on the PR; that and a review request; or only a Slack DM to the person to add."""
    weekly_cap: int = Field(3, ge=1)
    """In seven days, the most PRs that one person is named on, and that one author hears about."""


class OrgSettings(Section):
    sources: Annotated[list[Source], BeforeValidator(_as_list)] = Field(default_factory=list)
    """What to read, beside the sources given to `keystone sync`. Each is a location or a table."""
    aliases: dict[str, Names] = Field(default_factory=dict)
    """A person's login or name, and the other logins, names and addresses that are theirs."""
    bots: Names = Field(default_factory=list)
    """Logins, names or addresses of bots that Keystone does not recognise."""
    humans: Names = Field(default_factory=list)
    """Logins, names or addresses of people whom Keystone takes for bots."""
    modules: Names = Field(default_factory=list)
    """Folders that are one module each, as `repo:path`; `repo:services/*` names several."""
    ignore: Names = Field(default_factory=list)
    """Paths that do not count, as .gitignore patterns."""
    imports: bool = True
    """Parse the source code's imports, for dependencies between modules."""
    topics: dict[str, Names] = Field(default_factory=dict)
    """Topics for `context`: a name, and the modules, files and phrases that it covers."""
    write_to: Names = Field(default_factory=list)
    """Repositories (`owner/repo`, or an address) in which Keystone may open issues and PRs."""
    check: Check = Field(default_factory=Check)
    rules: Rules = Field(default_factory=Rules)
