"""Notes and lessons, tied to the people and modules that they mention."""

from datetime import date
from typing import Literal

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.mentions import mentions_in
from keystone_graph.base.dates import day_of
from keystone_graph.base.results import Model, Named
from keystone_graph.base.text import as_kept
from keystone_graph.memory.notes import StoredNote, store_note


class Note(Model):
    id: str
    kind: Literal["note", "lesson"]
    text: str
    day: date
    shared: bool
    mine: bool
    people: list[Named]
    modules: list[str]


def add_note(context: Context, text: str) -> Note:
    text = as_kept(text)
    found = mentions_in(context.directory, text)
    apart = [
        f"{module.repo}:{folder}"
        for module in found.modules
        if module.folder
        for folder in context.directory.apart_from(module)
    ]
    modules = [module.id for module in found.modules]
    people = [person.id for person in found.people]
    apart = sorted(set(apart) - set(modules))
    note = store_note(context.org, context.caller, text, people, modules, apart)
    return _note(context, note)


def visible_notes(context: Context) -> list[Note]:
    return [_note(context, note) for note in context.records.notes()]


def _note(context: Context, note: StoredNote) -> Note:
    directory = context.directory
    people = dict.fromkeys(person for person in note.people if person in directory.people)
    apart = [one.partition(":") for one in note.apart]
    modules = (
        module.id
        for stored in note.modules
        for module in directory.follow_module(
            stored, [folder for repo, _, folder in apart if stored.startswith(f"{repo}:")]
        )
    )
    return Note(
        id=note.id,
        kind="lesson" if note.text.lower().startswith("lesson") else "note",
        text=note.text,
        day=day_of(note.at),
        shared=note.shared,
        mine=note.author == context.caller.id,
        people=[named(context.snapshot, id_) for id_ in people],
        modules=list(dict.fromkeys(modules)),
    )
