"""Keeps the teams that follow a Slack user group or a forge's team up to date."""

from collections.abc import Sequence

from keystone_graph.analysis.directory import Directory
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.workplace import Workplace
from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.forges.credentials import Hosted
from keystone_graph.memory.links import linked_people
from keystone_graph.memory.marks import Mark, all_marks, replace_marks
from keystone_graph.memory.org import Org

FOLLOWED = "followed"


def followed_members(
    snapshot: Snapshot, workplace: Workplace | None, group: str
) -> tuple[list[str], int]:
    """Those of a group's members who are in the history, and how many others it has."""
    directory = snapshot.directory
    if "/" in group:
        hosted = _team_at(snapshot, group)
        people = (
            directory.with_login(it, hosted.credentials.login_forge) for it in _logins_in(hosted)
        )
        found = [person.id if person and person.login else None for person in people]
    elif workplace:
        linked = linked_people(snapshot.store)
        found = [linked.get(user) for user in workplace.group_members(group)]
    else:
        raise KeystoneError("A Slack user group can be followed only from Slack.")
    known = sorted({one for one in found if one and one in directory.people})
    return known, len(found) - len(known)


def _team_at(snapshot: Snapshot, group: str) -> Hosted:
    """A bare name is on the first forge from which a repository of that owner is read."""
    forges = snapshot.org.forges
    if "://" in group:
        root = next((one for one in forges if group.startswith(f"{one.web_url}/")), None)
        if not root:
            raise KeystoneError(f"{group[:80]} is on no forge that Keystone has a token for.")
        return Hosted(root, group.removeprefix(root.web_url).strip("/"))
    owner = group.partition("/")[0].lower()
    read = filter(None, (forges.readable(repo.site) for repo in snapshot.directory.repos.values()))
    theirs = {one.credentials for one in read if one.name.lower().startswith(f"{owner}/")}
    fitting = [one for one in forges if one in theirs] or [one for one in forges if one.configured]
    return Hosted(next(iter(fitting), forges.github), group)


def _logins_in(team: Hosted) -> list[str]:
    from keystone_graph.connectors.http import NotFound

    try:
        return team.credentials.connect(None).team_logins(team.name)
    except NotFound:
        raise KeystoneError(
            f"{team.credentials.title} shows no team {team.name}. Check the name, and that the "
            "credentials may read the organisation's members."
        ) from None


def membership_changes(
    directory: Directory, team: str, members: Sequence[str]
) -> tuple[list[Mark], list[Mark]]:
    """The marks to remove and to add. Members who were added by hand stay."""
    present = {one for one in directory.marks if one.kind == "membership" and one.subject == team}
    by_hand = {directory.id_today(one.people[0]) for one in present if one.value != FOLLOWED}
    wanted = {Mark("membership", team, FOLLOWED, (one,)) for one in members if one not in by_hand}
    return [one for one in present - wanted if one.value == FOLLOWED], list(wanted - present)


def refresh_teams(org: Org, workplace: Workplace | None) -> list[str]:
    """Gives the failures. A team that cannot be read keeps its members."""
    if not any(mark.kind == "team" and mark.value for mark in all_marks(org)):
        return []  # no team follows a group, and a snapshot is a tenth of a quiet sync
    snapshot, failures = Snapshot(org), []
    for key, team in snapshot.directory.teams.items():
        if team.follows and (workplace or "/" in team.follows):
            try:
                members, _ = followed_members(snapshot, workplace, team.follows)
            except KeystoneError as error:
                failures.append(f"The team {team.name} could not be read: {error}")
                continue
            removed, added = membership_changes(snapshot.directory, key, members)
            if removed or added:
                replace_marks(org, removed, added)
    return failures
