"""Says how a question was read, and what to say when no tool was run."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from bot.assistant.conversations import ALSO_PEOPLE, values_in
from bot.assistant.reading.mentions import Word
from bot.assistant.reading.vocabulary import PERSON
from bot.assistant.router.classifier import RATING
from bot.assistant.router.readings import ParsedQuestion
from bot.assistant.slash import format_command
from bot.cards.card import Button, Card, Message
from bot.cards.markup import code, fmt, lines
from bot.cards.render import MAX_BLOCKS
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.lookup import match_people
from keystone_graph.base.dates import format_date, parse_date, parse_first_day
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call
from keystone_graph.base.text import listing
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Slot, usage

MOST_OTHERS = 2

_PREPOSITIONS = {"repo": "in", "module": "for", "start": "from", "limit": "top", "each": "top"}


def describe(context: Context, call: Call) -> str:
    """The call in words, with every argument, and with dates as the days that they mean."""
    tool = catalog()[call.tool]
    values = {
        name: value_words(context, call, name) for name, one in call.args.items() if one is not None
    }
    for pattern in tool.words.reads.split(" | ") if tool.words.reads else ():
        wanted, _, words = pattern.rpartition(": ")
        with suppress(KeyError):
            if not wanted or wanted in map(str, call.args.values()):
                rest = (
                    f"{_PREPOSITIONS.get(name, name.replace('_', ' '))} {value}".removesuffix(
                        " True"
                    ).replace(" False", ": no")
                    for name, value in values.items()
                    if f"{{{name}}}" not in words and value != wanted
                )
                return ", ".join([words.format(**values), *rest])
    return f"/keystone {format_command(call)}"


def guesses_words(context: Context, guesses: Iterable[Word]) -> Iterator[str]:
    for word in guesses:
        names = [_name(context, one) if word.mask == PERSON else one for one in word.values]
        yield f"Took “{word.text}” as {listing(names)}"


def byline(context: Context, parsed: ParsedQuestion, because: str | None) -> str:
    """Says how the question was read, and who answered."""
    read = [describe(context, call) for call in parsed.calls if parsed.verdict == "run"]
    parts = [f"Read as: {'; '.join(read)}"] * bool(read)
    parts += guesses_words(context, parsed.guesses)
    parts += [f"Passed over {_quoted(parsed.unread)}"] * bool(parsed.unread)
    return " · ".join([*parts, "Answered by the router" + (f": {because}" if because else "")])


def left_out(parsed: ParsedQuestion) -> str | None:
    return f"⚠️ This leaves out {_quoted(parsed.left_out)}." if parsed.left_out else None


def with_others(
    context: Context, message: Message, parsed: ParsedQuestion, private: bool
) -> Message:
    """Puts the other readings above the last line. A card for all to see offers nothing private."""
    tools, card = catalog(), Card(context.org.name)
    asked = set(values_in(parsed.calls, Slot.PERSON, Slot.PEOPLE))

    def is_for_all(call: Call) -> bool:
        """To offer a what-if of someone whom nobody asked about would start a rumour."""
        tool, named = tools[call.tool], values_in([call], Slot.PERSON, Slot.PEOPLE)
        return asked.issuperset(named) and not (tool.private or tool.writes)

    others = {
        describe(context, call): call
        for call in parsed.others
        if call not in parsed.calls
        and context.viewer.may_use(tools[call.tool].role)
        and (private or is_for_all(call))
    }
    card.buttons(
        *[
            Button(f"Or: {label}", call)
            for label, call in others.items()
            if len(label) < 72 or not tools[call.tool].writes
        ][:MOST_OTHERS]
    )
    blocks = [*message.blocks[:-1], *card.blocks, *message.blocks[-1:]]
    return replace(message, blocks=blocks) if len(blocks) <= MAX_BLOCKS else message


def build_decline(context: Context, reason: str, byline: str) -> Message:
    card = Card(context.org.name)
    if reason == RATING:
        card.section(
            "I don't rate or rank people: pull requests show how work is spread, not how well "
            "anyone does it. I can show what would break if someone left, and who could step in."
        )
    else:
        card.section(
            "That is outside what I know. Ask me who knows a part of the code, what would break "
            "if someone left, or who could step in. For all that I do: /keystone help"
        )
    card.footnote(byline)
    return card.message()


def build_question(context: Context, parsed: ParsedQuestion, byline: str) -> Message:
    card = Card(context.org.name)
    if parsed.verdict == "incomplete":
        tool = catalog()[parsed.calls[0].tool]
        card.title = "Who or what do you mean?"
        form = code(f"/keystone {usage(tool, tool.forms[0])}")
        card.section(fmt("*Who or what do you mean?* Ask again with a name, or write {}", form))
    elif parsed.verdict == "confirm":
        add_proposal(card, context, parsed.calls, left_out(parsed))
    else:
        labels = _labels(context, parsed.calls)
        doubt = "I am not sure what you are asking."
        if parsed.cannot:
            doubt = f"I cannot work out that {parsed.cannot} from plain words."
        card.section(f"{doubt} {'Is it one of these?' if labels else 'Ask without it.'}")
        pairs = zip(labels, parsed.calls, strict=True)
        card.buttons(
            *(
                Button(label, call, confirm=f"{label}?" if catalog()[call.tool].writes else None)
                for label, call in pairs
            )
        )
    card.footnote(byline)
    return card.message()


def add_proposal(card: Card, context: Context, calls: Sequence[Call], warning: str | None) -> None:
    """One button makes all of the changes."""
    labels = _labels(context, calls)
    card.title = "Shall I? Nothing is changed until you press."
    card.section(lines(card.title, *(f"• {label}" for label in labels), warning))
    label = "Yes, all of that" if labels[1:] else labels[0] if len(labels[0]) < 72 else "Yes"
    card.buttons(Button(label, calls[0], style="primary", also=calls[1:8]))


def _labels(context: Context, calls: Sequence[Call]) -> list[str]:
    return [label[0].upper() + label[1:] for label in (describe(context, it) for it in calls)]


def offers_private(parsed: ParsedQuestion) -> bool:
    tools = [catalog()[one.tool] for one in parsed.calls]
    return (
        parsed.follows_private or any(tool.private for tool in tools) or parsed.verdict == "confirm"
    )


def value_words(context: Context, call: Call, name: str) -> str:
    value, slot, today = call.args[name], catalog()[call.tool].slot(name), context.snapshot.today
    if slot is Slot.DAY:
        past = name == "since" or "gone" in call.args.values()
        with suppress(KeystoneError):
            start = parse_first_day(str(call.args.get("start") or "today"), today)
            day = start if name == "start" else parse_date(str(value), start, past=past)
            return format_date(day)
    if name == "task" and context.viewer.is_private_planner:
        with suppress(KeystoneError):
            task = context.records.task(str(value))[1]
            whose = f"{_name(context, task.successor)}'s {kind_of(task).noun}"
            return f"{task.id} ({' in '.join(filter(None, [whose, task.module]))})"
    if slot is Slot.TEXT:
        return f"“{value}”"
    values = [str(one) for one in (value if isinstance(value, list) else [value])]
    if slot in (Slot.PERSON, Slot.PEOPLE) or name in ALSO_PEOPLE:
        found = (match_people(context.directory, text) for text in values)
        values = [
            it[0].id if len(it) == 1 else text for it, text in zip(found, values, strict=True)
        ]
    return listing([_name(context, one) for one in values], 20)


def _name(context: Context, value: object) -> str:
    directory = context.directory
    return directory.name_of(str(value)) if str(value) in directory.people else str(value)


def _quoted(texts: list[str]) -> str:
    return listing([f"“{text.strip(' ?.,')}”" for text in dict.fromkeys(texts)], 6)
