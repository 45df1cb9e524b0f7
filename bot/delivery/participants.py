"""What a plan tells those who have tasks in it: their schedule, and an invitation to each task."""

from collections.abc import Collection, Iterator
from functools import cache, partial

from bot.cards.answers.progress import leaving_words
from bot.cards.card import Card, Message
from bot.cards.deliveries import build_invitation
from bot.cards.registry import fill_card
from bot.delivery.outgoing import (
    NothingToSay,
    Outgoing,
    Poster,
    context_of,
    not_in_slack,
    outside_audience,
)
from keystone_graph.access.confidential import as_the_team_knows
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Named
from keystone_graph.memory.deliveries import deliveries
from keystone_graph.memory.org import Org
from keystone_graph.memory.person_ids import as_stored
from keystone_graph.memory.plans import Plan, Task
from keystone_graph.plans.decisions import successors_in
from keystone_graph.plans.drafts.prepare import mentor_of
from keystone_graph.plans.handover.own_part import own_part
from keystone_graph.plans.progress import progress_of


def messages_to_participants(snapshot: Snapshot, poster: Poster) -> Iterator[Outgoing]:
    sent = cache(partial(deliveries, snapshot.org.store))
    for plan in snapshot.records.plans("adopted"):
        people = [*plan.leavers] * plan.tell_leavers + successors_in(plan) * plan.announced
        for person in people:
            if person in snapshot.directory.people and person not in snapshot.gone:
                yield _schedule(snapshot, poster, plan, person, sent())
        if plan.tell_successors:
            yield from _invitations(snapshot, poster, plan)


def _schedule(
    snapshot: Snapshot, poster: Poster, plan: Plan, person: str, sent: Collection[str]
) -> Outgoing:
    """It comes again when the plan is announced, and when its day moves."""
    org, who = snapshot.org, named(snapshot, person)
    series, news = (
        f"schedule:{plan.id}:{plan.began}:{as_stored(person)}:",
        f":{plan.announced}:{plan.due}",
    )
    earlier = sum(key.startswith(series) for key in sent)
    # Counted, since the day can move back to one that was sent before.
    number = earlier if f"{series}{earlier}{news}" in sent else earlier + 1

    def message() -> Message | None:
        if not (part := own_part(context_of(org, poster, person), plan)):
            return None
        card = Card(org.name)
        fill_card(card, part)
        return card.message()

    return Outgoing(
        kind="schedule",
        key=f"{series}{number}{news}",
        address=partial(_address, org, poster, who),
        message=message,
        person=person,
        owner=plan.adopter or plan.author,
        subject=f"The schedule of {who.name}",
        if_lost="They can see it in Keystone's Home tab.",
    )


def _invitations(snapshot: Snapshot, poster: Poster, whole: Plan) -> Iterator[Outgoing]:
    """That to a takeover leads to the rest of its successor's tasks, but not to later ones."""
    plan = as_the_team_knows(whole, snapshot.rules.horizon_days)
    for task in plan.tasks:
        is_news = (task.is_takeover or task.picked) and task.successor not in whole.leavers
        is_here = task.successor in snapshot.directory.people
        if (
            is_news
            and is_here
            and task.is_received
            and task.state == "assigned"
            and not task.done_on
        ):
            successor = named(snapshot, task.successor)
            yield Outgoing(
                kind="invitation",
                key=f"task:{task.id}:{task.began}:{as_stored(task.successor)}",
                address=partial(_address, snapshot.org, poster, successor, task),
                message=partial(_invitation, snapshot, plan, task),
                person=task.successor,
                owner=whole.adopter or whole.author,
                subject=f"The DM to {successor.name} about task {task.id}",
                if_lost="They can see the task in Keystone's Home tab.",
            )


def _address(org: Org, poster: Poster, who: Named, task: Task | None = None) -> str:
    if not (user := poster.user_of(org, who.person)):
        raise not_in_slack(who)
    if task and not context_of(org, poster, who.person).records.shows_task(task):
        raise outside_audience(who)
    return user


def _invitation(snapshot: Snapshot, plan: Plan, task: Task) -> Message | None:
    if task.successor in snapshot.absences:
        return None
    shared = progress_of(snapshot, plan)
    progress = next(one for one in shared.tasks if one.task == task.id)
    if not progress.is_open:
        raise NothingToSay
    mentor = mentor_of(snapshot, progress)
    return build_invitation(snapshot.org.name, task, progress, mentor, leaving_words(shared))
