"""Slack's directory of people and user groups, as the tools see it."""

from collections.abc import Sequence

from bot.slack.workspace import Workspace
from keystone_graph.analysis.workplace import Colleague


class SlackWorkplace:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def colleagues(self) -> Sequence[Colleague]:
        return [
            Colleague(user.id, user.name, user.address, not user.deactivated)
            for user in self._workspace.everyone()
            if user.account_type == "member" or user.deactivated
        ]

    def group_members(self, group: str) -> Sequence[str]:
        return sorted(self._workspace.group_members(group))

    def group_id(self, handle: str) -> str | None:
        fitting = (
            one["id"]
            for one in self._workspace.groups()
            if handle.lower() in (one["id"].lower(), one["handle"], one.get("name", "").lower())
        )
        return next(fitting, None)
