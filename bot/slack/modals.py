"""The modal that a request may open, fill in again or submit, each within Slack's three seconds."""

import secrets
import time
from collections.abc import Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any

from slack_sdk import WebClient

from bot.cards.card import Block
from bot.cards.markup import one_line
from bot.cards.modal import block_of, build_modal_notice
from bot.slack.client import SlackFailed, calling_slack
from bot.slack.workers import Workers

SUBMIT_SECONDS = 2.2
LOADING = "One moment…"
WORKING = "Working on it. You can close this: the result comes as a message."
DONE = "Done. The result is in the conversation, or in Keystone's Messages tab."


class Modal:
    """That of a request which has none. False means that a message has to say it instead."""

    def show(self, view: Block) -> bool:
        return False

    def refuse(self, text: str, field: str | None = None) -> bool:
        return False

    def end(self) -> None:
        """All that there is to say has been said, or comes as a message."""


class Opening(Modal):
    """After a command or a press, whose trigger opens one view."""

    def __init__(self, client: WebClient, trigger: str) -> None:
        self._client, self._trigger = client, trigger
        self._loading: Future[str | None] | None = None

    def open_empty(self, workers: Workers) -> None:
        """The queue and the access check can outlast the trigger, so this goes before both."""
        self._loading = workers.start(partial(self._open, build_modal_notice(LOADING)))

    def show(self, view: Block) -> bool:
        return self._replace_loading(view) if self._loading else bool(self._open(view))

    def refuse(self, text: str, field: str | None = None) -> bool:
        return self._replace_loading(build_modal_notice(text))

    def end(self) -> None:
        self._replace_loading(build_modal_notice(DONE))

    def _open(self, view: Block) -> str | None:
        with suppress(SlackFailed), calling_slack():
            return str(self._client.views_open(trigger_id=self._trigger, view=view)["view"]["id"])
        return None

    def _replace_loading(self, view: Block) -> bool:
        loading, self._loading = self._loading, None
        view_id = loading.result() if loading else None
        return bool(view_id) and _update(self._client, view, view_id=view_id)


class Refilling(Modal):
    """Whatever goes wrong, the form stays as it is. Its submission will say why."""

    def __init__(self, client: WebClient, shown: Mapping[str, Any]) -> None:
        self._client, self._shown = client, shown

    def show(self, view: Block) -> bool:
        _update(self._client, view, view_id=self._shown["id"])
        return True

    def refuse(self, text: str, field: str | None = None) -> bool:
        return True


class Submitting(Modal):
    """The ack says how it went. Work that takes longer goes on behind a view of its own."""

    def __init__(self, client: WebClient, shown: Mapping[str, Any]) -> None:
        self._client, self._shown = client, shown
        self._deadline = time.monotonic() + SUBMIT_SECONDS
        self._name = secrets.token_hex(12)
        self._ack: Future[Block] = Future()
        self._has_ended = False

    def ack(self) -> Block:
        with suppress(TimeoutError):
            self._ack.result(self._deadline - time.monotonic())
        self._settle({"response_action": "push", "view": self._last_view(WORKING)})
        return self._ack.result()

    def refuse(self, text: str, field: str | None = None) -> bool:
        if self._has_ended:
            return False
        self._has_ended = True
        errors = {block_of(self._shown, field): one_line(text, 2000)}
        # Closing this one leads back to the form, with all that was entered.
        late = build_modal_notice(text, close="Back") | {"external_id": self._name}
        return self._settle({"response_action": "errors", "errors": errors}) or _update(
            self._client, late, external_id=self._name
        )

    def end(self) -> None:
        if not (self._has_ended or self._settle({"response_action": "clear"})):
            _update(self._client, self._last_view(DONE), external_id=self._name)
        self._has_ended = True

    def _last_view(self, text: str) -> Block:
        return build_modal_notice(text) | {"external_id": self._name, "clear_on_close": True}

    def _settle(self, ack: Block) -> bool:
        """False if the ack has been given."""
        with suppress(InvalidStateError):
            self._ack.set_result(ack)
            return True
        return False


def _update(client: WebClient, view: Block, **which: Any) -> bool:
    with suppress(SlackFailed), calling_slack():
        client.views_update(view=view, **which)
        return True
    return False
