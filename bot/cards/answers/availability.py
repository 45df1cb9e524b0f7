"""Confirms a change of availability to the planner who made it."""

from collections.abc import Sequence

from bot.cards.card import Button, Card, call
from bot.cards.markup import Markup, cite_titled, code, fmt, lines, period_words
from bot.cards.registry import card_for
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, listing
from keystone_graph.plans.leave import HandBack
from keystone_graph.tools.availability import Marked

MOST_SWAPS = 5


@card_for
def build_marked(card: Card, data: Marked) -> None:
    name, people = data.person.name, [data.person.person]
    if data.state == "back":
        card.section(f"{name} is not marked, so can be named as a successor while active.")
        add_hand_back(card, data.hand_back)
        for plan_id in data.plans_to_end:
            end = Button("End it", call("discard_plan", plan=plan_id))
            card.section(f"Plan {plan_id} still has them leaving.", end)
        return
    when = (
        f" {'on' if data.state == 'leaving' else 'since'} {format_date(data.day)}"
        if data.day
        else ""
    )
    when = period_words(data.start, data.day) if data.state == "away" else when
    card.section(f"{name} is marked as {data.state}{when}.")
    if data.cover:
        covered = (
            fmt(
                "{} {}",
                code(one.module),
                fmt("*{}*", one.cover.name) if one.cover else "nobody is placed",
            )
            for one in data.cover
        )
        card.section(lines(Markup("*Cover for that time*"), *covered))
    card.footnote(
        "What they know no longer counts as retained."
        if data.state == "gone"
        else "Only planners can tell, unless it is announced. New plans do not count on them."
    )
    if data.tasks:
        card.section(
            f"They hold {count(len(data.tasks), 'open task')}, which may need someone else."
        )
    swaps = [Button(f"Swap {task}", call("swap_successor", task=task)) for task in data.tasks]
    plan = Button("Start the handover", call("handover_form", people=people), style="primary")
    for one in data.plans_to_move:
        card.section(
            f"Plan {one.plan} runs to {format_date(one.due)}.",
            Button(
                f"Move it to{when.removeprefix(' on')}",
                call("extend_plan", plan=one.plan, day=str(data.day)),
                style="primary",
            ),
        )
    offers_plan = data.state != "away" and not data.plans_to_move
    card.buttons(plan if offers_plan else None, *swaps[:MOST_SWAPS], Button("Undo", call("undo")))


def add_hand_back(card: Card, modules: Sequence[HandBack]) -> None:
    for one in modules:
        who = listing([person.name for person in one.by])
        card.section(
            lines(
                fmt("{} {} by {}", code(one.module), count(one.changes, "change"), who),
                *map(cite_titled, one.read_first[:2]),
            )
        )
