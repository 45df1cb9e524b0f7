"""App Home: the viewer's own plans and tasks, then the organisation and its modules."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import Field, ValidationError

from bot.cards.answers.overview import status_counts_line
from bot.cards.answers.setup import add_setup_offer
from bot.cards.card import (
    MAX_OPTION_VALUE,
    MAX_OPTIONS,
    Block,
    Button,
    Card,
    call,
    option,
    plain_label,
)
from bot.cards.markup import STATUS_WORDS, Markup, fmt, join, lines
from bot.cards.registry import fill_card
from bot.cards.render import branch_switches, caveats
from keystone_graph.analysis.risk import BROKEN, Status
from keystone_graph.analysis.risk_scan import StatusCounts
from keystone_graph.base.paths import split_module_id
from keystone_graph.base.results import Model, Named, Result
from keystone_graph.base.text import count, listing
from keystone_graph.tools.treemap import Tile, Treemap

PICK_PREFIX = "home:"
PICK_LEAVERS, PICK_ORG = f"{PICK_PREFIX}leavers", f"{PICK_PREFIX}org"
MAX_BLOCKS = 100
MOST_LEAVERS = 10
MOST_REPOS = 10
TILES_PER_REPO = 30


class HomeState(Model):
    """What the viewer has picked. It rides in the view, so any replica can take the next pick."""

    org: str | None = None
    leavers: list[str] = Field(default_factory=list)
    visit: str = ""
    """Slack keeps what a picker shows until its block's id changes, so each visit has its own."""

    @classmethod
    def of(cls, view: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate_json(view.get("private_metadata") or "{}")
        except ValidationError:
            return cls()

    def after(self, action: Mapping[str, Any]) -> "HomeState":
        if action["action_id"] == PICK_ORG:
            return HomeState(org=action["selected_option"]["value"])
        picked = [option["value"] for option in action.get("selected_options", ())]
        return HomeState(org=self.org, leavers=picked[:MOST_LEAVERS], visit=self.visit)


def build_home(
    overview: Result,
    treemap: Treemap,
    what_if: Result | None,
    plans: Result,
    orgs: Sequence[str],
    note: str | None = None,
    visit: str = "",
    is_planner: bool = False,
) -> Block:
    visit = visit or secrets.token_hex(6)
    org = overview.basis.org
    card = Card(org)
    if note:
        card.footnote(note)
    if len(orgs) > 1:
        choices = [option(name, name) for name in orgs[:MAX_OPTIONS]]
        picker = {"type": "static_select", "action_id": PICK_ORG, "options": choices}
        chosen = {"initial_option": option(org, org)} if org in orgs[:MAX_OPTIONS] else {}
        _add_picker(card, Markup("*Organisation*, here and in DMs"), picker | chosen, visit)
    _add_result(card, plans)
    if is_planner:
        card.actions(Button("Start a handover", call("handover_form")))
    card.divider()
    _add_result(card, overview)
    if is_planner:
        add_setup_offer(card)
    card.divider()
    _add_picker(card, Markup("*What if someone leaves?*"), _leavers_picker(treemap.people), visit)
    _add_treemap(card, treemap)
    if what_if:
        _add_result(card, what_if)
    footer = Card(org)
    footer.divider()
    footer.buttons(*branch_switches(overview.basis))
    footer.footnote(join([*caveats(overview.basis), "Only you see this page"]))
    state = HomeState(org=org, leavers=[one.person for one in treemap.people], visit=visit)
    return {
        "type": "home",
        "private_metadata": state.model_dump_json(),
        "blocks": card.blocks[: MAX_BLOCKS - len(footer.blocks)] + footer.blocks,
    }


def build_home_notice(text: str) -> Block:
    """In place of everything else, so that nothing stays on show for someone who lost access."""
    card = Card("")
    card.section(text)
    card.footnote("Open this tab again to retry.")
    return {"type": "home", "blocks": card.blocks}


def build_people_options(people: Sequence[Named]) -> list[Block]:
    fitting = [one for one in people if len(one.person) <= MAX_OPTION_VALUE]
    return [option(one.name, one.person) for one in fitting[:MAX_OPTIONS]]


def _add_result(card: Card, result: Result) -> None:
    part = Card(card.org, result.call)
    fill_card(part, result.data)
    card.blocks += part.message().blocks


def _add_picker(card: Card, text: Markup, picker: Block, visit: str) -> None:
    card.section(text)
    card.blocks[-1] |= {"accessory": picker, "block_id": f"{picker['action_id']}:{visit}"}


def _leavers_picker(picked: Sequence[Named]) -> Block:
    options = build_people_options(picked)
    return {
        "type": "multi_external_select",
        "action_id": PICK_LEAVERS,
        "placeholder": plain_label("Search people", 150),
        "min_query_length": 0,
        "max_selected_items": MOST_LEAVERS,
    } | ({"initial_options": options} if options else {})


def _add_treemap(card: Card, treemap: Treemap) -> None:
    """A tile for each module, by repository. Words beside the tiles say what the colours do."""
    by_repo: dict[str, list[Tile]] = defaultdict(list)
    for tile in treemap.tiles:
        by_repo[split_module_id(tile.module)[0]].append(tile)
    if not by_repo:
        return
    repos = sorted(by_repo, key=lambda repo: _trouble(by_repo[repo]), reverse=True)
    for repo in repos[:MOST_REPOS]:
        card.section(_repo_row(repo, by_repo[repo]))
    tally = StatusCounts(**Counter(str(_status(tile)) for tile in treemap.tiles))
    who = listing([one.name for one in treemap.people], 2)
    hidden = len(repos) - MOST_REPOS
    card.footnote(
        join(
            [
                fmt("Without {}: {}", who, status_counts_line(tally))
                if who
                else "One tile is one module",
                hidden > 0 and f"{count(hidden, 'more repository', 'more repositories')} not shown",
            ]
        )
    )


def _repo_row(repo: str, tiles: Sequence[Tile]) -> Markup:
    statuses = sorted(map(_status, tiles), key=list(STATUS_WORDS).index)
    drawn = "".join(STATUS_WORDS[status].split()[0] for status in statuses[:TILES_PER_REPO])
    rest = len(tiles) - TILES_PER_REPO
    tally, newly = Counter(statuses), sum(map(_newly_broken, tiles))
    words = [
        f"{tally[status]:,} {'with one main holder' if status == 'single' else status}"
        for status in (*BROKEN, "single")
        if tally[status]
    ]
    return lines(
        join([fmt("*{}*", repo), newly and f"{newly:,} worse", ", ".join(words) or "all healthy"]),
        drawn + (f" +{rest:,}" if rest > 0 else ""),
    )


def _trouble(tiles: Sequence[Tile]) -> list[int]:
    tally = Counter(map(_status, tiles))
    return [sum(map(_newly_broken, tiles)), tally["orphaned"], tally["fragile"], tally["single"]]


def _status(tile: Tile) -> Status:
    return tile.after or tile.status


def _newly_broken(tile: Tile) -> bool:
    return tile.after in BROKEN and tile.after != tile.status
