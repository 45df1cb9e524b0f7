"""All that the graph needs of one repository, whoever its signatures turn out to be.

It is kept on disk. After a new commit, each step whose inputs are the same is taken over.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from keystone_graph.base.dates import end_of
from keystone_graph.base.paths import split_module_id
from keystone_graph.base.settings import DAY, OrgSettings
from keystone_graph.base.statements import Statement
from keystone_graph.base.text import code_of
from keystone_graph.base.web_urls import link_base
from keystone_graph.connectors.forges.cache import load_forge_data
from keystone_graph.connectors.forges.records import ForgeData, OpenPull
from keystone_graph.db.column_files import load_columns, save_columns
from keystone_graph.db.columns import Ints, Strings, digest_of, ints
from keystone_graph.ingest.builder.history import History, extend_history, read_history
from keystone_graph.ingest.builder.layout import (
    Layout,
    Touches,
    lay_out,
    module_finder,
    touches_of_paths,
)
from keystone_graph.ingest.builder.modules import divide
from keystone_graph.ingest.builder.places import (
    Counting,
    Places,
    count_changes,
    place_files,
    work_by_folder,
)
from keystone_graph.ingest.builder.subjects import Subjects
from keystone_graph.ingest.builder.ties import TieFact, personal_part
from keystone_graph.ingest.documents.sections import SHORTEST_TEXT, sections_of
from keystone_graph.ingest.git.commits import UNKNOWN_SIZE, Commit
from keystone_graph.ingest.git.landings import CLOCK_SLACK
from keystone_graph.ingest.git.tree import Tree
from keystone_graph.ingest.repos.cache import FORGE_CACHE, RepoCache
from keystone_graph.ingest.repos.contents import Contents, load_contents
from keystone_graph.ingest.repos.headers import by_folder
from keystone_graph.ingest.ties.leads import UNREAD

# Raise it whenever the same commits and files give other facts.
FACTS_VERSION = 5


class DocumentFact(NamedTuple):
    path: str
    kind: str
    statements: list[Statement]
    subjects: dict[int, list[int]]  # by module, the lines about it; none if all of it is


class Sections(Struct):
    """Of the documents that are searched."""

    made_from: str
    file: Ints
    heading: Strings
    line: Ints
    text: Strings


class CommentFact(NamedTuple):
    file: int
    kind: str
    line: int
    text: str


class RepoFacts(Struct, kw_only=True):
    tip: str
    site: str | None
    codeowners_path: str | None
    history: History
    places: Places
    counting: Counting
    layout: Layout
    file_bytes: Ints
    about: dict[str, str]  # what each folder is, where a file in it says so
    documents: list[DocumentFact]
    sections: Sections
    comments: list[CommentFact]
    ties: list[TieFact]
    lead_keys: list[str]  # also of leads that are nobody's, and of files that could not be read
    imports_digest: str
    open_pulls: list[OpenPull]
    would_touch: Touches
    may_push: Sequence[str] | None  # logins, where they are known
    made_from: str = ""
    as_of: date | None = None
    read_as: str = ""  # the history can be extended only while this stays the same…
    last_batch: str = ""  # …with the commits that came after these


def facts_digest(cached: RepoCache, settings: OrgSettings, now: int) -> str:
    """Equal digests mean equal facts."""
    commits = cached.parser, cached.head, cached.as_of, cached.partial and cached.clone_state
    forge = cached.site, cached.site_is_stated, cached.hosted_as, cached.forge_revision
    files = cached.imports, cached.ignore, settings.ignore, _named_folders(cached.name, settings)
    rules = settings.rules.max_files, settings.rules.split_share
    # A date in the future is not believed until it has come.
    day = now // DAY if cached.latest_at > now + CLOCK_SLACK else None
    return digest_of(FACTS_VERSION, commits, forge, files, rules, day)


def load_facts(folder: Path) -> RepoFacts | None:
    return load_columns(folder / "facts", FACTS_VERSION, RepoFacts)


def save_facts(folder: Path, facts: RepoFacts) -> None:
    save_columns(folder / "facts", FACTS_VERSION, facts)


class FactsReader:
    """A repository's cache, with what its forge adds to it."""

    def __init__(self, cached: RepoCache, tree: Tree, now: int) -> None:
        self._cached, self._tree, self._now = cached, tree, now
        self._site = link_base(cached.site, tree.forge, cached.site_is_stated, cached.forge)
        self._read_as = digest_of(
            self._site, tree.forge, tree.mailmap, tree.ignored_revisions, cached.as_of
        )
        self.history_digest = digest_of(
            self._read_as, cached.batches, cached.hosted_as, cached.forge_revision
        )

    @cached_property
    def _hosted(self) -> ForgeData | None:
        cached = self._cached
        hosted = load_forge_data(Path(cached.folder, FORGE_CACHE)) if cached.hosted_as else None
        return _as_it_stood(hosted, end_of(cached.as_of)) if hosted and cached.as_of else hosted

    def whole_history(self, commits: Mapping[str, Commit]) -> History:
        pulls = [pull for _, pull in sorted(self._hosted.merged.items())] if self._hosted else []
        return read_history(commits, self._tree, self._site, pulls, self._now)

    def facts(
        self, settings: OrgSettings, previous: RepoFacts | None, history: History | None
    ) -> RepoFacts:
        """`history` is given if it has just been read."""
        cached, contents = self._cached, load_contents(Path(self._cached.folder))
        history = history or self._extended(previous) or self.whole_history(cached.commits())
        facts = facts_of(
            cached.name, history, self._tree, self._site, settings, contents, self._hosted, previous
        )
        facts.made_from = facts_digest(cached, settings, self._now)
        facts.as_of, facts.read_as = cached.as_of, self._read_as
        facts.last_batch = "".join(cached.batches[-1:])
        return facts

    def _extended(self, previous: RepoFacts | None) -> History | None:
        """A PR from a forge can speak of any commit, so with those it is all read again."""
        if not previous or previous.read_as != self._read_as or self._cached.as_of or self._hosted:
            return None
        if not (new := self._cached.commits_since(previous.last_batch)):
            return None
        return extend_history(previous.history, new, self._tree, self._site, self._now)


def facts_of(
    name: str,
    history: History,
    tree: Tree,
    site: str | None,
    settings: OrgSettings,
    contents: Contents,
    hosted: ForgeData | None = None,
    previous: RepoFacts | None = None,
) -> RepoFacts:
    named = _named_folders(name, settings)
    places = place_files(
        history,
        tree,
        settings.ignore,
        named,
        contents.generated,
        previous.places if previous else None,
    )
    counting = count_changes(history, places, settings.rules.max_files)
    division = divide(places.folders, work_by_folder(places, counting), settings.rules.split_share)
    owners = tree.codeowners or "", tree.dialect(site)
    layout = lay_out(places, division, *owners, previous.layout if previous else None)

    files = places.counted_files()
    file_bytes = np.full(len(layout.module), UNKNOWN_SIZE)
    file_bytes[places.counts_today] = ints(contents.sizes.get(path, UNKNOWN_SIZE) for path in files)
    subjects = Subjects(places, layout, files)
    excluded = tree.excluded(settings.ignore, contents.generated)
    editors = cache(partial(_editors, history, places))
    open_pulls = list(hosted.open) if hosted else []
    open_files = [[path for path in one.files if path not in excluded] for one in open_pulls]
    return RepoFacts(
        tip=tree.tip,
        site=site,
        codeowners_path=tree.codeowners_path,
        history=history,
        places=places,
        counting=counting,
        layout=layout,
        file_bytes=file_bytes,
        about=by_folder(contents.descriptions),
        documents=[
            DocumentFact(one.path, one.kind, one.statements, subjects.of(one))
            for one in contents.documents
        ],
        sections=_sections(contents.prose, files, previous.sections if previous else None),
        comments=[
            CommentFact(file, one.kind, one.line, one.text)
            for path, file in files.items()
            for one in contents.comments.get(tree.files[path], ())
        ],
        ties=[
            TieFact(path, lead, editors(files[path]) if lead.kind == "secret" else [])
            for path, leads in contents.leads.items()
            if path in files
            for lead in filter(None, (personal_part(lead, site) for lead in leads))
        ],
        lead_keys=sorted(
            {
                code_of(path) if lead == UNREAD else lead.key
                for path, leads in contents.leads.items()
                for lead in leads
            }
        ),
        imports_digest=contents.imports_digest,
        open_pulls=open_pulls,
        would_touch=touches_of_paths(open_files, module_finder(places, layout)),
        may_push=hosted.writers if hosted else None,
    )


def _editors(history: History, places: Places, file: int) -> list[int]:
    edits, authors = history.edits, history.authors
    commits = edits.commit[places.of_path[edits.path] == file]
    return [*map(int, np.unique(authors.signature[np.isin(authors.commit, commits)]))]


def _sections(
    prose: Mapping[str, str], files: Mapping[str, int], previous: Sections | None
) -> Sections:
    texts = {files[path]: text for path, text in prose.items() if path in files}
    made_from = digest_of([*texts.items()])
    if previous and previous.made_from == made_from:
        return previous
    found = [
        (file, one)
        for file, text in texts.items()
        for one in sections_of(text)
        if len(one.text.encode()) >= SHORTEST_TEXT
    ]
    return Sections(
        made_from,
        ints(file for file, _ in found),
        Strings.of(one.heading for _, one in found),
        ints(one.line for _, one in found),
        Strings.of(one.text for _, one in found),
    )


def _named_folders(repo: str, settings: OrgSettings) -> list[str]:
    named = map(split_module_id, settings.modules)
    return [folder.strip("/ ") for name, folder in named if name.lower() == repo.lower()]


def _as_it_stood(hosted: ForgeData, moment: int) -> ForgeData:
    merged = {
        number: replace(
            pull,
            reviews=tuple(one for one in pull.reviews if one.at <= moment),
            discussion=tuple(one for one in pull.discussion if one.at <= moment),
        )
        for number, pull in hosted.merged.items()
        if pull.merged_at <= moment
    }
    return replace(hosted, merged=merged, open=[], writers=None)
