"""What the source code and the documents of a repository say. Only what changed is read."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.msgpack import decode

from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.db.columns import digest_of
from keystone_graph.ingest.clues.comments import MAX_FILE_BYTES, Comment, may_have_comments
from keystone_graph.ingest.documents.find import Document, documents_to_read, is_document
from keystone_graph.ingest.documents.sections import is_prose, prose_to_read
from keystone_graph.ingest.git.git import MAX_BLOB_BYTES, Git
from keystone_graph.ingest.git.tree import Tree
from keystone_graph.ingest.imports.model import MAX_SOURCE_BYTES, Scan
from keystone_graph.ingest.repos.blobs import Wanted, parse_blobs
from keystone_graph.ingest.repos.cache import PARSER_VERSION, pack
from keystone_graph.ingest.repos.headers import has_header
from keystone_graph.ingest.ties.files import MAX_LEADS_BYTES, may_have_leads
from keystone_graph.ingest.ties.leads import UNREAD, Lead

CONTENTS_FORMAT = 1
_NOTHING = pack(None)


class Contents(msgspec.Struct):
    imports: msgspec.Raw = _NOTHING  # a Scan, encoded since most builds do not need it
    documents: list[Document] = []
    parser: int = 0
    sizes: dict[str, int] = {}  # of the files, in bytes, where the clone has them
    comments: dict[str, list[Comment]] = {}  # by blob
    prose: dict[str, str] = {}  # the documents that are searched, by path
    basis: msgspec.Raw = _NOTHING  # a _Basis; releases up to 0.2.0 kept none
    generated: list[str] = []  # the files whose header says so
    descriptions: dict[str, str] = {}  # of their folders, by the file that gives each
    leads: dict[str, list[Lead]] = {}  # by path

    def scan(self) -> Scan | None:
        """None if imports were not read."""
        with suppress(msgspec.DecodeError):
            return decode(self.imports, type=Scan)
        return None

    @property
    def imports_digest(self) -> str:
        """The same for as long as `scan` gives the same."""
        return digest_of(self.imports)


class _Basis(msgspec.Struct):
    """What the contents were read from."""

    files: dict[str, str] = {}  # path to blob id
    excluded: list[str] = []  # the tree's other paths
    attributes: dict[str, str] = {}
    ignore: list[str] = []
    documents: list[str] = []  # all paths of that kind, even if there are too many to read
    prose: list[str] = []


class _PackedScan(msgspec.Struct):
    """A Scan whose files stay encoded. Sorted, so that equal ones give equal bytes."""

    paths: list[str] = []
    facts: dict[str, msgspec.Raw] = {}
    skipped: int = 0


def load_contents(folder: Path) -> Contents:
    return load_cache(folder / "contents", CONTENTS_FORMAT, Contents) or Contents()


def read_contents(git: Git, tree: Tree, ignore: Sequence[str], imports: bool, folder: Path) -> None:
    earlier, was, scanned = _reusable(load_contents(folder), imports)
    now = _Basis(dict(tree.files), attributes=tree.attributes, ignore=list(ignore))
    unjudged = set(tree.files)
    if (was.attributes, was.ignore) == (now.attributes, now.ignore):
        now.excluded = [path for path in was.excluded if path in unjudged]
        unjudged.difference_update(was.files, was.excluded)
    now.excluded += filter(tree.excluded(ignore).__contains__, unjudged)
    for path in now.excluded:
        del now.files[path]
    contents = _Update(git, now, was, earlier).run(scanned if imports else None)
    save_cache(folder / "contents", CONTENTS_FORMAT, contents)


def scan_files(git: Git, files: Mapping[str, str]) -> Scan:
    """The imports of these files, with none left out and no cache."""
    contents = _Update(git, _Basis(dict(files)), _Basis(), Contents()).run(_PackedScan())
    return decode(contents.imports, type=Scan)


def _reusable(earlier: Contents, imports: bool) -> tuple[Contents, _Basis, _PackedScan]:
    if earlier.parser == PARSER_VERSION:
        with suppress(msgspec.DecodeError):  # a part is damaged, or was not kept
            scanned = decode(earlier.imports, type=_PackedScan) if imports else _PackedScan()
            return earlier, decode(earlier.basis, type=_Basis), scanned
    return Contents(), _Basis(), _PackedScan()


class _Update:
    """From `earlier`, which was read from `was`, to what the files of `now` say."""

    def __init__(self, git: Git, now: _Basis, was: _Basis, earlier: Contents) -> None:
        self._git, self._now, self._was, self._earlier = git, now, was, earlier
        files, before, sizes = now.files, was.files, dict(earlier.sizes)
        # A blob that the clone lacked counts as changed, since a fetch may have brought it.
        self._new = {
            path: blob
            for path, blob in files.items()
            if before.get(path) != blob or path not in sizes
        }
        replaced = self._new.keys() & before.keys()
        self._gone = {path: before[path] for path in (before.keys() - files.keys()) | replaced}
        for path in self._gone:
            sizes.pop(path, None)
        found = git.sizes(dict.fromkeys(self._new.values()))
        sizes.update((path, found[blob]) for path, blob in self._new.items() if blob in found)
        self._sizes = sizes

    def run(self, scanned: _PackedScan | None) -> Contents:
        """`scanned` is what `earlier` holds, or None if imports are not read."""
        now, was, earlier, wanted = self._now, self._was, self._earlier, Wanted()
        now.documents = self._listed(was.documents, is_document)
        now.prose = self._listed(was.prose, is_prose)
        documents, prose = documents_to_read(now.documents), prose_to_read(now.prose)
        wanted.documents = self._unread(documents, documents_to_read(was.documents))
        wanted.prose = self._unread(prose, prose_to_read(was.prose))
        comments, wanted.comments = self._comments()
        wanted.headers = {
            path: blob
            for path, blob in self._new.items()
            if self._fits(path, MAX_BLOB_BYTES) and has_header(path)
        }
        naming = [*filter(may_have_leads, self._new)]
        wanted.leads = {
            path: self._new[path] for path in naming if self._fits(path, MAX_LEADS_BYTES)
        }
        if scanned:
            scanned, wanted.sources = self._imports(scanned)
        found = parse_blobs(self._git, wanted, self._sizes)

        kept = {one.path: one for one in earlier.documents if one.path not in self._gone}
        kept.update((document.path, document) for document in found.documents)
        texts = {path: text for path, text in earlier.prose.items() if path not in self._gone}
        texts.update(found.prose)
        comments.update(found.comments)
        said = {path: text for path, text in earlier.descriptions.items() if path not in self._gone}
        leads = {path: own for path, own in earlier.leads.items() if path not in self._gone}
        leads |= {path: [UNREAD] for path in naming if path not in wanted.leads}
        if scanned:
            scanned.skipped -= len(found.facts)
            scanned.facts.update(found.facts)
            scanned.facts = {path: scanned.facts[path] for path in sorted(scanned.facts)}
        return Contents(
            pack(scanned),
            [kept[path] for path in documents if path in kept],
            PARSER_VERSION,
            self._sizes,
            comments,
            {path: texts[path] for path in prose if path in texts},
            pack(now),
            sorted({*earlier.generated}.difference(self._gone).union(found.generated)),
            dict(sorted((said | found.descriptions).items())),
            dict(sorted((leads | found.leads).items())),
        )

    def _listed(self, before: Sequence[str], accepts: Callable[[str], bool]) -> list[str]:
        return [*(path for path in before if path not in self._gone), *filter(accepts, self._new)]

    def _fits(self, path: str, most_bytes: int) -> bool:
        return path in self._sizes and self._sizes[path] <= most_bytes

    def _unread(self, chosen: Sequence[str], chosen_before: Sequence[str]) -> dict[str, str]:
        """Only so many are chosen, so one that did not change may be chosen for the first time."""
        read = set(chosen_before) - self._gone.keys()
        unread = (path for path in chosen if path not in read)
        files = self._now.files
        return {path: files[path] for path in unread if self._fits(path, MAX_BLOB_BYTES)}

    def _comments(self) -> tuple[dict[str, list[Comment]], dict[str, str]]:
        """Those that still hold, and the files to read. Several paths may share a blob."""
        touched, known = {*self._new.values(), *self._gone.values()}, self._earlier.comments
        sources = {
            path: blob
            for path, blob in self._now.files.items()
            if blob in touched and self._fits(path, MAX_FILE_BYTES) and may_have_comments(path)
        }
        kept = dict(known)
        for blob in touched.difference(sources.values()):
            kept.pop(blob, None)
        return kept, {path: blob for path, blob in sources.items() if blob not in known}

    def _imports(self, was: _PackedScan) -> tuple[_PackedScan, dict[str, str]]:
        """What still holds, and the files to read. Until then those count as skipped."""
        from keystone_graph.ingest.imports.languages import kind_of

        facts, skipped, moved, unread = dict(was.facts), was.skipped, {}, {}
        for path, blob in self._gone.items():
            if path in facts:
                moved[blob, kind_of(path)] = facts.pop(path)
            elif kind_of(path):
                skipped -= 1
        for path, blob in self._new.items():
            if not (kind := kind_of(path)):
                continue
            if (blob, kind) in moved:
                facts[path] = moved[blob, kind]
                continue
            skipped += 1
            if self._fits(path, MAX_SOURCE_BYTES):
                unread[path] = blob
        return _PackedScan(sorted(self._now.files), facts, skipped), unread
