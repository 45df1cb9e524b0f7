"""A dialog as a Slack modal, and what was entered in it as a tool's arguments."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from bot.cards.card import MAX_OPTION_VALUE, Block, Card, option, plain_label
from keystone_graph.base.dialogs import Dialog, Input, InputKind
from keystone_graph.base.results import Call, Choice, Model
from keystone_graph.base.text import code_of

DIALOG = "dialog"  # the modal's callback id, and the action id of each of its inputs
_ELEMENTS: dict[InputKind, Block] = {
    "text": {"type": "plain_text_input"},
    "lines": {"type": "plain_text_input", "multiline": True},
    "number": {"type": "number_input", "is_decimal_allowed": True},
    "day": {"type": "datepicker"},
    "choice": {"type": "static_select"},
    "choices": {"type": "multi_static_select"},
    "person": {"type": "external_select", "min_query_length": 0},
    "people": {"type": "multi_external_select", "min_query_length": 0},
    "user": {"type": "users_select"},
    "channel": {
        "type": "conversations_select",
        "filter": {"include": ["public", "private"], "exclude_external_shared_channels": True},
    },
}
_ENTERED = ("value", "selected_date", "selected_user", "selected_conversation")


class ModalState(Model):
    """It rides in the view, so any replica can take the submission. Slack sends no channel."""

    org: str
    asked: Call
    submits: Call
    channel: str | None = None  # none on Home

    @classmethod
    def of(cls, view: Mapping[str, Any]) -> Self:
        return cls.model_validate_json(view["private_metadata"])


def build_modal(dialog: Dialog, state: ModalState) -> Block:
    card = Card(state.org)
    card.footnote(dialog.intro)
    # One that could not show all that is chosen would take the rest out on submission.
    inputs = (
        one
        for one in dialog.inputs
        if len(_options(one.chosen)) == len(one.chosen) or not one.optional
    )
    return _view(dialog.title, [*card.blocks, *map(_input, inputs)]) | {
        "callback_id": DIALOG,
        "private_metadata": state.model_dump_json(),
        "submit": plain_label(dialog.submit, 24),
    }


def build_modal_notice(text: str, close: str = "Close") -> Block:
    card = Card("")
    card.section(text)
    return _view("Keystone", card.blocks) | {"close": plain_label(close, 24)}


def submitted_call(view: Mapping[str, Any]) -> Call:
    call = ModalState.of(view).submits
    for name, value in _entries(view).items():
        argument, _, key = name.partition(".")
        if value:
            call.args[argument] = call.args.get(argument, {}) | {key: value} if key else value
    return call


def refilling_call(view: Mapping[str, Any], changed: str) -> Call:
    """Asks for the dialog again, with what is entered up to the block that has changed."""
    call, entries = ModalState.of(view).asked, _entries(view)
    refilling = [
        _name(block["block_id"]) for block in view["blocks"] if block.get("dispatch_action")
    ]
    upto = refilling[: refilling.index(_name(changed)) + 1]
    args = {name: value for name, value in call.args.items() if name not in refilling}
    return Call(
        tool=call.tool, args=args | {name: entries[name] for name in upto if entries.get(name)}
    )


def block_of(view: Mapping[str, Any], field: str | None) -> str:
    """The id of a field's input, or else of the first."""
    ids: list[str] = [block["block_id"] for block in view["blocks"] if block["type"] == "input"]
    return next((id_ for id_ in ids if _name(id_) == field), ids[0])


def _view(title: str, blocks: list[Block]) -> Block:
    return {"type": "modal", "title": plain_label(title, 24), "blocks": blocks}


def _input(one: Input) -> Block:
    element = _ELEMENTS[one.kind] | {"action_id": DIALOG}
    if one.options:
        element["options"] = _options(one.options)
    if chosen := _options(one.chosen):
        is_multiple = element["type"].startswith("multi_")
        element |= {"initial_options": chosen} if is_multiple else {"initial_option": chosen[0]}
    if one.value:
        element["initial_date" if one.kind == "day" else "initial_value"] = one.value
    return {
        "type": "input",
        # Slack keeps what an input shows until its block's id changes.
        "block_id": f"{one.name[:240]}:{code_of(repr(element))}",
        "label": plain_label(one.label, 2000),
        "element": element,
        "optional": one.optional,
        "dispatch_action": one.refills,
    } | ({"hint": plain_label(one.hint, 2000)} if one.hint else {})


def _options(choices: Sequence[Choice]) -> list[Block]:
    return [option(one.label, one.id) for one in choices if len(one.id) <= MAX_OPTION_VALUE]


def _entries(view: Mapping[str, Any]) -> dict[str, object]:
    entries: dict[str, object] = {}
    for block_id, inputs in view["state"]["values"].items():
        entry = inputs[DIALOG]
        several = [one["value"] for one in entry.get("selected_options") or ()]
        single = (entry.get("selected_option") or {}).get("value")
        entries[_name(block_id)] = (
            several or single or next(filter(None, map(entry.get, _ENTERED)), None)
        )
    return entries


def _name(block_id: str) -> str:
    return block_id.rpartition(":")[0]
