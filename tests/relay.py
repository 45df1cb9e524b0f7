"""Puts the agent's real requests before any model or person, through files. No API is called.

    python -m tests.relay QUESTIONS.jsonl FOLDER

Each line has an `id`, a `question`, and perhaps the earlier messages of its thread as `after`.
They are asked at once, each in a memory of its own, of the organisation in KEYSTONE_HOME. A request
appears as FOLDER/ID/N.request.json, and waits for N.reply.json: a list of content blocks.
"""

import copy
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from bot.app import KeystoneApp
from bot.assistant.assistant import Assistant, Request
from bot.assistant.evaluation.sandbox import sandbox_of
from bot.settings import load_settings
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.errors import KeystoneError
from keystone_graph.memory.prompt_versions import version_in_force
from tests.support.anthropic import FakeAnthropic, calls

CHARACTERS_PER_TOKEN = 3.5  # there is no tokeniser without the API


@dataclass
class Relay:
    folder: Path
    sent: int = 0
    cached: str = ""  # the conversation so far

    def __call__(self, request: dict[str, Any]) -> dict[str, Any]:
        self.sent += 1
        draft = self.folder / "writing"
        draft.write_text(json.dumps(request))
        draft.rename(self.folder / f"{self.sent}.request.json")
        while not (answered := self.folder / f"{self.sent}.reply.json").exists():
            time.sleep(0.3)
        blocks = json.loads(answered.read_text())
        usage = self._usage(request, blocks)
        if any(block["type"] == "tool_use" for block in blocks):
            return calls(*blocks) | {"usage": usage}
        return {"content": blocks, "stop_reason": "end_turn", "usage": usage}

    def _usage(self, request: dict[str, Any], blocks: object) -> dict[str, int]:
        """As on a busy day: the prompt is in the cache, and so is the conversation's last step."""
        said, read = (
            json.dumps(request["messages"]),
            len(json.dumps([request["system"], request["tools"]])),
        )
        earlier = (
            len(self.cached) if request["messages"][1:] and said[:200] == self.cached[:200] else 0
        )
        self.cached = said if request["tools"][1:] else self.cached
        sizes = {
            "cache_read_input_tokens": read + earlier,
            "cache_creation_input_tokens": max(len(said) - earlier, 0),
            "output_tokens": len(json.dumps(blocks)),
        }
        return {name: int(size / CHARACTERS_PER_TOKEN) for name, size in sizes.items()}


def ask(keystone: KeystoneApp, folder: Path, case: dict[str, Any]) -> None:
    relay = Relay(folder / case["id"])
    relay.folder.mkdir(parents=True)
    with (
        FakeAnthropic("relay") as api,
        sandbox_of(keystone.org(), version_in_force(keystone.org())) as org,
    ):
        api.script, api.readings, own = [relay], None, copy.copy(keystone)
        key = {"anthropic_api_key": SecretStr(api.key), "anthropic_base_url": api.url}
        own.settings = replace(own.settings, env=own.settings.env.model_copy(update=key))
        turns = []
        for text in [*case.get("after", []), case["question"]]:
            before = relay.sent
            try:
                reply = Assistant(own).answer(Request(Context(org, TERMINAL), "relay"), text)
                turn = reply.as_json() | {
                    "blocks": reply.message.blocks,
                    "ran": [result.call.model_dump() for result in reply.consulted],
                    "offered": [call.model_dump() for call in reply.offered],
                    "grounded": reply.grounded,
                    "tokens": reply.usage.tokens,
                    "failure": reply.usage.failure,
                }
            except KeystoneError as error:
                turn = {"error": str(error)}
            turns.append({"asked": text, "model_calls": relay.sent - before, **turn})
    (relay.folder / "turns.json").write_text(json.dumps(turns))


def main(questions: str, folder: str) -> None:
    cases = [json.loads(line) for line in Path(questions).read_text().splitlines()]
    with KeystoneApp(load_settings()) as keystone, ThreadPoolExecutor(len(cases)) as pool:
        # Whoever answers by hand is slower than a server.
        agent = keystone.config.agent.model_copy(update={"seconds": 7200})
        keystone.config = keystone.config.model_copy(update={"agent": agent})
        list(pool.map(partial(ask, keystone, Path(folder)), cases))


if __name__ == "__main__":
    main(*sys.argv[1:])
