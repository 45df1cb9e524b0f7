"""Which lines of their files a holder wrote, and in which change."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from keystone_graph.analysis.files import Edit, FileHistory
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import DAY
from keystone_graph.ingest.git.blame import Origin, blame
from keystone_graph.ingest.repos.source_code import clone_of

AT_ONCE = 4
BLAME_SECONDS = 5  # for all files together
NEARLY_ALL = 0.75
BRANCH_LIFE = 60 * DAY
CLOCK_SLACK = 60  # between a commit's time and the one that a forge gives its merge

Place = tuple[str, str, tuple[int, ...]]  # a module, a path, and some lines or else all


class Authorship:
    def __init__(self, snapshot: Snapshot, holder: str) -> None:
        self._snapshot, self._holder = snapshot, holder
        self._blamed: dict[Place, dict[int, Origin] | None] = {}
        self._deadline = time.monotonic() + BLAME_SECONDS
        fingerprint = snapshot.org.fingerprinter()
        self._person_at = cache(lambda mail: snapshot.directory.with_address(fingerprint(mail)))

    def read(self, parts: Iterable[tuple[FileHistory, Sequence[int]]]) -> None:
        """Blames them side by side."""
        wanted = [*{(one.module, one.path, (*at,)) for one, at in parts} - self._blamed.keys()]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            self._blamed.update(zip(wanted, pool.map(self._blame, wanted), strict=True))

    def their_lines(self, file: FileHistory, only: Sequence[int]) -> dict[int, Edit] | None:
        """Of what was `read`. None where no clone can tell."""
        origins = self._blamed[file.module, file.path, (*only,)]
        if origins is None:
            return None
        edits = {one: self._their_edit(file, one) for one in set(origins.values())}
        return {line: edit for line, one in origins.items() if (edit := edits[one])}

    def began_with(self, file: FileHistory, only: Sequence[int]) -> bool:
        """Whether most of some lines that were `read` are no older than their file."""
        origins = self._blamed[file.module, file.path, (*only,)] or {}
        begun = file.edits[-1].at - BRANCH_LIFE
        return 2 * sum(one.written >= begun for one in origins.values()) > len(only)

    def wrote_nearly_all(self, file: FileHistory) -> bool:
        """By the stored shares, which stand in where blame cannot tell."""
        known = self._snapshot.module_files.of([file.module])[file.module]
        shares = (one.writers.get(self._holder, 0) for one in known if one.path in (file.path, ""))
        return next(shares, 0) >= NEARLY_ALL

    def _blame(self, place: Place) -> dict[int, Origin] | None:
        directory, (module, path, only) = self._snapshot.directory, place
        repo = directory.repos[directory.modules[module].repo]
        git, seconds = clone_of(self._snapshot, repo.name), self._deadline - time.monotonic()
        try:
            return blame(git, repo.tip, path, only, seconds) if git and seconds > 0 else None
        except KeystoneError:  # a partial clone, a commit that is gone, or too long a history
            return None

    def _their_edit(self, file: FileHistory, origin: Origin) -> Edit | None:
        """A squashed commit lands when it is made, and one on a branch with their next change."""
        person = self._person_at(origin.address)
        if person and person.id != self._holder:
            return None
        theirs = [edit for edit in reversed(file.edits) if self._holder in edit.authors]
        landed = [one for one in theirs if abs(one.at - origin.committed) <= CLOCK_SLACK]
        # Under a bot's or a shared address, only the change itself tells whose it is.
        later = [one for one in theirs if person and one.at >= origin.written]
        return next(iter(landed or later), None)
