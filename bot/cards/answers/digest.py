"""The digest, and the state of its subscription."""

from collections.abc import Iterator, Sequence

from bot.cards.answers.progress import (
    PROGRESS_WORDS,
    by_urgency,
    leaving_words,
    progress_count,
    risk_change_line,
    task_lines,
    task_words,
)
from bot.cards.card import Button, Card, call
from bot.cards.deliveries import place
from bot.cards.handover import add_duties
from bot.cards.markup import (
    Markup,
    bar,
    cite,
    code,
    fmt,
    join,
    lines,
    link,
    some_modules,
)
from bot.cards.registry import card_for
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, listing
from keystone_graph.memory.plans import plan_id_of
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import ProgressStatus, TaskProgress
from keystone_graph.reports.digest import Digest, Flagged, Lesson
from keystone_graph.reports.risk_changes import RiskChange
from keystone_graph.tools.digest import DigestStatus, Subscribed

LISTED_PAIRINGS = 8
LISTED_OTHER_TASKS = 4
LISTED_SHIFTS = 4

LISTED_LATE = 4
_UNEVENTFUL: tuple[ProgressStatus, ...] = ("on track", "not started")


@card_for
def build_digest(card: Card, data: Digest) -> None:
    tasks = [task for plan in data.plans for task in plan.tasks]
    where, since = f" in {data.repo}" if data.repo else "", format_date(data.since)
    if data.is_quiet:
        standing = f" Tasks stand as they were: {progress_count(tasks)}." if tasks else ""
        card.section(f"Nothing new{where} since {since}.{standing}")
        return
    card.headline(f"Knowledge digest{where}: {_news(data, tasks)}")
    card.footnote(join(map(leaving_words, data.plans)))
    _add_late(card, tasks)
    add_duties(card, [task for task in tasks if not task.is_late])
    tasks = [
        one
        for one in tasks
        if not (one.is_late or (one.is_open and kind_of(one).needs_a_taker(one)))
    ]
    _add_tasks(card, [task for task in tasks if task.is_open or task.task in data.moved])
    _section(card, "New risks", _risks(data.riskier, data, "new"))
    _section(card, "Resolved", _risks(data.recovered, data, "mended"))
    _section(card, "PRs to learn from", map(_lesson_line, data.lessons))
    unwritten = data.undocumented.total
    card.buttons(Button("All risks", call("risk_scan", repo=data.repo)))
    card.footnote(
        join(
            [
                f"Since {since}",
                unwritten and f"{count(unwritten, 'module')} with one holder and nothing written",
                data.absent_owner.total
                and f"{data.absent_owner.total:,} with an absent code owner",
            ]
        )
    )


@card_for
def build_digest_status(card: Card, data: DigestStatus) -> None:
    card.shareable = None
    here = {"channel": card.asked.args.get("channel") if card.asked else None}
    asked_there = bool(data.here and not here["channel"])
    for one in card.page(data.running, 10):
        card.section(_subscription_lines(one, asked_there))
    if not data.running:
        where = "comes here" if asked_there else "goes there" if data.here else "goes anywhere"
        card.section(f"No digest {where} yet.")
    buttons = [Button("Preview", call("preview_digest", **here))]
    if data.here and data.running:
        buttons.append(Button("Stop", call("stop_digest", **here)))
    elif data.here:
        buttons.insert(0, Button("Subscribe", call("subscribe_digest", **here), style="primary"))
    card.buttons(*buttons)
    card.footnote(
        fmt(
            "Choose the time and the repository: {}",
            code("/keystone digest subscribe friday 16:00 Europe/Berlin in REPO"),
        )
    )


def _add_late(card: Card, tasks: Sequence[TaskProgress]) -> None:
    """Every duty, and the others that have been late the longest."""
    late = sorted(
        (one for one in tasks if one.is_late),
        key=lambda one: (not kind_of(one).needs_a_taker(one), one.due),
    )
    listed = [
        one for at, one in enumerate(late) if at < LISTED_LATE or kind_of(one).needs_a_taker(one)
    ]
    for task in listed:
        card.section(task_lines(task))
        reassign = call("edit_plan", plan=plan_id_of(task.task), change="reassign", task=task.task)
        card.buttons(
            Button("Nudge", call("nudge_task", task=task.task)), Button("Reassign", reassign)
        )
    card.footnote(f"{count(len(late) - len(listed), 'more task')} late" * (len(late) > len(listed)))


def _add_tasks(card: Card, tasks: Sequence[TaskProgress]) -> None:
    """Pairings that call for a word get their full story; every other task, one line."""
    ranked = by_urgency(tasks)
    running = [one for one in ranked if _is_uneventful(one)]
    running.sort(key=lambda one: (one.status != "on track", one.due))
    brief = [one for one in ranked if not kind_of(one).is_measured and one.status == "done"]
    notable = [one for one in ranked if not _is_uneventful(one) and one not in brief]
    for task in notable[:LISTED_PAIRINGS]:
        card.section(task_lines(task))
    _section(card, PROGRESS_WORDS["done"], map(_task_line, brief[:LISTED_OTHER_TASKS]))
    later = [one for one in running if not kind_of(one).is_measured]  # the plan's card has these
    running = [one for one in running if one not in later]
    for status in _UNEVENTFUL:
        alike = (one for one in running[:LISTED_PAIRINGS] if one.status == status)
        _section(card, PROGRESS_WORDS[status], map(_task_line, alike))
    unlisted = notable[LISTED_PAIRINGS:] + brief[LISTED_OTHER_TASKS:] + running[LISTED_PAIRINGS:]
    if unlisted := unlisted + later:
        card.footnote(f"{count(len(unlisted), 'more task')}: {progress_count(unlisted)}")


def _is_uneventful(task: TaskProgress) -> bool:
    return task.is_open and task.status in _UNEVENTFUL


def _task_line(task: TaskProgress) -> Markup:
    if not kind_of(task).is_measured:
        what = join([task.module and code(task.module), task.successor.name], " ")
        return join([what, task_words(task)])
    who = fmt("{} {} {}", bar(task.progress), code(task.module), task.successor.name)
    return join([who, cite(task.prs[:1]) or task_words(task)])


def _news(data: Digest, tasks: Sequence[TaskProgress]) -> str:
    flags = (data.undocumented, data.absent_owner)
    new = {one.module for one in data.riskier}.union(*(flag.new for flag in flags))
    fixed = {one.module for one in data.recovered}.union(*(flag.mended for flag in flags)) - new
    parts = [
        progress_count(tasks),
        count(len(new), "new risk") if new else "",
        f"{count(len(fixed), 'risk')} resolved" if fixed else "",
    ]
    return ", ".join(filter(None, parts)) or f"{count(len(data.lessons), 'PR')} to learn from"


def _section(card: Card, title: str, rows: Iterator[Markup]) -> None:
    if body := lines(*rows):
        card.section(fmt("*{}*\n{}", title, body))


def _risks(changes: Sequence[RiskChange], data: Digest, side: str) -> Iterator[Markup]:
    for change in changes[:LISTED_SHIFTS]:
        yield risk_change_line(change, [task for plan in data.plans for task in plan.tasks])
    if len(changes) > LISTED_SHIFTS:
        yield fmt("and {}", count(len(changes) - LISTED_SHIFTS, "more module"))
    labels: list[tuple[Flagged, str]] = [
        (data.undocumented, "one holder and nothing written"),
        (data.absent_owner, "a code owner who is inactive or holds almost nothing"),
    ]
    for flagged, label in labels:
        if modules := flagged.new if side == "new" else flagged.mended:
            named = some_modules(modules, LISTED_SHIFTS)
            yield fmt("{} {}: {}", "Now with" if side == "new" else "No longer", label, named)


def _lesson_line(lesson: Lesson) -> Markup:
    readers = f"for {listing(lesson.readers)}" if lesson.readers else code(lesson.module)
    return fmt("{} {} · {}", link(lesson.pr.url, lesson.pr.id), lesson.pr.title, readers)


def _subscription_lines(one: Subscribed, asked_there: bool) -> Markup:
    subscription, due = one.subscription, one.next_post
    where = "comes here" if asked_there else fmt("goes to {}", place(subscription.to))
    return lines(
        fmt("*The digest {} {}.*", where, subscription.schedule),
        join(
            [
                due and f"Next: {due:%a} {format_date(due.date())}, {due:%H:%M}",
                f"only {subscription.repo}" if subscription.repo else "all repositories",
                one.plans and f"with the progress of {listing(one.plans)}",
            ]
        ),
        one.problem and fmt("⚠️ The last attempt failed. {}", one.problem),
    )
