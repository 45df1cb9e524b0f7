"""Whether an organisation's graph is fresh, and each person in it one person."""

from collections.abc import Iterator

from bot.admin.doctor.result import CheckResult, fault, ok, warning
from bot.admin.doctor.unmatched import check_org_settings
from keystone_graph.access.viewer import UNRESTRICTED
from keystone_graph.analysis.duplicates import find_duplicates
from keystone_graph.analysis.snapshot import NotSynced, Snapshot
from keystone_graph.base.dates import format_date
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import count
from keystone_graph.ingest.teams import followed_members
from keystone_graph.memory.org import Org


def check_org(org: Org, most_duplicates: int | None) -> Iterator[CheckResult]:
    try:
        snapshot = Snapshot(org, UNRESTRICTED)
    except NotSynced:
        source = "" if org.settings.sources else " PATH_OR_URL"
        yield warning("No history has been read.", f"Run: keystone sync --org {org.name}{source}")
        return
    yield from _freshness(snapshot)
    yield from check_org_settings(snapshot)
    yield from _followed_teams(snapshot)
    yield from _duplicates(snapshot, most_duplicates)


def _freshness(snapshot: Snapshot) -> Iterator[CheckResult]:
    build, again = snapshot.build, f"keystone sync --org {snapshot.org.name}"
    stale = snapshot.stale_repos()
    for name, day in stale.items():
        yield fault(f"{name} was last read on {format_date(day)}.", f"Run, and heed: {again}")
    for behind in snapshot.repos_behind():
        cure = f"Run: {again}" if behind.is_switched else "Choose its branch: /keystone setup"
        yield warning(f"{behind.warning}.", cure)
    if build.pinned:
        yield warning(
            f"The graph stands at {format_date(build.pinned)}, as --as-of asked.",
            f"To bring it to today, run: {again}",
        )
    elif not stale:
        repos = count(len(build.repos), "repository", "repositories")
        yield ok(f"{repos}, freshly read; the newest change is of {format_date(snapshot.as_of)}.")


def _followed_teams(snapshot: Snapshot) -> Iterator[CheckResult]:
    """Reading one takes the organisation's Members permission."""
    for team in snapshot.directory.teams.values():
        if team.follows and "/" in team.follows:
            try:
                followed_members(snapshot, None, team.follows)
            except KeystoneError as error:
                yield CheckResult("fault", f"The team {team.name} could not be read: {error}")


def _duplicates(snapshot: Snapshot, most: int | None) -> Iterator[CheckResult]:
    found = find_duplicates(snapshot)
    table = f"[orgs.{snapshot.org.name}.aliases]"
    if "." in snapshot.org.name:
        table = f'[orgs."{snapshot.org.name}".aliases]'
    for one in found[:most]:
        people = " and ".join(
            f"{person.name} ({f'@{person.login}, ' if person.login else ''}{count(n, 'change')})"
            for person, n in zip(one.people, one.changes, strict=True)
        )
        instead = f" in place of the line of {' and '.join(one.replaces)}" if one.replaces else ""
        yield warning(
            f"{people} may be one person: {one.reason}.",
            f"If so, put this under {table} in keystone.toml{instead}, and sync:\n{one.line}",
        )
    if more := len(found) - len(found[:most]):
        yield warning(f"{more:,} more may be duplicates.", "Run: keystone doctor --all")
