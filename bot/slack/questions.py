"""Answers what is typed or pressed."""

import re
from collections.abc import Callable

from bot import audit
from bot.assistant import Assistant, Reply
from bot.service import Keystone
from bot.slack.desk import Admitted
from bot.slack.discretion import is_discreet, may_share, without_share_button
from bot.slack.replies import Replies
from keystone_graph.catalog.calls import catalog
from keystone_graph.catalog.context import Audience
from keystone_graph.errors import Refused

# Here alone a mention means the Slack user, and not the person whom they are in the graph.
_LINK_FOR = re.compile(r"^((?:un)?link\b.* for )<@(\w+)(?:\|[^<>]*)?>$", re.IGNORECASE)


class Questions:
    def __init__(
        self, keystone: Keystone, replies: Replies, bot_user: str, after_write: Callable[[], None]
    ) -> None:
        self._keystone = keystone
        self._access = keystone.config.access
        self._assistant = Assistant(keystone)
        self._replies = replies
        self._own_mention = re.compile(rf"<@{re.escape(bot_user)}(?:\|[^<>]*)?>[:,]?[ \xa0]*")
        self._after_write = after_write

    def handle_text(self, admitted: Admitted) -> None:
        visit = admitted.visit
        with self._replies.working(visit):
            text = _LINK_FOR.sub(r"\1\2", self._own_mention.sub("", visit.text).strip())
            self._deliver(admitted, self._assistant.answer(admitted.request, text))

    def handle_press(self, admitted: Admitted) -> None:
        visit, request, press = admitted.visit, admitted.request, admitted.visit.press
        assert press
        reply = self._assistant.press(request, press)
        if not press.share or admitted.admission.alone:
            self._deliver(admitted, reply)
            return
        if not may_share(self._access, request.context, reply):
            raise Refused("That answer is private. Only a planner can share it.")
        audit.record_reply(self._keystone, request, "share", reply)
        self._replies.shared(
            visit, without_share_button(reply.message), admitted.admission.user.name
        )

    def _deliver(self, admitted: Admitted, reply: Reply) -> None:
        visit, context = admitted.visit, admitted.request.context
        audit.record_reply(self._keystone, admitted.request, visit.way, reply)
        in_the_open = context.audience is Audience.CHANNEL
        try:
            if admitted.admission.alone:
                self._replies.by_dm(visit, reply.message)
            elif in_the_open and not is_discreet(self._access, context, reply):
                self._replies.in_thread(visit, without_share_button(reply.message))
            elif may_share(self._access, context, reply):
                self._replies.privately(visit, reply.message)
            else:
                self._replies.privately(visit, without_share_button(reply.message))
        finally:
            if any(catalog()[result.tool].writes for result in reply.results):
                self._after_write()
