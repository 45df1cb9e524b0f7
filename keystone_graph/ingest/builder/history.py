"""A repository's changes as columns. New commits are added below, and the rest is not read again.

People are still signatures here, and files are paths, so that neither a merge of two people nor a
new division into modules changes any of it.
"""

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Generic, TypeVar

import msgspec
import numpy as np
from msgspec import Struct

from keystone_graph.connectors.forges.records import IssueRef, Pull
from keystone_graph.db.columns import Digests, Flags, Ints, Strings, flags, ints, stacked
from keystone_graph.ingest.builder.bots import is_a_jobs_title
from keystone_graph.ingest.builder.changes import Change, Precedent, Stretch, read_changes
from keystone_graph.ingest.builder.cherry_picks import may_have_copies
from keystone_graph.ingest.builder.chores import is_cosmetic
from keystone_graph.ingest.git.commits import UNKNOWN_SIZE, Commit
from keystone_graph.ingest.git.landings import ABSURD_JUMP
from keystone_graph.ingest.git.mailmap import Mailmap
from keystone_graph.ingest.git.message import Signature
from keystone_graph.ingest.git.renames import Removal
from keystone_graph.ingest.git.tree import Tree

T = TypeVar("T", bound=Hashable)

NONE = -1  # in place of a row. As an index it takes the last, so some lists end in a stand-in.
REMARK_KINDS = ("change", "review", "issue")
_NO_SIZES = array("q", [UNKNOWN_SIZE] * 2).tobytes()
_NO_LINES = array("q", [UNKNOWN_SIZE, UNKNOWN_SIZE, 0]).tobytes()


class Changes(Struct):
    """Oldest first. The other tables name a change by its row here, and keep this order."""

    key: Digests
    label: Strings
    title: Strings
    url: Strings
    fork_owner: Strings
    number: Ints
    at: Ints
    landed: Ints
    merger: Ints
    moved: Ints
    added: Ints
    deleted: Ints
    chore: Ints  # among `History.words`
    is_cosmetic: Flags
    is_like_a_job: Flags
    mentions_revert: Flags


class Authors(Struct):
    change: Ints
    commit: Ints  # as `Edits` numbers them; none for an author of no commit that counts
    signature: Ints
    written_long_ago: Ints  # when, or 0
    is_cosigner: Ints


class Reviews(Struct):
    change: Ints
    signature: Ints
    state: Ints  # among `History.words`


class Edits(Struct):
    """What one commit did to one file."""

    change: Ints
    commit: Ints
    path: Ints
    bytes_before: Ints  # negative where the clone lacks the blob
    bytes_after: Ints
    lines_added: Ints  # negative where they were not counted
    lines_removed: Ints
    lines_moved: Ints  # into it from other files, less those that went out


class Remarks(Struct):
    """An empty url or title, or a time of 0, is the change's own."""

    change: Ints
    kind: Ints
    signature: Ints
    url: Strings
    title: Strings
    at: Ints


class Paragraphs(Struct):
    remark: Ints
    text: Strings
    words: Digests  # the same however its lines are broken


class History(Struct):
    changes: Changes
    authors: Authors
    reviews: Reviews
    edits: Edits
    remarks: Remarks
    paragraphs: Paragraphs
    closes: list[tuple[int, IssueRef]]
    signatures: list[Signature]  # as .mailmap has them
    paths: list[str]  # under the names that they had last
    words: list[str]
    commits: int
    renamed: dict[str, str]
    packed_removals: list[bytes]
    traits: Digests  # by which a later commit would be known as a copy
    precedent: Precedent

    @property
    def size(self) -> int:
        return len(self.changes.at)

    def removals(self) -> Iterator[Removal]:
        for packed in self.packed_removals:
            yield from msgspec.msgpack.decode(packed, type=list[Removal])


def read_history(
    commits: Mapping[str, Commit], tree: Tree, site: str | None, pulls: Sequence[Pull], now: int
) -> History:
    return _tabulated(read_changes(commits, tree, site, pulls, now, Precedent()), tree, None)


def extend_history(
    history: History, commits: Mapping[str, Commit], tree: Tree, site: str | None, now: int
) -> History | None:
    """With the commits that followed its tip. None if those change how any before them is read."""
    if history.precedent.settled_at is None or tree.tip not in commits:
        return None
    stretch = read_changes(commits, tree, site, (), now, history.precedent)
    is_clean = _leaves_the_past_alone(history, stretch, [*commits.values()])
    return _tabulated(stretch, tree, history) if is_clean else None


def _leaves_the_past_alone(history: History, stretch: Stretch, commits: Sequence[Commit]) -> bool:
    before, after = history.precedent, stretch.precedent
    dates = [before.settled_at or 0, *(one.at for one in commits)]
    numbers = ints(one.number for one in stretch.changes if one.number is not None)
    added = {path for one in commits for path in one.added_paths}
    usual_sites = {max(one, key=one.__getitem__) for one in (before.sites, after.sites) if one}
    return not (
        after.settled_at is None
        # A date is judged by its neighbours, and a number by its repeats and by the forge's merges.
        or max(dates) - min(dates) > ABSURD_JUMP
        or np.isin(numbers, history.changes.number).any()
        or len(np.unique(numbers)) < len(numbers)
        or (after.has_other_forges_merges and after.has_bare_numbers)
        or len(usual_sites) > 1
        or (before.has_foreign_history and any(len(one.parents) > 1 for one in commits))
        or may_have_copies(history.traits, stretch.copies, commits)
        # A path that is used again may make its earlier file another.
        or (added and any(not added.isdisjoint(one.deleted) for one in history.removals()))
    )


class _Numbering(dict[T, int], Generic[T]):
    """Gives each value its place in a list, and adds those that are new."""

    def __init__(self, values: Iterable[T]) -> None:
        self.listed = list(values)
        super().__init__(zip(self.listed, range(len(self.listed)), strict=True))

    def __missing__(self, value: T) -> int:
        self[value] = len(self.listed)
        self.listed.append(value)
        return self[value]


def _tabulated(stretch: Stretch, tree: Tree, onto: History | None) -> History:
    changes, renamed = stretch.changes, stretch.renames.renamed
    signatures = _Numbering(onto.signatures if onto else ())
    paths = _Numbering(renamed.get(path, path) for path in (onto.paths if onto else ()))
    words = _Numbering(onto.words if onto else [""])
    mailmap = Mailmap(tree.mailmap)
    number_of = cache(lambda one: signatures[mailmap.apply(one)])
    rows = np.arange(len(changes)) + (onto.size if onto else 0)
    first_commit, first_remark = (onto.commits, len(onto.remarks.at)) if onto else (0, 0)
    reviews = [review for one in changes for review in one.reviews]
    remarks, paragraphs = _remarks(changes, rows, first_remark, number_of)
    removals = stretch.renames.removals
    history = History(
        changes=_changes(changes, number_of, words),
        authors=_authors(changes, rows, first_commit, number_of),
        reviews=Reviews(
            rows.repeat(ints(len(one.reviews) for one in changes)),
            ints(number_of(reviewer) for reviewer, _ in reviews),
            ints(words[state] for _, state in reviews),
        ),
        edits=_edits(changes, rows, first_commit, paths),
        remarks=remarks,
        paragraphs=paragraphs,
        closes=[(int(rows[at]), issue) for at, one in enumerate(changes) for issue in one.closes],
        signatures=signatures.listed,
        paths=paths.listed,
        words=words.listed,
        commits=first_commit + sum(len(one.work) for one in changes),
        renamed=renamed,
        packed_removals=[msgspec.msgpack.encode(removals)] if removals else [],
        traits=stretch.copies.traits,
        precedent=stretch.precedent,
    )
    if onto:
        for table in ("changes", "authors", "reviews", "edits", "remarks", "paragraphs"):
            setattr(history, table, stacked([getattr(onto, table), getattr(history, table)]))
        history.closes[:0], history.packed_removals[:0] = onto.closes, onto.packed_removals
        history.traits = np.concatenate([onto.traits, history.traits])
        history.renamed |= {old: renamed.get(new, new) for old, new in onto.renamed.items()}
    return history


def _changes(
    changes: Sequence[Change], number_of: Callable[[Signature], int], words: Mapping[str, int]
) -> Changes:
    titles = [one.title for one in changes]
    return Changes(
        key=Strings.of(one.key for one in changes).digests,
        label=Strings.of(one.label for one in changes),
        title=Strings.of(titles),
        url=Strings.of(one.url or "" for one in changes),
        fork_owner=Strings.of(one.fork_owner or "" for one in changes),
        number=ints(NONE if one.number is None else one.number for one in changes),
        at=ints(one.at for one in changes),
        landed=ints(one.landed for one in changes),
        merger=ints(number_of(one.merger) if one.merger else NONE for one in changes),
        moved=ints(one.moved for one in changes),
        added=ints(one.added for one in changes),
        deleted=ints(one.deleted for one in changes),
        chore=ints(words[one.chore] for one in changes),
        is_cosmetic=flags(map(is_cosmetic, titles)),
        is_like_a_job=flags(map(is_a_jobs_title, titles)),
        mentions_revert=flags("revert" in title.lower() for title in titles),
    )


def _authors(
    changes: Sequence[Change], rows: Ints, commit: int, number_of: Callable[[Signature], int]
) -> Authors:
    cells: list[int] = []
    for row, change in zip(rows.tolist(), changes, strict=True):
        long_ago = change.written_long_ago or {}
        for work in change.work:
            for at, author in enumerate(work.authors, work.cosigners - len(work.authors)):
                cells += row, commit, number_of(author), long_ago.get(author, 0), at >= 0
            commit += 1
        for author in change.more_authors:
            cells += row, NONE, number_of(author), long_ago.get(author, 0), True
    return Authors(*ints(cells).reshape(-1, 5).T)


def _edits(
    changes: Sequence[Change], rows: Ints, first_commit: int, paths: Mapping[str, int]
) -> Edits:
    works = [work for one in changes for work in one.work]
    files = ints(len(work.paths) for work in works)
    sizes = b"".join(work.sizes or _NO_SIZES * len(work.paths) for work in works)
    lines = b"".join(work.lines or _NO_LINES * len(work.paths) for work in works)
    before, after = np.frombuffer(sizes, np.int64).reshape(-1, 2).T
    added, removed, moved = np.frombuffer(lines, np.int64).reshape(-1, 3).T
    tidied = np.minimum(added, removed).clip(min=0) * flags(one.is_tidying for one in works).repeat(
        files
    )
    return Edits(
        rows.repeat(ints(len(one.work) for one in changes)).repeat(files),
        (np.arange(len(works)) + first_commit).repeat(files),
        ints(map(paths.__getitem__, chain.from_iterable(work.paths for work in works))),
        before,
        after,
        added - tidied,
        removed - tidied,
        moved,
    )


def _remarks(
    changes: Sequence[Change], rows: Ints, first: int, number_of: Callable[[Signature], int]
) -> tuple[Remarks, Paragraphs]:
    each = ints(len(one.remarks) for one in changes)
    remarks = [remark for one in changes for remark in one.remarks]
    owners = array("q")

    def paragraphs() -> Iterator[str]:
        for row, remark in enumerate(remarks):
            for paragraph in filter(str.strip, remark.text.split("\n\n")):
                owners.append(row)
                yield paragraph

    texts, owner = Strings.of(paragraphs()), ints(owners)
    words = texts.digests.copy()
    may_repeat = np.flatnonzero(each.repeat(each)[owner] > 1)
    words[may_repeat] = Strings.of(
        " ".join(one.split()) for one in texts.values(may_repeat)
    ).digests
    table = Remarks(
        rows.repeat(each),
        ints(REMARK_KINDS.index(one.kind) for one in remarks),
        ints(number_of(one.writer) for one in remarks),
        Strings.of(one.url or "" for one in remarks),
        Strings.of(one.title or "" for one in remarks),
        ints(one.at or 0 for one in remarks),
    )
    return table, Paragraphs(owner + first, texts, words)
