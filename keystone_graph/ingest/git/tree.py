"""What a repository's files say at one commit."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import msgspec

from keystone_graph.base.web_urls import GITEA, GITHUB, GITLAB, forge_of, web_address
from keystone_graph.connectors.codeowners import gitlab
from keystone_graph.connectors.codeowners.dialects import LOCATIONS, USUAL_LOCATION
from keystone_graph.ingest.git.clones import remote_url
from keystone_graph.ingest.git.excluded_paths import ExcludedPaths
from keystone_graph.ingest.git.git import Git, decode_blob
from keystone_graph.ingest.git.message import parse_message

_REVISION = re.compile(r"^[^\S\n]*+([0-9a-f]{40,64})\b", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTES, _IGNORE_REVS, _MAILMAP = ".gitattributes", ".git-blame-ignore-revs", ".mailmap"
_DEEPER_ATTRIBUTES = f"/{_ATTRIBUTES}"
_RECENT_MESSAGES = 50
_FORGE_FILES = {
    GITLAB: (".gitlab/", ".gitlab-ci.yml"),
    GITEA: (".gitea/", ".forgejo/"),
    GITHUB: (".github/",),
}


class Tree(msgspec.Struct):
    tip: str
    files: dict[str, str]  # path to blob id
    attributes: dict[str, str]  # the text of each .gitattributes
    mailmap: str
    ignored_revisions: frozenset[str]
    codeowners_path: str | None
    codeowners: str | None  # exactly as stored, for patching; None if it cannot be read
    forge: str = ""  # as the remote, the latest merges or the files show it

    def dialect(self, site: str | None) -> str:
        """The forge by whose rules CODEOWNERS is to be read."""
        path, named = self.codeowners_path or "", forge_of(site)
        for forge, starts in _FORGE_FILES.items():
            if path.startswith(starts):
                return forge
        if (named or self.forge) == GITLAB or named == GITEA:
            return named or GITLAB
        return GITLAB if named != GITHUB and gitlab.has_sections(self.codeowners or "") else GITHUB

    def owners_path(self, site: str | None) -> str:
        """Where CODEOWNERS is, or would be made."""
        return self.codeowners_path or USUAL_LOCATION[self.dialect(site)]

    def excluded(self, ignore: Sequence[str], generated: Collection[str] = ()) -> ExcludedPaths:
        return ExcludedPaths(self.attributes, ignore, generated)


def read_tree(git: Git, tip: str, known_forge: str = "") -> Tree:
    files = git.files(tip)
    hosted = known_forge or forge_of(web_address(remote_url(git) or ""))
    forge = hosted or _forge_seen(git, tip, files)
    anywhere = (*LOCATIONS[GITHUB], *LOCATIONS[GITLAB])
    locations = LOCATIONS.get(forge if forge == GITLAB else hosted, anywhere)
    owners_path = next((path for path in locations if path in files), None)
    wanted = [path for path in files if path.endswith(_DEEPER_ATTRIBUTES)]
    wanted += (path for path in (_ATTRIBUTES, _MAILMAP, _IGNORE_REVS) if path in files)
    content = dict(git.blobs({files[path] for path in (*wanted, owners_path) if path}))
    texts = {path: decode_blob(content[files[path]]) for path in wanted if files[path] in content}
    revisions = _REVISION.findall(texts.pop(_IGNORE_REVS, "").lower())
    mailmap = texts.pop(_MAILMAP, "")
    stored = content.get(files[owners_path]) if owners_path else None
    owners = None if stored is None else stored.decode(errors="replace")
    return Tree(tip, files, texts, mailmap, frozenset(revisions), owners_path, owners, forge)


def _forge_seen(git: Git, tip: str, files: Collection[str]) -> str:
    """The forge that wrote the latest merges. Failing that, the one that the files are for."""
    count = f"--max-count={_RECENT_MESSAGES}"
    log = git.ask("rev-list", "--first-parent", count, "--format=%x00%B%x00", tip, "--") or ""
    messages = [parse_message(text) for text in log.split("\0")[1::2]]
    if named := Counter(message.forge for message in messages if message.forge):
        return named.most_common(1)[0][0]
    for forge, starts in _FORGE_FILES.items():
        if any(path.startswith(starts) for path in files):
            return forge
    return GITHUB if any(one.number and one.sigil == "#" for one in messages) else ""
