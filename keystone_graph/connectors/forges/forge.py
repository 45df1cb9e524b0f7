"""The interface of a forge, and all that works the same on each.

No write is repeated blindly. An issue carries its key in a hidden comment and a pull request in the
name of its branch, and both are looked for in the forge's lists, not in its lagging search.
"""

import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from time import sleep
from typing import ClassVar, Literal, NamedTuple

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import printable, shorten
from keystone_graph.connectors.codeowners.rules import MAX_BYTES
from keystone_graph.connectors.forges.credentials import Credentials
from keystone_graph.connectors.forges.records import LivePull, Repository
from keystone_graph.connectors.http import NotFound, RateLimited, Sleep, Unavailable

CHECK_MARKER = "<!-- keystone:check -->"
_MAX_TITLE, _MAX_BODY = 255, 65_000
_SECONDS_BETWEEN_WRITES = 1  # as GitHub asks, and GitLab.com's limit on notes
_PATIENCE_SECONDS = 900  # for all rate limits together: Slack takes a reply for half an hour
# Looking and creating are two steps, and GitHub asks for writes one at a time.
_ONE_AT_A_TIME = threading.Lock()

Edit = Callable[[str | None], str]  # gets None if there is no such file
OnProgress = Callable[[int, int], None]  # the merged pull requests read so far, and all
Purpose = Literal["sync", "check", "drafts"]


class Branch(NamedTuple):
    """One of Keystone's own, whether or not it exists yet."""

    repository: str  # under its present name
    repository_id: str
    name: str
    tip: str | None
    base: str | None  # the default branch; None if the repository is empty
    base_tip: str
    pull_url: str | None  # open or closed


class Lack(NamedTuple):
    """A permission, in the forge's own words."""

    permission: str
    is_optional: bool = False  # a sync works without it, but reads less


class Forge(ABC):
    """A repository's name is its path under the forge's address, such as `owner/repo`."""

    where_to_grant: ClassVar[str]  # what `doctor` advises for a lacking permission

    def __init__(self, credentials: Credentials, sleep: Sleep | None) -> None:
        self.credentials, self._sleep = credentials, sleep
        self._has_written = False

    def repositories(
        self,
        owner: str,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        forks: bool = False,
        archived: bool = False,
    ) -> list[Repository]:
        """Those of an organisation, a group or a user, by name. Patterns ignore case."""
        chosen = {
            repo.full_name.lower(): repo
            for repo in self._owned_by(owner)
            if _matches(repo.full_name, [f"{owner}/*"])
            and (not include or _matches(repo.full_name, include))
            and not _matches(repo.full_name, exclude)
            and (forks or not repo.fork)
            and (archived or not repo.archived)
        }
        return [chosen[name] for name in sorted(chosen)]

    @abstractmethod
    def repository(self, name: str) -> Repository:
        """The repository under its present name."""

    @abstractmethod
    def clone_token(self, name: str) -> str:
        """The password for git over HTTPS."""

    @abstractmethod
    def update(self, name: str, cache: Path, on_progress: OnProgress) -> str:
        """Reads its pull requests and its writers into the cache, and returns the new revision."""

    @abstractmethod
    def team_logins(self, team: str) -> list[str]:
        """`team` is owner/name, or the path of a group."""

    @abstractmethod
    def lacks(self, name: str, purpose: Purpose) -> list[Lack]:
        """Tries each permission, and changes nothing. Raises if the repository cannot be seen."""

    @abstractmethod
    def try_token(self) -> None:
        """Raises unless the forge takes it."""

    @abstractmethod
    def open_pulls(self, name: str) -> Iterator[LivePull]:
        """The last updated first."""

    @abstractmethod
    def files_of(self, pull: LivePull) -> list[str]:
        """Without those that were only renamed."""

    @abstractmethod
    def reviewers_of(self, pull: LivePull) -> set[str]:
        """The logins of those who have reviewed it."""

    @abstractmethod
    def request_review(self, pull: LivePull, login: str) -> None:
        """Does nothing if the forge will not have them."""

    def comment(self, pull: LivePull, known: int | None, text: str) -> int:
        """The comment's id. One whose answer was lost is found by its marker, which no quote of it
        begins with. One that somebody deleted stays deleted."""
        body = f"{CHECK_MARKER}\n{text}"
        if known is None:
            ours = (id_ for id_, said in self._comments(pull) if said.startswith(CHECK_MARKER))
            known = next(ours, None)
        self._pace()
        if known is None:
            return self._add_comment(pull, body)
        with suppress(NotFound):
            self._edit_comment(pull, known, body)
        return known

    def open_issue(self, name: str, key: str, title: str, body: str) -> str:
        """The URL of the issue for this key, open or closed, new or from an earlier call."""
        marker = f"<!-- keystone:{_digest(key)} -->"
        title, body = self._checked(title, body)
        with _ONE_AT_A_TIME:
            if url := self._find_issue(name, marker):
                return url
            self._pace()
            return _once(
                lambda: self._create_issue(name, title, f"{body}\n\n{marker}"),
                lambda: self._find_issue(name, marker),
            )

    def open_pull(
        self, name: str, key: str, edits: Mapping[str, Edit], title: str, body: str
    ) -> str:
        """The URL of the pull request for this key, likewise. `edits` are by path."""
        title, body = self._checked(title, body)
        with _ONE_AT_A_TIME:
            branch = self._branch(name, f"keystone/{_digest(key)}")
            if branch.pull_url:
                return branch.pull_url
            if branch.base is None:
                raise KeystoneError(f"{name} is empty. Push a first commit to it.")
            self._commit_edits(branch, edits, title)
            self._pace()
            return _once(
                lambda: self._create_pull(branch, title, body),
                lambda: self._branch(name, branch.name).pull_url,
            )

    @abstractmethod
    def _owned_by(self, owner: str) -> Iterable[Repository]: ...

    @abstractmethod
    def _comments(self, pull: LivePull) -> Iterable[tuple[int, str]]:
        """The id and the text of each."""

    @abstractmethod
    def _add_comment(self, pull: LivePull, body: str) -> int: ...

    @abstractmethod
    def _edit_comment(self, pull: LivePull, comment: int, body: str) -> None: ...

    @abstractmethod
    def _find_issue(self, name: str, marker: str) -> str | None:
        """The oldest that has it, since a later one may quote it."""

    @abstractmethod
    def _create_issue(self, name: str, title: str, body: str) -> str: ...

    @abstractmethod
    def _branch(self, name: str, branch: str) -> Branch: ...

    @abstractmethod
    def _file(self, name: str, commit: str, path: str) -> bytes | None:
        """None if there is no such file."""

    @abstractmethod
    def _commit(self, branch: Branch, files: Mapping[str, str], message: str) -> None:
        """Makes the branch from its base, if it has no tip."""

    @abstractmethod
    def _create_pull(self, branch: Branch, title: str, body: str) -> str: ...

    def _commit_edits(self, branch: Branch, edits: Mapping[str, Edit], message: str) -> None:
        """Takes up whatever an earlier attempt left on the branch."""
        name = branch.repository
        present = {path: self._text(name, branch.base_tip, path) for path in edits}
        edited = {path: edit(present[path]) for path, edit in edits.items()}
        if all(text == (present[path] or "") for path, text in edited.items()):
            path = next(iter(edits))
            raise KeystoneError(f"{path} in {name} has this change already. Nothing to open.")
        tip = branch.tip
        if not tip or any(self._text(name, tip, path) != text for path, text in edited.items()):
            self._pace()
            self._commit(branch, edited, message)

    def _text(self, name: str, commit: str, path: str) -> str | None:
        if (content := self._file(name, commit, path)) is None:
            return None
        if len(content) <= MAX_BYTES:
            with suppress(UnicodeDecodeError):
                return content.decode()
        raise not_text(name, path)

    def _pace(self) -> None:
        if self._has_written:
            sleep(_SECONDS_BETWEEN_WRITES)
        self._has_written = True

    def _checked(self, title: str, body: str) -> tuple[str, str]:
        title = " ".join(printable(title).split())
        if not title or len(body) > _MAX_BODY:
            forge = self.credentials.title
            raise KeystoneError(
                f"{forge} needs a title, and a text under {_MAX_BODY:,} characters."
            )
        return shorten(title, _MAX_TITLE), printable(body)


def for_writing(credentials: Credentials) -> Forge:
    """It waits out rate limits, for as long as someone in Slack can still be answered."""
    waited = 0.0

    def wait(seconds: float) -> None:
        nonlocal waited
        if waited + seconds > _PATIENCE_SECONDS:
            raise RateLimited(credentials.title, seconds)
        waited += seconds
        sleep(seconds)

    return credentials.connect(wait)


def not_text(name: str, path: str) -> KeystoneError:
    return KeystoneError(
        f"{path} in {name} is not a UTF-8 text file under 3 MB. Save it as one first."
    )


def turned_off(name: str, feature: str) -> KeystoneError:
    return KeystoneError(f"{name} has {feature} turned off. Turn them on first.")


def _matches(full_name: str, patterns: Iterable[str]) -> bool:
    """A pattern with a slash is held against the whole name, any other against its last part."""
    full_name = full_name.lower()
    return any(
        fnmatchcase(full_name if "/" in pattern else full_name.rpartition("/")[2], pattern)
        for pattern in (pattern.strip().lower() for pattern in patterns)
    )


def _digest(key: str) -> str:
    """The key itself stays private."""
    return hashlib.sha256(key.encode()).hexdigest()[:20]


def _once(create: Callable[[], str], find: Callable[[], str | None]) -> str:
    """A request whose answer was lost may still have been carried out."""
    try:
        return create()
    except RateLimited:
        raise  # turned away, so there is nothing to find
    except KeystoneError:
        with suppress(Unavailable):
            if url := find():
                return url
        raise
