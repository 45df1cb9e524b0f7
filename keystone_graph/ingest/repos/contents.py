"""What the source code and the documents of a repository say."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.ingest.clues.comments import Comment, CommentReader
from keystone_graph.ingest.clues.messages import read_unexplained
from keystone_graph.ingest.documents.find import Document, read_documents
from keystone_graph.ingest.documents.sections import read_prose
from keystone_graph.ingest.git.git import Git
from keystone_graph.ingest.git.tree import Tree
from keystone_graph.ingest.imports.model import Scan
from keystone_graph.ingest.repos.cache import PARSER_VERSION

CONTENTS_FORMAT = 1


class Contents(msgspec.Struct):
    imports: Scan | None = None
    documents: list[Document] = []
    parser: int = 0
    sizes: dict[str, int] = {}  # of the files, in bytes, where the clone has them
    comments: dict[str, list[Comment]] = {}  # by blob
    unexplained: list[str] = []  # the titles of reverts and decisions that give no reason
    prose: dict[str, str] = {}  # the documents that are searched, by path

    def scan(self) -> Scan | None:
        return self.imports

    @property
    def imports_digest(self) -> str:
        return str(hash(msgspec.msgpack.encode(self.imports)))


def read_contents(git: Git, tree: Tree, ignore: Sequence[str], imports: bool, folder: Path) -> None:
    excluded = tree.excluded(ignore)
    files = {path: blob for path, blob in tree.files.items() if path not in excluded}
    earlier = load_contents(folder)
    if earlier.parser != PARSER_VERSION:
        earlier.documents, earlier.comments = [], {}
        (folder / "imports").unlink(missing_ok=True)
    contents = Contents(None, read_documents(git, files, earlier.documents), parser=PARSER_VERSION)
    contents.prose = read_prose(git, files)
    sizes = git.sizes(set(files.values()))
    contents.sizes = {path: sizes[blob] for path, blob in files.items() if blob in sizes}
    comments = CommentReader(files, contents.sizes, earlier.comments)
    contents.unexplained = read_unexplained(git, tree.tip)
    if imports:
        from keystone_graph.ingest.imports.scan import scan

        contents.imports = scan(git, files, folder / "imports", comments.offer)
    contents.comments = comments.finish(git)
    save_cache(folder / "contents", CONTENTS_FORMAT, contents)


def load_contents(folder: Path) -> Contents:
    return load_cache(folder / "contents", CONTENTS_FORMAT, Contents) or Contents(None, [])
