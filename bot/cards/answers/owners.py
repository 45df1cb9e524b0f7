"""What is wrong with CODEOWNERS, and its patch."""

from bot.cards.card import Button, Card, File, call
from bot.cards.markup import Markup, code, fmt, join, lines
from bot.cards.registry import card_for
from keystone_graph.base.text import count, listing
from keystone_graph.reports.owners_review import OwnersFinding
from keystone_graph.tools.owners import Owners, OwnersPatch

FINDINGS_PER_PAGE = 10
LISTED_WARNINGS = 4
_PROBLEMS = {
    "gone": "{} is no longer active",
    "holds_nothing": "{} holds next to nothing of it",
    "dead_path": "no such path",
    "unowned": "at risk, with no owner",
}


@card_for
def build_owners(card: Card, data: Owners) -> None:
    found = data.findings
    card.headline(
        f"{count(len(found), 'thing')} to mend in CODEOWNERS"
        if found
        else "Nothing found to mend in CODEOWNERS"
    )
    shown, patches = card.page(found, FINDINGS_PER_PAGE), {one.repo: one for one in data.patches}
    for repo in dict.fromkeys(one.repo for one in shown):
        patch = patches.get(repo)
        own = (_line(one) for one in shown if one.repo == repo)
        card.section(lines(fmt("*{}*", repo), *own), _opening(patch) if patch else None)
        if patch:
            name = f"{repo}-owners.patch"
            card.files.append(File(name, patch.diff.encode(), f"{repo}: {patch.path}"))
    for warning in data.warnings[:LISTED_WARNINGS]:
        card.footnote(warning)
    if card.files:
        blocked = next((one.blocked for one in data.patches if one.blocked), None)
        why = blocked and f"It cannot be opened from here. {blocked}"
        card.footnote(join(["A dry run: git apply takes a patch.", why], " "))


def _line(one: OwnersFinding) -> Markup:
    problem = _PROBLEMS[one.kind].format(one.owner)
    where = join([one.line and f"line {one.line}", code(one.subject)], " ")
    return fmt("• {}: {} → {}", where, problem, one.fix or _why_not(one))


def _why_not(one: OwnersFinding) -> str:
    if one.have_enough:
        return f"nobody is placed but {listing(one.have_enough)}, with enough to own already"
    return "nobody is placed to own it" if one.nobody_placed else "decide by hand"


def _opening(patch: OwnersPatch) -> Button | None:
    if patch.blocked:
        return None
    return Button(
        f"Open on {patch.forge}",
        call("open_owners_patch", repo=patch.repo, code=patch.code),
        style="primary",
        confirm=f"Open a PR in {patch.github}? Everyone who can see the repository can read it.",
    )
