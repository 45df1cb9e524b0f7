"""Lists changes, and reads one."""

from collections import Counter
from datetime import date
from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.change_log import (
    changes_between,
    history_ends,
    modules_touched,
    not_counted,
)
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Person
from keystone_graph.analysis.files import EDITS
from keystone_graph.analysis.knowledge import evidence_of, named
from keystone_graph.analysis.lookup import Area
from keystone_graph.analysis.passages import written_on
from keystone_graph.analysis.pulls import find_pull
from keystone_graph.analysis.scope import Scope
from keystone_graph.analysis.search import ALIKE_CHANGES, Search
from keystone_graph.base.dates import day_of, end_of, format_date, parse_date, period_of, start_of
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Data, Evidence, Model, Named, Nothing
from keystone_graph.db.database import Row
from keystone_graph.tools.catalog.declaration import Args, Job, Limit, RepoFilter, Slot, tool
from keystone_graph.tools.check import not_found

LISTED_AUTHORS = 10
MODULES_EACH = 3
MOST_FILES = 50


class LogArgs(Args):
    subject: Annotated[str | None, Slot.EITHER] = None
    """A module, folder or file; or the person who wrote them."""
    since: Annotated[str | None, Slot.DAY] = None
    until: str | None = None
    """The last day that counts."""
    author: Annotated[str | None, Slot.PERSON] = None
    """With a module as the subject: only this person's."""
    words: str | None = None
    """Only those whose text has most of these words, the best fit first. At most 300."""
    repo: RepoFilter = None
    limit: Limit = 40


class Author(Named):
    changes: int


class ListedChange(Evidence):
    authors: list[Named]
    """With co-authors."""
    modules: list[str]
    """The first few that it touches."""
    files: int


class ChangeList(Data):
    subject: str | None
    since: date | None
    until: date | None
    words: str | None
    total: int
    not_counted: str
    newest_commit: date | None
    """In the repositories concerned."""
    authors: list[Author]
    """Of all those changes: who wrote or co-wrote the most."""
    total_authors: int
    changes: list[ListedChange]
    """The newest first, unless words were given."""


@tool("log [{subject}] [since {since}] [in {repo}]", job=Job.CODE)
def list_changes(context: Context, args: LogArgs) -> ChangeList | Nothing:
    """Lists and counts merged changes: in a module or a file, by a person, since a date."""
    snapshot, scope = context.snapshot, context.scope(args.repo)
    subject = context.person_or_area(args.subject) if args.subject else None
    area = subject if isinstance(subject, Area) else None
    writer = context.person(args.author) if args.author else None
    author = subject if isinstance(subject, Person) else writer
    if writer and author is not writer:
        raise KeystoneError("Name one person: as the subject, or with a module as --author.")
    since = parse_date(args.since, snapshot.today, past=True) if args.since else None
    until = parse_date(args.until, snapshot.today, past=True) if args.until else None
    if args.until and until and (period := period_of(args.until.lower(), until)):
        until = period[1]  # "until May" takes in all of May
    if since and since > snapshot.as_of:
        return Nothing(reason=f"The history ends on {format_date(snapshot.as_of)}, before that.")
    modules = [one.id for one in (area.modules if area else context.modules_in(scope))]
    search = Search(snapshot, args.words, changes_only=True) if args.words else None
    searched = Scope(area.modules[0].repo) if area else scope
    fits = search.nodes(searched, ALIKE_CHANGES) if search else None
    found = changes_between(
        snapshot,
        (start_of(since or date.min), end_of(until or date.max)),
        [module for module in modules if module in scope],
        area=area,
        author=author.id if author else None,
        among=fits,
    )
    if search and fits and found:
        best = max(fits[change["node"]] for change in found)
        found = [
            change
            for change in found
            if fits[change["node"]] >= best / 2
            # A search must not tell what is in a text that may not be quoted.
            if snapshot.repos.quotes(change["id"]) or search.match(change["title"], "").cover == 1
        ]
        found.sort(key=lambda one: (-fits[one["node"]], -search.match(one["title"], "").cover))
    repos = {snapshot.directory.modules[module].repo for module in modules}
    wrote = Counter(person for change in found for person in sorted(change["authors"]))
    names = [area.part or area.name] if area else []
    names += [named(snapshot, author.id).name] if author else []
    return ChangeList(
        subject=", ".join(filter(None, [*names, scope.name])) or None,
        since=since,
        until=until,
        words=args.words,
        total=len(found),
        not_counted=not_counted(snapshot),
        newest_commit=max(
            (day for repo, day in history_ends(snapshot).items() if repo in repos), default=None
        ),
        authors=[
            Author(**vars(named(snapshot, person)), changes=changes)
            for person, changes in wrote.most_common(LISTED_AUTHORS)
        ],
        total_authors=len(wrote),
        changes=_listed(context, found[: args.limit]),
    )


def _listed(context: Context, changes: list[Row]) -> list[ListedChange]:
    touched = modules_touched(context.snapshot, changes)
    return [
        ListedChange(
            **vars(evidence_of(change)),
            authors=[named(context.snapshot, person) for person in sorted(change["authors"])],
            modules=touched[change["node"]][:MODULES_EACH],
            files=change["files"],
        )
        for change in changes
    ]


class PullArgs(Args):
    pr: str
    """repo#12, its number or its address; or a commit, as repo@1a2b3c4."""


class Remark(Model):
    kind: str
    """review, issue, page or ticket."""
    writer: str | None
    url: str | None
    text: str


class Change(Data):
    pr: str
    title: str
    url: str | None
    merged: date | None
    """None while it is open."""
    description: str
    """Empty if it has none."""
    withheld: bool
    """Its text may not be quoted here, until an admin sets its repository's audience."""
    replaced: str | None = None
    """Why it may no longer hold."""
    authors: list[Named]
    """Its main author first, then co-authors, who may have written little of it."""
    reviewers: list[Named]
    """While it is open, also those who were only asked."""
    modules: list[str]
    file_count: int
    files: list[str]
    """The first of those that still exist."""
    discussion: list[Remark] = Field(default_factory=list)
    evidence: list[Evidence] = Field(default_factory=list)


@tool("pr {pr}", job=Job.CODE)
def read_change(context: Context, args: PullArgs) -> Change | Nothing:
    """What one pull request or commit did: its text, people, files and discussion."""
    snapshot, pull = context.snapshot, find_pull(context.snapshot, args.pr)
    if pull is None:
        return not_found(snapshot, args.pr)
    paths = sorted(pull["paths"] or [])
    change = Change(
        pr=pull["id"],
        title=pull["title"],
        url=pull["url"],
        merged=None,
        description="",
        withheld=not snapshot.repos.quotes(pull["id"]),
        authors=[named(snapshot, one) for one in filter(None, pull["authors"])],
        reviewers=[named(snapshot, one) for one in sorted({*pull["reviewers"]})],
        modules=sorted(pull["modules"]),
        file_count=len(paths),
        files=paths[:MOST_FILES],
    )
    if "node" not in pull:
        return change
    (edit,) = snapshot.facts.read(EDITS, nodes=[pull["node"]])
    change.merged, change.file_count = day_of(edit["at"]), edit["files"]
    change.evidence = [evidence_of(edit)]
    for text in written_on(context, pull["node"]):
        if text["kind"] == "change":
            change.description, change.replaced = text["text"] or "", text["replaced"]
        else:
            change.discussion.append(Remark.model_validate(text))
    return change
