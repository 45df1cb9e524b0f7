"""Scheduled messages: a successor's invitation, and the warning that a post failed."""

from bot.cards.card import Button, Card, Message, call
from bot.cards.markup import Markup, code, fmt, join, lines, link
from keystone_graph.base.callers import CHANNEL, id_in
from keystone_graph.memory.plans import Task
from keystone_graph.plans.drafts.wording import assignment
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import TaskProgress


def build_invitation(org: str, task: Task, progress: TaskProgress, mentor: str | None) -> Message:
    card, module = Card(org), progress.module
    if task.is_takeover:
        card.headline(f"Would you like to get to know {module}?")
        suggestion = fmt(
            "A knowledge-sharing plan suggests you for {}{}, so that more people know it.",
            code(module),
            fmt(", pairing with *{}*", mentor) if mentor else "",
        )
        card.section(lines(suggestion, assignment(progress)))
    else:
        card.headline("A knowledge-sharing plan has a task for you")
        card.section(join([kind_of(task).describe(progress), module and code(module)], " "))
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


def build_warning(subject: str, to: str | None, what: str, advice: str) -> Message:
    card = Card("")
    card.title = f"{subject} {what}"
    where = fmt(" for {}", place(to)) if to and id_in(to, CHANNEL) else ""
    card.section(lines(fmt("⚠️ *{}{} {}.*", subject, where, what), advice))
    return card.message()


def place(to: str) -> Markup:
    """A channel by its name. A person is not mentioned, since that would ping them."""
    if id_in(to, CHANNEL) == to:
        return Markup(f"<#{to}>")
    return fmt("the DM of {}", code(to))
