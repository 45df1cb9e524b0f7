"""Rating an answer, and teaching Keystone what a misread question meant."""

from typing import Annotated, ClassVar

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.lookup import match_people
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Call, Data, Done, Nothing, Outcome
from keystone_graph.base.text import sanitize
from keystone_graph.db.keys import Keys
from keystone_graph.memory import feedback
from keystone_graph.memory.feedback import Correction, StoredCorrection
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Args, Slot, Use, tool
from keystone_graph.tools.undo import undoable

MISS_SECONDS = 600

_NO_READINGS = ("undo", "list_corrections", "delete_correction")  # likely after any 👎


class RateArgs(Args):
    answer: str
    asker: str
    source: str
    """The router, or the prompt's version."""
    good: bool
    text: Annotated[str, Slot.TEXT] = ""
    """The question, if it can be corrected."""


class Rated(Data):
    outcome: ClassVar[Outcome] = "from_memory"
    good: bool
    awaits_correction: bool


@tool(use=Use.DECISION)
def rate_answer(context: Context, args: RateArgs) -> Rated:
    """Rates an answer to your own question. To take that back, press the other button."""
    if args.asker != context.caller.id:
        raise Refused("Only whoever asked can rate an answer. Ask it yourself to rate it.")
    context.org.store.put(feedback.RATINGS, feedback.Rating(args.answer, args.source, args.good))
    keys, awaits = Keys(context.org.database), bool(args.text) and not args.good
    if awaits:
        keys.put(_miss_key(context), args.text, MISS_SECONDS)
    else:
        keys.delete(_miss_key(context))
    return Rated(good=args.good, awaits_correction=awaits)


def take_miss(context: Context) -> str | None:
    """The question that the caller just rated down. It is given once."""
    keys, name = Keys(context.org.database), _miss_key(context)
    question: str | None = keys.get(name)
    return question if question and keys.delete(name) else None


def can_be_taught(call: Call) -> bool:
    """Free text stays out, since a note or an answer can be deleted for good."""
    meant = catalog().get(call.tool)
    if not (meant and meant.forms) or meant.name in _NO_READINGS:
        return False
    fields = meant.args.model_fields
    return all(name in fields and meant.slot(name) is not Slot.TEXT for name in call.args)


class KeepCorrectionArgs(Args):
    text: Annotated[str, Slot.TEXT, Field(min_length=1)]
    calls: list[Call] = Field(min_length=1, max_length=8)


@tool(use=Use.DECISION)
def keep_correction(context: Context, args: KeepCorrectionArgs) -> Done:
    """Keeps a question of yours with what it meant, as an example and a test."""
    if not all(
        can_be_taught(call) and context.viewer.may_use(catalog()[call.tool].role)
        for call in args.calls
    ):
        raise KeystoneError("That reading cannot be kept. Ask the question again.")
    values = (value for call in args.calls for value in call.args.values())
    names = [one for value in values for one in (value if isinstance(value, list) else [value])]
    people = [one.id for name in names for one in match_people(context.directory, str(name))]
    people += filter(None, [context.caller.person])
    with undoable(context, role=Role.ASKER) as change:
        id_ = feedback.add_correction(
            context.org, context.caller.id, sanitize(args.text), args.calls, people
        )
        change.summary = f"Correction {id_} is kept."
    return Done(message=f"Kept as {id_}. See yours with: /keystone corrections", undoable=True)


class Corrections(Data):
    outcome: ClassVar[Outcome] = "from_memory"
    corrections: list[Correction]


@tool("corrections", use=Use.READ_NOT_FOR_MODELS)
def list_corrections(context: Context, args: Args) -> Corrections | Nothing:
    """Lists the wordings that you taught Keystone. An admin sees everyone's."""
    if found := _within_reach(context):
        return Corrections(corrections=[*reversed(found)])
    return Nothing(reason="No corrections are kept. Press 👎 on an answer that misread you.")


class OneCorrectionArgs(Args):
    correction: str
    """Its id, such as C3."""


@tool(
    "delete-correction {correction}", use=Use.DECISION, confirm="Delete this correction for good?"
)
def delete_correction(context: Context, args: OneCorrectionArgs) -> Done:
    """Deletes a correction."""
    found = next((one for one in _within_reach(context) if one.id == args.correction.upper()), None)
    if found is None:
        raise KeystoneError("You have no such correction. See: /keystone corrections")
    with undoable(context, f"Correction {found.id} is deleted.", final=True):
        context.store.delete(feedback.CORRECTIONS, found)
    return Done(message=f"Correction {found.id} is deleted.")


def _within_reach(context: Context) -> list[StoredCorrection]:
    caller = context.caller
    kept = feedback.corrections(context.org)
    return [one for one in kept if one.author == caller.id or context.viewer.is_admin]


def _miss_key(context: Context) -> str:
    return f"missed:{context.org.name}:{context.caller.id}"
