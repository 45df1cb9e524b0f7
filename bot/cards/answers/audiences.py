"""Who may see each repository."""

from bot.cards.card import Button, Card, call
from bot.cards.markup import fmt
from bot.cards.registry import card_for
from keystone_graph.access.repos import UNTIL_SET
from keystone_graph.base.readers import EVERYONE, readers_in_words
from keystone_graph.base.text import count
from keystone_graph.tools.audiences import Audiences, RepoReaders

REPOS_PER_PAGE = 12
FEW = " ".join(UNTIL_SET)


@card_for
def build_audiences(card: Card, data: Audiences) -> None:
    card.shareable = None
    unsettled = [row.repo for row in data.repos if row.unsettled]
    waiting = count(len(unsettled), "repository", "repositories")
    card.headline(f"{waiting} to settle" if unsettled else "Who may see each repository")
    for row in card.page(data.repos, REPOS_PER_PAGE):
        card.section(fmt("*{}*  {}", row.repo, _standing(row)), _switch(row))
    rest = call("set_audience", readers=EVERYONE, seen=data.seen)
    label = f"Open the {waiting} to everyone" if len(unsettled) > 1 else "Open it to everyone"
    card.buttons(Button(label, rest, also=[call("list_audiences")]) if unsettled else None)
    card.footnote("For a channel's own repository: /keystone audience #CHANNEL planners for REPO")


def _standing(row: RepoReaders) -> str:
    if row.unsettled:
        return "not settled"
    how = ", by keystone.toml" if row.in_settings else "" if row.is_set else ", as it is public"
    return f"{readers_in_words(row.readers)}{how}"


def _switch(row: RepoReaders) -> Button | None:
    if row.in_settings:
        return None
    is_open = row.unsettled or EVERYONE in row.readers
    label, readers = ("Keep it private", FEW) if is_open else ("Open it to everyone", EVERYONE)
    change = call("set_audience", readers=readers, repos=row.repo)
    return Button(label, change, also=[call("list_audiences")])
