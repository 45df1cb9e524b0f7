"""Whether Slack takes the tokens, grants the scopes and knows the ids in the settings."""

from collections.abc import Iterator

from slack_sdk import WebClient

from bot.admin.doctor.result import CheckResult, fault, off, ok, warning
from bot.settings import Settings, secret_value
from bot.slack.client import TIMEOUT_SECONDS, SlackFailed, calling_slack, web_client
from bot.slack.scopes import AGENT_SCOPE, BOT_SCOPES

_NO_SUCH = ("channel_not_found", "user_not_found", "no_such_subteam")


def check_slack(settings: Settings) -> Iterator[CheckResult]:
    env = settings.env
    app_token, signing_secret = (
        secret_value(env.slack_app_token),
        secret_value(env.slack_signing_secret),
    )
    if not (secret_value(env.slack_bot_token) or app_token or signing_secret):
        yield off("SLACK_BOT_TOKEN is not set; the terminal works without it.")
        return
    client = web_client(settings, retry=False)
    client.timeout = TIMEOUT_SECONDS
    try:
        with calling_slack():
            answer = client.auth_test()
    except SlackFailed as failure:
        yield _refused("SLACK_BOT_TOKEN", failure, "the Bot User OAuth Token (xoxb-…)")
        return
    yield ok(f"Signed in to {answer['team']} as {answer['user']}.")

    headers = {name.lower(): value for name, value in answer.headers.items()}
    granted = {scope.strip() for scope in headers.get("x-oauth-scopes", "").split(",")}
    if missing := [f"{scope} ({why})" for scope, why in BOT_SCOPES.items() if scope not in granted]:
        yield fault(
            f"The bot lacks {', '.join(missing)}.",
            "Update the app from manifest.yml, and install it again.",
        )
    yield _way_in(client, app_token, signing_secret)
    yield from _ids(client, settings, has_agent_view=AGENT_SCOPE in granted)


def _refused(name: str, failure: SlackFailed, wanted: str) -> CheckResult:
    if not failure.code.isidentifier():
        return fault(f"Slack gave {failure.code}.", "Check the network and SLACK_API_URL.")
    return fault(
        f"Slack refused {name} ({failure.code}).", f"Set it to {wanted} from the app's settings."
    )


def _way_in(client: WebClient, app_token: str | None, signing_secret: str | None) -> CheckResult:
    if app_token:
        try:
            with calling_slack():
                client.apps_connections_open(app_token=app_token)
        except SlackFailed as failure:
            wanted = "an app-level token (xapp-…) with connections:write"
            return _refused("SLACK_APP_TOKEN", failure, wanted)
        return ok("SLACK_APP_TOKEN opens Socket Mode.")
    if signing_secret:
        return ok("SLACK_SIGNING_SECRET is set; only a request from Slack can try it.")
    return fault(
        "Slack has no way to reach Keystone.",
        "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP.",
    )


def _ids(client: WebClient, settings: Settings, has_agent_view: bool) -> Iterator[CheckResult]:
    slack, access = settings.config.slack, settings.config.access
    channels = [*slack.channels, *(one for pinned in slack.pins.values() for one in pinned)]
    members = [*access.ask, *access.plan, *access.admin, *slack.people]
    for one in sorted({one.strip().upper() for one in channels + members} - {"EVERYONE"}):
        try:
            with calling_slack():
                if one.startswith("S"):
                    client.usergroups_users_list(usergroup=one)
                elif one.startswith(("U", "W")):
                    if client.users_info(user=one)["user"].get("is_restricted") and has_agent_view:
                        yield fault(
                            f"{one} is a guest, and Slack shuts guests out of an agent's app.",
                            "Update the app from manifest.yml, which has no agent view, and "
                            "install it again.",
                        )
                else:
                    yield from _channel(one, client.conversations_info(channel=one)["channel"])
        except SlackFailed as failure:
            if failure.code not in _NO_SUCH:
                yield warning(f"Not every id was checked ({failure.code}).", "Run this again.")
                return
            yield fault(
                f"Slack knows no {one}, which keystone.toml names.",
                "Write the id (C…, U… or S…), not the name. Invite the bot to a private channel.",
            )


def _channel(channel_id: str, channel: dict[str, object]) -> Iterator[CheckResult]:
    name = f"#{channel.get('name', channel_id)}"
    if channel.get("is_ext_shared") or channel.get("is_archived"):
        yield warning(
            f"{name} is archived or shared outside, so Keystone stays out of it.",
            f"Remove {channel_id} from keystone.toml.",
        )
    elif not channel.get("is_member", True):
        yield warning(f"The bot is not in {name}.", "Type there: /invite @Keystone")
