"""What someone has in hand beside what they know: PRs, jobs, ties, on-call, tickets, pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

from keystone_graph.access.repos import repo_of
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.files import CHANGES_WITH_PEOPLE, files_in
from keystone_graph.analysis.on_call import Rotas
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.ties import gone_ties, ties_of
from keystone_graph.base.file_roles import role_of
from keystone_graph.base.settings import DAY
from keystone_graph.base.web_urls import login_forge
from keystone_graph.connectors.pages.records import Writer
from keystone_graph.ingest.pages import cached_pages
from keystone_graph.memory.plans import Item
from keystone_graph.plans.handover.brief import OPEN_WORK
from keystone_graph.plans.handover.written import owners_line

JOB_WORDS = ("release", "deploy", "publish")
LATELY = 365 * DAY
WIDE_CHANGE = 30  # files; whoever makes one learns nothing of each


@dataclass(frozen=True)
class Sort:
    title: str
    risk: str
    minutes_each: int


OPEN_PRS = Sort("Get ready to finish open PRs", "they stay unmerged", 15)
REVIEWS = Sort("Take on waiting reviews", "their authors wait", 5)
OWNERS = Sort("Join CODEOWNERS lines", "reviews go to someone who is not there", 2)
JOBS = Sort("Run release and deploy jobs together", "nobody else has done a release", 30)
TIES = Sort("Move what hangs on one account", "it stops when the account closes", 15)
ON_CALL = Sort("Take over on-call", "pages go to someone who is not there", 10)
TICKETS = Sort("Take on open tickets", "they stay assigned to nobody who is there", 10)
PAGES = Sort("Help to keep pages up to date", "they go stale unnoticed", 5)
DUTIES = Sort("Share duties that git cannot see", "pages and renewals reach nobody", 10)

_UNSEEN = (
    "On-call turns, alerts and dashboards",
    "Access, keys and accounts that only one person has",
    "Vendors, renewals and contacts in other teams",
)


@dataclass(frozen=True)
class InHand:
    sort: Sort
    module: str | None
    item: Item


def in_hand(
    context: Context, person: str, within: Sequence[Module] | None, last_day: date | None
) -> list[InHand]:
    """`within` narrows it, for a plan that is about some modules only."""
    snapshot = context.snapshot
    every = snapshot.directory.modules.values() if within is None else within
    modules = sorted((one for one in every if one.mark != "retired"), key=lambda one: one.order)
    found = [
        *_open_work(snapshot, person, modules),
        *_jobs(snapshot, person, modules),
        *_ownership(context, person, modules),
        *_ties(snapshot, person, modules),
    ]
    if within is not None:
        return [one for one in found if one.module]
    duties = (InHand(DUTIES, None, Item(text=text, repo="")) for text in _UNSEEN)
    on_call = (
        InHand(ON_CALL, None, Item(text=duty.title, url=duty.url, repo="", key=duty.key))
        for duty in Rotas(snapshot, context.workplace).duties([person], last_day)
        if not duty.through_schedule
    )
    return [*found, *on_call, *_tickets_and_pages(context, person), *duties]


def hangs_on_them(context: Context, people: Sequence[str], last_day: date | None) -> bool:
    """Whether they have a tie or are on call, which takes a handover even if no module does."""
    rotas = Rotas(context.snapshot, context.workplace)
    return bool(ties_of(context.snapshot, people) or rotas.duties(people, last_day))


def gone_items(snapshot: Snapshot, items: Sequence[Item], last_day: date | None) -> list[Item]:
    """The ties and on-call duties among them that the last sync no longer found."""
    ties = gone_ties(snapshot, [(item.repo, item.key) for item in items if item.repo and item.key])
    duties = Rotas(snapshot).gone(
        [item.key for item in items if item.key and not item.repo], last_day
    )
    return [item for item in items if (item.repo, item.key) in ties or item.key in duties]


def _ties(snapshot: Snapshot, person: str, modules: Sequence[Module]) -> Iterator[InHand]:
    """Their names stay in the brief, since more people see a task than may read the file."""
    ids = {module.id for module in modules}
    for tie in ties_of(snapshot, [person]):
        module = snapshot.directory.module_of_file(tie.repo, tie.path)
        if module and module.id in ids:
            what = tie.model_copy(update={"name": None}).words
            text = f"{what[0].upper()}{what[1:]} in {tie.path}, line {tie.line}"
            yield InHand(TIES, module.id, Item(text=text, url=tie.url, repo=tie.repo, key=tie.key))


def _tickets_and_pages(context: Context, person: str) -> Iterator[InHand]:
    """Open tickets that are assigned to them, and pages that nobody else has edited."""
    directory, fingerprint = context.directory, context.org.fingerprinter()

    @cache
    def is_them(writer: Writer) -> bool:
        known = directory.with_address(fingerprint(writer.address)) if writer.address else None
        found = known or directory.follow_person(writer.name)
        return found is not None and found.id == person

    for page in sorted(cached_pages(context.org), key=lambda page: -page.at):
        if page.kind == "ticket":
            sort, keepers = TICKETS, [page.assignee] if page.open and page.assignee else []
        else:
            sort, keepers = PAGES, [*filter(None, (page.writer, *page.editors))]
        is_seen = page.source in context.records.quoted_sources
        if is_seen and keepers and all(map(is_them, keepers)):
            text = f"{page.key or ''} {page.title}".strip()
            yield InHand(sort, None, Item(text=text, url=page.url or None, source=page.source))


def _open_work(snapshot: Snapshot, person: str, modules: Sequence[Module]) -> Iterator[InHand]:
    for row in snapshot.facts.read(OPEN_WORK, people=[person]):
        module = next((module.id for module in modules if module.id in row["modules"]), None)
        item = Item(text=f"{row['id']} {row['title']}", url=row["url"], repo=repo_of(row["id"]))
        yield InHand(OPEN_PRS if row["theirs"] else REVIEWS, module, item)


def _ownership(context: Context, person: str, modules: Sequence[Module]) -> Iterator[InHand]:
    directory, seen = context.directory, set()
    for module in modules:
        line = (module.repo, module.owners_line)
        forge = login_forge(directory.repos[module.repo].site)
        owners = (directory.with_login(owner.removeprefix("@"), forge) for owner in module.owners)
        if line not in seen and any(owner and owner.id == person for owner in owners):
            seen.add(line)
            link = owners_line(context, module)
            text = f"Line {module.owners_line}, for {module.id}"
            item = Item(text=text, url=link.url if link else None, repo=module.repo)
            yield InHand(OWNERS, module.id, item)


def _jobs(snapshot: Snapshot, person: str, modules: Sequence[Module]) -> Iterator[InHand]:
    """Scripts and workflows that they wrote in, and nobody who stays has in the last year."""
    ids = [module.id for module in modules]
    files = {
        (file["module"], file["path"]): file["changes"]
        for word in JOB_WORDS
        for file in files_in(snapshot, ids, word)
        if role_of(file["path"]) in ("script", "config")
    }
    nodes = list({node for changes in files.values() for node in changes})
    writers = defaultdict(set)
    for row in snapshot.facts.read(CHANGES_WITH_PEOPLE, nodes=nodes):
        is_recent = snapshot.build.as_of - row["at"] <= LATELY
        for who, _, wrote in row["people"] if row["files"] <= WIDE_CHANGE else ():
            if wrote and (who == person or (is_recent and snapshot.is_active(who))):
                writers[row["node"]].add(who)
    for (module, path), changes in files.items():
        if {who for node in changes for who in writers[node]} == {person}:
            repo = snapshot.directory.repos[snapshot.directory.modules[module].repo]
            url = repo.file_url(path)
            yield InHand(JOBS, module, Item(text=path, url=url, repo=repo.name))
