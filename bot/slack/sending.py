"""Puts a card and its files in a conversation that the access check has passed."""

import logging
from collections.abc import Sequence

from slack_sdk import WebClient

from bot.cards.card import Block, File, Message
from bot.cards.render import with_footnote
from bot.cards.splitting import parts_of
from bot.slack.client import SlackFailed, calling_slack

MAX_ALT = 1000

log = logging.getLogger(__name__)


def post_card(client: WebClient, channel: str, message: Message, thread: str | None = None) -> None:
    for part in parts_of(message):
        _post(client, channel, part, thread)


def post_once(client: WebClient, channel: str, message: Message) -> str:
    """Gives the `ts` of one message, in whose thread the rest goes, and so every reply too.

    It raises only if nothing was posted, since whoever tries again would post that twice.
    """
    first, *rest = parts_of(message)
    note = f"Part 1 of {len(rest) + 1}. The rest is in the thread."
    posted = _post(client, channel, with_footnote(first, note) if rest else first, None)
    for part in rest:
        for thread in (posted, None):  # some channels allow no threads
            try:
                _post(client, channel, part, thread)
                break
            except SlackFailed as failure:
                log.warning("A later part of a post to %s failed: %s", channel, failure)
    return posted


def _post(client: WebClient, channel: str, message: Message, thread: str | None) -> str:
    with calling_slack():
        posted = client.chat_postMessage(
            channel=channel,
            thread_ts=thread,
            text=message.text,
            blocks=message.blocks,
            unfurl_links=False,
            unfurl_media=False,
        )
    return str(posted["ts"])


def thread_name(channel: str, ts: str) -> str:
    return f"{channel}:{ts}"


def publish_home(client: WebClient, user: str, view: Block) -> None:
    with calling_slack():
        client.views_publish(user_id=user, view=view)


def upload(
    client: WebClient, channel: str, files: Sequence[File], thread: str | None = None
) -> SlackFailed | None:
    """Gives a failure back rather than raising it, since the card has gone out already."""
    last_failure = None
    for file in files:
        try:
            with calling_slack():
                client.files_upload_v2(
                    channel=channel,
                    thread_ts=thread,
                    file=file.content,
                    filename=file.name,
                    title=file.title,
                    alt_txt=file.alt and file.alt[:MAX_ALT],
                )
        except SlackFailed as failure:
            log.warning("An upload to %s failed: %s", channel, failure)
            last_failure = failure
    return last_failure
