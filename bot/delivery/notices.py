"""DMs about a claim to confirm, a deactivated account, a return from leave, or a PR to review."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache, partial

from bot.cards.answers.availability import add_hand_back
from bot.cards.answers.setup import add_setup_item
from bot.cards.card import Button, Card, Message, call
from bot.cards.markup import code, fmt, link
from bot.delivery.outgoing import Outgoing, Poster, private_notice
from keystone_graph.analysis.setup import claim_item
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.text import count
from keystone_graph.memory.marks import Mark
from keystone_graph.memory.nudges import Nudge, nudges
from keystone_graph.memory.person_ids import as_stored
from keystone_graph.plans.leave import hand_back
from keystone_graph.reports.pr_check import PROBLEMS, WEEK, Finding
from keystone_graph.reports.pr_polling import FINDINGS

HAND_BACK_DAYS = 14  # after that it is no news


def notices_for_planners(snapshot: Snapshot, poster: Poster) -> Iterator[Outgoing]:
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
            yield private_notice(
                snapshot.org, poster, f"{mark.id}:{planner}", planner, mark.people[0], message
            )
    for away, absence in snapshot.records.marked_absences().items():
        is_back = absence.day and 0 < (snapshot.today - absence.day).days <= HAND_BACK_DAYS
        by = absence.by if is_back and away in directory.people else None
        if by and absence.start and by in planners():
            key = f"back:{as_stored(away)}:{absence.day}"
            yield private_notice(
                snapshot.org, poster, key, by, away, partial(_hand_back, away, absence.start)
            )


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


def notices_for_learners(snapshot: Snapshot, poster: Poster) -> Iterator[Outgoing]:
    org = snapshot.org
    for nudge in nudges(org).values() if org.settings.check.notify == "dm" else ():
        if not nudge.direct or nudge.seen < org.clock() - WEEK:
            continue
        findings = FINDINGS.validate_json(nudge.direct)
        for person in nudge.named:
            own = [one for one in findings if one.reviewer and one.reviewer.person == person]
            if own and person not in snapshot.absences and (user := poster.user_of(org, person)):
                message = partial(_review_request, nudge, own)
                yield private_notice(
                    snapshot.org, poster, f"check:{nudge.pr}:{person}", user, person, message
                )


def _review_request(
    nudge: Nudge, findings: Sequence[Finding], snapshot: Snapshot
) -> Message | None:
    if not snapshot.repos.shows(nudge.pr):
        return None
    card = Card(snapshot.org.name)
    card.headline(f"Could you review {nudge.pr}?")
    for finding in findings:
        card.section(fmt("{} {}.", code(finding.module), PROBLEMS[finding.kind]))
    card.section(fmt("You are well placed to learn it: {}", link(nudge.url, nudge.pr)))
    card.buttons(Button("Who knows it", call("who_knows", topic=findings[0].module)))
    return card.message()
