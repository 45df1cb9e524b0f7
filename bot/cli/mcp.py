"""`keystone mcp`."""

import sys
from typing import Annotated, Literal

import typer

from bot.cli.options import OrgOption, open_keystone
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import printable


def mcp(
    action: Annotated[
        Literal["install"] | None,
        typer.Argument(
            metavar="install",
            help="Do not serve, but register with Claude Code, Claude Desktop and Cursor.",
        ),
    ] = None,
    org: OrgOption = None,
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP, not stdio.")] = False,
    host: Annotated[
        str, typer.Option(help="Any but loopback needs KEYSTONE_MCP_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="With 0, any free port.")] = 8765,
    uninstall: Annotated[
        bool, typer.Option("--uninstall", help="With install: take Keystone out of them.")
    ] = False,
) -> None:
    """Serve the tools to an MCP client, such as Claude Desktop or Claude Code."""
    if action and http:
        raise KeystoneError("install registers a server over stdio. Leave out --http.")
    if action:
        _install(org, uninstall)
        return
    if uninstall:
        raise KeystoneError("--uninstall belongs to install. Run: keystone mcp install --uninstall")

    import uvicorn

    from bot import telemetry
    from bot.mcp import server as mcp_server
    from bot.server.http import address_of, listen_on

    with open_keystone() as keystone:
        telemetry.configure(keystone.settings)
        if not http:
            mcp_server.serve_stdio(keystone, org)
            return
        app = mcp_server.build_http_app(keystone, org, host)
        with listen_on(host, port) as listener:
            print(f"Serving {address_of(listener, host)}/mcp", file=sys.stderr, flush=True)
            uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False)).run([listener])


def _install(org: str | None, uninstall: bool) -> None:
    from bot.app import checked_org_name
    from bot.mcp.install import find_clients, register, server_entry
    from bot.settings import load_settings

    settings = None if uninstall else load_settings()
    entry = server_entry(settings, org and checked_org_name(org)) if settings else None
    clients, failures = find_clients(), []
    if not clients and entry:
        raise KeystoneError(
            "Found none of Claude Code, Claude Desktop and Cursor. "
            "Start one once, or see docs/models.md for other clients."
        )
    if not clients:
        print("Found no client to take Keystone out of.")
    for client in clients:
        try:
            changed = register(client, entry)
        except KeystoneError as error:
            failures.append(f"{client.name}: {error}")
            continue
        if changed:
            said = f"{'added to' if entry else 'removed from'} {client.file}. Restart it."
        else:
            said = "already there." if entry else "was not there."
        print(printable(f"{client.name}: {said}"))
    if settings and settings.env.falkordb_url:
        print('FALKORDB_URL is a secret, so it was not copied. Add it to the "env" of each entry.')
    if failures:
        raise KeystoneError("\n".join(failures))
