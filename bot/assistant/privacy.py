"""Which answers stay with their asker until a planner shares them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from bot.settings import Access
from keystone_graph.analysis.context import SELF, Context
from keystone_graph.analysis.lookup import match_people
from keystone_graph.base.results import Call, Result, models_in
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Slot
from keystone_graph.tools.overview import KeystonePerson

Run = Callable[[Context, Call], Result]


def is_sensitive(
    access: Access, context: Context, question: str, results: Sequence[Result]
) -> bool:
    if any(catalog()[result.tool].private for result in results):
        return True
    return access.private_people and (
        any(_is_about_a_person(context, result) for result in results)
        or (bool(question) and names_someone(context, question))
    )


def run_for_its_readers(access: Access, run: Run, context: Context, call: Call) -> Result:
    """A mention's answer that goes to the asker alone counts all that the asker may see."""
    result = run(context, call)
    may_rerun = context.viewer.is_in_the_open and not (
        result.private or catalog()[call.tool].writes
    )
    is_known = result.outcome != "unknown_entity"
    if may_rerun and is_known and is_sensitive(access, context, "", [result]):
        own = run(replace(context, viewer=context.viewer.privately()), call)
        return own if is_sensitive(access, context, "", [own]) else result
    return result


def names_someone(context: Context, question: str) -> bool:
    from bot.assistant.reading.mentions import read_words, values_of
    from bot.assistant.reading.vocabulary import PERSON

    return bool(values_of(read_words(context, question), PERSON))


def _is_about_a_person(context: Context, result: Result) -> bool:
    """It was asked about someone, or it says what someone's leaving would break."""
    unknown = result.outcome == "unknown_entity"
    return any(isinstance(one, KeystonePerson) for one in models_in(result.data)) or any(
        slot in (Slot.PERSON, Slot.PEOPLE)
        or (unknown and slot is Slot.EITHER)
        or text.lower() in SELF
        or match_people(context.directory, text)
        for slot, text in _names_asked(result)
    )


def _names_asked(result: Result) -> Iterator[tuple[Slot, str]]:
    tool = catalog()[result.tool]
    for name, value in result.args.items():
        slot = tool.slot(name)
        if value and slot in (Slot.PERSON, Slot.PEOPLE, Slot.EITHER, Slot.TOPIC):
            yield slot, str(value)
