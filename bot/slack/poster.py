"""Posts digests and successors' DMs, behind the same access check as a question."""

from bot.app import KeystoneApp
from bot.cards.card import Message
from bot.delivery.outgoing import CannotPostThere, Poster, PostFailed
from bot.slack.access import AccessControl
from bot.slack.client import SlackFailed
from bot.slack.people import UserMatcher
from bot.slack.sending import post_once, thread_name, upload
from bot.slack.workspace import Workspace
from keystone_graph.analysis.workplace import Workplace
from keystone_graph.base.errors import Refused
from keystone_graph.memory.org import Org


def slack_poster(keystone: KeystoneApp, workspace: Workspace | None = None) -> Poster:
    return _SlackPoster(keystone, workspace or Workspace(keystone))


class _SlackPoster:
    def __init__(self, keystone: KeystoneApp, workspace: Workspace) -> None:
        self._workspace = workspace
        self._client = workspace.client
        self._access = AccessControl(keystone, workspace)
        self._people = UserMatcher(keystone, workspace)
        self.workplace: Workplace | None = self._people.workplace

    def post(self, org: Org, to: str, message: Message) -> str:
        try:
            channel = self._access.authorize_post(to, org.name)
            posted = post_once(self._client, channel, message)
        except Refused as refusal:
            raise CannotPostThere(f"Keystone may not post to {to}. {refusal}") from None
        except SlackFailed as failure:
            raise (CannotPostThere if failure.lasting else PostFailed)(str(failure)) from None
        upload(self._client, channel, message.files)
        return thread_name(channel, posted)

    def user_of(self, org: Org, person: str) -> str | None:
        return self._people.user_of(org, person)

    def planners(self, org: Org) -> list[str]:
        return self._access.planners(org.name)

    def is_planner(self, org: Org, user: str) -> bool:
        try:
            return self._access.may_plan(self._workspace.user(user), org.name)
        except SlackFailed as failure:
            if not failure.lasting:
                raise
            return False  # the post itself then fails, and its owner is told

    def timezone_of(self, user: str) -> str:
        return self._workspace.user(user).timezone

    def name_of(self, user: str) -> str:
        return self._workspace.user(user).name
