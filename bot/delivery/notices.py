"""Private messages to planners: a claim to confirm, a deactivated account, a return from leave."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache, partial

from bot.cards.answers.availability import add_hand_back
from bot.cards.answers.setup import add_setup_item
from bot.cards.card import Button, Card, Message, call
from bot.delivery.poster import Poster
from keystone_graph.analysis.setup import claim_item
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.text import count
from keystone_graph.memory.marks import Mark
from keystone_graph.plans.leave import hand_back

HAND_BACK_DAYS = 14  # after that it is no news


@dataclass(frozen=True)
class Notice:
    key: str  # it is posted once for each key
    to: str
    person: str
    message: Callable[[Snapshot], Message | None]  # from what `to` may see; None if that is nothing


def notices_for_planners(snapshot: Snapshot, poster: Poster) -> Iterator[Notice]:
    directory, planners = snapshot.directory, cache(lambda: poster.planners(snapshot.org))
    for mark in directory.marks:
        person = mark.people and directory.follow_person(mark.people[0])
        if not person or mark.kind not in ("claim", "deactivated"):
            continue
        if mark.kind == "claim":
            message = partial(_claim, poster, mark)
        elif snapshot.is_active(person.id):
            message = partial(_deactivated, person.id)
        else:
            continue
        for planner in planners():
            yield Notice(f"{mark.id}:{planner}", planner, mark.people[0], message)
    for stored, absence in snapshot.records.marked_absences().items():
        is_back = absence.day and 0 < (snapshot.today - absence.day).days <= HAND_BACK_DAYS
        back = directory.follow_person(stored)
        if is_back and back and absence.start and absence.by and absence.by in planners():
            message = partial(_hand_back, back.id, absence.start)
            yield Notice(f"back:{stored}:{absence.day}", absence.by, stored, message)


def _claim(poster: Poster, claim: Mark, snapshot: Snapshot) -> Message:
    card = Card(snapshot.org.name)
    card.title = "A link is waiting for a planner"
    add_setup_item(card, claim_item(snapshot, claim, poster.name_of(claim.subject)))
    return card.message()


def _deactivated(person: str, snapshot: Snapshot) -> Message:
    card = Card(snapshot.org.name)
    card.section(f"The Slack account of {snapshot.directory.name_of(person)} has been deactivated.")
    gone = call("set_availability", person=person, state="gone")
    what_if = call("what_if_leaves", people=[person])
    card.buttons(
        Button("Mark as gone, and see what broke", gone, style="primary", also=[what_if]),
        Button("Only see what would break", what_if),
    )
    return card.message()


def _hand_back(person: str, since: date, snapshot: Snapshot) -> Message:
    card, modules = Card(snapshot.org.name), hand_back(snapshot, person, since)
    name = snapshot.directory.name_of(person)
    card.headline(
        f"{name} is back: {count(len(modules), 'module')} to hand back"
        if modules
        else f"{name} is back, and nothing changed in their modules"
    )
    add_hand_back(card, modules)
    return card.message()
