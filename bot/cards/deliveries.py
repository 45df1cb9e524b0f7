"""Scheduled messages: a successor's invitation, a reminder, and the warning that a post failed."""

from collections.abc import Sequence

from bot.cards.answers.own_part import add_own_task
from bot.cards.answers.progress import due_words
from bot.cards.card import Button, Card, Message, call
from bot.cards.markup import Markup, code, fmt, join, lines, link
from keystone_graph.base.callers import CHANNEL, id_in
from keystone_graph.base.results import Named
from keystone_graph.base.text import count, listing
from keystone_graph.memory.plans import Task
from keystone_graph.plans.drafts.wording import assignment
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import TaskProgress

REMINDED_OF = 6


def build_invitation(
    org: str, task: Task, progress: TaskProgress, mentor: str | None, leaving: str | None
) -> Message:
    """`leaving` says who goes and when, once that is announced."""
    card, module = Card(org), progress.module
    if task.is_takeover:
        card.headline(f"Would you like to {'take over' if leaving else 'get to know'} {module}?")
        pairing = fmt(", pairing with *{}*", mentor) if mentor else ""
        suggestion = (
            fmt("{}. The plan suggests you for {}{}.", leaving, code(module), pairing)
            if leaving
            else fmt(
                "A knowledge-sharing plan suggests you for {}{}, so that more people know it.",
                code(module),
                pairing,
            )
        )
        card.section(lines(suggestion, assignment(progress)))
    else:
        card.headline(
            f"{'A handover' if leaving else 'A knowledge-sharing plan'} has a task for you"
        )
        what = join([kind_of(task).describe(progress), module and code(module)], " ")
        card.section(lines(join([what, due_words(progress)]), leaving))
    if task.reading:
        reading = (fmt("{} {}", link(pr.url, pr.id), pr.title) for pr in task.reading[:5])
        card.section(lines(Markup("*Read first*"), *reading))
    card.buttons(
        Button("Accept", call("accept_task", task=task.id), style="primary"),
        Button("Decline", call("decline_task", task=task.id)),
        Button("All my tasks", call("list_plans"))
        if task.is_takeover
        else Button("Details", call("show_agenda", task=task.id)),
    )
    kind = kind_of(task)
    card.footnote(kind.how_it_ends(task) + " It rates nobody." * kind.is_measured)
    return card.message()


def build_reminder(org: str, tasks: Sequence[tuple[TaskProgress, bool]], is_nudge: bool) -> Message:
    """Each task comes with whether its reader is the one who hands over."""
    card, late = Card(org), sum(task.is_late for task, _ in tasks)
    counts = [
        late and f"{count(late, 'task')} late",
        tasks[late:] and f"{count(len(tasks) - late, 'task')} to do",
    ]
    card.headline(f"A reminder: {listing([str(one) for one in counts if one])}")
    for task, hands_over in tasks[:REMINDED_OF]:
        add_own_task(card, task, hands_over=hands_over)
    card.buttons(Button("All my tasks", call("list_plans")))
    card.footnote("Whoever runs the plan asks how this is going." * is_nudge)
    return card.message()


def build_warning(
    org: str, subject: str, to: str | None, what: str, advice: str, unlinked: Named | None
) -> Message:
    card = Card(org)
    card.title = f"{subject} {what}"
    where = fmt(" for {}", place(to)) if to and id_in(to, CHANNEL) else ""
    card.section(lines(fmt("⚠️ *{}{} {}.*", subject, where, what), advice))
    if unlinked:
        card.picker(
            f"{unlinked.name} in Slack", call("link_person", person=unlinked.person), "user"
        )
    return card.message()


def place(to: str) -> Markup:
    """A channel by its name. A person is not mentioned, since that would ping them."""
    if id_in(to, CHANNEL) == to:
        return Markup(f"<#{to}>")
    return fmt("the DM of {}", code(to))
