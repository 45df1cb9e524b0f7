import json
import os
import sys
import threading
from contextlib import contextmanager

import anyio
import httpx2
import pytest
import uvicorn
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from bot.assistant import audit
from bot.mcp.server import build_http_app
from bot.server.http import listen_on
from keystone_graph.base.errors import KeystoneError
from keystone_graph.memory.plan_store import plans_in
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Slot

TOKEN = "a-long-enough-secret"
BY_SLOT = {Slot.PEOPLE: ["ada"], Slot.MODULE: "parser", Slot.TOPIC: "parser", Slot.TEXT: "A note"}
BY_NAME = {"end": "dee", "plan": "P1", "pr": "shop#9", "task": "P1", "state": "back"}
BY_TOOL = {
    "add_person": {"name": "Zoe New", "team": "core"},
    "edit_team": {"team": "core", "action": "add", "people": ["ada"]},
    "export_plan": {"plan": "P1"},
    "mark_module": {"module": "parser", "mark": "critical"},
    "mark_person": {"person": "ada", "standing": "member"},
    "merge_people": {"people": ["cy", "dee"]},
    "show_agenda": {"task": "P1.1"},
    "what_if_moves": {"people": ["ben"], "team": "core"},
}
TURN = {"succession_review": -1, "edit_team": -1, "merge_people": 1}


def arguments(tool):
    wanted = [
        name
        for name, field in tool.args.model_fields.items()
        if field.is_required() or name == "people"
    ]
    return {name: BY_NAME.get(name) or BY_SLOT.get(tool.slot(name), "ada") for name in wanted}


async def call_every_tool(transport):
    async with Client(transport) as client:
        listed = (await client.list_tools()).tools
        assert {one.name for one in listed} == {
            one.name for one in catalog().values() if one.for_models and not one.needs_code
        }
        assert (
            len(json.dumps([one.model_dump(by_alias=True, exclude_none=True) for one in listed]))
            < 40_000
        )
        for tool in sorted(listed, key=lambda one: TURN.get(one.name, 0)):
            declared = catalog()[tool.name]
            result = await client.call_tool(
                tool.name, BY_TOOL.get(tool.name) or arguments(declared)
            )
            assert not result.is_error, (tool.name, result.content)
            assert result.structured_content["tool"] == tool.name
            assert result.structured_content["data"]
            assert tool.annotations.read_only_hint is not declared.writes
        assert (await client.call_tool("what_if_leaves", {})).is_error
    return len(listed) + 1


@contextmanager
def serving(keystone):
    app = build_http_app(keystone, "acme", "127.0.0.1")
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with listen_on("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join()


def test_every_tool_over_stdio_is_audited(keystone, world):
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "bot", "mcp"], env=dict(os.environ)
    )
    made = anyio.run(call_every_tool, command)
    entries = [audit.entry_of(line) for line in audit.read_lines(keystone.database)]
    assert [entry.actor for entry in entries] == ["mcp"] * made
    assert any("person=" in entry.tools[0] for entry in entries)

    async def look(url):
        async with Client(url) as client:
            return (await client.call_tool("list_plans", {})).structured_content["data"]["plans"]

    assert plans_in(world.store, "proposed")
    with serving(keystone) as url:
        assert anyio.run(look, url) == []  # what was made over stdio is not an HTTP client's own


def test_every_tool_over_http_with_a_token(make_keystone, world):
    config = {"mcp": {"http_role": "planner", "http_writes": True}}

    async def call(url):
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}) as http:
            await call_every_tool(streamable_http_client(url, http_client=http))

    with serving(make_keystone(config, keystone_mcp_token=TOKEN)) as url:
        anyio.run(call, url)
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert httpx2.post(url, json={}, headers=headers).status_code == 401


def test_http_is_read_only_and_local_by_default(keystone, world):
    async def call(url):
        async with Client(url) as client:
            assert all(one.annotations.read_only_hint for one in (await client.list_tools()).tools)
            assert (await client.call_tool("note_finding", {"text": "x"})).is_error
            assert (await client.call_tool("handover_brief", {"subject": "ada"})).is_error
            assert not (await client.call_tool("overview", {})).is_error

    with serving(keystone) as url:
        anyio.run(call, url)
        assert httpx2.post(url, json={}, headers={"Host": "elsewhere.test"}).status_code == 421
    with pytest.raises(KeystoneError, match="KEYSTONE_MCP_TOKEN"):
        build_http_app(keystone, "acme", "0.0.0.0")
