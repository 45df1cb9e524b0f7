"""One call to a Messages API, which ends on time whatever the server does."""

import json
import logging
import os
import re
import threading
import time
from concurrent.futures import Future
from functools import cache
from typing import Any

import anthropic
from anthropic.types import Message, TextBlock, ToolUseBlock

from bot.assistant.agent.models import Endpoint
from bot.assistant.agent.prompt import Prompt

REST_SECONDS = 30.0
LONGEST_REST = 600.0
NEEDS_WORKSPACE = "needs a workspace id for its key"

_CACHED = {"cache_control": {"type": "ephemeral"}}
# What each kind of token counts for. Cached input is counted at its price against fresh input.
_COUNTS = {
    "input_tokens": 1,
    "output_tokens": 1,
    "cache_creation_input_tokens": 1.25,
    "cache_read_input_tokens": 0.1,
}
_TOOL_USE = ("type", "id", "name", "input")
_THOUGHTS = re.compile(r"^\s*<think>.*?(?:</think>|\Z)", re.DOTALL)

# At debug level the SDK logs whole requests, which name people.
logging.getLogger("anthropic").setLevel(logging.INFO)


class ModelFailed(Exception):
    """`rest` is how long to leave the model alone; `billed`, whether it may have cost tokens."""

    def __init__(self, reason: str, rest: float = 0, billed: bool = False) -> None:
        super().__init__(reason)
        self.rest = rest
        self.billed = billed
        self.status: int | None = None
        self.said = ""  # by the server; for `doctor` alone, since it may quote the request


def send(
    endpoint: Endpoint, prompt: Prompt, messages: list[Any], max_tokens: int, deadline: float
) -> Message:
    seconds = max(deadline - time.monotonic(), 0.001)
    request: dict[str, Any] = {
        "model": endpoint.model,
        "max_tokens": max_tokens,
        # A mark caches all that comes before it: here the tools and the prompt.
        "system": [{"type": "text", "text": prompt.system, **_CACHED}],
        "tools": prompt.tools,
        "messages": _with_cache_mark(messages),
        "workspace_id": endpoint.workspace or anthropic.omit,
        "timeout": seconds,
    }
    reply: Future[object] = Future()

    def call() -> None:
        try:
            response = _client(endpoint).messages.with_raw_response.create(**request)
            reply.set_result(json.loads(response.http_response.content))
        except Exception as error:
            reply.set_exception(error)

    # The SDK's timeout is for each read, so a server that drips bytes would outlast it.
    threading.Thread(target=call, name="model-call", daemon=True).start()
    try:
        return _as_message(reply.result(seconds))
    except (TimeoutError, anthropic.APITimeoutError):
        raise ModelFailed("was too slow", REST_SECONDS, billed=True) from None
    except anthropic.APIStatusError as error:
        failure = _refusal(error)
        failure.status = error.status_code
        failure.said = error.message.replace(endpoint.key, "[secret]")[:200]
        raise failure from None
    except anthropic.APIConnectionError:
        raise ModelFailed("could not be reached", REST_SECONDS) from None
    except (anthropic.AnthropicError, ValueError, RecursionError):
        raise ModelFailed("sent no readable answer", REST_SECONDS) from None


def text_of(reply: Message) -> str:
    """Without the thinking that some local servers leave in the text."""
    text = " ".join(block.text for block in reply.content if block.type == "text")
    return _THOUGHTS.sub("", text).strip()


def uses_in(reply: Message) -> list[ToolUseBlock]:
    return [block for block in reply.content if block.type == "tool_use"]


def echoed(reply: Message) -> dict[str, Any]:
    """The reply as the next request must repeat it, its thinking unchanged."""
    blocks = (one for one in reply.content if one.type != "text" or one.text.strip())
    return {"role": "assistant", "content": [one.to_dict(warnings=False) for one in blocks]}


def tokens_of(reply: Message) -> int:
    return round(sum(int(getattr(reply.usage, name)) * price for name, price in _COUNTS.items()))


def _with_cache_mark(messages: list[Any]) -> list[Any]:
    """After the latest results, so that the next step reads all of this one from the cache."""
    *earlier, last = messages
    if last["role"] != "user" or isinstance(last["content"], str):
        return list(messages)
    *blocks, final = last["content"]
    return [*earlier, last | {"content": [*blocks, final | _CACHED]}]


@cache
def _client(endpoint: Endpoint) -> anthropic.Anthropic:
    """No retries: the SDK would wait out any Retry-After, and the next model is quicker."""
    # The SDK adds these by itself. They may hold a gateway's key, which is not for the backup.
    lines = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "") if endpoint.role == "backup" else ""
    names = (line.partition(":")[0].strip() for line in lines.split("\n") if ":" in line)
    headers: dict[str, Any] = {
        name: endpoint.key if name.lower() == "x-api-key" else anthropic.omit for name in names
    }
    return anthropic.Anthropic(
        api_key=endpoint.key,
        base_url=endpoint.url,
        max_retries=0,
        default_headers=headers,
        open_telemetry=False,  # its spans can hold the server's messages, and whole questions
    )


def _as_message(body: object) -> Message:
    """Checks only what Keystone reads. Other servers drop fields and add values of their own."""
    if not isinstance(body, dict) or not isinstance(body.get("content"), list):
        raise ValueError
    for block in body["content"]:
        if not isinstance(block, dict) or not isinstance(block.get("type"), str):
            raise ValueError
        if block["type"] == "text":
            block["text"] = block.get("text") or ""
            TextBlock(type="text", text=block["text"])
        elif block["type"] == "tool_use":
            block["input"] = block.get("input") or {}
            ToolUseBlock.model_validate({key: block.get(key) for key in _TOOL_USE})
    given = body["usage"] if isinstance(body.get("usage"), dict) else {}
    usage = {
        name: max(one, 0) if isinstance(one := given.get(name), int) else 0 for name in _COUNTS
    }
    stop: Any = body.get("stop_reason")
    return Message.construct(content=body["content"], stop_reason=stop and str(stop), usage=usage)


def _refusal(error: anthropic.APIStatusError) -> ModelFailed:
    """Only the status is kept, since a server may echo the key in its message."""
    status, asked = error.status_code, error.response.headers.get("retry-after", "")
    rest = min(float(asked), LONGEST_REST) if asked.isdecimal() else REST_SECONDS
    if status == 400 and "workspace" in error.message.lower() and "limit" not in error.message:
        return ModelFailed(NEEDS_WORKSPACE, rest)
    if status == 429:
        return ModelFailed("is rate limited", rest)
    if status in (401, 403):
        return ModelFailed("refused its key", rest)
    if status == 529:
        return ModelFailed("is overloaded", rest)
    return ModelFailed(
        f"failed with status {status}", rest if status >= 500 or status == 404 else 0
    )
