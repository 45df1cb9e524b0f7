"""Which files can hold a tie, and how each is read. Prose, credits and source code are not."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from keystone_graph.base.text import sanitize, shorten
from keystone_graph.ingest.ties import namespaces
from keystone_graph.ingest.ties.leads import UNREAD, Lead, code_lines

MAX_LEADS_BYTES = 200_000
MOST_LEADS = 500  # of one file
_LONGEST_NAME = 100
_NOT_IN_USE = re.compile(
    r"(?:^|/)(?:testdata|_*fixtures?_*|(?:[\w-]*[_-])?(?:examples?|samples?)|playground|demos?)/",
    re.I,
)
_YAML = r"\.ya?ml"
_KINDS = {
    "job": rf"\.(?:github|gitea|forgejo)/workflows/[^/]+{_YAML}|action{_YAML}|Jenkinsfile"
    rf"|\.(?:gitlab|circleci|buildkite|woodpecker)/.+{_YAML}"
    rf"|(?:[\w.-]*\.gitlab-ci|\.travis|\.drone|\.woodpecker|(?:azure|bitbucket)-pipelines){_YAML}",
    "go": r"go\.mod",
    "json manifest": r"(?:package|composer)\.json",
    "manifest": r"Cargo\.toml|pyproject\.toml|Pipfile|setup\.(?:py|cfg)|Gemfile|Podfile|Cartfile"
    r"|mix\.exs|Package\.swift|[\w.-]+\.gradle(?:\.kts)?|CMakeLists\.txt"
    rf"|libs\.versions\.toml|(?:requirements/[\w.-]+|[\w.-]*requirements[\w.-]*)\.(?:txt|in)"
    rf"|(?:pubspec|\.pre-commit-config){_YAML}",
    "maven": r"pom\.xml",
    "submodules": r"\.gitmodules",
    "dockerfile": r"(?:Docker|Container)file(?:\.[\w-]+)?|[\w.-]+\.[Dd]ockerfile",
    "deployment": r"(?:(?:docker-)?compose|values|deployment|statefulset|daemonset|cronjob)"
    rf"[\w.-]*{_YAML}"
    rf"|(?:k8s|kubernetes|deploy|deployments?|manifests)/.+{_YAML}",
    "update bot": rf"dependabot{_YAML}|\.?renovate(?:rc)?(?:\.json5?)?",
    "package": r"package\.json|pyproject\.toml|setup\.(?:py|cfg)|Chart\.yaml|meta\.yaml|DESCRIPTION"
    r"|debian/control",
    "catalog": rf"catalog-info{_YAML}",
    "alerts": rf"[\w.-]*(?i:alert|monitor|notif|contact.?point)[\w./-]*(?:{_YAML}|\.json)",
    "terraform": r"[\w.-]+\.tf",
    "cron": r"crontab|cron\.d/[\w.-]+|[\w.-]+\.cron",
}
_PATTERNS = {kind: re.compile(rf"(?:^|/)(?:{pattern})$") for kind, pattern in _KINDS.items()}
_MAY_FIT = re.compile(  # quicker than the patterns
    r"(?:\.(?:ya?ml|json5?|toml|txt|in|cfg|mod|tf|gradle|kts|cron|xml)|file|/[^./]*|^[^./]*|rc|modules"
    r"|setup\.py|mix\.exs|Package\.swift|file\.[\w-]+)$"
)
_SECRET = re.compile(
    r"\bsecrets(?:\.|\[[\"'])(\w+)|(?:credentials\(|credentialsId:|from_secret:)\s*[\"']?([\w-]+)"
    r"|(?<!\w)\$[{(]?(?=[A-Z0-9_]+\b)(\w*(?:TOKEN|SECRET|PASSWORD|_KEY|_PAT\b|\bPAT_)\w*)"
)
_NAMES_SOMEONE = re.compile(r"\w@\w|[\"']@\w|reviewers|assignees|aintainer|user:", re.IGNORECASE)
_TELLS_SOMEONE = re.compile(
    r"^[ \t-]*(?:notifications|notify|to|reviewers|assignees):", re.MULTILINE
)


def may_have_leads(path: str) -> bool:
    return bool(_MAY_FIT.search(path) and _kinds_of(path))


def leads_in(path: str, text: str) -> list[Lead]:
    """Each once, as it was first found."""
    found: dict[object, Lead] = {}
    for kind in _kinds_of(path):
        try:
            for lead in islice(_read(kind, path, text), MOST_LEADS):
                name = shorten(sanitize(_encodable(lead.name)), _LONGEST_NAME)
                accounts = tuple(map(_encodable, lead.accounts))
                found.setdefault((name, accounts), lead._replace(name=name, accounts=accounts))
        except (ValueError, OverflowError, RecursionError):
            found[UNREAD] = UNREAD
    return sorted(found.values(), key=lambda lead: lead.line)


def _encodable(text: str) -> str:
    """An escape in YAML can leave half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def _kinds_of(path: str) -> list[str]:
    kinds = [kind for kind, pattern in _PATTERNS.items() if pattern.search(path)]
    return [] if kinds and _NOT_IN_USE.search(path) else kinds


def _read(kind: str, path: str, text: str) -> Iterator[Lead]:
    by_line = {
        "job": (_secrets, namespaces.actions, namespaces.downloads, namespaces.images),
        "go": (namespaces.go_dependencies,),
        "manifest": (namespaces.dependencies,),
        "json manifest": (namespaces.json_dependencies,),
        "submodules": (namespaces.submodules,),
        "dockerfile": (namespaces.images, namespaces.downloads),
        "deployment": (namespaces.images,),
        "terraform": (namespaces.terraform_modules,),
        "maven": (namespaces.maven_dependencies,),
    }
    for read in by_line.get(kind, ()):
        yield from read(text)
    # Parsing is slow, and most files name nobody.
    if (_TELLS_SOMEONE if kind == "job" else _NAMES_SOMEONE).search(text):
        from keystone_graph.ingest.ties import contacts

        parsed: dict[str, Callable[[str], Iterator[Lead]]] = {
            "job": contacts.job_contacts,
            "update bot": contacts.update_bot_reviewers,
            "package": partial(contacts.maintainers, path),
            "catalog": contacts.catalog_owners,
            "alerts": contacts.alerts,
            "terraform": contacts.terraform_alerts,
            "cron": contacts.cron_mail,
        }
        yield from parsed[kind](text) if kind in parsed else ()


def _secrets(text: str) -> Iterator[Lead]:
    """Where one is used, which is by its name."""
    for number, line in code_lines(text):
        for found in _SECRET.finditer(line):
            name = next(filter(None, found.groups()))
            yield Lead("secret", number, name, (name,))
