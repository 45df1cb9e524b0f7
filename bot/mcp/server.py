"""The catalog as an MCP server, over stdio or streamable HTTP."""

import hmac
import ipaddress
import json
import logging
import re
import uuid
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.agent.prompt import model_text, offered_to, read_prompt, schema_of
from bot.mcp.paging import pages_of
from bot.mcp.resources import JSON, list_resources, read_resource
from bot.settings import secret_value
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Call, Result
from keystone_graph.base.text import sanitize
from keystone_graph.tools.catalog.calls import BadCall, call_tool
from keystone_graph.tools.catalog.declaration import Tool

SHORTEST_TOKEN = 16
MAX_REQUEST_BYTES = 100_000

log = logging.getLogger(__name__)


def build_server(keystone: KeystoneApp, org_name: str | None, *, http: bool) -> Server[Any]:
    settings, org = keystone.config.mcp, keystone.org(org_name)
    role = Role[(settings.http_role if http else settings.stdio_role).upper()]
    # Two callers, so that what a planner keeps over stdio is not an HTTP client's own.
    caller = Caller("mcp-http" if http else "mcp", role)
    viewer = Viewer(caller, Audience.PRIVATE)
    may_write = settings.http_writes or not http
    offered = offered_to(role, org.models_read_code)
    tools = {tool.name: tool for tool in offered if may_write or not tool.writes}
    listed = types.ListToolsResult(tools=[_described(tool) for tool in tools.values()])

    def run(call: Call) -> types.CallToolResult:
        outcome, done = "failed", call.tool
        try:
            if call.tool not in tools:
                raise Refused(f"No tool called {call.tool[:50]} is offered here. List the tools.")
            page = 1 if tools[call.tool].writes else _page_of(call)
            result = call_tool(Context(org, viewer), call)
            outcome, done = result.outcome, audit.describe(result)
            return _paged(result, page, tools[call.tool].writes)
        except KeystoneError as error:
            outcome = (
                "refused"
                if isinstance(error, Refused)
                else "bad_call"
                if isinstance(error, BadCall)
                else outcome
            )
            return _failed(sanitize(str(error)))
        except Exception:
            reference = uuid.uuid4().hex[:8]
            log.exception("An MCP call failed", extra={"reference": reference})
            return _failed(f"Something went wrong. Keystone's log has it under {reference}.")
        finally:
            audit.record(
                keystone,
                actor=caller.id,
                action="mcp",
                org=org.name,
                tools=[done],
                outcome=outcome,
            )

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return listed

    async def call(
        _: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(
            run, Call(tool=params.name, args=params.arguments or {})
        )

    def read(uri: str) -> types.ReadResourceResult:
        outcome = "failed"
        try:
            text = read_resource(Context(org, viewer), uri)
            outcome = "answered"
        except KeystoneError as error:
            raise MCPError(types.INVALID_PARAMS, sanitize(str(error))) from None
        finally:
            audit.record(
                keystone, actor=caller.id, action="mcp", org=org.name, tools=[uri], outcome=outcome
            )
        contents = types.TextResourceContents(uri=uri, text=text, mime_type=JSON)
        return types.ReadResourceResult(contents=[contents])

    async def on_list(_: ServerRequestContext[Any], __: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=list_resources(Context(org, viewer)))

    async def on_read(
        _: ServerRequestContext[Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        return await anyio.to_thread.run_sync(read, params.uri)

    return Server(
        "keystone",
        version=version("keystone-bot"),
        instructions=read_prompt("mcp.md"),
        on_list_tools=list_tools,
        on_call_tool=call,
        on_list_resources=on_list,
        on_read_resource=on_read,
    )


def serve_stdio(keystone: KeystoneApp, org: str | None) -> None:
    server = build_server(keystone, org, http=False)

    async def serve() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)


def build_http_app(keystone: KeystoneApp, org: str | None, host: str) -> ASGIApp:
    token = secret_value(keystone.settings.env.keystone_mcp_token)
    if not token and not _is_loopback(host):
        raise KeystoneError(
            f"Other machines can reach {host}. Set KEYSTONE_MCP_TOKEN to a long random secret, "
            "or leave --host out."
        )
    if token and len(token) < SHORTEST_TOKEN:
        raise KeystoneError(
            f"KEYSTONE_MCP_TOKEN is too short. Use {SHORTEST_TOKEN} characters or more."
        )
    # With no token, only the Host and Origin checks keep a web page from calling in.
    names = ["localhost", "127.0.0.1", "[::1]", host]
    security = TransportSecuritySettings(
        enable_dns_rebinding_protection=not token,
        allowed_hosts=[f"{name}:*" for name in names],
        allowed_origins=[f"http://{name}:*" for name in names],
    )
    app = build_server(keystone, org, http=True).streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=MAX_REQUEST_BYTES,
        transport_security=security,
    )
    return _behind_token(app, token) if token else app


def _behind_token(app: ASGIApp, token: str) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(
                given.strip().encode(), token.encode()
            ):
                refusal = JSONResponse(
                    {"error": "invalid_token"}, 401, {"WWW-Authenticate": "Bearer"}
                )
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _page_of(call: Call) -> int:
    """Takes `page` out of the arguments, since it is the server's and not the tool's."""
    page = call.args.pop("page", None)
    if page is not None and not re.fullmatch(r"[1-9][0-9]{0,5}", str(page)):
        raise BadCall("page must be a whole number, from 1.")
    return int(page or 1)


def _paged(result: Result, number: int, wrote: bool) -> types.CallToolResult:
    pages = pages_of(result.model_dump(mode="json"))
    if number > len(pages):
        raise BadCall(f"That result ends at page {len(pages)}.")
    page = pages[number - 1]
    if len(pages) > 1:
        place = {"number": number, "of": len(pages)}
        last = max(1, sum(bool(one["data"]) for one in pages))
        name = "cut_write" if wrote else "next_page" if number < len(pages) else "last_page"
        note = model_text(name, tool=result.tool, next=number + 1, last=last, **place)
        page = {"page": place | {"note": note}} | page
    short = {key: value for key, value in page.items() if key not in ("path", "sources")}
    text = json.dumps(short, ensure_ascii=False, separators=(",", ":"))
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=page)


def _described(tool: Tool) -> types.Tool:
    """A client hands the whole list to its model, so the shape of a result is only outlined."""
    takes, gives = schema_of(tool), {"type": "object", "required": [*Result.model_fields]}
    if not tool.writes:
        page = {"type": "integer", "minimum": 1, "description": model_text("page_argument")}
        takes["properties"]["page"] = page
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=takes,
        output_schema=gives,
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes, destructive_hint=False, open_world_hint=False
        ),
    )


def _failed(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
