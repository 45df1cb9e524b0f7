"""The members of a GitHub team."""

import re

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.github.records import Credentials
from keystone_graph.connectors.github.session import open_session
from keystone_graph.connectors.github.tokens import Tokens
from keystone_graph.connectors.http import NotFound

TIMEOUT_SECONDS = 15


def team_logins(credentials: Credentials, team: str) -> list[str]:
    """`team` is owner/slug. Members of its child teams are among them."""
    if not (parts := re.fullmatch(r"([A-Za-z0-9][\w-]*)/(\w[\w.-]*)", team, re.ASCII)):
        raise KeystoneError(f"{team[:60]} is no GitHub team. Write it as owner/slug.")
    owner, slug = parts.groups()
    try:
        with open_session(Tokens(credentials, TIMEOUT_SECONDS), owner, None, owner=True) as session:
            return [one["login"] for one in session.get_all(f"/orgs/{owner}/teams/{slug}/members")]
    except NotFound:
        raise KeystoneError(
            f"GitHub shows no team {team}. Check the name, and that the credentials may read "
            "the organisation's members."
        ) from None
