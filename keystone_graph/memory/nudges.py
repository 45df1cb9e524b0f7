"""Whom the check has named on which open PR, so that it neither repeats itself nor nags."""

from pydantic import Field

from keystone_graph.base.results import Model
from keystone_graph.memory.org import Org
from keystone_graph.memory.store import Table


class Nudge(Model):
    pr: str
    url: str
    author: str | None = None
    at: float
    seen: float = 0
    named: list[str] = Field(default_factory=list)
    named_at: list[float] = Field(default_factory=list)
    requested: list[str] = Field(default_factory=list)  # logins
    comment: int | None = None
    said: str = ""
    direct: str | None = None  # the findings as JSON, where they go out as DMs


NUDGES = Table("Nudge", Nudge)


def nudges(org: Org) -> dict[str, Nudge]:
    return {nudge.pr: nudge for nudge in org.store.all(NUDGES)}


def forget_nudges(org: Org, before: float) -> None:
    """Of PRs that have long been quiet."""
    org.store.delete(NUDGES, *(nudge for nudge in nudges(org).values() if nudge.seen < before))
