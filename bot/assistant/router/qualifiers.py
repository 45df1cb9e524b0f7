"""Finds an exclusion, a sum or a comparison that a reading does not honour."""

from collections.abc import Sequence

from bot.assistant.reading.mentions import Word
from bot.assistant.reading.vocabulary import DAY, vocabulary
from bot.assistant.router.readings import ParsedQuestion
from keystone_graph.base.results import Call
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Slot


def unhonoured(parsed: ParsedQuestion, words: Sequence[Word]) -> tuple[str, int] | None:
    """Its kind, and where it begins. It has to be about something that the question names."""
    tool, masks = catalog()[parsed.calls[0].tool], [word.mask for word in words]
    named = [at for at, word in enumerate(words) if word.values and word.mask != DAY]
    for kind, phrases in vocabulary().qualifiers.items():
        # A card for each subject is a fair comparison.
        if kind in tool.words.honours or (kind == "comparison" and parsed.calls[1:]):
            continue
        for found in vocabulary().find(masks, phrases):
            start = found.start + (masks[found.start][0] == "{")
            if named[1:] if kind != "exclusion" else any(0 < at - start < 5 for at in named):
                return kind, start
    return None


def one_at_a_time(call: Call) -> list[Call]:
    """For a comparison: the same question about each of its people."""
    tool = catalog()[call.tool]
    lists = [name for name in call.args if tool.slot(name) is Slot.PEOPLE]
    each = [call.args | {name: [person]} for name in lists for person in call.args[name]]
    return [Call(tool=call.tool, args=args) for args in each] or [call]
