"""The help cards, derived from the catalog."""

from bot.cards.card import Button, Card, Message, call
from bot.cards.markup import code, fmt, join, lines
from keystone_graph.base.callers import Role
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Job, Tool, usage
from keystone_graph.tools.catalog.index import all_forms, outlines


def build_help(org: str, role: Role) -> Message:
    card = Card(org)
    card.headline("If this person leaves, what breaks, and who steps in?")
    card.section(fmt("Ask in plain words, or start with {}.", code("/keystone whatif PERSON")))
    for job in Job:
        words = dict.fromkeys(
            form.pattern.split()[0]
            for tool, form in sorted(all_forms(), key=lambda pair: pair[0].writes)
            if tool.job is job and tool.role <= role
        )
        card.section(lines(fmt("*{}*", job.value), join(map(code, words), " ")))
    card.footnote(fmt("{} explains one. Answers never rate a person.", code("/keystone help WORD")))
    card.buttons(
        Button("Overview", call("overview")),
        Button("Keystones", call("keystones")),
        Button("Set up", call("review_setup")) if outlines()["review_setup"].role <= role else None,
    )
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
