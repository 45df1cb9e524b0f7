"""Checks a clone's checked-out branch against the history of its base, with no earlier sync."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from keystone_graph.access.viewer import ANYONE
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.collector import gc_paused
from keystone_graph.base.errors import KeystoneError, NoUsableHistory
from keystone_graph.base.settings import Source
from keystone_graph.base.text import fold
from keystone_graph.db.build_info import read_build, write_build
from keystone_graph.db.columns import Ints, any_of, flags, values_of
from keystone_graph.ingest.builder.bots import is_bot, is_coding_agent
from keystone_graph.ingest.builder.history import read_history
from keystone_graph.ingest.builder.places import count_changes, place_files
from keystone_graph.ingest.builder.publish import Publisher
from keystone_graph.ingest.git.clones import open_clone, remote_url
from keystone_graph.ingest.git.commits import Commit, read_commits
from keystone_graph.ingest.git.git import Git
from keystone_graph.ingest.git.mailmap import noreply_login
from keystone_graph.ingest.git.message import Signature
from keystone_graph.ingest.git.tree import read_tree
from keystone_graph.ingest.repos.cache import RepoCache, pack, with_batch
from keystone_graph.ingest.repos.contents import read_contents
from keystone_graph.ingest.repos.locate import RepoLocation, name_of, site_of
from keystone_graph.memory.org import Org
from keystone_graph.reports.pr_check import Checker, Finding, Proposal
from keystone_graph.reports.pr_reading import add_reading
from keystone_graph.reports.scratch_org import ScratchOrg, scratch_org


class TooLittleHistory(KeystoneError):
    """Nothing can be said, which is no reason to fail a build."""


def check_branch(
    org: Org, clone: Path, base: str, reviewers: Sequence[str] = (), with_notes: bool = False
) -> list[Finding]:
    """The organisation gives its settings, and its marks if it has synced this repository."""
    git = open_clone(Path(Git(clone).ask("rev-parse", "--show-toplevel") or clone))
    if git.ask("rev-parse", "--is-shallow-repository") == "true":
        raise TooLittleHistory(
            f"{git.path} is a shallow clone, so nothing was checked. In GitHub Actions set "
            f"fetch-depth: 0. Elsewhere run: git -C {shlex.quote(str(git.path))} fetch --unshallow"
        )
    head, tip = _commit(git, "HEAD"), _commit(git, base)
    own = dict.fromkeys(git.run("rev-list", head, f"^{tip}", "--").decode().split())
    if not own:
        return []
    if not git.ask("merge-base", tip, head):
        raise KeystoneError(f"{base[:80]} shares no history with this branch. Give another --base.")
    source = Source(location=str(git.path.resolve()))
    site = site_of(source, remote_url(git))
    repo = name_of(RepoLocation(source.location, source), site, git, tip)
    build = read_build(org.facts)
    is_synced = build and any(one.name == repo for one in build.repos)

    with gc_paused(), scratch_org(org, org.memory if is_synced else None) as scratch:
        commits = read_commits(git, tip, {}, lambda done, total: None)
        _build(scratch, git, repo, site, tip, commits)
        commits = read_commits(git, head, commits, lambda done, total: None)
        context = Context(scratch, ANYONE.within(repo))
        branch = {sha: commits[sha] for sha in own}
        change = _proposal(context.snapshot, git, repo, head, branch, reviewers)
        findings = Checker(context.snapshot).findings(change)
        add_reading(context, findings, public=not with_notes)
    return findings


def person_of(snapshot: Snapshot, signature: Signature) -> str | None:
    """By login, else by address, else by a name that only one person has."""
    directory = snapshot.directory
    login = signature.login or noreply_login(signature.email)
    found = directory.follow_person(login) if login else None
    if not found and signature.email:
        found = directory.with_address(snapshot.org.fingerprinter()(signature.email))
    if not found and len(alike := directory.people_by_name.get(fold(signature.name), [])) == 1:
        found = None if login and alike[0].login else alike[0]  # two logins are two people
    return found.id if found else None


def _commit(git: Git, ref: str) -> str:
    """CI often has a branch only as the remote's."""
    for name in (ref, f"origin/{ref}"):
        asked = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        if (sha := git.ask(*asked)) and sha.isalnum():
            return sha
    raise KeystoneError(
        f"{git.path} has no commit called {ref[:80]}. Fetch it, or name another with --base."
    )


def _build(
    org: ScratchOrg, git: Git, repo: str, site: str | None, tip: str, commits: Mapping[str, Commit]
) -> None:
    tree, ignore = read_tree(git, tip), org.settings.ignore
    (folder := org.folder / "clone").mkdir(parents=True)
    read_contents(git, tree, ignore, False, folder)
    cache = RepoCache(
        name=repo,
        site=site,
        head=tip,
        as_of=None,
        ignore=ignore,
        imports=False,
        folder=str(folder),
        batches=with_batch(folder, (), commits.values()),
        packed_tree=pack(tree),
    )
    try:
        write_build(org.facts, Publisher(org, {"clone": cache}, None).load_into(org.facts))
    except NoUsableHistory:
        raise TooLittleHistory(
            "The base has no changes by people, so nothing was checked."
        ) from None


def _proposal(
    snapshot: Snapshot,
    git: Git,
    repo: str,
    head: str,
    commits: Mapping[str, Commit],
    reviewers: Sequence[str],
) -> Proposal:
    """Read as a sync would read it once merged, so chores and bots' commits count for nothing."""
    org = snapshot.org
    tree = read_tree(git, head)
    history = read_history(commits, tree, None, (), int(org.clock()))
    places = place_files(history, tree, org.settings.ignore, (), (), None)
    counting = count_changes(history, places, org.rules.max_files)
    bots = set(map(fold, [*org.settings.bots, *snapshot.build.bots]))

    def is_author(one: Signature) -> bool:
        is_listed = not bots.isdisjoint(fold(key) for key in (one.name, one.email, one.login))
        return is_coding_agent(one) or not (is_listed or is_bot(one)) or bool(people([one]))

    def people(signatures: Iterable[Signature]) -> set[str]:
        return {person for one in set(signatures) if (person := person_of(snapshot, one))}

    def signed(signatures: Ints) -> list[Signature]:
        return values_of(history.signatures, signatures)

    authors, changed = history.authors, counting.changed
    is_authored = flags(map(is_author, history.signatures))[authors.signature]
    counts = any_of(authors.change[is_authored], history.size) & (counting.why_skipped == 0)
    asked = [name.strip().lstrip("@") for names in reviewers for name in names.split(",")]
    return Proposal(
        repo,
        set(places.path.values(changed.file[counts[changed.change]])),
        people(signed(authors.signature[counts[authors.change]])),
        people(signed(history.reviews.signature))
        | people(Signature(name, name) for name in asked if name),
    )
