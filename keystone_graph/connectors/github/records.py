"""What Keystone knows of a repository on GitHub. Times are epoch seconds."""

from urllib.parse import urlsplit

from msgspec import Struct

from keystone_graph.base.text import without_secrets


class Credentials(Struct, frozen=True):
    """A token, or a GitHub App's id and private key. Given both, the App is used."""

    api_url: str = "https://api.github.com"
    token: str | None = None
    app_id: str | None = None
    private_key: str | None = None

    @property
    def is_app(self) -> bool:
        return bool(self.app_id and self.private_key)

    @property
    def configured(self) -> bool:
        return bool(self.token) or self.is_app

    @property
    def web_url(self) -> str:
        parts = urlsplit(self.api_url.strip())
        host = parts.netloc.rpartition("@")[2].lower()
        # Enterprise Server has its API under a path; GitHub's own clouds have it on a subdomain.
        if not parts.path.strip("/"):
            host = host.removeprefix("api.")
        return f"{parts.scheme}://{host}"

    def __repr__(self) -> str:
        return f"Credentials(api_url={without_secrets(self.api_url)!r}, app_id={self.app_id!r})"

    def __rich_repr__(self) -> list[tuple[str, str | None]]:
        return [("api_url", without_secrets(self.api_url)), ("app_id", self.app_id)]


class Account(Struct, frozen=True):
    """A commit's author may have no login. An App's login ends in `[bot]`."""

    login: str | None
    name: str
    email: str
    bot: bool


class Review(Struct, frozen=True):
    account: Account
    state: str  # APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED
    at: int


class Comment(Struct, frozen=True):
    account: Account
    text: str
    url: str
    at: int


class IssueRef(Struct, frozen=True):
    number: int
    title: str
    url: str
    opening: Comment | None = None


class Pull(Struct, frozen=True):
    number: int
    title: str
    url: str
    merged_at: int
    merge_commit: str | None
    base: str
    head: str
    authors: tuple[Account, ...]  # the opener, then those who wrote its commits
    reviews: tuple[Review, ...]
    files: tuple[str, ...]  # without those that were only renamed
    changed_files: int  # GitHub's own count, renamed files included
    closes: tuple[IssueRef, ...]
    body: str = ""
    discussion: tuple[Comment, ...] = ()  # by people, oldest first


class OpenPull(Struct, frozen=True):
    number: int
    title: str
    url: str
    author: Account | None
    created_at: int
    draft: bool
    files: tuple[str, ...]
    requested: tuple[str, ...]  # logins whose review is awaited
    reviewed: tuple[str, ...]


class Repository(Struct, frozen=True):
    full_name: str
    clone_url: str
    web_url: str
    default_branch: str | None
    public: bool = False


class GitHubData(Struct, frozen=True):
    repository: Repository
    merged: dict[int, Pull]
    open: list[OpenPull]
    codeowners_path: str | None
    codeowners: str | None  # as it is stored, with its BOM and line ends
    writers: list[str] | None  # None if the credentials may not see who has write access
