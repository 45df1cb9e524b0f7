"""Whether git, GitHub and the models work. A service with no token is never called."""

import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bot.admin.doctor.result import CheckResult, fault, off, ok, warning
from bot.assistant.agent.models import Endpoint, configured_models
from bot.settings import Settings, secret_value
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.ingest.git.git import Git

OLDEST_GIT = (2, 31)  # the first to take a token through its environment
SECONDS = 20


def check_git() -> Iterator[CheckResult]:
    version = Git(Path("/")).run("--version").decode().strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        yield fault(f"{version} is too old.", "Install git 2.31 or later.")
    else:
        yield ok(f"{version}.")


def check_github(settings: Settings, repositories: Sequence[str]) -> Iterator[CheckResult]:
    credentials = settings.github
    if bool(credentials.app_id) != bool(credentials.private_key):
        yield fault(
            "Only half of a GitHub App is set.",
            "Set both GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY, or neither.",
        )
    elif not credentials.configured:
        yield off("GITHUB_TOKEN is not set, so reviews come from commit messages alone.")
    if not credentials.configured:
        return
    from keystone_graph.connectors.github.permissions import (
        FOR_DRAFTS,
        FOR_THE_CHECK,
        OPTIONAL,
        missing_permissions,
    )
    from keystone_graph.connectors.github.session import open_session
    from keystone_graph.connectors.github.tokens import Tokens

    tokens = Tokens(credentials, SECONDS)
    orgs = settings.config.orgs.values()
    checked = (name for org in orgs if org.check.notify != "dm" for name in org.check.repos)
    written = {name.lower(): FOR_THE_CHECK for name in checked}
    written |= {name.lower(): FOR_DRAFTS for org in orgs for name in org.write_to}
    for folded, name in {name.lower(): name for name in repositories}.items():
        try:
            with open_session(tokens, name, None) as session:
                missing = missing_permissions(session, written.get(folded, ()))
        except KeystoneError as error:
            yield CheckResult("fault", str(error))
            continue
        for permission in missing:
            yield (warning if permission == OPTIONAL else fault)(
                f"The credentials lack “{permission}” on {name}.",
                "Grant it to the token or the App; a classic token needs the repo scope.",
            )
        if not missing:
            also = {
                FOR_DRAFTS: ", and open issues and pull requests there",
                FOR_THE_CHECK: ", and comment on its pull requests",
            }.get(written.get(folded, frozenset()), "")
            yield ok(f"The credentials can see {name}{also}.")
    if not repositories and credentials.is_app:
        yield off("The App can be tried only once a repository on GitHub is named.")
    elif not repositories:
        with open_session(tokens, "user", None, owner=True) as session:
            session.get("/user/repos?per_page=1")
        yield ok("GitHub takes GITHUB_TOKEN.")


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
