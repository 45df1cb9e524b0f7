"""Answers what is typed or pressed."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.agent.models import configured_models
from bot.assistant.assistant import Assistant, Reply
from bot.assistant.conversations import values_in
from bot.assistant.feedback import is_feedback, offer_to_learn, with_thumbs
from bot.assistant.privacy import Run
from bot.assistant.typed_text import as_written, asks_to_keep
from bot.cards.answers.setup import with_setup_offer
from bot.cards.modal import ModalState, build_modal
from bot.cards.press import DisplayOptions
from bot.cards.render import notice, without_share_button
from bot.slack.client import calling_slack, web_client
from bot.slack.content import Content, content_of, not_kept
from bot.slack.dispatcher import AuthorizedRequest, Dispatcher
from bot.slack.edits import writing_once
from bot.slack.interview import (
    call_in_thread,
    offer_as_answer,
    question_message_of,
    with_offer,
)
from bot.slack.reactions import Reactions
from bot.slack.request import SlackRequest, files_in, tables_in
from bot.slack.status import status_line
from bot.slack.threads import hear_thread
from bot.slack.workspace import Workspace
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import CHANNEL, id_in
from keystone_graph.base.dialogs import Dialog
from keystone_graph.base.errors import DatabaseDown, KeystoneError, Refused, blaming_field
from keystone_graph.base.results import Call, Result
from keystone_graph.db.keys import FOREVER, Keys
from keystone_graph.memory.deliveries import Delivery
from keystone_graph.tools.catalog.calls import call_tool, catalog
from keystone_graph.tools.catalog.declaration import Slot


class QuestionHandler:
    def __init__(
        self,
        keystone: KeystoneApp,
        dispatcher: Dispatcher,
        reactions: Reactions,
        workspace: Workspace,
        after_write: Callable[[], None],
    ) -> None:
        self._keystone = keystone
        self._assistant = Assistant(keystone, run=self._call)
        self._no_retry_client = web_client(keystone.settings, retry=False)
        self._workspace = workspace
        self._dispatch = dispatcher.dispatch
        self._replies = dispatcher.replies
        self._reactions = reactions
        self._access = dispatcher.access
        bot_user = workspace.identity["user_id"]
        self._own_mention = re.compile(rf"<@{re.escape(bot_user)}(?:\|[^<>]*)?>[:,]?[ \xa0]*")
        self._after_write = after_write

    def handle_text(self, authorized: AuthorizedRequest) -> None:
        incoming, org = authorized.incoming, authorized.request.context.org
        if opening := question_message_of(org, incoming):
            handle = partial(self._handle_reply, opening)
            hear_thread(
                self._no_retry_client,
                org,
                incoming,
                lambda reply: self._dispatch(replace(reply, key=""), handle),
            )
        elif not incoming.deleted:
            self._answer(authorized)

    def _handle_reply(self, opening: Delivery, authorized: AuthorizedRequest) -> None:
        incoming, request = authorized.incoming, authorized.request
        content = self._content(incoming)
        if meant := call_in_thread(request, opening, incoming, content.mrkdwn):
            assistant = Assistant(self._keystone, run=writing_once(self._call, incoming))
            with self._reactions.working(incoming):
                self._deliver(authorized, _noting(content, assistant.press(request, meant)))
        elif opening.kind == "answer" and not incoming.deleted:
            self._answer(authorized)
        elif opening.kind != "answer" and content.left_out:
            self._replies.by_dm(incoming, notice(not_kept(content.left_out)))

    def _answer(self, authorized: AuthorizedRequest) -> None:
        incoming, request = authorized.incoming, authorized.request
        question = self._own_mention.sub("", incoming.text)
        is_kept = asks_to_keep(question)
        content = self._content(incoming) if is_kept else Content(question, [])
        offer = None if is_kept else offer_as_answer(request, incoming)
        if offer and (len(question) > self._keystone.config.limits.question_length or not question):
            self._deliver(authorized, offer)
            return
        with self._reactions.working(incoming), self._with_status(incoming) as run:
            answered = Assistant(self._keystone, run=writing_once(run, incoming)).answer(
                request, content.mrkdwn
            )
            reply = _noting(content, with_thumbs(request.context, question, answered))
            has_more = files_in(incoming.content) or tables_in(incoming.content)
            if has_more and not is_kept and values_in(reply.offered, Slot.TEXT):
                reply = _noting(Content(question, ["what came with the message"]), reply)
            if offer and reply.mode != "command":
                reply = with_offer(reply, offer)
            self._deliver(authorized, reply)
        self._offer_to_learn(authorized, reply)

    def _content(self, incoming: SlackRequest) -> Content:
        """Of words that are kept. The bot's name is one of them, unless it calls the bot."""
        if incoming.deleted:
            return Content("", [])
        text = incoming.text
        if incoming.kind == "mention" or self._own_mention.match(text):
            text = self._own_mention.sub("", text, count=1)
        return content_of(self._workspace, text, incoming.content)

    def handle_press(self, authorized: AuthorizedRequest) -> None:
        incoming, request, press = (
            authorized.incoming,
            authorized.request,
            authorized.incoming.press,
        )
        assert press
        if is_feedback(press.calls):
            request = replace(request, thread=None)  # a follow-up is still about the answer
        if press.quote:
            content = self._quoted(incoming, press.quote)
            press.calls[0].args["text"] = as_written(content.mrkdwn, request.person_of).strip()
            self._deliver(authorized, _noting(content, self._assistant.press(request, press)))
            return
        reply = self._assistant.press(request, press)
        refusal = next((one.data.refusal for one in reply.results), None)
        if incoming.entered and refusal:
            with blaming_field("person"):
                raise KeystoneError(refusal)
        if not press.share or authorized.authorization.alone:
            self._deliver(authorized, reply)
            if press.show == DisplayOptions():  # another page of a card is no new reading
                self._offer_to_learn(authorized, reply)
            return
        if not request.context.viewer.may_share(reply.sensitive):
            raise Refused("That answer is private. Only a planner can share it.")
        audit.record_reply(self._keystone, request, "share", reply)
        self._replies.shared(
            incoming, without_share_button(reply.message), authorized.authorization.user.name
        )

    def _quoted(self, incoming: SlackRequest, ts: str) -> Content:
        """Read from Slack again, since a button has no room for the words."""
        with calling_slack():
            found = self._workspace.client.conversations_replies(
                channel=str(incoming.channel), ts=ts
            )
        for message in found["messages"]:
            if (message["ts"], message.get("user")) == (ts, incoming.user):
                return content_of(self._workspace, message.get("text", ""), message)
        raise KeystoneError("That message is gone. Reply in the question's thread.")

    @contextmanager
    def _with_status(self, incoming: SlackRequest) -> Iterator[Run]:
        """Only a model takes long enough to need a status line."""
        if not configured_models(self._keystone.settings):
            yield self._call
            return
        with status_line(self._no_retry_client, incoming, self._reactions.stopping) as announce:

            def run(context: Context, call: Call) -> Result:
                announce(call)
                return self._call(context, call)

            yield run

    def _offer_to_learn(self, authorized: AuthorizedRequest, reply: Reply) -> None:
        if consent := offer_to_learn(authorized.request.context, reply):
            send = (
                self._replies.by_dm if authorized.authorization.alone else self._replies.privately
            )
            send(authorized.incoming, consent)

    def _call(self, context: Context, call: Call) -> Result:
        """A channel that is typed passes the check of one that is picked. An admin may name any,
        so as to stop a digest to a channel that is gone; every post is checked again anyway."""
        named = id_in(str(call.args.get("channel") or ""), CHANNEL)
        if named and not context.viewer.is_admin:
            self._access.authorize_channel(context.caller.id, named, context.org.name)
        return call_tool(context, call)

    def _is_first_answer(self, context: Context) -> bool:
        """To this planner, in an organisation that nobody has set up."""
        key = f"setup-offered:{context.org.name}:{context.caller.id}"
        with suppress(DatabaseDown):
            return not context.directory.marks and Keys(context.org.database).claim(key, 1, FOREVER)
        return False

    def _deliver(self, authorized: AuthorizedRequest, reply: Reply) -> None:
        incoming, context = authorized.incoming, authorized.request.context
        audit.record_reply(self._keystone, authorized.request, incoming.kind, reply)
        for result in reply.results[:1]:
            if isinstance(result.data, Dialog) and not reply.results[1:]:
                state = ModalState(
                    org=context.org.name,
                    asked=result.call,
                    submits=result.data.call,
                    channel=incoming.channel,
                )
                if incoming.modal.show(build_modal(result.data, state)):
                    return
        incoming.modal.end()
        in_the_open = context.viewer.is_in_the_open
        is_a_read = reply.results and not any(result.private for result in reply.results)
        if context.viewer.is_private_planner and is_a_read and self._is_first_answer(context):
            reply = replace(reply, message=with_setup_offer(context.org.name, reply.message))
        try:
            if authorized.authorization.alone:
                self._replies.by_dm(incoming, reply.message)
            elif in_the_open and not reply.private:
                self._replies.in_thread(incoming, without_share_button(reply.message))
            elif context.viewer.may_share(reply.sensitive):
                self._replies.privately(incoming, reply.message)
            else:
                self._replies.privately(incoming, without_share_button(reply.message))
        finally:
            if any(catalog()[result.tool].writes for result in reply.results):
                self._after_write()


def _noting(content: Content, reply: Reply) -> Reply:
    """Says first what of the message was not kept."""
    if not content.left_out:
        return reply
    blocks = [*notice(not_kept(content.left_out)).blocks, *reply.message.blocks]
    return replace(reply, message=replace(reply.message, blocks=blocks))
