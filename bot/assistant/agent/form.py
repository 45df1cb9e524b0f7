"""Has a model fill in one form, outside any conversation and within the day's budget."""

import hashlib
import json
import logging
import time
from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.agent.client import ModelFailed, send, tokens_of
from bot.assistant.agent.loop import BYTES_PER_TOKEN, REPLY_TOKENS
from bot.assistant.agent.models import Budget, configured_models
from bot.assistant.agent.prompt import Prompt, read_prompt
from bot.assistant.assistant import Usage
from keystone_graph.db.keys import Keys

Form = TypeVar("Form", bound=BaseModel)

TOOL = "report"

log = logging.getLogger(__name__)


class NoModel(Exception):
    """None could be asked just now."""


def prompt_of(name: str, form: type[BaseModel]) -> Prompt:
    """Its hash is the prompt's version."""
    system, tools = read_prompt(name), [{"name": TOOL, "input_schema": form.model_json_schema()}]
    version = hashlib.sha256(json.dumps([system, tools]).encode()).hexdigest()[:12]
    return Prompt(system, tools, version)


def fill_in(
    keystone: KeystoneApp, org: str, name: str, form: type[Form], material: Mapping[str, object]
) -> Form | None:
    """None if the reply does not fit the form. The model gets no tool that does anything."""
    prompt, budget, keys = prompt_of(name, form), Budget(keystone), Keys(keystone.database)
    messages = [{"role": "user", "content": json.dumps(material, ensure_ascii=False)}]
    estimate = len(json.dumps([prompt.system, prompt.tools, messages])) // BYTES_PER_TOKEN
    for endpoint in configured_models(keystone.settings):
        resting, most = f"model-rests:{endpoint.role}:{endpoint.model}", estimate + REPLY_TOKENS
        if keys.get(resting) or not budget.reserve(most):
            continue
        deadline = time.monotonic() + keystone.config.agent.seconds
        try:
            reply = send(endpoint, prompt, messages, REPLY_TOKENS, deadline)
        except ModelFailed as failure:
            log.warning("The %s model %s", endpoint.role, failure)
            budget.settle(most, most if failure.billed else 0)
            if failure.rest:
                keys.put(resting, str(failure), failure.rest)
            continue
        used = tokens_of(reply) or estimate
        budget.settle(most, used)
        spent = Usage(endpoint.model, prompt.hash, used)
        audit.record(
            keystone, actor="keystone", action=name.partition(".")[0], org=org, usage=spent
        )
        filled = next((block.input for block in reply.content if block.type == "tool_use"), None)
        try:
            return form.model_validate(filled)
        except ValidationError:
            return None
    raise NoModel
