"""Builds an organisation's whole graph from the caches of its repositories."""

import gc
import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from importlib.metadata import version

import msgspec

from keystone_graph.analysis.ranking.model import shipped_weights
from keystone_graph.base.dates import end_of
from keystone_graph.base.settings import DAY
from keystone_graph.base.web_urls import link_base
from keystone_graph.connectors.github.cache import load_github_data
from keystone_graph.connectors.github.records import GitHubData
from keystone_graph.db.build_info import BuildInfo, RepoInfo
from keystone_graph.db.database import Graph
from keystone_graph.ingest.builder.assemble import assemble
from keystone_graph.ingest.builder.changes import read_history
from keystone_graph.ingest.builder.corrections import Corrections
from keystone_graph.ingest.builder.derive import derive
from keystone_graph.ingest.builder.facts import Facts, RepoInput
from keystone_graph.ingest.builder.identity import Identity
from keystone_graph.ingest.builder.load import load
from keystone_graph.ingest.pages import cached_pages, pages_revision
from keystone_graph.ingest.repos.cache import RepoCache
from keystone_graph.ingest.repos.contents import load_contents
from keystone_graph.memory.erasure import erased_keys, erasures
from keystone_graph.memory.marks import Mark, all_marks, changes_identities
from keystone_graph.memory.org import Org

# A history with no more than this part reviewed does not record reviews as a rule.
STRAY_REVIEWS = 0.02


def hash_inputs(org: Org, caches: Mapping[str, RepoCache]) -> str:
    """Equal digests mean equal graphs, so there is nothing to build."""
    inputs = (
        version("keystone-bot"),
        shipped_weights(),
        org.settings.model_dump(mode="json"),
        erasures(org.memory),
        _identity_marks(org),
        pages_revision(org),
        org.fingerprinter()(""),  # changes when a restore brings another salt
        [
            (key, one.name, one.site, one.site_is_stated, one.head, one.as_of, one.github_revision)
            for key, one in sorted(caches.items())
        ],
    )
    return hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()


def build_into(
    graph: Graph,
    org: Org,
    caches: Mapping[str, RepoCache],
    as_of: date | None,
    announce: Callable[[str], None],
) -> BuildInfo:
    fingerprint, erased = org.fingerprinter(), erased_keys(org)

    def is_erased(person: Identity) -> bool:
        # A namesake with a login of their own is someone else.
        keys = [person.login] if person.login else person.names
        return bool(erased) and not erased.isdisjoint(map(fingerprint, keys + person.addresses))

    announce("Matching people and modules")
    ordered = sorted(caches.items(), key=lambda item: item[1].name)
    repos = [repo for key, one in ordered if (repo := _input(org, key, one, as_of))]
    facts = assemble(
        repos,
        org.settings,
        end_of(as_of) if as_of else None,
        is_erased,
        Corrections(_identity_marks(org), fingerprint),
        erasures(org.memory),
        fingerprint,
        (page for page in cached_pages(org) if not as_of or page.at <= end_of(as_of)),
    )
    announce("Loading the graph")
    load(graph, facts, org.rules, fingerprint)
    build = _build_info(org, facts, hash_inputs(org, caches), as_of)
    del repos, facts  # the server needs the memory next
    announce("Deriving knowledge")
    derive(graph, build.as_of, org.rules)
    return build


@contextmanager
def gc_paused() -> Iterator[None]:
    """A build makes millions of objects and no cycles; looking for cycles would double its time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _identity_marks(org: Org) -> list[Mark]:
    return list(filter(changes_identities, all_marks(org)))


def _input(org: Org, key: str, cached: RepoCache, as_of: date | None) -> RepoInput | None:
    tree = cached.tree()
    if tree is None:
        return None
    folder = org.folder / key
    github_data = load_github_data(folder / "github") if cached.github else None
    if github_data and as_of:
        github_data = _as_it_stood(github_data, end_of(as_of))
    pulls = [pull for _, pull in sorted(github_data.merged.items())] if github_data else []
    site = link_base(cached.site, tree.forge, cached.site_is_stated)
    history = read_history(cached.commits(), tree, site, pulls, org.settings, int(org.clock()))
    return RepoInput(
        cached.name,
        key,
        site,
        cached.github,
        tree,
        history,
        github_data,
        load_contents(folder),
        cached.former_names,
    )


def _as_it_stood(github_data: GitHubData, moment: int) -> GitHubData:
    replace = msgspec.structs.replace
    merged = {
        number: replace(
            pull,
            reviews=tuple(one for one in pull.reviews if one.at <= moment),
            discussion=tuple(one for one in pull.discussion if one.at <= moment),
        )
        for number, pull in github_data.merged.items()
        if pull.merged_at <= moment
    }
    return replace(github_data, merged=merged, open=[], writers=None)


def _build_info(org: Org, facts: Facts, inputs: str, as_of: date | None) -> BuildInfo:
    reviewed = Counter(fact.repo for fact in facts.changes if fact.reviewers)
    active_since = facts.as_of - org.rules.active_days * DAY
    repos = []
    for at, repo in enumerate(facts.repos):
        direct = sum(change.number is None for change in repo.history.changes)
        repos.append(
            RepoInfo(
                key=repo.key,
                name=repo.name,
                read_at=org.clock(),
                prs=len(repo.history.changes) - direct,
                direct=direct,
                reviewed=reviewed[at] > len(repo.history.changes) * STRAY_REVIEWS,
            )
        )
    return BuildInfo(
        inputs=inputs,
        as_of=facts.as_of,
        pinned=as_of,
        repos=repos,
        changes=len(facts.changes),
        people=len(facts.people),
        active_people=sum(person.last >= active_since for person in facts.people),
        modules=len(facts.modules),
        texts=len(facts.texts),
        dependencies=len(facts.dependencies),
        unresolved_imports=facts.unresolved_imports,
        unparsed_files=facts.unparsed_files,
        skipped=dict(facts.skipped.most_common()),
        bots=facts.bots,
    )
