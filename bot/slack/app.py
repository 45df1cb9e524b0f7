"""The Bolt app. A listener only reads its payload and acks; the dispatcher does the rest."""

import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from slack_bolt import Ack, App, BoltResponse

from bot.app import KeystoneApp
from bot.assistant.slash import may_open_dialog
from bot.cards.home import PICK_LEAVERS, PICK_PREFIX
from bot.cards.modal import DIALOG
from bot.cards.press import ACTION_PREFIX
from bot.settings import secret_value
from bot.slack import request as payloads
from bot.slack.catch_up import CatchUp
from bot.slack.client import web_client
from bot.slack.dispatcher import AuthorizedRequest, Dispatcher, Unheard
from bot.slack.home import Home
from bot.slack.modals import Modal, Opening, Refilling, Submitting
from bot.slack.pending import PendingQuestions
from bot.slack.questions import QuestionHandler
from bot.slack.reactions import Reactions
from bot.slack.request import Payload, SlackRequest
from bot.slack.shortcut import KEEP_THREAD, ThreadKeeper, read_shortcut
from bot.slack.suggestions import suggest_prompts
from bot.slack.workers import Workers
from bot.slack.workspace import Workspace
from keystone_graph.base.errors import KeystoneError
from keystone_graph.tools.catalog.index import outlines

THREADS = 64  # most of them wait for a model or for Slack
MOST_WAITING = 1000
SEARCH_SECONDS = 2.5
BUSY = "Keystone is busy or restarting. Ask again in a moment."
SENT_BY_DM = "✉️ The answer is in the Messages tab."


class SlackApp:
    def __init__(
        self, keystone: KeystoneApp, workspace: Workspace, after_write: Callable[[], None]
    ) -> None:
        self._dispatcher = Dispatcher(keystone, workspace)
        self._no_retry_client = web_client(keystone.settings, retry=False)
        self._home = Home(keystone, workspace)
        self.pending = PendingQuestions(keystone, workspace, self._dispatcher)
        self._reactions = Reactions(self._no_retry_client)
        self._questions = QuestionHandler(
            keystone, self._dispatcher, self._reactions, workspace, after_write
        )
        self.catch_up = CatchUp(keystone, workspace, self._hear)
        self._workers = Workers("answer", THREADS, MOST_WAITING)
        # Apart, so that a rate limit on what nobody asked for holds up no answer.
        self._openers = Workers("modal", 4, 20)  # apart, since a trigger cannot wait
        self._viewers = Workers("home", 8, MOST_WAITING)
        self._suggesters = Workers("suggest", 1, 10)
        self._searchers = Workers("search", 4, 20)  # apart, so that slow answers never block them
        # Below this level Bolt logs whole payloads, which hold what people asked.
        quiet = logging.getLogger("slack_bolt")
        quiet.setLevel(logging.ERROR)
        # Given this and its secret, Bolt turns to OAuth and drops the bot token, with no way out.
        os.environ.pop("SLACK_CLIENT_ID", None)
        self.bolt = bolt = App(
            name="keystone",
            logger=quiet,
            client=workspace.client,
            signing_secret=secret_value(keystone.settings.env.slack_signing_secret) or "",
            process_before_response=True,  # so that no ack queues behind other work
            attaching_conversation_kwargs_enabled=False,
        )
        text, home = self._questions.handle_text, self._home.handle_open
        bolt.command(re.compile("/.+"))(self._listener(payloads.read_command, text))
        bolt.event("app_mention")(self._listener(payloads.read_message, text))
        bolt.event("message")(self._listener(payloads.read_message, text))
        bolt.event("app_home_opened")(self._listener(payloads.read_home_opened, self._handle_open))
        bolt.action(re.compile(f"^{PICK_PREFIX}"))(self._listener(payloads.read_home_pick, home))
        bolt.action(re.compile(f"^{ACTION_PREFIX}"))(
            self._listener(payloads.read_press, self._handle_press)
        )
        keep = ThreadKeeper(keystone, workspace).handle
        bolt.message_shortcut(KEEP_THREAD)(self._listener(read_shortcut, keep))
        bolt.action(DIALOG)(self._listener(payloads.read_refill, self._questions.handle_press))
        bolt.view(DIALOG)(self._listener(payloads.read_submission, self._handle_press))
        for picker in (PICK_LEAVERS, DIALOG):
            bolt.options(picker)(self._search)

    def finish(self) -> None:
        """Returns once every request that was acknowledged has had its reply."""
        self._workers.finish()
        self._openers.finish()
        self._viewers.finish()
        self._suggesters.finish()
        self._searchers.finish()
        self._reactions.finish()
        self.pending.finish()

    def _listener(
        self,
        read: Callable[[Payload], SlackRequest | None],
        handle: Callable[[AuthorizedRequest], None],
    ) -> Callable[..., BoltResponse]:
        def listen(ack: Ack, body: Payload) -> BoltResponse:
            incoming = read(body)
            if incoming is None:
                return ack()
            modal = self._modal_for(incoming, body)
            incoming = replace(incoming, modal=modal)
            end = self.pending.note(incoming)

            def work() -> None:
                heard = False
                try:
                    with suppress(Unheard):
                        self._dispatcher.dispatch(incoming, handle)
                        heard = True
                finally:
                    end(heard)
                    modal.end()

            is_taken = (self._viewers if incoming.kind == "home" else self._workers).start(work)
            if not is_taken:
                end(True)
                modal.refuse(BUSY)
            if isinstance(modal, Submitting):
                return ack(**modal.ack())
            if is_taken:
                return ack()
            # Slack sends an event again if it gets no ack, perhaps to another replica.
            return ack(BUSY) if incoming.kind == "command" else BoltResponse(status=503)

        return listen

    def _modal_for(self, incoming: SlackRequest, body: Payload) -> Modal:
        client = self._no_retry_client
        if incoming.kind in ("submission", "refill"):
            return (Refilling if incoming.kind == "refill" else Submitting)(client, body["view"])
        if incoming.kind not in ("command", "press"):
            return Modal()
        opening = Opening(client, body["trigger_id"])
        with suppress(KeystoneError):  # a button that no longer works, as the dispatcher will say
            pressed = incoming.press and outlines().get(incoming.press.calls[0].tool)
            if pressed.opens_dialog if pressed else may_open_dialog(incoming.text):
                opening.open_empty(self._openers)
        return opening

    def _hear(self, reply: SlackRequest) -> None:
        with suppress(Unheard):
            self._dispatcher.dispatch(reply, self._questions.handle_text)

    def _search(self, ack: Ack, body: Payload) -> None:
        """Here the ack is the answer, so it waits, but never past Slack's three seconds."""
        incoming, options = payloads.read_search(body), None
        if search := self._searchers.start(
            lambda: self._dispatcher.dispatch(incoming, self._home.handle_search)
        ):
            with suppress(TimeoutError):
                options = search.result(SEARCH_SECONDS)
        ack(options=options or [])

    def _handle_open(self, authorized: AuthorizedRequest) -> None:
        if authorized.incoming.messages_tab:
            self._suggesters.start(lambda: suggest_prompts(self._no_retry_client, authorized))
        else:
            self._home.handle_open(authorized)

    def _handle_press(self, authorized: AuthorizedRequest) -> None:
        self._questions.handle_press(authorized)
        press = authorized.incoming.press
        if authorized.incoming.home and press and not outlines()[press.calls[0].tool].opens_dialog:
            self._home.handle_open(authorized, SENT_BY_DM)
