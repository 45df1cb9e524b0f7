"""The one way in, for slash commands, mentions, DMs, buttons and the terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bot import slash
from bot.cards.card import Message
from bot.cards.help import build_help
from bot.cards.press import Press, Show
from bot.cards.render import notice, render
from bot.service import Keystone
from keystone_graph.catalog.calls import call_tool
from keystone_graph.catalog.context import Audience, Context
from keystone_graph.catalog.results import Call, Result
from keystone_graph.errors import KeystoneError


@dataclass(frozen=True)
class Request:
    context: Context
    thread: str | None = None  # names the conversation, for follow-ups
    offer_share: bool = False
    person_of: Callable[[str], str | None] = lambda user: None  # a Slack user's id in the graph


@dataclass(frozen=True)
class Usage:
    model: str | None = None
    prompt_hash: str | None = None
    tokens: int = 0


@dataclass(frozen=True)
class Reply:
    outcome: str
    mode: str  # "command", "router" or "model"
    message: Message
    results: Sequence[Result] = ()
    private: bool = False  # for the asker alone, wherever it was asked
    usage: Usage = field(default_factory=Usage)

    def as_json(self) -> dict[str, Any]:
        results = [result.model_dump(mode="json") for result in self.results]
        return {
            "outcome": self.outcome,
            "mode": self.mode,
            "text": self.message.text,
            "results": results,
        }


class Assistant:
    """Raises KeystoneError for whatever the asker can mend; show that to them alone."""

    def __init__(self, keystone: Keystone) -> None:
        self._keystone = keystone

    def answer(self, request: Request, text: str) -> Reply:
        context, limit = request.context, self._keystone.config.limits.question_length
        if len(text) > limit:
            raise KeystoneError(f"That is over {limit:,} characters. Ask a shorter question.")
        if text.strip().lower() in ("", "help"):
            return Reply("answered", "command", build_help(context.org.name, context.caller.role))
        if command := slash.parse(text, context):
            return self._run(request, [command.call], command.show)
        return Reply("not_understood", "router", notice("I don't know that. See: /keystone help"))

    def press(self, request: Request, press: Press) -> Reply:
        if press.share:
            shared = replace(request.context, audience=Audience.SHARED)
            request = replace(request, context=shared, offer_share=False)
        return self._run(request, press.calls, press.show)

    def _run(self, request: Request, calls: Sequence[Call], show: Show) -> Reply:
        results = [call_tool(request.context, call) for call in calls]
        message = render(results, show, offer_share=request.offer_share)
        private = any(result.private for result in results)
        return Reply(results[0].outcome, "command", message, results, private)
