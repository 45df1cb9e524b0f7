"""Fills App Home from tool results, and searches people for its picker."""

from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.assistant import Reply
from bot.cards.card import Block, Message, call
from bot.cards.home import build_home, build_people_options
from bot.slack.dispatcher import AuthorizedRequest
from bot.slack.sending import publish_home
from bot.slack.workspace import Workspace
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.lookup import near_people
from keystone_graph.base.text import fold
from keystone_graph.tools.catalog.calls import call_tool
from keystone_graph.tools.treemap import Treemap

LONGEST_SEARCH = 100


class Home:
    def __init__(self, keystone: KeystoneApp, workspace: Workspace) -> None:
        self._keystone = keystone
        self._client = workspace.client

    def handle_open(self, authorized: AuthorizedRequest, note: str | None = None) -> None:
        """Opening the tab starts with nobody picked, in case the screen is being shared."""
        incoming, context = authorized.incoming, authorized.request.context
        picked = map(
            context.directory.follow_person, incoming.home.leavers if incoming.home else ()
        )
        leavers = [person.id for person in picked if person]
        overview = call_tool(context, call("overview"))
        treemap = call_tool(context, call("module_wall", people=leavers))
        what_if = call_tool(context, call("what_if_leaves", people=leavers)) if leavers else None
        plans = call_tool(context, call("list_plans"))
        assert isinstance(treemap.data, Treemap)
        visit = incoming.home.visit if incoming.home else ""
        view = build_home(
            overview,
            treemap.data,
            what_if,
            plans,
            authorized.authorization.orgs,
            note,
            visit,
            is_planner=context.viewer.is_planner,
        )
        results = [one for one in (overview, treemap, what_if, plans) if one]
        shown = Reply("answered", "command", Message("", view["blocks"]), results)
        audit.record_reply(self._keystone, authorized.request, "home", shown)
        publish_home(self._client, incoming.user, view)

    def handle_search(self, authorized: AuthorizedRequest) -> list[Block]:
        """The most recently active first. Availability plays no part, since it is private."""
        context, text = authorized.request.context, fold(authorized.incoming.text[:LONGEST_SEARCH])
        directory, words = context.directory, text.removeprefix("@").split()
        found = {
            person.id: person
            for name, people in directory.people_by_name.items()
            if all(word in name for word in words)
            for person in people
        }
        ids = sorted(found, key=lambda one: (-found[one].last, one))
        matches = ids or near_people(directory, text)
        return build_people_options([named(context.snapshot, one) for one in matches])
