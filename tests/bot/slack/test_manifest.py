"""Holds manifest.yml against the methods and events that the code uses."""

import re
from pathlib import Path

import yaml
from slack_sdk import WebClient

import bot
from bot.slack.scopes import AGENT_SCOPE, BOT_SCOPES
from tests.support.slack_api import SCOPES

SOURCE = Path(bot.__file__).parent
MANIFEST = yaml.safe_load((SOURCE.parent / "manifest.yml").read_text())
CODE = "\n".join(path.read_text() for path in SOURCE.rglob("*.py"))
EVENT_SCOPES = {
    "app_home_opened": None,
    "app_mention": "app_mentions:read",
    "message.im": "im:history",
}


def methods_called():
    names = {name for name in re.findall(r"\.([a-z]+_\w+)\(", CODE) if hasattr(WebClient, name)}
    if "files_upload_v2" in names:
        names ^= {"files_upload_v2", "files_getUploadURLExternal", "files_completeUploadExternal"}
    return {name.replace("_", ".") for name in names}


def test_the_scopes_are_exactly_those_that_the_code_needs():
    needed = {
        "commands",
        *map(EVENT_SCOPES.get, MANIFEST["settings"]["event_subscriptions"]["bot_events"]),
    }
    for scope in (SCOPES[method] for method in methods_called()):
        needed |= set(scope.values()) if isinstance(scope, dict) else {scope}
    if '.get("email")' in CODE:
        needed.add("users:read.email")
    needed -= {None, AGENT_SCOPE}
    assert MANIFEST["oauth_config"]["scopes"]["bot"] == sorted(needed) == list(BOT_SCOPES)


def test_the_events_and_surfaces_are_those_that_are_listened_to():
    settings, features = MANIFEST["settings"], MANIFEST["features"]
    subscribed = {event.split(".")[0] for event in settings["event_subscriptions"]["bot_events"]}
    assert subscribed == set(re.findall(r'bolt\.event\("(\w+)"\)', CODE))
    assert settings["interactivity"]["is_enabled"]
    assert features["app_home"]["home_tab_enabled"]
    [command] = features["slash_commands"]
    assert (command["command"], command["should_escape"]) == ("/keystone", True)
