"""How a handover ended, as a card and as a page to forward."""

from bot.cards.answers.progress import task_counts
from bot.cards.card import Button, Card, call
from bot.cards.markup import fmt, join, lines, short_module, some_modules
from bot.cards.registry import card_for
from keystone_graph.base.text import count, listing
from keystone_graph.plans.handover.summary import HandoverSummary

LISTED = 5


@card_for
def build_summary(card: Card, data: HandoverSummary) -> None:
    from bot.cards.report_page import web_page

    card.shareable = None
    title = f"Handover from {listing([one.name for one in data.people])}"
    words = {
        "verdict": verdict(data),
        "written_down": written_down(data),
        "counts": task_counts(data.done, data.tasks, data.late),
    }
    card.headline(f"{title}: {words['verdict']}")
    handed: dict[str, list[str]] = {}
    for module in (module for module in data.modules if not module.is_at_risk):
        for successor in module.successors:
            handed.setdefault(successor.name, []).append(short_module(module.module))
    rows = [fmt("*{}* → {}", name, some_modules(own, 2)) for name, own in handed.items()]
    at_risk = [short_module(module.module) for module in data.modules if module.is_at_risk]
    duties = [duty.title for duty in data.duties if not duty.is_done]
    card.section(lines(*rows[:LISTED], len(rows) > LISTED and f"and {len(rows) - LISTED} more"))
    card.section(fmt("*Written down:* {}", words["written_down"]))
    card.section(
        lines(
            at_risk and fmt("⚠️ *Still at risk:* {}", some_modules(at_risk)),
            duties and fmt("⚠️ *Duties not handed over:* {}", listing(duties)),
        )
    )
    card.actions(
        Button("The plan", call("show_plan", plan=data.plan)),
        Button("Export the answers", call("export_plan", plan=data.plan)) if data.answers else None,
    )
    card.footnote(
        join(
            [
                words["counts"],
                not data.announced and "🔒 The page names who is leaving, which is not announced",
            ]
        )
    )
    name = f"handover-{data.plan}-{data.today}"
    card.files.append(web_page("summary_page.html", name, title, summary=data, **words))


def verdict(data: HandoverSummary) -> str:
    if not data.modules:
        return "no module needed handing over"
    at_risk = sum(module.is_at_risk for module in data.modules)
    handed = f"{len(data.modules) - at_risk} of {count(len(data.modules), 'module')} handed over"
    return handed + f", {at_risk} still at risk" * bool(at_risk)


def written_down(data: HandoverSummary) -> str:
    agreed = (
        f" ({data.confirmed} confirmed by a successor, {data.approved} approved for all to read)"
    )
    parts = [
        data.answers and count(data.answers, "answer") + agreed,
        data.write_ups and count(len(data.write_ups), "write-up"),
        data.docs_pulls and f"{count(len(data.docs_pulls), 'pull request')} for the docs",
    ]
    unanswered = f" No answer yet to {count(data.open_questions, 'question')}." * bool(
        data.open_questions
    )
    return f"{listing([str(part) for part in parts if part]) or 'nothing'}.{unanswered}"
