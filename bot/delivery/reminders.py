"""Reminds people of the tasks that are due, late or nudged: in one DM a working day at most."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from bot.cards.card import Message
from bot.cards.deliveries import build_reminder
from bot.delivery.outgoing import NothingToSay, Outgoing, Poster, context_of, local_time
from keystone_graph.access.confidential import as_the_team_knows
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import OPERATOR
from keystone_graph.memory.deliveries import Delivery
from keystone_graph.memory.org import Org
from keystone_graph.memory.person_ids import as_stored
from keystone_graph.memory.plans import Plan
from keystone_graph.plans.decisions import owing
from keystone_graph.plans.interview.pacing import (
    TASK_REMINDER,
    WORKING_DAYS,
    is_at_work,
    last_reminded,
)
from keystone_graph.plans.progress import own_progress

LATE_AGAIN_AFTER_DAYS = 2
GIVE_UP_AFTER_DAYS = 14  # the digest goes on listing it
AHEAD_DAYS = 3  # from a Friday to a Monday


def task_reminders(
    snapshot: Snapshot, poster: Poster, sent: Mapping[str, Delivery]
) -> Iterator[Outgoing]:
    org, horizon = snapshot.org, snapshot.rules.horizon_days
    owed: dict[str, dict[str, Plan]] = defaultdict(dict)
    for plan in snapshot.records.plans("adopted"):
        for task in [*plan.tasks, *as_the_team_knows(plan, horizon).tasks]:
            days = ((task.day or task.due) - snapshot.today).days
            is_near = task.nudged_at or -GIVE_UP_AFTER_DAYS <= days <= AHEAD_DAYS
            for person in owing(plan, task, horizon) if is_near and not task.done_on else ():
                owed[person][plan.id] = plan
    for person, plans in owed.items():
        user, reminded = poster.user_of(org, person), last_reminded(sent, person)
        now = local_time(org, poster, user)
        days_since = (now.date() - datetime.fromtimestamp(reminded, now.tzinfo).date()).days
        if user and days_since and is_at_work(Context(org, snapshot.viewer), person, now):
            # A nudge may have come before a reminder of a question, which says nothing of it.
            since = last_reminded(sent, person, TASK_REMINDER)
            nudged = max(task.nudged_at or 0 for plan in plans.values() for task in plan.tasks)
            yield Outgoing(
                kind=TASK_REMINDER,
                key=f"due:{now.date()}:{nudged}:{as_stored(person)}",
                address=partial(str, user),
                message=partial(_reminder, org, poster, person, [*plans.values()], now, since),
                person=person,
                owner=OPERATOR.id,
                subject="A reminder of tasks",
                if_lost="",
            )


def _reminder(
    org: Org, poster: Poster, person: str, plans: Sequence[Plan], now: datetime, since: int
) -> Message:
    """Of the tasks as they may know them, so that its day shows no more than those do."""
    context, today = context_of(org, poster, person), now.date()
    days_since = (today - datetime.fromtimestamp(since, now.tzinfo).date()).days
    tomorrow = today + timedelta(AHEAD_DAYS if today.weekday() == WORKING_DAYS[-1] else 1)
    tasks, has_news, is_nudge = [], False, False
    for plan in plans:
        own, stored = own_progress(context, plan), {task.id: task for task in plan.tasks}
        for one in own.tasks if own else ():
            task, day = stored[one.task], one.due_on or one.due
            if not (one.is_open and person in owing(plan, task, org.rules.horizon_days)):
                continue
            is_nudged = task.nudged_at is not None and task.nudged_at >= since
            # A leaver is reminded of each question, and a successor can only confirm answers.
            asked = one.questions
            if (
                asked
                and not is_nudged
                and (person in plan.leavers or asked.answered == asked.confirmed)
            ):
                continue
            is_late = one.is_late and (today - day).days <= GIVE_UP_AFTER_DAYS
            is_due = today <= day <= tomorrow and (
                day == today or day.weekday() not in WORKING_DAYS
            )
            if is_nudged or is_late or is_due:
                tasks.append((one, person in plan.leavers))
                is_nudge |= is_nudged
                has_news |= is_nudged or is_due or days_since >= LATE_AGAIN_AFTER_DAYS
    if not has_news:
        raise NothingToSay
    tasks.sort(key=lambda pair: (not pair[0].is_late, pair[0].due))
    return build_reminder(org.name, tasks, is_nudge)
