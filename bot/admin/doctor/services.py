"""Whether git, PagerDuty and the models work. A service with no token is never called."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bot.admin.doctor.result import CheckResult, fault, off, ok
from bot.assistant.agent.models import Endpoint, configured_models
from bot.settings import Settings, secret_value
from keystone_graph.base.callers import Role
from keystone_graph.ingest.git.git import Git

OLDEST_GIT = (2, 31)  # the first to take a token through its environment


def check_git() -> Iterator[CheckResult]:
    version = Git(Path("/")).run("--version").decode().strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        yield fault(f"{version} is too old.", "Install git 2.31 or later.")
    else:
        yield ok(f"{version}.")


def check_pagerduty(settings: Settings) -> Iterator[CheckResult]:
    if not settings.pagerduty.token:
        return
    from keystone_graph.connectors.pagerduty.reader import lacking_scopes

    lacking = lacking_scopes(settings.pagerduty)
    for scope in lacking:
        yield fault(
            f"PAGERDUTY_TOKEN lacks “{scope}”.", "Use a read-only key for the whole account."
        )
    if not lacking:
        yield ok("PAGERDUTY_TOKEN can read users, schedules and escalation policies.")


def check_models(settings: Settings) -> Iterator[CheckResult]:
    models = configured_models(settings)
    if not models:
        yield off("ANTHROPIC_API_KEY is not set, so the router answers plain questions.")
    for one in models:
        if one.role == "primary":
            yield _try_model(one, "ANTHROPIC", "model", settings)
        elif secret_value(settings.env.keystone_backup_api_key):
            yield _try_model(one, "KEYSTONE_BACKUP", "backup_model", settings)
        else:
            yield off("The backup model has no key, so its server was not tried.")


def _try_model(endpoint: Endpoint, prefix: str, setting: str, settings: Settings) -> CheckResult:
    """A tool call and its result, with the agent's own client, prompt and tools."""
    from bot.assistant.agent import client
    from bot.assistant.agent.metering import REPLY_TOKENS
    from bot.assistant.agent.prompt import model_text, prompt_for

    model, prompt = endpoint.model, prompt_for(Role.PLANNER)
    for name, value in (("API_KEY", endpoint.key), ("WORKSPACE_ID", endpoint.workspace or "")):
        if not (value.isascii() and value.isprintable()):
            return fault(f"{prefix}_{name} holds characters that it cannot have.", "Copy it again.")
    messages: list[Any] = [{"role": "user", "content": model_text("doctor_question")}]
    deadline = time.monotonic() + settings.config.agent.seconds
    try:
        reply = client.send(endpoint, prompt, messages, REPLY_TOKENS, deadline)
        uses, offered = client.uses_in(reply), {tool["name"] for tool in prompt.tools}
        if not any(use.name in offered for use in uses):
            return fault(
                f"{model} answers, but called no tool, so the router would answer in its place.",
                "Use a model that can call tools. A local server needs a chat template with "
                "tools, and a context of 32,000 tokens.",
            )
        result = {"type": "tool_result", "content": model_text("doctor_result")}
        results = [result | {"tool_use_id": use.id} for use in uses]
        messages += [client.echoed(reply), {"role": "user", "content": results}]
        client.send(endpoint, prompt, messages, REPLY_TOKENS, deadline)
    except client.ModelFailed as failure:
        if failure.status in (401, 403):
            return fault(f"{prefix}_API_KEY was refused.", "Set it to a key that is in force.")
        if str(failure) == client.NEEDS_WORKSPACE:
            return fault(
                f"{model} {failure}.", f"Set {prefix}_WORKSPACE_ID to one that it may use."
            )
        if failure.status == 404:
            cure = f"Correct agent.{setting}, or {prefix}_BASE_URL."
            return fault(f"The server has no {model}.", cure)
        if failure.status:
            return fault(
                f"{model} failed: {failure.said}", "Check the account's credit and limits."
            )
        if failure.billed:
            return fault(f"{model} {failure}.", "Raise agent.seconds, or use a faster model.")
        return fault(f"{model} {failure}.", f"Check the network and {prefix}_BASE_URL.")
    return ok(f"{model} answers, and calls tools.")
