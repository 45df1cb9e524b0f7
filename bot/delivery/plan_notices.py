"""A handover's own messages: invitations, the last week, and a month after."""

from collections.abc import Iterator, Sequence
from functools import partial

from bot.cards.answers.progress import task_words
from bot.cards.card import Button, Card, Message, call
from bot.cards.deliveries import build_invitation
from bot.cards.handover import add_next_step
from bot.cards.markup import Markup, code, fmt, join, lines, listing
from bot.delivery.outgoing import (
    NothingToSay,
    Outgoing,
    Poster,
    not_in_slack,
    outside_audience,
    private_notice,
    recipient,
)
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import day_of, format_date
from keystone_graph.base.results import Named
from keystone_graph.base.text import count
from keystone_graph.memory.org import Org
from keystone_graph.memory.person_ids import as_stored
from keystone_graph.memory.plans import Plan, Task
from keystone_graph.plans.details import details_of
from keystone_graph.plans.drafts.prepare import mentor_of
from keystone_graph.plans.handover.aftermath import Outcome, aftermath, read_until
from keystone_graph.plans.progress import progress_of, progress_of_task
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import TaskProgress

LAST_WEEK_DAYS = 7
CHECK_AFTER_DAYS = 30
STILL_NEWS_DAYS = 14
LISTED = 8


def plan_notices(snapshot: Snapshot, poster: Poster) -> Iterator[Outgoing]:
    for plan in snapshot.records.plans("adopted", "closed"):
        if plan.state == "adopted" and plan.tell_successors:
            yield from _invitations(snapshot, poster, plan)
        if not (plan.leavers and plan.adopter):
            continue
        end, key = min(plan.last_day or plan.due, plan.due), f"{plan.id}:{plan.began}"
        end = end if end > plan.start else plan.due
        days = (end - snapshot.today).days
        is_fresh = day_of(plan.adopted_at or 0) >= snapshot.today  # its card has just said it all
        has_left = plan.leavers[0] in snapshot.gone
        if plan.state == "adopted" and 0 <= days <= LAST_WEEK_DAYS and not is_fresh:
            key, message = f"last week:{key}:{end}", partial(_last_week, plan, days)
        elif 0 <= -days - CHECK_AFTER_DAYS <= STILL_NEWS_DAYS and (
            plan.state == "adopted" or has_left
        ):
            key, message = f"month after:{key}", partial(_month_after, plan)
        else:
            continue
        if plan.adopter in poster.planners(snapshot.org):
            yield private_notice(snapshot.org, poster, key, plan.adopter, plan.leavers[0], message)


def _invitations(snapshot: Snapshot, poster: Poster, plan: Plan) -> Iterator[Outgoing]:
    """That to a takeover leads to the rest of its successor's tasks, but not to later ones."""
    invited = {task.successor for task in plan.takeovers}
    for task in plan.tasks:
        is_news = task.is_takeover or task.picked or task.successor not in invited
        if is_news and task.is_received and task.state == "assigned" and not task.done_on:
            successor = named(snapshot, task.successor)
            yield Outgoing(
                kind="invitation",
                key=f"task:{task.id}:{task.began}:{as_stored(task.successor)}",
                address=partial(_address, snapshot.org, poster, successor, task),
                message=partial(_invitation, snapshot, plan, task),
                person=task.successor,
                owner=plan.adopter or plan.author,
                subject=f"The DM to {task.successor} about task {task.id}",
                if_lost="They can see the task with: /keystone plans",
            )


def _address(org: Org, poster: Poster, successor: Named, task: Task) -> str:
    if not (user := poster.user_of(org, successor.person)):
        raise not_in_slack(successor)
    if not Snapshot(org, recipient(org, poster, user, successor.person)).records.shows_task(task):
        raise outside_audience(successor)
    return user


def _invitation(snapshot: Snapshot, plan: Plan, task: Task) -> Message | None:
    if task.successor in snapshot.absences:
        return None
    progress = progress_of_task(snapshot, plan, task)
    if not progress.is_open:
        raise NothingToSay
    return build_invitation(snapshot.org.name, task, progress, mentor_of(snapshot, progress))


def _last_week(plan: Plan, days: int, snapshot: Snapshot) -> Message | None:
    if not snapshot.records.shows_all_of(plan):
        return None
    card, details = Card(snapshot.org.name), details_of(snapshot, plan)
    waiting = [task for task in details.tasks if task.is_open]
    left = f"{count(days, 'day')} left" if days else "Last day"
    card.headline(
        f"{left} to hand over from {_who(snapshot, plan)}: "
        f"{len(waiting)} of {count(len(details.tasks), 'task')} open"
    )
    add_next_step(card, details)
    _add_open(card, "Still open", waiting)
    card.buttons(
        Button("The plan", call("show_plan", plan=plan.id)),
        Button("Export the answers", call("export_plan", plan=plan.id)) if plan.hours else None,
    )
    return card.message()


def _month_after(plan: Plan, snapshot: Snapshot) -> Message | None:
    if not snapshot.records.shows_all_of(plan):
        return None
    card, outcomes = Card(snapshot.org.name), aftermath(snapshot, plan)
    stalled = sum(outcome.has_stalled for outcome in outcomes)
    is_read = read_until(snapshot) > (plan.last_day or plan.due)
    news = f"{stalled} of {count(len(outcomes), 'module')} stalled"
    card.headline(
        f"A month after the handover from {_who(snapshot, plan)}: "
        f"{news if is_read else 'no history has been read since'}"
    )
    for one in sorted(outcomes, key=lambda one: not one.has_stalled)[: LISTED * is_read]:
        card.section(_outcome_lines(one))
    _add_open(card, "Never finished", [t for t in progress_of(snapshot, plan).tasks if t.is_open])
    card.buttons(
        Button("The plan", call("show_plan", plan=plan.id)),
        Button("Close it", call("discard_plan", plan=plan.id)) if plan.state == "adopted" else None,
    )
    card.footnote(f"As of {format_date(read_until(snapshot))}")
    return card.message()


def _outcome_lines(one: Outcome) -> Markup:
    verdict = "🔴 Stalled" if one.has_stalled else "🟢 Going on" if one.merged else "⚪ Quiet"
    wrote = {who.person for who, _ in one.writers}
    idle = [who.name for who in one.successors if who.person not in wrote]
    writers = listing([f"{who.name} {prs}" for who, prs in one.writers])
    return lines(
        fmt("*{}*  {}", verdict, code(one.module)),
        join(
            [
                f"{count(one.merged, 'PR')}, against {one.expected} at its earlier pace",
                writers and f"Stepped in: {writers}",
                writers and idle and f"None by {listing(idle)}, whom the plan named",
            ]
        ),
    )


def _add_open(card: Card, title: str, tasks: Sequence[TaskProgress]) -> None:
    """Pairings last: they can go on without the one who hands over."""
    rows = [
        fmt("• {}", join([task_words(one), one.module and code(one.module), one.successor.name]))
        for one in sorted(tasks, key=lambda one: (kind_of(one).is_measured, one.due))[:LISTED]
    ]
    if rows:
        rest = len(tasks) - LISTED
        card.section(lines(fmt("*{}*", title), *rows, rest > 0 and f"and {rest} more"))


def _who(snapshot: Snapshot, plan: Plan) -> str:
    return listing([named(snapshot, leaver).name for leaver in plan.leavers], 2)
