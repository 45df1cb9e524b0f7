"""One call to one model, within the day's budget, unless that model is being left alone."""

import json
import time
from typing import Any

from anthropic.types import Message

from bot.app import KeystoneApp
from bot.assistant.agent.client import ModelFailed, send, tokens_of
from bot.assistant.agent.models import Budget, Endpoint
from bot.assistant.agent.prompt import Prompt
from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db.keys import Keys

REPLY_TOKENS = 4096  # a model's thinking counts against it too
LEAST_REPLY_TOKENS = 256
BYTES_PER_TOKEN = 3  # fewer than in real text, so that estimates err on the high side


class OutOfTokens(Exception):
    """No model may be called."""


def call_model(
    keystone: KeystoneApp,
    endpoint: Endpoint,
    prompt: Prompt,
    messages: list[Any],
    deadline: float,
    most_tokens: int,
) -> tuple[Message, int]:
    """Gives the reply, and the tokens that it counted for."""
    keys, budget = Keys(keystone.database), Budget(keystone)
    resting = f"model-rests:{endpoint.role}:{endpoint.model}"
    if reason := keys.get(resting):
        raise ModelFailed(reason)
    if time.monotonic() >= deadline:
        raise ModelFailed("was too slow")
    sent = json.dumps([prompt.system, prompt.tools, messages], ensure_ascii=False)
    estimate = len(sent.encode()) // BYTES_PER_TOKEN
    room = min(REPLY_TOKENS, most_tokens - estimate)
    if room < LEAST_REPLY_TOKENS:
        raise OutOfTokens("the question needs more tokens than agent.max_tokens")
    try:
        if not budget.reserve(reserved := estimate + room):
            raise OutOfTokens("today's token budget is spent")
    except DatabaseDown:
        raise OutOfTokens("the token budget cannot be kept just now") from None
    try:
        reply = send(endpoint, prompt, messages, room, deadline)
    except ModelFailed as failure:
        budget.settle(reserved, reserved if failure.billed else 0)
        if failure.rest:
            keys.put(resting, str(failure), failure.rest)
        raise
    used = tokens_of(reply) or estimate  # some local servers do not count
    budget.settle(reserved, used)
    return reply, used
