"""Slack users as people in the graph: by the settings, by their own link, or by their address."""

import logging
from contextlib import suppress

from bot.app import KeystoneApp
from bot.slack.client import SlackFailed
from bot.slack.workspace import SlackWorkplace, Workspace
from keystone_graph.analysis.directory import Directory
from keystone_graph.analysis.lookup import match_people
from keystone_graph.analysis.snapshot import NotSynced, Snapshot
from keystone_graph.ingest.teams import refresh_teams
from keystone_graph.memory.links import (
    UserLink,
    all_links,
    link_of,
    link_to,
    links_lock,
    people_by_key,
    remember_matches,
)
from keystone_graph.memory.marks import Mark, replace_marks
from keystone_graph.memory.org import Org, synced_orgs

log = logging.getLogger(__name__)


class UserMatcher:
    def __init__(self, keystone: KeystoneApp, workspace: Workspace) -> None:
        self._keystone = keystone
        self._workspace = workspace
        self.workplace = SlackWorkplace(workspace, self.user_of)

    def person_of(self, org: Org, user: str) -> str | None:
        try:
            snapshot = Snapshot(org)
        except NotSynced:
            return None
        directory = snapshot.directory
        settled = self._in_settings(directory)
        if user in settled:
            return settled[user]
        person = None
        if link := link_of(snapshot.store, user):
            person = directory.people.get(link.person or "")
        elif address := self._address_of(user):
            match = directory.with_address(org.fingerprinter()(address))
            person = match if match and not link_to(snapshot.store, match.id) else None
        return person.id if person and person.id not in settled.values() else None

    def user_of(self, org: Org, person: str) -> str | None:
        snapshot = Snapshot(org)
        if person not in snapshot.directory.people:
            return None
        settled = self._in_settings(snapshot.directory)
        if user := next((user for user, linked in settled.items() if linked == person), None):
            return user
        link = link_to(snapshot.store, person)
        return link.user if link and link.user not in settled else None

    def match_everyone(self) -> None:
        """Stores the matches, so that nobody else claims those people and their DMs reach them."""
        addresses = {
            user.id: user.address
            for user in self._workspace.everyone()
            if user.address and user.account_type in ("member", "guest")
        }
        for org in map(self._keystone.org, synced_orgs(self._keystone.database)):
            snapshot, fingerprint = Snapshot(org), org.fingerprinter()
            directory = snapshot.directory
            users = {fingerprint(address): user for user, address in addresses.items()}
            matches = [UserLink(*pair, "settings") for pair in self._in_settings(directory).items()]
            for key, person in people_by_key(org, list(users)).items():
                matches.append(UserLink(users[key], person, "address"))
            self._note_deactivated(org, directory)  # while their links by address are still there
            with links_lock(org):
                remember_matches(snapshot.store, matches)

    def refresh_teams(self) -> None:
        for org in map(self._keystone.org, synced_orgs(self._keystone.database)):
            for failure in refresh_teams(org, self.workplace):
                log.warning("%s", failure)

    def _note_deactivated(self, org: Org, directory: Directory) -> None:
        """The outbox tells the planners of each, once."""
        deactivated = {user.id for user in self._workspace.everyone() if user.deactivated}
        linked = {link.user: link.person for link in all_links(org.store)} | self._in_settings(
            directory
        )
        known = {mark.subject for mark in directory.marks if mark.kind == "deactivated"}
        new = [
            Mark("deactivated", user, people=(person,))
            for user in sorted(deactivated - known)
            if (person := linked.get(user))
        ]
        if new:
            replace_marks(org, [], new)

    def _in_settings(self, directory: Directory) -> dict[str, str]:
        named = self._keystone.config.slack.people
        found = {user: match_people(directory, name) for user, name in named.items()}
        return {user: people[0].id for user, people in found.items() if len(people) == 1}

    def _address_of(self, user: str) -> str | None:
        with suppress(SlackFailed):
            found = self._workspace.user(user)
            return found.address if found.account_type != "outsider" else None
        return None
