"""A repository keeps its name, its freshest history and its place in the graph."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import msgspec
import pytest

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.db.query import Query
from keystone_graph.ingest.git.clones import branch_to_read, open_clone
from keystone_graph.ingest.repos.cache import load_repo_cache, pack, save_repo_cache
from keystone_graph.ingest.repos.locate import RepoLocation
from keystone_graph.ingest.sync import sync
from keystone_graph.memory.sources import known_sources
from tests.support.asking import shares
from tests.support.repos import Repo


def service(folder, owner, name="api", site=True):
    """Its one module is called after its owner."""
    repo = Repo(folder / owner / name)
    repo.pr("al", [f"{owner}/f"], days=9)
    if site:
        repo.git("remote", "add", "origin", f"https://git.example.com/{owner}/{name}.git")
    return repo


def clone(repo, path, *options):
    repo.git("clone", "-q", *options, f"file://{repo.path}", str(path))
    copy = Repo.__new__(Repo)
    copy.path = path
    return copy


def add(org, *repos, **said):
    locations = (getattr(one, "path", one) for one in repos)
    return sync(org, [Source(location=str(location), **said) for location in locations])


def modules(org):
    return set(Snapshot(org).directory.modules)


def as_first_release_left_it(org):
    given = [
        {"location": one.location, "settings": json.dumps(one.location)}
        for one in known_sources(org)
    ]
    old_format = """
        MATCH (f:Format) SET f.version = 1
        WITH f MATCH (n) WHERE n:RepoName OR n:Source DELETE n
        WITH count(n) AS gone UNWIND $given AS source CREATE (s:Source) SET s = source"""
    org.memory.write(Query("test", "", old_format), given=given)
    del org.memory
    (org.folder / "migrations").unlink()
    for folder in org.folder.glob("*/"):
        old = msgspec.structs.replace(load_repo_cache(folder), parser=0, origin=None)
        save_repo_cache(folder, old)


@pytest.mark.parametrize("upgraded", [False, True])
def test_namesakes_never_trade_names(org, tmp_path, upgraded):
    repos = [service(tmp_path, owner) for owner in ("payments", "search")]
    second, first = sorted(repos, key=lambda repo: RepoLocation(str(repo.path), None).key)
    add(org, first)
    add(org, second)
    one, two = first.path.parent.name, second.path.parent.name
    if upgraded:
        as_first_release_left_it(org)
        org.database.command("GRAPH.QUERY", org.facts.name, "MATCH (b:Build) SET b.format = 0")
    sync(org)
    assert modules(org) == {f"api:{one}", f"api-{two}:{two}"}
    org.facts.delete()
    shutil.rmtree(org.folder)
    sync(org)
    assert modules(org) == {f"api:{one}", f"api-{two}:{two}"}
    sync(org, forget=["api"])
    add(org, service(tmp_path, "third"))
    assert modules(org) == {f"api-{two}:{two}", "api-third:third"}
    add(org, first.path.rename(tmp_path / "moved"))
    assert f"api:{one}" in modules(org)


def test_only_asking_changes_a_name(org, tmp_path):
    payments, search = service(tmp_path, "payments"), service(tmp_path, "search")
    add(org, payments)
    add(org, payments, name="pay")
    assert "api is taken" in add(org, search, name="api").notes[0]
    assert Snapshot(org).directory.follow_repo("api") == "pay"
    sync(org, forget=["pay"])
    assert modules(org) == {"api:search"}


def test_another_repository_in_the_same_folder_gets_another_name(org, tmp_path):
    payments = service(tmp_path, "payments")
    add(org, payments)
    shutil.rmtree(payments.path)
    service(tmp_path, "search").path.rename(payments.path)
    sync(org)
    assert modules(org) == {"api-search:search"}


@pytest.mark.parametrize("folder", ["api", "my-copy"])
def test_the_fresher_copy_is_read_and_named(org, tmp_path, folder):
    remote = service(tmp_path, "x", site=False)
    local, url = clone(remote, tmp_path / folder), f"file://{remote.path}"
    add(org, local)
    remote.pr("ben", ["x/f"])
    report = add(org, url)
    assert report.notes == [
        f"{folder} was read from {url}, the fresher copy: {local.path} lacks 1 commit."
    ]
    assert (modules(org), report.build.changes) == ({f"{folder}:x"}, 2)
    local.git("pull", "-q")
    local.commit("cy", ["x/f"])
    assert sync(org).build.changes == 3
    add(org, service(tmp_path, "other", "web"))
    sync(org, forget=[folder])
    assert modules(org) == {"web:other"}


@pytest.mark.parametrize("names", [("pay", "find"), ("api", "api")])
def test_services_from_one_template_keep_their_own_sites(org, tmp_path, names):
    template = service(tmp_path, "base", site=False)
    repos = [clone(template, tmp_path / owner, "-o", "upstream") for owner in "ab"]
    sites = [f"https://git.example.com/{one}/{name}" for one, name in zip("ab", names, strict=True)]
    for repo, site in zip(repos, sites, strict=True):
        repo.git("remote", "set-url", "upstream", "https://git.example.com/base/api")
        repo.git("remote", "add", "origin", site)
        repo.commit("ben", ["own/f"])
    add(org, *repos)
    assert sorted(one.site for one in Snapshot(org).directory.repos.values()) == sites


def test_a_fork_takes_the_links_of_its_upstream(org, tmp_path):
    fork = service(tmp_path, "me")
    fork.git("remote", "add", "upstream", "https://git.example.com/acme/api.git")
    add(org, fork)
    assert Snapshot(org).directory.repos["api"].site == "https://git.example.com/acme/api"


@pytest.mark.parametrize("prune", ["--prune", "--no-prune"])
@pytest.mark.parametrize("kind", ["--no-bare", "--mirror"])
@pytest.mark.parametrize(("old", "new"), [("master", "main"), ("main", "stable")])
def test_a_renamed_default_branch_is_followed(tmp_path, old, new, kind, prune):
    remote = service(tmp_path, "x")
    remote.git("branch", "-m", old)
    remote.git("branch", "abandoned")
    remote.pr("al", ["x/f"])
    local = clone(remote, tmp_path / "copy", kind)
    remote.git("branch", "-m", new)
    head = remote.commit("ben", ["x/f"])
    local.git("fetch", "-q", prune)
    if (new, kind, prune) == ("stable", "--mirror", "--prune"):  # no trace of the old one is left
        with pytest.raises(KeystoneError, match="symbolic-ref HEAD"):
            branch_to_read(open_clone(local.path), None)
    else:
        assert branch_to_read(open_clone(local.path), None).head == head


def test_a_branch_that_is_only_ahead_is_not_taken_for_the_default(tmp_path):
    remote = service(tmp_path, "x")
    local, head = clone(remote, tmp_path / "copy"), remote.git("rev-parse", "HEAD")
    remote.git("checkout", "-qb", "develop")
    remote.pr("ben", ["x/f"])
    for arguments in ([], ["origin", "develop"]):
        local.git("fetch", "-q", *arguments)
        assert branch_to_read(open_clone(local.path), None).head == head


def test_sources_of_a_settings_file_leave_only_when_taken_out(cli, org, tmp_path, monkeypatch):
    for name in ("api", "web", "app"):
        service(tmp_path, "x", name)
    (other := tmp_path / "other.toml").touch()
    settings = tmp_path / "keystone.toml"
    settings.write_text('[orgs.acme]\nsources = ["x/api", "x/web"]')
    assert cli("sync", "x/app")[0] == 0
    as_first_release_left_it(org)
    for wanted, said in ((1, "keystone.toml that is not here"), (0, "its other settings were not")):
        monkeypatch.setenv("KEYSTONE_CONFIG", str(other))
        code, out, errors = cli("sync")
        assert (code, modules(org)) == (wanted, {"api:x", "web:x", "app:x"})
        assert said in " ".join((out + errors).split())
        monkeypatch.delenv("KEYSTONE_CONFIG")
        assert cli("sync")[0] == 0
    settings.write_text('[orgs.acme]\nsources = ["x/api"]')
    assert (cli("sync")[0], modules(org)) == (0, {"api:x", "app:x"})
    monkeypatch.setenv("KEYSTONE_CONFIG", str(other))
    assert (cli("sync", "--forget", "api")[0], modules(org)) == (0, {"app:x"})


@pytest.mark.parametrize("option", ["--sparse", "--filter=blob:none", "--filter=tree:0"])
def test_a_thin_clone_gives_the_same_figures_or_the_cure(org, tmp_path, monkeypatch, option):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    remote, text = Repo(tmp_path / "app"), "".join(f"line {n}\n" for n in range(99))
    remote.git("config", "uploadpack.allowFilter", "true")
    remote.pr("al", {"x/old": text})
    Path(remote.path, "x/old").unlink()
    remote.pr("ben", {"x/new": text + "more\n"})
    local = clone(remote, tmp_path / "thin", option)
    try:
        said = add(org, local).notes
    except KeystoneError as error:
        said = [str(error)]
    assert len(said) == (option != "--sparse")
    for advice in said:
        subprocess.run(shlex.split(advice.partition("run: ")[2]), check=True, capture_output=True)
        assert add(org, local).notes == []
    assert shares(org, "x") == {"al": 1}


def test_an_older_parsers_cache_serves_until_it_can_be_read_anew(org, tmp_path):
    repo = service(tmp_path, "x")
    add(org, repo)
    as_first_release_left_it(org)
    (folder,) = org.folder.glob("*/")
    cached = load_repo_cache(folder)
    misread = (
        bytes(pack([*cached.commits().values()])).replace(b"al@", b"zz@").replace(b"Al", b"Zz")
    )
    save_repo_cache(
        folder, msgspec.structs.replace(cached, batches=(), packed_commits=msgspec.Raw(misread))
    )
    away = repo.path.rename(tmp_path / "away")
    assert (bool(sync(org).failures), shares(org, "x")) == (True, {"zz": 1})
    away.rename(repo.path)
    assert (sync(org).failures, shares(org, "x")) == ([], {"al": 1})
