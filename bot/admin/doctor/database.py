"""Whether FalkorDB keeps what it is given and answers in full."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import redis

from bot.admin.doctor.result import CheckResult, fault, ok, warning
from bot.app import KeystoneApp
from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db.database import LONG_QUERY_SECONDS, Database
from keystone_graph.db.query import Query
from keystone_graph.db.scratch import scratch_graph

LOW_DISK_BYTES = 500_000_000
OLDEST_TRIED = 41603  # 4.16.3
MAJOR_TRIED = 4
SHORTEST_QUEUE = 200
PROBE = Query("probe", "Shows that the server takes a write.", "CREATE ()")


def check_database(keystone: KeystoneApp) -> Iterator[CheckResult]:
    database, home = keystone.database, keystone.settings.home
    if not database.embedded:
        yield from _version(database)  # first, since it may explain whatever follows
    with scratch_graph(database.graph("doctor")) as scratch:
        scratch.write(PROBE)
    yield ok(f"{database.title} answers and takes writes.")
    if home.exists() and (free := shutil.disk_usage(home).free) < LOW_DISK_BYTES:
        yield warning(f"{home} has only {free // 1_000_000} MB free.", "Free some space.")
    if database.embedded:
        return
    try:
        yield from _module_settings(dict(database.command("GRAPH.CONFIG", "GET", "*")))
        yield from _server_settings(database)
    except (redis.ResponseError, DatabaseDown, KeyError):
        yield warning(
            "The server does not show all its settings.",
            "Compare them by hand with those in docs/operations.md.",
        )


def _version(database: Database) -> Iterator[CheckResult]:
    modules = []
    with suppress(redis.ResponseError, DatabaseDown):
        modules = database.command("INFO").get("modules", [])
    for version in (module["ver"] for module in modules if module["name"] == "graph"):
        if version < OLDEST_TRIED:
            yield warning("This FalkorDB is older than any tried.", "Upgrade to 4.16.3 or later.")
        elif (major := version // 10_000) > MAJOR_TRIED:
            yield warning(
                f"Keystone is untried on FalkorDB {major}, where answers may be incomplete.",
                f"Run FalkorDB {MAJOR_TRIED}, as compose.yml does, and not the tag `latest`.",
            )


def _in_module(setting: str) -> str:
    return f"Start the FalkorDB module with {setting} (in Docker, through FALKORDB_ARGS)."


def _in_server(option: str) -> str:
    return f"Start the server with {option} (in Docker, through REDIS_ARGS)."


def _module_settings(config: dict[str, Any]) -> Iterator[CheckResult]:
    if config["RESULTSET_SIZE"] >= 0:
        yield fault(
            f"RESULTSET_SIZE cuts results off at {config['RESULTSET_SIZE']:,} rows.",
            _in_module("RESULTSET_SIZE -1"),
        )
    if config["EFFECTS_THRESHOLD"]:
        yield fault(
            f"EFFECTS_THRESHOLD is {config['EFFECTS_THRESHOLD']}, so a restart runs queries "
            "again, which can take minutes.",
            _in_module("EFFECTS_THRESHOLD 0"),
        )
    limit = _in_module("TIMEOUT_MAX 3600000 and no TIMEOUT")
    if 0 < config["TIMEOUT_MAX"] < LONG_QUERY_SECONDS * 1000:
        yield fault(f"TIMEOUT_MAX {config['TIMEOUT_MAX']} is too short for a sync.", limit)
    elif not (config["TIMEOUT_MAX"] or config["TIMEOUT_DEFAULT"]):
        old = f"TIMEOUT is {config['TIMEOUT']} and " if config["TIMEOUT"] else ""
        yield warning(f"{old}TIMEOUT_MAX is not set, so writes have no time limit.", limit)
    if 0 < config["MAX_QUEUED_QUERIES"] < SHORTEST_QUEUE:
        yield warning(
            f"MAX_QUEUED_QUERIES is {config['MAX_QUEUED_QUERIES']}, so questions fail in a rush.",
            _in_module("no MAX_QUEUED_QUERIES"),
        )


def _server_settings(database: Database) -> Iterator[CheckResult]:
    config = database.command("CONFIG GET", "append*", "maxmemory*")
    if config["appendonly"] != "yes":
        yield fault(
            "The append-only file is off, so a crash loses notes and plans.",
            "Turn it on while the server runs (CONFIG SET appendonly yes), or it starts empty. "
            + _in_server("--appendonly yes --appendfsync always"),
        )
    elif config["appendfsync"] != "always":
        yield warning(
            f"appendfsync is {config['appendfsync']}, so a power cut can lose the last notes.",
            _in_server("--appendfsync always"),
        )
    if int(config["maxmemory"]) and config["maxmemory-policy"] != "noeviction":
        yield fault(
            f"maxmemory-policy is {config['maxmemory-policy']}, so a full server deletes data.",
            _in_server("--maxmemory-policy noeviction"),
        )
