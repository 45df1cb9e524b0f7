"""The help cards: the main jobs, every command, and one of them."""

from bot.cards.card import Button, Card, Message, call
from bot.cards.markup import code, fmt, join, lines
from keystone_graph.base.callers import Role
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Job, Tool, usage
from keystone_graph.tools.catalog.index import all_forms, outlines

# Each with the tool that its example calls.
_JOBS = (
    ("Someone has resigned", "handover Ada", "handover_form"),
    ("See what would break without someone", "whatif Ada", "what_if_leaves"),
    ("Find what is at risk today", "risk", "risk_scan"),
    ("Find who knows some code", "who billing", "who_knows"),
    ("Learn why it is as it is", "why do we retry twice", "explain"),
    ("See your plans and tasks", "plans", "list_plans"),
)


def build_help(org: str, role: Role) -> Message:
    card = Card(org)
    card.headline("If this person leaves, what breaks, and who steps in?")
    jobs = (job for job in _JOBS if outlines()[job[2]].role <= role)
    card.section(lines(*(fmt("{}: {}", what, code(f"/keystone {text}")) for what, text, _ in jobs)))
    card.footnote(fmt("Plain words work too. {} lists the rest.", code("/keystone help all")))
    card.actions(
        Button("Overview", call("overview")),
        Button("Keystones", call("keystones")),
        Button("Set up", call("review_setup")) if outlines()["review_setup"].role <= role else None,
    )
    return card.message()


def build_all_commands(org: str, role: Role) -> Message:
    card = Card(org)
    card.headline("Every command")
    for job in Job:
        words = dict.fromkeys(
            form.pattern.split()[0]
            for tool, form in sorted(all_forms(), key=lambda pair: pair[0].writes)
            if tool.job is job and tool.role <= role
        )
        card.section(lines(fmt("*{}*", job.value), join(map(code, words), " ")))
    card.footnote(fmt("{} explains one. Answers never rate a person.", code("/keystone help WORD")))
    return card.message()


def build_help_on(org: str, role: Role, word: str) -> Message | None:
    """None if no slash form begins with that word."""
    tools: dict[str, Tool] = {
        tool.name: catalog()[tool.name]
        for tool, form in all_forms()
        if form.pattern.split()[0] == word and tool.role <= role
    }
    card = Card(org)
    for tool in tools.values():
        forms = (code(f"/keystone {usage(tool, form)}") for form in tool.forms)
        card.section(lines(*forms, tool.summary))
    return card.message() if tools else None
