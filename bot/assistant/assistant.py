"""The one way in, for slash commands, mentions, DMs, buttons and the terminal."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from bot.app import KeystoneApp
from bot.assistant import conversations, slash
from bot.assistant.conversations import Turn
from bot.assistant.privacy import Run, is_sensitive, names_someone, run_for_its_readers
from bot.assistant.typed_text import as_typed, asks_to_keep, unformatted
from bot.cards.card import Message, build_confirmation
from bot.cards.help import build_all_commands, build_help, build_help_on
from bot.cards.press import DisplayOptions, Press
from bot.cards.render import render
from keystone_graph.analysis.context import Context
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call, Result, UnknownEntity
from keystone_graph.base.text import as_kept, sanitize
from keystone_graph.memory.feedback import taught_examples
from keystone_graph.tools.catalog.calls import call_tool, catalog
from keystone_graph.tools.catalog.declaration import Slot

if TYPE_CHECKING:
    from bot.assistant.router.readings import ParsedQuestion

CERTAIN = 0.9  # from here up, the router's reading needs no second opinion
LONGEST_MESSAGE = 40_000  # as in Slack

_NAMES = (Slot.PERSON, Slot.PEOPLE, Slot.EITHER, Slot.MODULE, Slot.TEAM, Slot.WORD)
_ARTICLES = ("a ", "an ", "the ", "some ", "my ", "our ", "more ")
_POINTERS = {"he", "she", "him", "her", "they", "them", "it", "that", "this", "that team"}

log = logging.getLogger(__name__)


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
    failure: str | None = None  # why the model did not answer, or not to the end
    disturbed: bool = False  # by an outage or a limit


@dataclass(frozen=True)
class Reply:
    outcome: str  # a result's, or "declined", "needs_confirmation" or "not_understood"
    mode: str  # "command", "router" or "model"
    message: Message
    results: Sequence[Result] = ()
    private: bool = False  # for the asker alone, wherever it was asked
    sensitive: bool = False  # only a planner may share it
    usage: Usage = field(default_factory=Usage)
    offered: Sequence[Call] = ()  # what its buttons would run, where nothing was run
    grounded: bool | None = None  # whether the model's answer passed, if it wrote one
    unshown: Sequence[Result] = ()  # what else was run for it
    written: str = ""  # the model's answer, as the thread may keep it

    @property
    def consulted(self) -> list[Result]:
        return [*self.unshown, *self.results]

    def as_json(self) -> dict[str, Any]:
        results = [result.model_dump(mode="json") for result in self.results]
        return {
            "outcome": self.outcome,
            "mode": self.mode,
            "text": self.message.text,
            "results": results,
        }


class Assistant:
    """Raises KeystoneError for whatever the asker can fix; show that to them alone."""

    def __init__(
        self, keystone: KeystoneApp, *, use_models: bool = True, run: Run = call_tool
    ) -> None:
        self._keystone = keystone
        self._use_models = use_models
        self._call: Run = partial(run_for_its_readers, keystone.config.access, run)

    def answer(self, request: Request, text: str) -> Reply:
        context, limit = request.context, self._keystone.config.limits.question_length
        if len(text) > max(limit, LONGEST_MESSAGE):
            raise KeystoneError(f"That is over {LONGEST_MESSAGE:,} characters. Send less at once.")
        sent, text = text, as_typed(text, request.person_of)
        # An answer or a note is no question: its tool says how long it may be.
        if len(text) > limit and not asks_to_keep(sent):
            raise KeystoneError(f"That is over {limit:,} characters. Ask a shorter question.")
        if text.lower() in ("", "help"):
            return Reply("answered", "command", build_help(context.org.name, context.caller.role))
        if text.lower() == "help all":
            return Reply(
                "answered", "command", build_all_commands(context.org.name, context.caller.role)
            )
        word = text.lower().removeprefix("help ") if text.lower().startswith("help ") else ""
        if explained := build_help_on(context.org.name, context.caller.role, word):
            return Reply("answered", "command", explained)
        reply = self._command(request, text) or self._plain_words(request, as_kept(text))
        return self._settled(request, sanitize(text), reply)

    def press(self, request: Request, press: Press) -> Reply:
        if press.asks_first:
            return Reply("needs_confirmation", "command", build_confirmation(press), private=True)
        if press.share:
            shared = replace(request.context, viewer=request.context.viewer.sharing())
            request = replace(request, context=shared, offer_share=False)
        return self._settled(request, "", self._run(request, press.calls, show=press.show))

    def _command(self, request: Request, text: str) -> Reply | None:
        command = slash.parse(text, request.context)
        if not (command and conversations.values_in([command.call], Slot.TEXT)):
            text = unformatted(text)
            command = slash.parse(text, request.context)
        if command is None or _is_a_sentence(command.call):
            return None
        is_wordy = any(
            one.count(" ") > 1 for one in conversations.values_in([command.call], Slot.TOPIC)
        )
        is_asked = text.endswith("?") and " " in text
        if (is_asked or is_wordy) and not catalog()[command.call.tool].writes:
            # "why did Ada leave?" only happens to begin like a slash form.
            parsed = self._read(request, sanitize(text), self._turns(request))
            is_other = (
                is_asked and parsed.verdict == "run" and parsed.calls[0].tool != command.call.tool
            )
            is_personal = parsed.verdict == "rating" or (
                is_asked
                and parsed.verdict == "off_subject"
                and names_someone(request.context, text)
            )
            if (is_other or is_personal) and parsed.confidence >= CERTAIN:
                return None
        calls = slash.one_for_each(command.call, request.context)
        if command.call.tool == "explain" and command.show == DisplayOptions() and self._has_models:
            from bot.assistant.router.readings import ParsedQuestion

            parsed = ParsedQuestion("run", calls)
            return self._ask_models(request, sanitize(text), parsed, self._turns(request))
        reply = self._run(request, calls, command.show)
        data = reply.results[0].data
        is_unknown = isinstance(data, UnknownEntity) and not data.ambiguous
        if isinstance(data, UnknownEntity) and data.kind in ("repository", "team"):
            return reply  # read any other way, it would be about the whole organisation
        # In a list of people, an unknown one must be asked about, and not be read around.
        is_a_list = len(conversations.values_in([command.call], Slot.PEOPLE)) > 1
        if is_unknown and not is_a_list:
            # "who won the game" only happens to begin like a slash form, and so does "risk report".
            parsed = self._read(request, sanitize(text), self._turns(request))
            is_whole = parsed.verdict == "run" and not (parsed.unread or parsed.left_out)
            is_read = parsed.verdict in ("run", "confirm", "rating", "off_subject")
            is_other = is_whole and parsed.calls[0].tool != command.call.tool
            if is_other or (is_read and len(text.split()) > 2 and parsed.calls != [command.call]):
                return None if self._has_models else self._routed(request, parsed)
        return reply

    @property
    def _has_models(self) -> bool:
        from bot.assistant.agent.models import configured_models

        return self._use_models and bool(configured_models(self._keystone.settings))

    def _plain_words(self, request: Request, text: str) -> Reply:
        turns = self._turns(request)
        parsed = self._read(request, text, turns)
        if parsed.follows_private:
            private = replace(request.context, viewer=request.context.viewer.privately())
            request = replace(request, context=private)
        # A model would reword what is dictated.
        is_dictated = parsed.verdict == "run" and all(
            catalog()[call.tool].words.dictation for call in parsed.calls
        )
        if is_dictated or not self._has_models:
            reply = self._routed(request, parsed)
        else:
            reply = self._ask_models(request, sanitize(text), parsed, turns)
        return replace(reply, private=True) if parsed.follows_private else reply

    def _read(self, request: Request, text: str, turns: list[Turn]) -> "ParsedQuestion":
        from bot.assistant.router.route import route

        taught = taught_examples(request.context.org)
        return route(request.context, unformatted(text), turns, taught)

    def _turns(self, request: Request) -> list[Turn]:
        return conversations.recall_thread(self._keystone, request.context, request.thread)

    def _ask_models(
        self, request: Request, text: str, parsed: "ParsedQuestion", turns: list[Turn]
    ) -> Reply:
        """`parsed` is what answers if no model does."""
        from bot.assistant.agent.loop import ask_models
        from bot.assistant.agent.showing import answered_by, show_answer, words_to_keep
        from bot.assistant.router.cards import build_decline

        context = request.context
        turns = [one for one in turns if context.viewer.is_private or not one.private]
        answer = ask_models(self._keystone, context, text, turns, self._call)
        toolbox, model = answer.toolbox, answer.endpoint.model if answer.endpoint else None
        usage = Usage(model, answer.prompt_hash, answer.tokens, answer.failure, answer.disturbed)
        consulted = [table.result for table in toolbox.tables]
        if answer.declined:
            message = build_decline(context, answer.declined, answered_by(answer))
            return Reply("declined", "model", message, usage=usage, unshown=consulted)
        if toolbox.is_empty:
            return replace(self._routed(request, parsed, answer.failure), usage=usage)
        message, results = show_answer(context, answer, request.offer_share)
        waits = bool(toolbox.offered or toolbox.refused)
        return Reply(
            "needs_confirmation" if waits else results[0].outcome,
            "model",
            message,
            results,
            # The answer may tell of any result that the model read, shown or not.
            private=waits or any(result.private for result in consulted),
            usage=usage,
            offered=toolbox.offered,
            grounded=answer.grounded,
            unshown=[one for one in consulted if one.call not in [it.call for it in results]],
            written=words_to_keep(context, answer),
        )

    def _routed(
        self, request: Request, parsed: "ParsedQuestion", because: str | None = None
    ) -> Reply:
        from bot.assistant.router import cards

        context = request.context
        byline = cards.byline(context, parsed, because)
        match parsed.verdict:
            case "run":
                results, problem = self._run_each(context, parsed.calls)
                lead = " ".join(filter(None, [problem, cards.left_out(parsed)]))
                reply = self._shown(request, "router", results, lead=lead, byline=byline)
                private = reply.private or parsed.follows_private or bool(problem)
                message = cards.with_others(context, reply.message, parsed, private)
                return replace(reply, message=message, private=private)
            case "help":
                return Reply(
                    "answered", "router", build_help(context.org.name, context.caller.role)
                )
            case "rating" | "off_subject":
                message = cards.build_decline(context, parsed.verdict, byline)
                if parsed.verdict == "off_subject":
                    message = cards.with_others(context, message, parsed, private=False)
                return Reply("declined", "router", message)
        outcome = "needs_confirmation" if parsed.verdict == "confirm" else "not_understood"
        message = cards.build_question(context, parsed, byline)
        private = cards.offers_private(parsed) or self._keystone.config.access.private_people
        message = cards.with_others(context, message, parsed, private)
        return Reply(outcome, "router", message, private=private, offered=parsed.calls)

    def _run_each(
        self, context: Context, calls: Sequence[Call], *, in_order: bool = False
    ) -> tuple[list[Result], str | None]:
        """One part that fails must not hide what another has done.

        `in_order`, nothing follows a change that was not made, such as an edit before an adoption.
        """
        results, errors = list[Result](), list[KeystoneError]()
        for call in calls:
            last = results[-1] if results else None
            if in_order and (
                errors or (last and catalog()[last.tool].writes and last.data.refusal)
            ):
                errors.append(KeystoneError("The changes after that one were not made."))
                break
            try:
                results.append(self._call(context, call))
            except KeystoneError as error:
                errors.append(error)
            except Exception:
                if len(calls) == 1:
                    raise
                log.exception("%s failed", call.tool)
                errors.append(KeystoneError("Something went wrong. Keystone's log has the cause."))
        if not results:
            raise errors[0]
        return results, f"Part of that was not done. {errors[0]}" if errors else None

    def _run(self, request: Request, calls: Sequence[Call], show: DisplayOptions) -> Reply:
        results, problem = self._run_each(request.context, calls, in_order=True)
        reply = self._shown(request, "command", _last_of_each_plan(results), show, problem)
        return replace(
            reply, private=reply.private or bool(problem), unshown=results[: -len(reply.results)]
        )

    def _shown(
        self,
        request: Request,
        mode: str,
        results: Sequence[Result],
        show: DisplayOptions | None = None,
        lead: str | None = None,
        byline: str | None = None,
    ) -> Reply:
        message = render(results, show, lead=lead, byline=byline, offer_share=request.offer_share)
        private = any(result.private for result in results)
        return Reply(results[0].outcome, mode, message, results, private)

    def _settled(self, request: Request, question: str, reply: Reply) -> Reply:
        """Decides who may see the reply, and keeps it in the thread accordingly."""
        context, access = request.context, self._keystone.config.access
        if reply.private or is_sensitive(access, context, question, reply.consulted):
            private = reply.private or not context.viewer.is_sharing
            reply = replace(reply, private=private, sensitive=True)
        if request.thread and (reply.results or reply.written):
            private = reply.private or context.viewer.is_private
            question = "" if conversations.values_in(reply.offered, Slot.TEXT) else question
            turn = conversations.turn_of(context, question, reply.results, private)
            turn.answer = reply.written
            conversations.remember(self._keystone, context, request.thread, turn)
        return reply


def _last_of_each_plan(results: list[Result]) -> list[Result]:
    """Several edits of one plan give one card, which tells of each."""
    if not results[1:]:
        return results
    from keystone_graph.plans.details import PlanDetails

    edits = [one.data for one in results if isinstance(one.data, PlanDetails)]
    if len(edits) < len(results) or len({edit.plan for edit in edits}) > 1:
        return results
    note = " ".join(edit.note for edit in edits if edit.note)
    return [results[-1].with_data(edits[-1].model_copy(update={"note": note}))]


def _is_a_sentence(call: Call) -> bool:
    """ "add her to web" and "add a dark mode to web" fit a slash form, but name nobody."""
    names = [one.lower() for one in conversations.values_in([call], *_NAMES)]
    people = [one.lower() for one in conversations.values_in([call], Slot.PERSON, Slot.PEOPLE)]
    is_a_thing = catalog()[call.tool].writes and any(one.startswith(_ARTICLES) for one in people)
    return is_a_thing or not _POINTERS.isdisjoint(names)
