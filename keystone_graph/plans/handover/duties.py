"""Duties that history cannot show, as a leaver or a planner names them."""

from collections.abc import Sequence

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import fold
from keystone_graph.memory.plans import Plan, Task
from keystone_graph.plans.handover.layout import Layout
from keystone_graph.plans.handover.transfers import DUTIES
from keystone_graph.plans.interview.answering import says_nothing
from keystone_graph.plans.interview.asking import checked_words
from keystone_graph.plans.task_kinds import Custom, kind_of

MOST_DUTIES = 40
LONGEST_DUTY = 200
# By the argument that answers each: what is asked, and how its duties are headed.
TOPICS = {
    "on_call": ("Which on-call turns, alerts or dashboards are yours?", "On-call"),
    "keys": ("Which keys, accounts or access do only you have?", "Access"),
    "vendors": ("Which vendors, renewals or contacts go through you?", "Vendor"),
    "jobs": ("Which jobs do you run by hand, and how often?", "Recurring"),
    "missed": ("What else has the plan missed?", ""),
}
_NONE = ("none", "no", "nothing", "n/a", "nope")


def duties_in(text: str, heading: str = "") -> list[str]:
    """One a line."""
    lines = (" ".join(line.strip(" \t-*•").split()) for line in text.splitlines())
    said = [line for line in lines if line.lower().rstrip(".") not in ("", *_NONE)]
    if said:
        checked_words("\n".join(said), "duty")
    if any(len(line) > LONGEST_DUTY for line in said):
        raise KeystoneError(f"Give one duty a line, each in up to {LONGEST_DUTY} characters.")
    return [f"{heading}: {line}" if heading else line for line in said if not says_nothing(line)]


def add_untaken_duties(layout: Layout, leaver: str, titles: Sequence[str]) -> int:
    """They are the leaver's until a planner gives each to someone. Says how many are new."""
    known = {fold(task.title) for task in layout.plan.tasks if kind_of(task).is_typed}
    new = [title for title in dict.fromkeys(titles) if fold(title) not in known]
    if len(known) + len(new) > MOST_DUTIES:
        raise KeystoneError(f"A plan takes {MOST_DUTIES} duties at most. Put some on one line.")
    for title in new:
        task = layout.add(Custom(), "", leaver)
        task.title, task.mentor = title, leaver
    layout.fit()
    return len(new)


def open_duty_transfer(plan: Plan, leaver: str) -> Task | None:
    """It stands in for a leaver's duties until they have named them."""
    own = (task for task in plan.tasks if task.mentor == leaver and task.title == DUTIES.title)
    return next((task for task in own if not task.done_on and task.omitted != "dropped"), None)
