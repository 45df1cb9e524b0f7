"""Turns one repository's commits, and what its forge adds, into changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct

from keystone_graph.base.names import plain_name
from keystone_graph.base.settings import DAY
from keystone_graph.base.text import fold, sanitize
from keystone_graph.base.web_urls import (
    commit_address,
    forge_of,
    pr_address,
    pr_label,
    repository_of,
)
from keystone_graph.connectors.forges.records import Account, IssueRef, Pull
from keystone_graph.ingest.builder.cherry_picks import COPIES, Copies, find_copies
from keystone_graph.ingest.builder.chores import Chores, is_tidying
from keystone_graph.ingest.builder.numbering import NEIGHBOURS, Numbered, number_landings
from keystone_graph.ingest.builder.pull_matching import (
    claims,
    drop_issue_numbers,
    has_bare_number,
    is_other_forges_merge,
    openers_by_address,
    signature_of,
)
from keystone_graph.ingest.git.commits import Commit
from keystone_graph.ingest.git.description import description_of
from keystone_graph.ingest.git.landings import CLOCK_SLACK, EARLIEST, Landing, walk_history
from keystone_graph.ingest.git.message import MAX_TITLE, Signature
from keystone_graph.ingest.git.renames import RenameTracker
from keystone_graph.ingest.git.tree import Tree

LONG_AGO = 180 * DAY

_FULL_NAME = re.compile(r"[^\W\d_][\w.'-]*(?: [^\W\d_][\w.'-]*){1,3}")
_BETWEEN_NAMES = re.compile(r",? (?:&|\+|and|/) |[,;] ")


class Remark(Struct, gc=False):
    """Something written on a change. What it lacks is the change's own."""

    kind: Literal["change", "review", "issue"]
    writer: Signature
    text: str
    url: str | None = None
    at: int | None = None
    title: str | None = None


class Work(NamedTuple):
    """One commit of a change."""

    authors: Sequence[Signature]
    paths: Sequence[str]  # under the names that they had last
    sizes: bytes = b""  # as a commit has them, where they are known
    lines: bytes = b""
    cosigners: int = 0  # the last of its authors, whom only a trailer names
    is_tidying: bool = False  # by its title, so the lines that it replaced are not its own


class Change(Struct, gc=False):
    key: str  # unique in its repository: "#12", or a commit's id
    label: str
    number: int | None
    title: str
    url: str | None
    at: int  # when the work was done: when it landed, unless all of it was written long before
    landed: int
    fork_owner: str | None = None
    work: list[Work] = []
    more_authors: list[Signature] = []  # of no commit that counts
    reviews: list[tuple[Signature, str]] = []  # with the review's state
    written_long_ago: dict[Signature, int] | None = None  # and only rebased since
    merger: Signature | None = None
    moved: int = 0
    added: int = 0
    deleted: int = 0
    closes: tuple[IssueRef, ...] = ()
    chore: str = ""  # why some or all of its commits earn nothing
    remarks: list[Remark] = []  # its description first


class Precedent(Struct):
    """What the reading of later commits takes over from the earlier ones."""

    sites: dict[str, int] = {}  # how many commits link to a PR of each
    reverted: frozenset[str] = frozenset()
    has_other_forges_merges: bool = False
    has_bare_numbers: bool = False
    has_foreign_history: bool = False
    # The tip's date, unless a later commit could change how an earlier one is read.
    settled_at: int | None = None


@dataclass
class Stretch:
    """A whole history, or the commits that followed one."""

    changes: list[Change]
    renames: RenameTracker
    copies: Copies
    precedent: Precedent


def read_changes(
    commits: Mapping[str, Commit],
    tree: Tree,
    site: str | None,
    pulls: Sequence[Pull],
    now: int,
    before: Precedent,
) -> Stretch:
    has_bare_numbers = any(map(has_bare_number, commits.values()))
    drop_issue_numbers(commits.values(), pulls, forge_of(site) or tree.forge)
    walk = walk_history(commits, tree.tip, now)
    renames = RenameTracker(walk.commits)
    site_of = [repository_of(one.commit.message.url or "") for one in walk.landings]
    sites = Counter(before.sites) + Counter(filter(None, site_of))
    own_sites = {
        None,
        site and site.partition("#")[0],
        max(sites, key=sites.__getitem__, default=None),
    }
    foreign = {
        one.commit.sha
        for one, linked in zip(walk.landings, site_of, strict=True)
        if linked not in own_sites
        or (one.commit.sha in renames.foreign and not one.commit.message.url)
    }
    claimed = claims(walk.landings, pulls)
    numbers = number_landings(walk.landings, claimed, foreign)

    changes, chores = dict[str, Change](), Chores(before.reverted)
    copies = find_copies(walk.commits)
    for landing in walk.landings:
        change = _begin(landing, site, numbers.get(landing.commit.sha))
        change = changes.setdefault(change.key, change)
        work = [one for one in landing.work if one.sha not in copies.shas]
        if not work:
            change.chore = COPIES if landing.work else "merges of other PRs"
        _add_work(change, Landing(landing.commit, landing.at, work), renames, tree, chores)
    openers = openers_by_address(pulls)
    for pull in pulls:
        if pull.commits and claimed.get(pull.merge_commit or "", pull.number) != pull.number:
            continue  # it only carried other PRs to another branch
        _add_pull(changes, pull, openers)

    numbered = (numbers[sha] for one in walk.landings[::-1] if (sha := one.commit.sha) in numbers)
    is_settled = (
        not pulls
        and all(one.is_ours for one in islice(numbered, NEIGHBOURS))
        and walk.tip_at == commits[tree.tip].at
        and max(one.at for one in walk.commits) <= now + CLOCK_SLACK
    )
    after = Precedent(
        dict(sites),
        frozenset(chores.reverted),
        before.has_other_forges_merges or any(map(is_other_forges_merge, commits.values())),
        before.has_bare_numbers or has_bare_numbers,
        before.has_foreign_history or bool(renames.foreign),
        walk.tip_at if is_settled else None,
    )
    return Stretch(list(changes.values()), renames, copies, after)


def _begin(landing: Landing, site: str | None, numbered: Numbered | None) -> Change:
    """Where a PR's own link would be a guess, the commit's is given."""
    sha, message, at = landing.commit.sha, landing.commit.message, landing.at
    if numbered is None:
        url = site and commit_address(site, sha)
        return Change(sha[:12], f"@{sha[:7]}", None, message.title, url, at, at)
    number, suffix, is_ours = numbered
    url = message.url or (
        site
        and (
            pr_address(site, number, message.sigil, message.forge)
            if is_ours
            else commit_address(site, sha)
        )
    )
    key, label = f"#{number}{suffix}", f"{message.sigil}{number}{suffix}"
    return Change(key, label, number, message.title, url, at, at, message.fork_owner)


def _add_work(
    change: Change, landing: Landing, renames: RenameTracker, tree: Tree, chores: Chores
) -> None:
    message = landing.commit.message
    _date_work(change, landing)
    _add_messages(change, landing)
    if len(landing.commit.parents) > 1:
        change.merger = landing.commit.author
    helpers: list[Signature] = []
    for commit in landing.work:
        if chore := chores.kind_of(commit.message.title):
            change.chore = chore
            helpers += _authors(commit)
        elif tree.ignored_revisions.isdisjoint((commit.sha, landing.commit.sha)):
            paths = renames.edited[commit.sha]
            cosigners = len(commit.message.co_authors)
            tidies = any(map(is_tidying, {commit.message.title, message.title}))
            change.work.append(
                Work(_authors(commit), paths, commit.sizes, commit.lines, cosigners, tidies)
            )
            change.moved += len(commit.moves)
            change.added += commit.added
            change.deleted += len(commit.deleted)
        else:
            change.chore = "listed in .git-blame-ignore-revs"
        if commit is not landing.commit:
            change.reviews += [(reviewer, "APPROVED") for reviewer in commit.message.reviewers]
    if not (change.work or change.more_authors):
        change.more_authors = helpers  # it earns them nothing, but they were at work
    change.reviews += [(reviewer, "APPROVED") for reviewer in message.reviewers]
    if message.closes:
        change.closes += tuple(IssueRef(number, "", "") for number in message.closes)


def _add_messages(change: Change, landing: Landing) -> None:
    """A merge's message is the PR's description, and so by whoever wrote the work."""
    own = landing.commit
    if landing.work and (text := own.description.removeprefix(change.title + "\n\n")):
        is_merge = len(own.parents) > 1 and not own.message.authors
        if text != change.title:
            writer = _authors(landing.work[0] if is_merge else own)[0]
            change.remarks.append(Remark("change", writer, text))
    for commit in landing.work:
        if commit is not own and len(commit.parents) < 2:
            title = "" if commit.message.title == change.title else commit.message.title
            if text := f"{title}\n\n{commit.description}".strip():
                change.remarks.append(Remark("change", _authors(commit)[0], text))


def _add_discussion(change: Change, pull: Pull, opener: Signature | None) -> None:
    if opener and (text := description_of(pull.body)):
        change.remarks.insert(0, Remark("change", opener, text))
    written = [(None, one) for one in pull.discussion]
    for title, one in [*written, *((issue.title, issue.opening) for issue in pull.closes)]:
        if one and (text := description_of(one.text)):
            writer = signature_of(one.account)
            change.remarks.append(
                Remark("review" if title is None else "issue", writer, text, one.url, one.at, title)
            )


def _date_work(change: Change, landing: Landing) -> None:
    """A rebase or a late merge does not make old work new."""
    if not any(EARLIEST < commit.written < landing.at - LONG_AGO for commit in landing.work):
        return
    latest: dict[Signature, int] = defaultdict(int)
    for commit in landing.work:
        for author in _authors(commit):
            latest[author] = max(latest[author], commit.written)
    old = {one: at for one, at in latest.items() if EARLIEST < at < landing.at - LONG_AGO}
    change.written_long_ago = (change.written_long_ago or {}) | old
    if len(old) == len(latest):
        change.at = max(old.values())


def _authors(commit: Commit) -> list[Signature]:
    listed, author = commit.message.authors, commit.author
    if len(listed) == 1 and listed[0].login and fold(listed[0].name) in ("", fold(author.name)):
        listed = (Signature(author.name, author.email, listed[0].login),)
    return [*(listed or _each_person(author)), *commit.message.co_authors]


@lru_cache(maxsize=65_536)
def _each_person(author: Signature) -> tuple[Signature, ...]:
    """Pairing tools write "Ann Lee & Bo Ray", under an address that is neither's."""
    names = _BETWEEN_NAMES.split(plain_name(author.name))
    if len(names) > 1 and all(map(_FULL_NAME.fullmatch, names)):
        return tuple(Signature(name) for name in names)
    return (author,)


def _add_pull(changes: dict[str, Change], pull: Pull, openers: Mapping[str, Account]) -> None:
    key = f"#{pull.number}"
    if key not in changes:
        changes[key] = Change(key, key, pull.number, "", None, 0, 0, work=[Work((), pull.files)])
        changes[key].moved = max(0, pull.changed_files - len(pull.files))
    change = changes[key]
    change.label = pr_label(pull.number, pull.url)
    change.title, change.url = sanitize(pull.title)[:MAX_TITLE], pull.url
    change.at = pull.merged_at if change.at == change.landed else change.at
    change.landed = pull.merged_at
    change.closes = pull.closes
    # A forge ties each commit's address to a login, which makes these the same people as git's.
    authors = [signature_of(one, openers.get(one.email)) for one in pull.authors]
    change.more_authors += authors
    _add_discussion(change, pull, next(iter(authors), None))
    states: dict[Signature, str] = defaultdict(str)
    for review in sorted(pull.reviews, key=lambda review: review.at):
        reviewer = signature_of(review.account)
        if review.state != "COMMENTED" or not states[reviewer]:
            states[reviewer] = review.state
    change.reviews = [*states.items(), *change.reviews]
