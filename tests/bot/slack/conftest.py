from types import SimpleNamespace

import pytest
from slack_sdk.http_retry import builtin_handlers, handler

from bot.slack.scopes import AGENT_SCOPE, BOT_SCOPES
from tests.support.office import Office
from tests.support.slack import FakeSlack


@pytest.fixture
def slack():
    with FakeSlack([*BOT_SCOPES, AGENT_SCOPE]) as slack:
        yield slack
    faults = {call.answer["error"] for call in slack.refused}
    assert not faults & {"missing_scope", "invalid_blocks", "invalid_arguments", "unknown_method"}
    assert not faults & {"msg_blocks_too_long", "used_url"}


@pytest.fixture
def office(slack, make_keystone, world):
    """Not open yet, so that a test can choose its settings."""
    office = Office(slack, make_keystone)
    yield office
    office.close()


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the SDK would have slept before each retry."""
    slept = []
    for module in (builtin_handlers, handler):
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=slept.append))
    return slept
