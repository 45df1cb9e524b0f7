"""The HTTP server: health and readiness, and Slack's signed requests where those are used."""

import asyncio
import os
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import uvicorn
from slack_bolt import App, BoltRequest
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from keystone_graph.base.errors import KeystoneError

EVENTS_PATH = "/slack/events"
MAX_BODY = 1_000_000
CHECK_SECONDS = 2
CLOSE_SECONDS = 5

Checks = Mapping[str, Callable[[], bool]]


def listen_on(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise KeystoneError(
            f"Cannot listen on {host}:{port} ({reason}). Choose another --host or --port."
        ) from None


def address_of(listener: socket.socket, host: str) -> str:
    shown = f"[{host}]" if ":" in host else host
    return f"http://{shown}:{listener.getsockname()[1]}"


@contextmanager
def serving_http(listener: socket.socket, checks: Checks, bolt: App | None) -> Iterator[None]:
    # A check that hangs must not take the threads that acknowledge Slack's requests.
    checker = ThreadPoolExecutor(len(checks), "check")

    async def passes(check: Callable[[], bool]) -> bool:
        try:
            running = asyncio.get_running_loop().run_in_executor(checker, check)
            return await asyncio.wait_for(running, CHECK_SECONDS)
        except (TimeoutError, KeystoneError):
            return False

    async def ready(request: Request) -> Response:
        passed = await asyncio.gather(*map(passes, checks.values()))
        return JSONResponse(dict(zip(checks, passed, strict=True)), 200 if all(passed) else 503)

    async def alive(request: Request) -> Response:
        return JSONResponse({"alive": True})

    async def events(request: Request) -> Response:
        assert bolt
        return await _dispatch(bolt, request)

    routes = [Route("/healthz", alive), Route("/readyz", ready)]
    if bolt:
        routes.append(Route(EVENTS_PATH, events, methods=["POST"]))
    server = uvicorn.Server(
        uvicorn.Config(
            Starlette(routes=routes),
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=CLOSE_SECONDS,
        )
    )
    thread = threading.Thread(target=server.run, args=([listener],), name="http")
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
        checker.shutdown(wait=False, cancel_futures=True)


async def _dispatch(bolt: App, request: Request) -> Response:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY:
                return Response(status_code=413)
        if not request.headers.get("x-slack-request-timestamp", "").isdecimal():
            return Response(status_code=401)
        parsed = BoltRequest(body=body.decode(), headers=dict(request.headers))
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError, ClientDisconnect):
        return Response(status_code=400)  # Bolt parses a body before it checks the signature
    answer = await run_in_threadpool(bolt.dispatch, parsed)
    return Response(answer.body, answer.status, answer.first_headers_without_set_cookie())
