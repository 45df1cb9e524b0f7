"""A plan's drafts for its forges, before and after they are opened."""

from bot.cards.card import Button, Card, File, call
from bot.cards.markup import Markup, cite, code, code_block, fmt, join, lines, link
from bot.cards.registry import card_for
from keystone_graph.base.text import count, listing
from keystone_graph.connectors.forges.markdown import plain as markdown
from keystone_graph.plans.drafts.prepare import IssueDraft, PatchDraft, RepoDrafts
from keystone_graph.plans.drafts.tickets import TrackerDrafts
from keystone_graph.tools.drafts import Drafts, Opened, OpenedTickets

REPOS_PER_PAGE = 4
LISTED_LINES = 8
LISTED_ISSUES = 6
LISTED_TRACKERS = 5


@card_for
def build_drafts(card: Card, data: Drafts) -> None:
    card.shareable = None  # a share would post the real CODEOWNERS text with it
    issues = sum(len(one.issues) for one in data.repos)
    patches = sum(bool(one.patch) for one in data.repos)
    size = f"{count(issues, 'issue')} and {count(patches, 'patch', 'patches')}"
    card.headline(f"Drafts for plan {data.plan}: {size}")
    for drafts in card.page(data.repos, REPOS_PER_PAGE):
        _add_repo(card, data.plan, drafts)
        _attach(card, data.plan, drafts)
    for tracker in data.trackers[:LISTED_TRACKERS] if card.show.page == 1 else ():
        _add_tracker(card, data.plan, tracker)
    if data.left_out:
        card.footnote(f"Not drafted: {'; '.join(data.left_out)}")
    if card.files:
        card.footnote("A dry run: the files have the full text, and git apply takes a patch.")


@card_for
def build_opened(card: Card, data: Opened) -> None:
    drafts = data.drafts
    waiting = len(drafts.unopened)
    card.headline(
        f"{count(waiting, 'draft')} could not be opened in {drafts.github}"
        if waiting
        else f"Plan {data.plan} is on {drafts.forge}, in {drafts.github}"
    )
    card.section(lines(*map(_state, drafts.everything)))
    card.section(lines(*(fmt("⚠️ {}", failure) for failure in data.failures)))
    if waiting:
        card.footnote("Trying again opens nothing twice.")
        card.buttons(Button("Try again", _opening(data.plan, drafts).call))


@card_for
def build_opened_tickets(card: Card, data: OpenedTickets) -> None:
    drafts = data.drafts
    opened = [one for one in drafts.tickets if one.url]
    card.headline(f"{len(opened)} of {count(len(drafts.tickets), 'ticket')} open in {drafts.name}")
    card.section(join(link(one.url, one.task) for one in opened))
    if data.failure:
        card.section(fmt("⚠️ {}", data.failure), _sending(data.plan, drafts))
        card.footnote("Trying again opens nothing twice.")


def _add_tracker(card: Card, plan: str, drafts: TrackerDrafts) -> None:
    opened = len(drafts.tickets) - len(drafts.unopened)
    size = fmt("*{}*: {}", drafts.name, count(len(drafts.tickets), "ticket"))
    card.section(
        join([size, opened and f"{opened} opened", drafts.blocked]),
        _sending(plan, drafts) if drafts.unopened and not drafts.blocked else None,
    )
    if text := "\n\n".join(f"{one.title}\n\n{one.body}" for one in drafts.tickets):
        name = f"{plan}-{drafts.tracker.replace(':', '-')}.txt"
        card.files.append(File(name, f"{text}\n".encode(), f"{drafts.name}: the texts"))


def _sending(plan: str, drafts: TrackerDrafts) -> Button:
    return Button(
        f"Open in {drafts.name}",
        call("open_tickets", plan=plan, tracker=drafts.tracker, code=drafts.code),
        confirm=f"Open {count(len(drafts.unopened), 'ticket')} in {drafts.name}? "
        "Everyone who can see it can read them.",
    )


def _add_repo(card: Card, plan: str, drafts: RepoDrafts) -> None:
    can_open = drafts.unopened and not drafts.blocked
    hidden = len(drafts.issues) - LISTED_ISSUES
    card.section(
        lines(
            fmt("*{}*: {}", drafts.repo, count(len(drafts.issues), "issue")),
            *map(_issue_line, drafts.issues[:LISTED_ISSUES]),
            hidden > 0 and f"and {count(hidden, 'more issue')} in the file",
        ),
        _opening(plan, drafts) if can_open else None,
    )
    if patch := drafts.patch:
        shown = [f"+ {line}" for line in patch.added[:LISTED_LINES]]
        shown += [f"… {len(patch.added) - LISTED_LINES} more"] * (len(patch.added) > LISTED_LINES)
        heading = join([code(patch.path), patch.url and link(patch.url, "PR opened")])
        card.section(lines(heading, code_block("\n".join(shown))))
    card.section(lines(*(fmt("⚠️ {}", warning) for warning in drafts.warnings[:LISTED_ISSUES])))
    if drafts.blocked and drafts.unopened:
        card.footnote(f"Cannot be opened from here. {drafts.blocked}")


def _issue_line(issue: IssueDraft) -> Markup:
    return join(
        [
            fmt("• {} on {}", issue.successor.name, code(issue.module)),
            issue.reading and fmt("reads {}", cite(issue.reading[:1])),
            issue.url and link(issue.url, "opened"),
        ]
    )


def _state(draft: IssueDraft | PatchDraft) -> Markup:
    if draft.url:
        return fmt("✅ {}", link(draft.url, draft.title))
    return fmt("Not opened: {}", draft.title)


def _opening(plan: str, drafts: RepoDrafts) -> Button:
    issues = sum(isinstance(one, IssueDraft) for one in drafts.unopened)
    what = [count(issues, "issue")] * bool(issues) + ["a PR"] * (len(drafts.unopened) > issues)
    return Button(
        f"Open on {drafts.forge}",
        call("open_drafts", plan=plan, repo=drafts.repo, code=drafts.code),
        style="primary",
        confirm=f"Open {listing(what)} in {drafts.github}? {drafts.forge} notifies the "
        "successors, and everyone who can see the repository can read them.",
    )


def _attach(card: Card, plan: str, drafts: RepoDrafts) -> None:
    stem = f"{plan}-{drafts.repo}"
    if patch := drafts.patch:
        card.files.append(
            File(f"{stem}.patch", patch.diff.encode(), f"{drafts.repo}: {patch.path}")
        )
    if drafts.everything:
        text = "\n\n".join(f"# {markdown(one.title)}\n\n{one.body}" for one in drafts.everything)
        card.files.append(File(f"{stem}.md", f"{text}\n".encode(), f"{drafts.repo}: the texts"))
