"""Web addresses of repositories, PRs, commits and files: the right one, or none."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

GITHUB, GITLAB, GITEA, AZURE = "github", "gitlab", "gitea", "azure"
BITBUCKET, BITBUCKET_SERVER = "bitbucket", "bitbucket-server"
GERRIT, PHABRICATOR = "gerrit", "phabricator"


class _Forge(NamedTuple):
    sign: str  # what in a site's address gives it away
    pr: str = ""
    commit: str = ""
    file: str = ""
    line: str = ""


def _host_named(word: str) -> str:
    return rf"://(?:[\w.-]+[.-])?(?:{word})[.:/-]"


# The first whose sign fits. An empty form means that no such page can be named.
_FORGES = {
    GITHUB: _Forge(
        r"://(?:github|[\w-]+\.ghe)\.com/|://(?:github|ghe)[.-]",
        *("/pull/{}", "/commit/{}", "/blob/{sha}/{path}", "#L{}"),
    ),
    BITBUCKET: _Forge(
        r"://bitbucket\.org/",
        *("/pull-requests/{}", "/commits/{}", "/src/{sha}/{path}", "#lines-{}"),
    ),
    GITLAB: _Forge(
        _host_named("gitlab") + r"|://(?:salsa\.debian|invent\.kde|framagit|code\.videolan)\.org/",
        *("/-/merge_requests/{}", "/-/commit/{}", "/-/blob/{sha}/{path}", "#L{}"),
    ),
    AZURE: _Forge(
        r"/_git/[^/]+$",
        "/pullrequest/{}",
        "/commit/{}",
        "?path=/{path}&version=GC{sha}",
        "&line={0}&lineEnd={0}&lineStartColumn=1&lineEndColumn=1000&_a=contents",
    ),
    BITBUCKET_SERVER: _Forge(
        r"/(?:projects|users)/[^/]+/repos/[^/]+$",
        *("/pull-requests/{}", "/commits/{}", "/browse/{path}?at={sha}", "#{}"),
    ),
    GITEA: _Forge(
        _host_named("gitea|forgejo|codeberg"),
        *("/pulls/{}", "/commit/{}", "/src/commit/{sha}/{path}", "#L{}"),
    ),
    "sourcehut": _Forge(r"://git\.sr\.ht/", "", "/commit/{}", "/tree/{sha}/item/{path}", "#L{}"),
    "gitiles": _Forge(r"://[\w-]+\.googlesource\.com/", "", "/+/{}", "/+/{sha}/{path}", "#{}"),
    "codecommit": _Forge(
        r"\.console\.aws\.amazon\.com/codesuite/codecommit/",
        *("/pull-requests/{}", "/commit/{}", "/browse/{sha}/--/{path}"),
    ),
    GERRIT: _Forge(_host_named("gerrit") + r"|://review\."),
    PHABRICATOR: _Forge(_host_named("phabricator|phorge|phab")),
    # Hosts whose pages are not where their remotes are.
    "other": _Forge(
        _host_named("bitbucket|stash")
        + r"|://[\w.-]*\b(?:kernel\.org|gnu\.org|launchpad\.net|sf\.net|heroku\.com|azure\.com"
        r"|visualstudio\.com|amazonaws\.com|google\.com|sourceware\.org)[:/]"
    ),
}
_AS_SOURCE = {GITHUB: "?plain=1", GITLAB: "?plain=1", GITEA: "?display=source"}
_FILE_MARKS = [
    (
        re.compile(re.escape(one.file).replace(r"\{sha\}", "[0-9a-f]+").replace(r"\{path\}", ".+")),
        name,
    )
    for name, one in _FORGES.items()
    if one.file
]

_URL = re.compile(
    r"(?P<scheme>https?|ssh|git|git\+ssh)://(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+)?/", re.I
)
_SCP = re.compile(r"(?:[\w.-]+@)?(?P<host>[\w-]+(?:\.[\w-]+)+):(?!//)/?")
_PR_TAIL = re.compile(
    r"/(?:(?:-/)?(?:pulls?|pull-requests|pullrequest|merge_requests|\+)/|D)$",
)
# From a remote's `host[:port]/path` to its site, where the two differ.
_REWRITES = [
    (re.compile(remote, re.IGNORECASE), site)
    for remote, site in (
        (
            r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com(?::22)?/v3/([^/]+/[^/]+)/([^/]+)",
            r"dev.azure.com/\1/_git/\2",
        ),
        (
            r"([\w-]+)\.visualstudio\.com(?::22)?/(?:DefaultCollection/)?(.*?)_(?:git|ssh)/([^/]+)",
            r"dev.azure.com/\1/\2_git/\3",
        ),
        (
            r"git-codecommit\.([\w-]+)\.amazonaws\.com/v1/repos/([^/]+)",
            r"\1.console.aws.amazon.com/codesuite/codecommit/repositories/\2",
        ),
        (r"([\w-]+?)(?:-review)?(\.googlesource\.com)(?::\d+)?/(?:a/)?(.+)", r"\1\2/\3"),
        # SSH over port 443, and aliases such as github.com-work.
        (
            r"(?:www\.|ssh\.|altssh\.)?(github\.com|gitlab\.com|bitbucket\.org)"
            r"(?:[-_][\w-]+)?(?::\d+)?/(.+)",
            r"\1/\2",
        ),
    )
]
_SERVER_PATH = re.compile(r"(?P<context>(?:[^/]+/)?)scm/(?P<project>[^/]+)/(?P<repo>[^/]+)")
_SERVER_SSH_PORT = ":7999"
_PAGE_OF_SITE = re.compile(r"/-/.*|(?<=/)(repos/[^/]+)/browse$")
# After SSH, these are no web servers: an address by number, or an alias such as github.work.
_NO_WEB_HOST = re.compile(r"[\d.]+|(?:github|gitlab|bitbucket)(?:\.com)?\.[\w-]+|ssh\..*", re.I)


def is_git_url(location: str) -> bool:
    return "://" in location or bool(
        _SCP.match(location) or re.match(r"[\w.-]+@[\w.-]+:", location)
    )


def web_address(remote: str) -> str | None:
    """The site behind a remote, without credentials. None for a folder or an SSH alias."""
    if not (found := _URL.match(remote) or _SCP.match(remote)):
        return None
    host, scheme = found["host"].lower(), found.groupdict().get("scheme", "ssh").lower()
    port = found.groupdict().get("port") or ""
    path = re.split("[?#]", remote[found.end() :])[0].strip("/").removesuffix(".git")
    path = _PAGE_OF_SITE.sub(r"\1", quote(path, safe="/%+"))
    if not re.fullmatch(r"[\w./~%+-]+", path):
        return None
    for pattern, site in _REWRITES:
        if rewritten := pattern.fullmatch(f"{host}{port}/{path}"):
            return f"https://{rewritten.expand(site)}"
    if on_web := scheme.startswith("http"):
        origin = f"{scheme}://{host}{port}"
    elif "." in host and not _NO_WEB_HOST.fullmatch(host):
        origin = f"https://{host}"
    else:
        return None
    server = _SERVER_PATH.fullmatch(path if on_web else f"scm/{path}")
    if server and (on_web or port == _SERVER_SSH_PORT) and forge_of(f"{origin}/") in ("", "other"):
        project = server["project"]
        owner = f"users/{project[1:]}" if project[0] == "~" else f"projects/{project.upper()}"
        path = f"{server['context']}{owner}/repos/{server['repo']}"
    return f"{origin}/{path}"


@lru_cache(maxsize=1024)
def forge_of(site: str | None) -> str:
    """The forge that a site's address gives away, or that `link_base` noted. Else empty."""
    address, _, noted = (site or "").partition("#")
    fitting = (name for name, one in _FORGES.items() if re.search(one.sign, address, re.I))
    return noted if noted in _FORGES else next(fitting, "")


def link_base(site: str | None, seen: str, is_stated: bool, known: str = "") -> str | None:
    """What the address functions take for a repository. None where a link would be a guess.

    Any forge may run on a company's own host. `seen` is the one that the repository shows, and is
    noted after a #. A site that the user or GitHub stated is GitHub's if nothing says otherwise.
    `known` is the forge whose API answers for it, whatever its host is called.
    """
    named = forge_of(site)
    if site and known not in ("", named):
        return f"{site}#{known}"
    if not site or (named and (_FORGES[named].commit or not is_stated)):
        return site
    if seen in (GITLAB, GITEA) or (is_stated and seen in (BITBUCKET, BITBUCKET_SERVER)):
        return f"{site}#{seen}"
    if named:
        return f"{site}#{BITBUCKET if '://bitbucket.' in site else GITHUB}"
    return site if is_stated or seen == GITHUB else None


def repository_of(pr_url: str) -> str | None:
    before_number = pr_url.rstrip("0123456789")
    return _without_tail(before_number) if before_number != pr_url else None


@lru_cache(maxsize=1024)
def _without_tail(before_number: str) -> str | None:
    stripped, found = _PR_TAIL.subn("", before_number)
    return stripped if found else None


def pr_label(number: int, url: str) -> str:
    """As its forge writes it."""
    return f"{'!' if '/merge_requests/' in url else '#'}{number}"


def login_forge(site: str | None) -> str:
    """Where the logins of a repository hold. Empty for GitHub, and for a site that has no API."""
    return forge if (forge := forge_of(site)) in (GITLAB, GITEA) else ""


def pr_address(site: str, number: int, sigil: str, merged_on: str = "") -> str | None:
    """A number from another forge, as in a mirror or after a move, names no PR of this site."""
    forge = forge_of(site) or (GITLAB if sigil == "!" else GITHUB)
    if merged_on not in ("", forge) or (sigil != "#" and forge not in (GITLAB, GITEA, AZURE)):
        return None
    return _address(site, _FORGES[forge].pr.format(number))


def commit_address(site: str, sha: str) -> str | None:
    return _address(site, _FORGES[forge_of(site) or GITHUB].commit.format(sha))


def file_address(site: str, sha: str, path: str) -> str | None:
    return _address(site, _FORGES[forge_of(site) or GITHUB].file.format(sha=sha, path=quote(path)))


def line_address(file: str | None, line: int) -> str | None:
    """`file` is what `file_address` gave."""
    if not file:
        return None
    forge = next((name for mark, name in _FILE_MARKS if mark.search(file)), GITHUB)
    # Rendered Markdown has no line anchors.
    source = _AS_SOURCE.get(forge, "") if file.lower().endswith((".md", ".rst")) else ""
    return file + source + _FORGES[forge].line.format(line)


def _address(site: str, page: str) -> str | None:
    return site.partition("#")[0] + page if page else None
