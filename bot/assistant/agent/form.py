"""Has a model fill in one form, outside any conversation and within the day's budget."""

import hashlib
import json
import logging
import time
from collections.abc import Mapping
from typing import TypeVar

from anthropic.types import Message
from pydantic import BaseModel, ValidationError

from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.agent.client import ModelFailed, uses_in
from bot.assistant.agent.metering import OutOfTokens, call_model
from bot.assistant.agent.models import configured_models
from bot.assistant.agent.prompt import Prompt, read_prompt
from bot.assistant.assistant import Usage

Form = TypeVar("Form", bound=BaseModel)

TOOL = "report"

log = logging.getLogger(__name__)


class NoModel(Exception):
    """None could be asked just now."""


def prompt_of(name: str, form: type[BaseModel]) -> Prompt:
    """Its hash is the prompt's version."""
    system = read_prompt(name).replace("{terms}", read_prompt("terms.md"))
    tools = [{"name": TOOL, "input_schema": form.model_json_schema()}]
    version = hashlib.sha256(json.dumps([system, tools]).encode()).hexdigest()[:12]
    return Prompt(system, tools, version)


def as_messages(material: Mapping[str, object]) -> list[dict[str, str]]:
    text = json.dumps(material, ensure_ascii=False)
    return [{"role": "user", "content": text}]


def filled_in(reply: Message, form: type[Form]) -> Form | None:
    try:
        return form.model_validate(next((use.input for use in uses_in(reply)), None))
    except ValidationError:
        return None


def fill_in(
    keystone: KeystoneApp, org: str, name: str, form: type[Form], material: Mapping[str, object]
) -> Form | None:
    """None if the reply does not fit the form. The model gets no tool that does anything."""
    prompt, bounds = prompt_of(name, form), keystone.config.agent
    for endpoint in configured_models(keystone.settings):
        deadline = time.monotonic() + bounds.seconds
        try:
            reply, used = call_model(
                keystone, endpoint, prompt, as_messages(material), deadline, bounds.max_tokens
            )
        except (ModelFailed, OutOfTokens) as failure:
            log.warning("The %s model was not asked to the end: %s", endpoint.role, failure)
            continue
        spent = Usage(endpoint.model, prompt.hash, used)
        audit.record(
            keystone, actor="keystone", action=name.partition(".")[0], org=org, usage=spent
        )
        return filled_in(reply, form)
    raise NoModel
