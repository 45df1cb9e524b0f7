"""What a plan tells its planner: what needs a decision, the last week, the end, a month after."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from zoneinfo import ZoneInfo

from bot.cards.answers.progress import task_words
from bot.cards.card import Button, Card, Message, call
from bot.cards.handover import add_duties, step_buttons
from bot.cards.markup import Markup, code, fmt, join, lines
from bot.cards.render import render
from bot.delivery.outgoing import Outgoing, Poster, private_notice
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import USER, id_in
from keystone_graph.base.dates import day_of, format_date
from keystone_graph.base.text import count, listing
from keystone_graph.memory.person_ids import as_stored
from keystone_graph.memory.plans import Plan, Task
from keystone_graph.plans.details import details_of
from keystone_graph.plans.handover.aftermath import Outcome, aftermath, read_until
from keystone_graph.plans.handover.new_risks import new_risks
from keystone_graph.plans.handover.overview import NextStep, adding, reassigning, settling
from keystone_graph.plans.progress import progress_of, progress_of_task
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import TaskProgress
from keystone_graph.tools.catalog.calls import call_tool

LAST_WEEK_DAYS = 7
CHECK_AFTER_DAYS = 30
STILL_NEWS_DAYS = 14
LISTED = 8


Notice = tuple[str, str, Callable[[Snapshot], Message | None]]  # its key, and whom it is about


def plan_notices(snapshot: Snapshot, poster: Poster) -> Iterator[Outgoing]:
    is_planner = cache(partial(poster.is_planner, snapshot.org))
    for plan in snapshot.records.plans("adopted", "closed"):
        if not (plan.adopter and id_in(plan.adopter, USER)):
            continue
        notices = [*_milestones(snapshot, plan)]
        notices += _to_decide(snapshot, plan) if plan.state == "adopted" else ()
        for key, person, message in notices:
            if is_planner(plan.adopter):
                guarded = partial(_if_theirs_to_see, plan, message)
                yield private_notice(snapshot.org, poster, key, plan.adopter, person, guarded)


def _milestones(snapshot: Snapshot, plan: Plan) -> Iterator[Notice]:
    if not plan.leavers:
        return
    end, key = min(plan.last_day or plan.due, plan.due), f"{plan.id}:{plan.began}"
    end, leaver = end if end > plan.start else plan.due, plan.leavers[0]
    here = datetime.fromtimestamp(snapshot.org.clock(), ZoneInfo(plan.timezone)).date()
    days = (end - (snapshot.build.pinned or here)).days
    is_adopted = plan.state == "adopted"
    is_fresh = day_of(plan.adopted_at or 0) >= snapshot.today  # its card has just said it all
    if is_adopted and 0 < days <= LAST_WEEK_DAYS and not is_fresh:
        yield f"last week:{key}:{end}", leaver, partial(_last_week, plan, days)
    if (
        is_adopted or leaver in (*snapshot.leaving, *snapshot.gone)
    ) and 0 <= -days <= STILL_NEWS_DAYS:
        yield f"summary:{key}:{end}", leaver, partial(_summary, plan)
    if 0 <= -days - CHECK_AFTER_DAYS <= STILL_NEWS_DAYS and (is_adopted or leaver in snapshot.gone):
        yield f"month after:{key}", leaver, partial(_month_after, plan)


def _to_decide(snapshot: Snapshot, plan: Plan) -> Iterator[Notice]:
    key = f"{plan.id}:{plan.began}"
    for task in (task for task in plan.tasks if task.state == "declined"):
        declined = f"declined:{key}:{task.number}:{task.began}:{as_stored(task.successor)}"
        yield declined, task.successor, partial(_declined, plan, task)
    for said in (one for one in plan.suggestions if not one.is_settled):
        offer = partial(_step, settling(snapshot, plan, said))
        yield f"suggestion:{key}:{said.code}", said.mentor, offer
    duties = [task for task in plan.tasks if kind_of(task).needs_a_taker(task) and task.mentor]
    if plan.leavers and any(not (task.is_received or task.done_on) for task in duties):
        # Duty numbers only rise, so this comes once for each batch.
        yield f"duties:{key}:{duties[-1].number}", plan.leavers[0], partial(_duties, plan)
    for loss in new_risks(snapshot, plan):
        offer = partial(_step, adding(plan, loss.module.id))
        yield f"new risk:{key}:{loss.module.id}", plan.leavers[0], offer


def _if_theirs_to_see(
    plan: Plan, message: Callable[[Snapshot], Message | None], snapshot: Snapshot
) -> Message | None:
    may_see = snapshot.viewer.sees_whole(plan) and snapshot.records.shows_all_of(plan)
    return message(snapshot) if may_see else None


def _step(step: NextStep, snapshot: Snapshot) -> Message | None:
    about = step.call.args.get("module", "") if step.call else ""
    card = Card(snapshot.org.name)
    card.section(step.text)
    card.actions(*step_buttons(step))
    return card.message() if snapshot.repos.shows(about) else None


def _declined(plan: Plan, task: Task, snapshot: Snapshot) -> Message | None:
    return _step(reassigning(progress_of_task(snapshot, plan, task)), snapshot)


def _duties(plan: Plan, snapshot: Snapshot) -> Message | None:
    tasks = progress_of(snapshot, plan).tasks
    untaken = [
        one
        for one in tasks
        if kind_of(one).needs_a_taker(one) and one.is_open and not one.is_received
    ]
    card = Card(snapshot.org.name)
    card.headline(f"Who takes {count(len(untaken), 'duty', 'duties')} of {_who(snapshot, plan)}?")
    for task in untaken:
        choose = call("edit_plan", plan=plan.id, change="reassign", task=task.task)
        card.section(task.title, Button("Choose who", choose))
    return card.message() if untaken else None


def _summary(plan: Plan, snapshot: Snapshot) -> Message:
    context = Context(snapshot.org, snapshot.viewer)
    return render([call_tool(context, call("handover_summary", plan=plan.id))])


def _last_week(plan: Plan, days: int, snapshot: Snapshot) -> Message:
    card, details = Card(snapshot.org.name), details_of(snapshot, plan)
    waiting = [task for task in details.tasks if task.is_open]
    card.headline(
        f"{count(days, 'day')} left to hand over from {_who(snapshot, plan)}: "
        f"{len(waiting)} of {count(len(details.tasks), 'task')} open"
    )
    _add_open(card, "Still open", waiting)
    card.actions(
        Button("The plan", call("show_plan", plan=plan.id)),
        Button("Export the answers", call("export_plan", plan=plan.id)) if plan.hours else None,
    )
    return card.message()


def _month_after(plan: Plan, snapshot: Snapshot) -> Message:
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
    add_duties(card, tasks)
    tasks = [task for task in tasks if not kind_of(task).needs_a_taker(task)]
    rows = [
        fmt("• {}", join([task_words(one), one.module and code(one.module), one.successor.name]))
        for one in sorted(tasks, key=lambda one: (kind_of(one).is_measured, one.due))[:LISTED]
    ]
    if rows:
        rest = len(tasks) - LISTED
        card.section(lines(fmt("*{}*", title), *rows, rest > 0 and f"and {rest} more"))


def _who(snapshot: Snapshot, plan: Plan) -> str:
    return listing([named(snapshot, leaver).name for leaver in plan.leavers], 2)
