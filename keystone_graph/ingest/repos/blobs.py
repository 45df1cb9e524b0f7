"""Parses files, each blob once. Where there is much to parse, another process does it."""

import logging
import os
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.msgpack import decode, encode

from keystone_graph.ingest.clues.comments import Comment, comments_in
from keystone_graph.ingest.documents.find import Document, read_document
from keystone_graph.ingest.documents.sections import read_prose
from keystone_graph.ingest.git.git import Git, GitFailed, decode_blob
from keystone_graph.ingest.repos.headers import description_in, is_generated
from keystone_graph.ingest.ties.files import leads_in
from keystone_graph.ingest.ties.leads import Lead

WORKER_BYTES = 4_000_000  # less takes hardly longer to parse than a process takes to start
NICENESS = 19  # commits go first: the files then fill the core that their history leaves idle

log = logging.getLogger(__name__)


class Wanted(msgspec.Struct):
    """The files to read for each purpose, as path and blob id."""

    sources: dict[str, str] = {}  # for their imports
    comments: dict[str, str] = {}
    documents: dict[str, str] = {}
    prose: dict[str, str] = {}
    headers: dict[str, str] = {}
    leads: dict[str, str] = {}

    def files(self) -> dict[str, str]:
        return (
            self.sources | self.comments | self.documents | self.prose | self.headers | self.leads
        )


class Found(msgspec.Struct):
    facts: dict[str, msgspec.Raw] = {}  # a ParsedFile by path, unless the file is broken
    comments: dict[str, list[Comment]] = {}  # by blob
    documents: list[Document] = []
    prose: dict[str, str] = {}
    generated: list[str] = []
    descriptions: dict[str, str] = {}
    leads: dict[str, list[Lead]] = {}


def parse_blobs(git: Git, wanted: Wanted, sizes: Mapping[str, int]) -> Found:
    """A worker leaves this process free to parse commits, which a thread would not."""
    if sum(map(sizes.__getitem__, wanted.files())) > WORKER_BYTES and (os.cpu_count() or 1) > 1:
        try:
            return _in_a_worker(git, wanted)
        except (OSError, msgspec.DecodeError) as error:
            # If the repository is at fault, that shows again below, in its own words.
            log.debug("No worker parsed %s.", git.path, exc_info=error)
    return _parse(git, wanted)


def _parse(git: Git, wanted: Wanted) -> Found:
    from keystone_graph.ingest.imports.scan import parse_file

    found, paths_of = Found(), defaultdict(list)
    for path, blob in wanted.files().items():
        paths_of[blob].append(path)
    for blob, content in git.blobs([*paths_of]):
        paths, text = paths_of.pop(blob), decode_blob(content)
        if any(path in wanted.comments for path in paths):
            found.comments[blob] = [] if "\0" in text else comments_in(text)
        found.facts.update(parse_file([path for path in paths if path in wanted.sources], text))
        for path in paths:
            if path in wanted.documents and (document := read_document(path, blob, text)):
                found.documents.append(document)
            if path in wanted.prose:
                found.prose[path] = read_prose(path, text)
            if path in wanted.leads and (leads := leads_in(path, text)):
                found.leads[path] = leads
            if path in wanted.headers:
                found.generated += [path] * is_generated(text)
                if said := description_in(path, text):
                    found.descriptions[path] = said
    if paths_of:
        raise GitFailed(f"blob {min(paths_of)} went missing while it was read")
    return found


def _in_a_worker(git: Git, wanted: Wanted) -> Found:
    """A new interpreter, since a fork would inherit the locks that other threads hold."""
    request = encode(wanted)
    with subprocess.Popen(
        # With -P and this path it imports what this process does, and not from the current folder.
        [sys.executable, "-P", "-m", __name__, str(git.path), str(len(request))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        process_group=0,  # Ctrl-C is for this process to act on
    ) as worker:
        assert worker.stdin
        assert worker.stdout
        worker.stdin.write(request)
        worker.stdin.flush()
        return decode(worker.stdout.read(), type=Found)


def _work(path: str, request_bytes: str) -> None:
    wanted = decode(sys.stdin.buffer.read(int(request_bytes)), type=Wanted)
    if os.name == "posix":
        os.nice(NICENESS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.stdout.buffer.write(encode(_parse(Git(Path(path)), wanted)))


def _end_with_parent() -> None:
    """The parent holds the other end of the input open for as long as it waits."""
    with suppress(OSError):
        os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    _work(*sys.argv[1:])
