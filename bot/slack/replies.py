"""Delivers an answer: to its asker alone, or to the conversation."""

import logging
from contextlib import suppress

from bot.cards.card import Message
from bot.cards.render import notice, with_footnote
from bot.cards.splitting import parts_of
from bot.slack.client import SlackFailed, calling_slack, respond
from bot.slack.request import SlackRequest
from bot.slack.sending import post_card, upload
from bot.slack.workspace import Workspace

MOST_RESPONSES = 3  # of a response_url's five uses; a status line and a notice may need the others

log = logging.getLogger(__name__)


class Replies:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._client = workspace.client

    def privately(self, incoming: SlackRequest, message: Message) -> None:
        """In a channel. Slack cannot attach a file to a private reply, so files go by DM."""
        noted = with_footnote(message, "The file comes by DM.") if message.files else message
        unsent = parts_of(noted)
        try:
            if incoming.response_url and len(unsent) > MOST_RESPONSES:
                self.ephemeral(incoming, notice("That is a long answer, so it comes by DM."))
            else:
                while unsent:
                    self._whisper(incoming, unsent[0])
                    del unsent[0]
        except SlackFailed as failure:
            log.warning("A private reply in %s goes by DM: %s", incoming.channel, failure)
        for part in unsent:
            post_card(self._client, self._workspace.dm_with(incoming.user), part)
        if message.files:
            try:
                failure_to_upload = upload(
                    self._client, self._workspace.dm_with(incoming.user), message.files
                )
            except SlackFailed as failure:
                failure_to_upload = failure
            if failure_to_upload:
                self.ephemeral(incoming, _not_uploaded(failure_to_upload))

    def by_dm(self, incoming: SlackRequest, message: Message) -> None:
        """For a request in the DM with the bot, or on Home."""
        if incoming.unseen_dm:
            self.privately(incoming, message)
            return
        channel = incoming.channel or self._workspace.dm_with(incoming.user)
        post_card(self._client, channel, message, incoming.thread)
        if failure := upload(self._client, channel, message.files, incoming.thread):
            post_card(self._client, channel, _not_uploaded(failure), incoming.thread)

    def in_thread(self, incoming: SlackRequest, message: Message) -> None:
        try:
            self._openly(incoming, message, incoming.thread or incoming.message)
        except SlackFailed as failure:
            if not failure.lasting:
                raise
            self.privately(incoming, with_footnote(message, f"I cannot post there. {failure}"))

    def shared(self, incoming: SlackRequest, message: Message, sharer: str) -> None:
        self._openly(incoming, with_footnote(message, f"Shared by {sharer}"), incoming.thread)
        if incoming.response_url:
            with suppress(SlackFailed):
                respond(incoming.response_url, delete_original=True)

    def ephemeral(self, incoming: SlackRequest, message: Message) -> None:
        """Seen by the asker alone, so it is safe where nothing may be posted."""
        for part in parts_of(message):
            self._whisper(incoming, part)

    def _whisper(self, incoming: SlackRequest, message: Message) -> None:
        if incoming.response_url:
            respond(
                incoming.response_url,
                response_type="ephemeral",
                replace_original=False,
                thread_ts=incoming.thread,
                text=message.text,
                blocks=message.blocks,
            )
            return
        assert incoming.channel
        with calling_slack():
            # Not under a mention that has no replies yet: Slack would not show that thread.
            self._client.chat_postEphemeral(
                channel=incoming.channel,
                user=incoming.user,
                thread_ts=incoming.thread,
                text=message.text,
                blocks=message.blocks,
            )

    def _openly(self, incoming: SlackRequest, message: Message, thread: str | None) -> None:
        assert incoming.channel
        try:
            post_card(self._client, incoming.channel, message, thread)
        except SlackFailed as refusal:
            parts, url = parts_of(message), incoming.response_url
            if refusal.code != "not_in_channel" or not url or len(parts) > MOST_RESPONSES:
                raise
            for part in parts:
                respond(
                    url,
                    response_type="in_channel",
                    replace_original=False,
                    text=part.text,
                    blocks=part.blocks,
                )
        if failure := upload(self._client, incoming.channel, message.files, thread):
            self.ephemeral(incoming, _not_uploaded(failure))


def _not_uploaded(failure: SlackFailed) -> Message:
    return notice(f"The file could not be uploaded. {failure}")
