"""Most of a command's time goes into imports, so these tests hold them down."""

import subprocess
import sys

import pytest

PROGRAM = """
import sys
from bot.cli.app import main
try:
    main()
finally:
    print(*sys.modules)
"""
NEVER_NEEDED = ("anthropic", "dotenv", "httpx", "opentelemetry", "PIL", "slack_sdk")
NOT_FOR_A_SLASH_FORM = (
    *("numpy", "rapidfuzz", "bot.assistant.router", "bot.assistant.reading.mentions"),
    *("keystone_graph.ingest", "keystone_graph.reports", "keystone_graph.plans.handover"),
)


def imported_by(*arguments):
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM, *arguments], text=True)
    return set(printed.splitlines()[-1].split())


def within(package, modules):
    return {name.split(".")[-1] for name in modules if name.rpartition(".")[0] == package}


@pytest.mark.parametrize("question", ["keystones", "overview", "whatif ada", "help"])
def test_a_slash_form_imports_only_what_it_uses(world, question):
    modules = imported_by("ask", question)
    assert modules.isdisjoint([*NEVER_NEEDED, *NOT_FOR_A_SLASH_FORM])
    tools = within("keystone_graph.tools", modules)
    assert tools <= {"catalog", "overview", "treemap", "what_if"}
    assert within("bot.cards.answers", modules) <= {"overview", "what_if"}


def test_a_sync_imports_no_tool_and_no_card(world):
    modules = imported_by("sync")
    assert modules.isdisjoint([*NEVER_NEEDED, "keystone_graph.tools", "bot.cards"])


@pytest.mark.parametrize("command", ["ask", "sync"])
def test_the_database_client_is_imported_only_once_the_server_is_starting(command):
    assert "redis" not in imported_by(command, "--help")
