"""Slack's clients, set to obey Retry-After, and their failures as one kind of error."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from typing import Any

from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.http_retry.builtin_handlers import (
    ConnectionErrorRetryHandler,
    RateLimitErrorRetryHandler,
    ServerErrorRetryHandler,
)

from bot.settings import Settings, secret_value
from keystone_graph.base.errors import KeystoneError

RETRIES = 4
TIMEOUT_SECONDS = 15
NO_RETRY_TIMEOUT_SECONDS = 2

# Every other error stays until a person acts.
_PASSING = re.compile(
    r"no connection|bad answer|HTTP (?:408|429|5..)|rate_?limited|internal_error|fatal_error"
    r"|service_unavailable|request_timeout|team_added_to_org|org_login_required"
)
_CURES = {
    "invalid_auth": "Check the tokens against the app's settings.",
    "not_allowed_token_type": "SLACK_BOT_TOKEN takes xoxb-…, and SLACK_APP_TOKEN takes xapp-….",
    "token_revoked": "Install the app again, and set its new token.",
    "account_inactive": "Install the app again, and set its new token.",
    "missing_scope": "Update the app from manifest.yml and install it again.",
    "not_in_channel": "Invite the bot to the channel: /invite @Keystone",
    "channel_not_found": "Invite the bot to the channel: /invite @Keystone",
    "is_archived": "Choose a channel that is not archived.",
    "restricted_action": "Ask a workspace admin to let the bot post there.",
    "restricted_action_read_only_channel": "Ask an admin to let the bot post in that channel.",
    "restricted_action_thread_only_channel": "Choose a channel that takes new messages.",
    "restricted_action_thread_locked": "Ask outside that thread, which is locked.",
    "messages_tab_disabled": "Update the app from manifest.yml, which turns its Messages tab on.",
    "app_access_restricted": "Ask a workspace admin to open the app to that user.",
    "no_such_subteam": "Correct the user group's id under [access] in the settings.",
    "user_not_found": "Check the user's id.",
    "user_disabled": "Choose someone whose account is active.",
}


class SlackFailed(KeystoneError):
    def __init__(self, code: str) -> None:
        self.code = code
        self.lasting = not _PASSING.fullmatch(code)
        cure = "Ask a workspace admin to look into it." if self.lasting else "Try again soon."
        super().__init__(f"A call to Slack failed ({code}). {_CURES.get(code, cure)}")


@contextmanager
def calling_slack() -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        answer = getattr(error.response, "data", None)
        code = answer.get("error") if isinstance(answer, dict) else None
        # For an answer that is not JSON, such as a proxy's, the SDK puts the whole page here.
        raise SlackFailed(code if code and code.isidentifier() else "bad answer") from None
    except (SlackClientError, OSError, HTTPException):
        raise SlackFailed("no connection") from None


def web_client(settings: Settings, *, retry: bool = True) -> WebClient:
    """One that is not `retry` is for calls that are not worth delaying an answer for."""
    token = secret_value(settings.env.slack_bot_token)
    if not token:
        raise KeystoneError(
            "SLACK_BOT_TOKEN is not set. Install the app from manifest.yml and set its bot token "
            "(xoxb-…); see docs/slack.md."
        )
    return WebClient(token, base_url=settings.env.slack_api_url, **_patience(retry))


def respond(response_url: str, *, retry: bool = True, **body: Any) -> None:
    with calling_slack():
        client = WebhookClient(response_url, **_patience(retry))
        answer = client.send_dict({key: value for key, value in body.items() if value is not None})
    if answer.status_code != 200:
        raise SlackFailed(f"HTTP {answer.status_code}")


def tidy_up(call: Callable[[], object], stopping: threading.Event) -> None:
    """Takes back something cosmetic. It waits out a rate limit, unless the server is stopping."""
    with suppress(SlackFailed), calling_slack():
        for _ in range(1 + RETRIES):
            try:
                call()
                return
            except SlackApiError as error:
                headers = getattr(error.response, "headers", {})
                wait = str(headers.get("Retry-After") or headers.get("retry-after"))
                if not wait.isdigit() or stopping.wait(int(wait)):
                    return


def _patience(retry: bool) -> dict[str, Any]:
    if not retry:
        return {"timeout": NO_RETRY_TIMEOUT_SECONDS, "retry_handlers": []}
    kinds = (RateLimitErrorRetryHandler, ServerErrorRetryHandler, ConnectionErrorRetryHandler)
    handlers = [kind(max_retry_count=RETRIES) for kind in kinds]
    return {"timeout": TIMEOUT_SECONDS, "retry_handlers": handlers}
