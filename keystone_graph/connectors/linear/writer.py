"""Opens a ticket at most once for its key, which becomes its id: Linear takes no id twice."""

from collections.abc import Iterator
from uuid import UUID

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.api import Api
from keystone_graph.connectors.forges.markdown import plain
from keystone_graph.connectors.linear import api as linear
from keystone_graph.connectors.pages.records import Trial


class LinearWriter:
    def __init__(self, api: Api, team: str) -> None:
        self._api, self._team = api, team

    def trials(self) -> Iterator[Trial]:
        nowhere = {"teamId": str(UUID(int=0, version=4))}
        yield Trial(
            "Create issues", lambda: linear.try_scope(self._api, linear.CREATE, input=nowhere)
        )

    def open_ticket(self, key: str, title: str, body: str) -> str:
        team = linear.find_team(self._api, self._team)["id"]
        # Ids are shared by all of Linear's workspaces, so the team's own goes into it.
        id = str(UUID(int=int(key, 16) ^ UUID(team).int, version=4))
        if url := self._find(id):
            return url
        lines = [*filter(None, map(plain, body.splitlines())), linear.SIGNATURE]
        fields = {"id": id, "teamId": team, "title": title, "description": "\n\n".join(lines)}
        try:
            made = linear.ask(self._api, linear.CREATE, input=fields)
        except KeystoneError:
            if url := self._find(id):  # the answer was lost, or another replica came first
                return url
            raise
        return str(made["issueCreate"]["issue"]["url"])

    def _find(self, id: str) -> str | None:
        issues = linear.ask(self._api, linear.FIND, id=id)["issues"]["nodes"]
        return issues[0]["url"] if issues else None
