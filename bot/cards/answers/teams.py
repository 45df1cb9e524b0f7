"""Cards about teams."""

from bot.cards.answers.overview import status_counts_line
from bot.cards.card import Button, Card, call
from bot.cards.markup import Markup, cite, code, fmt, join, lines, percent, some_modules
from bot.cards.registry import card_for
from keystone_graph.base.text import count, listing
from keystone_graph.tools.teams import Moves, TeamCode, Teams, TeamSummary

TEAMS_PER_PAGE = 8
MOVED_PER_PAGE = 6


@card_for
def build_teams(card: Card, data: Teams) -> None:
    if not data.teams:
        card.section(
            fmt("There are no teams yet. Make one: {}", code("/keystone team TEAM add PERSON"))
        )
        return
    card.headline(count(len(data.teams), "team"))
    for one in card.page(data.teams, TEAMS_PER_PAGE):
        card.section(
            lines(fmt("*{}*", one.team), _members(one)),
            Button("Its code", call("list_teams", team=one.team)),
        )


@card_for
def build_team(card: Card, data: TeamCode) -> None:
    card.headline(f"{data.team} has {count(len(data.modules), 'module')}")
    card.section(lines(_members(data), some_modules(data.modules, 6)))
    for label, modules in (
        ("It holds these, but CODEOWNERS gives them to another team", data.held_not_owned),
        ("CODEOWNERS gives it these, but it holds little of them", data.owned_not_held),
    ):
        if modules:
            card.section(fmt("⚠️ *{}*\n{}", label, some_modules(modules, 6)))
    card.footnote(status_counts_line(data.tally))
    card.buttons(Button("Risks", call("risk_scan", repo=data.team)))


@card_for
def build_moves(card: Card, data: Moves) -> None:
    who, old = listing([one.name for one in data.people], 2), listing(data.from_teams)
    card.headline(
        f"{count(len(data.goes), 'module')} would go to {data.team} with {who}"
        if data.goes
        else f"{old} would keep its code without {who}"
    )
    for one in card.page(data.goes, MOVED_PER_PAGE):
        held = percent(sum(mover.share for mover in one.movers))
        most = f", most of it with {one.kept_by.name}" if one.kept_by else ""
        card.section(
            lines(
                code(one.module),
                join([f"They hold {held}", cite(one.movers[0].evidence[:2])], " "),
                f"{one.team} keeps {percent(one.kept)}{most}",
            )
        )
    if data.keeps:
        card.section(
            fmt("*Stays with {}*\n{}", old, some_modules([one.module for one in data.keeps], 6))
        )
    card.footnote("Nothing has changed: this is a what-if.")
    card.buttons(card.proof_button() if data.goes else None)


def _members(team: TeamSummary) -> Markup:
    names = listing([one.name for one in team.members], 8) or "No members"
    return join([names, team.follows and f"follows {team.follows}"])
