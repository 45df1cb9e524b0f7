"""No repository fails or holds up another, and one with nothing new costs little."""

import base64
import socket
import subprocess

import pytest

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import save_cache
from keystone_graph.base.settings import Source
from keystone_graph.connectors.github.forge import GitHub
from keystone_graph.ingest.git import remotes
from keystone_graph.ingest.git.clones import remote_url
from keystone_graph.ingest.git.git import Git, GitFailed
from keystone_graph.ingest.repos import contents, refresh
from keystone_graph.ingest.repos.cache import load_repo_cache
from keystone_graph.ingest.sync import sync
from tests.support.asking import ask, sync_repos
from tests.support.github import FakeGitHub
from tests.support.github_http import NOT_FOUND, Handler
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.pr("al", ["x/f"])
    return repo


@pytest.fixture
def started(monkeypatch):
    """The command and environment of every process."""
    calls = []

    class Spy(subprocess.Popen):
        def __init__(self, command, **options):
            calls.append((command, options.get("env")))
            super().__init__(command, **options)

    monkeypatch.setattr(subprocess, "Popen", Spy)
    return calls


@pytest.mark.parametrize(("theirs", "ours"), [("sha1", "sha256"), ("sha256", "sha1")])
def test_gits_defaults_change_nothing(org, tmp_path, monkeypatch, theirs, ours):
    monkeypatch.setenv("GIT_DEFAULT_HASH", theirs)
    repo, other = Repo(tmp_path / "app"), Repo(tmp_path / "web")
    repo.pr("al", ["x/f"])
    other.pr("al", ["x/f"])
    other.git("clone", "-q", "--bare", ".", str(bare := tmp_path / "web.git"))
    (config := tmp_path / "config").write_text("[safe]\nbareRepository = explicit\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_DEFAULT_HASH", ours)
    report = sync(org, [Source(location=f"file://{repo.path}"), Source(location=str(bare))])
    assert (report.failures, report.build.changes) == ([], 2)
    repo.pr("ben", ["x/f"])
    assert sync(org).build.changes == 3


def test_hooks_encodings_and_a_hooks_environment_change_nothing(org, repo, tmp_path, monkeypatch):
    repo.commit("al", ["x/f"], "Use café instead of thé")
    (hook := tmp_path / "reference-transaction").write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    (config := tmp_path / "config").write_text(
        f"[core]\nhooksPath = {tmp_path}\n[i18n]\nlogOutputEncoding = ISO-8859-1\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    for name in ("GIT_COMMON_DIR", "GIT_QUARANTINE_PATH"):
        monkeypatch.setenv(name, str(tmp_path / "elsewhere"))
    (read,) = sync(org, [Source(location=f"file://{repo.path}")]).build.repos
    commits = load_repo_cache(org.folder / read.key).commits().values()
    assert "Use café instead of thé" in {one.message.title for one in commits}


@pytest.mark.parametrize("written", ["gh:acme/app", "https://example.com/acme/app"])
def test_a_shorthand_is_spelt_out_but_a_mirror_hides_no_site(repo, written):
    repo.git("remote", "add", "origin", written)
    repo.git("config", "url.https://example.com/.insteadOf", "gh:")
    repo.git("config", "url.https://mirror.example/.insteadOf", "https://example.com/")
    assert remote_url(Git(repo.path)) == "https://example.com/acme/app"


def test_a_token_replaces_the_users_authorization_header(tmp_path, monkeypatch):
    heard = []

    def refuse(handler):
        heard.append(handler.headers.get_all("Authorization"))
        handler.reply(NOT_FOUND)

    monkeypatch.setattr(Handler, "do_GET", refuse)
    (config := tmp_path / "config").write_text("[http]\nextraHeader = Authorization: Basic old\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    with FakeGitHub() as github, pytest.raises(KeystoneError, match="not found"):
        remotes.Remote(f"{github.web_url}/a/b.git", None, tmp_path / "clone", lambda: "t").head()
    assert heard == [[f"Basic {base64.b64encode(b'x-access-token:t').decode()}"]]


def test_a_remote_whose_head_names_no_branch(org, repo):
    repo.git("branch", "topic")
    repo.git("symbolic-ref", "HEAD", "refs/heads/unborn")
    assert sync(org, [Source(location=f"file://{repo.path}")]).build.changes == 1
    repo.git("branch", "-m", "main", "other")
    assert "name one with --branch" in sync(org).failures[0]


def test_a_remote_that_trickles_is_given_up(repo, tmp_path, monkeypatch):
    (config := tmp_path / "config").write_text(
        '[uploadpack]\npackObjectsHook = "while echo working >&2; do sleep 0.02; done; :"\n'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setattr(remotes, "SILENT_SECONDS", 1)
    monkeypatch.setattr(remotes, "GRACE_SECONDS", 0)
    remote = remotes.Remote(f"file://{repo.path}", None, tmp_path / "clone")
    with pytest.raises(KeystoneError, match="under 10 kB a second"):
        remote.fetch(remote.head())


def test_an_empty_repository_of_an_owner_is_no_failure(make_keystone, repo, tmp_path):
    with FakeGitHub() as github:
        org = make_keystone(github_token=github.token, github_api_url=github.api_url).org("acme")
        for one in (repo, empty := Repo(tmp_path / "new")):
            github.add_repository(f"acme/{one.path.name}", clone_url=f"file://{one.path}")
        report = sync(org, [Source(location="acme/*")])
        assert (report.failures, report.notes) == ([], ["acme/new is empty, so it was left out."])
        empty.pr("ben", ["y/f"])
        sync(org)
        assert ask(org, "overview").repos == ["app", "new"]


def test_a_remote_that_never_answers_fails_alone(org, repo, monkeypatch):
    monkeypatch.setattr(remotes, "ANSWER_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"git://127.0.0.1:{silent.getsockname()[1]}/web.git"
        report = sync(org, [Source(location=url), Source(location=str(repo.path))])
        online = {"GIT_ALLOW_PROTOCOL": "git"}
        with pytest.raises(GitFailed, match="nothing came"):
            Git(repo.path).run_while_it_reports("fetch", url, env=online, silent_seconds=0.1)
    assert ("gave no answer" in report.failures[0], report.build.changes) == (True, 1)


@pytest.mark.parametrize("owners", ["CODEOWNERS", ".gitlab/CODEOWNERS"])
def test_files_that_would_keep_a_pattern_busy_for_hours(org, repo, owners):
    word = "A" * 1_000_000
    files = {
        "README.md": f"# Logo\n\n![logo](data:image/png;base64,{word})\n",
        ".git-blame-ignore-revs": "\n" * 1_000_000,
        ".gitattributes": f"{'[' * 2000} linguist-vendored\n" * 100,
        owners: f"* @al\n* {word}\n/{'[' * 1_000_000} @al\n",
    }
    repo.commit("al", files)
    report = sync(org, [Source(location=str(repo.path))])
    assert (report.failures, report.build.changes) == ([], 2)


def test_an_unexpected_error_in_one_repository_keeps_its_data(org, repo, tmp_path, monkeypatch):
    other = Repo(tmp_path / "web")
    other.pr("ben", ["y/f"])
    sync_repos(org, repo, other)
    repo.pr("cy", ["x/f"])
    other.pr("cy", ["y/f"])
    read = refresh.read_tree
    monkeypatch.setattr(
        refresh,
        "read_tree",
        lambda git, *rest: int("x") if git.path == repo.path else read(git, *rest),
    )
    report = sync(org)
    assert f"{repo.path} could not be read (ValueError" in report.failures[0]
    assert [(one.prs, one.failing) for one in report.build.repos] == [(1, True), (2, False)]


def test_only_a_clone_that_changed_starts_git(org, repo, tmp_path, started):
    other, third = Repo(tmp_path / "web"), Repo(tmp_path / "far")
    other.pr("ben", ["y/f"])
    third.pr("cy", ["z/f"])
    sync(org, [Source(location=str(at)) for at in (repo.path, other.path, f"file://{third.path}")])
    repo.pr("cy", ["x/f"])
    started.clear()
    assert sync(org).build.changes == 4
    (asked,) = [command for command, _ in started if str(repo.path) not in command]
    assert "ls-remote" in asked


@pytest.mark.parametrize("options", [[], ["--mirror"]])
def test_a_clone_is_read_with_few_processes(org, repo, tmp_path, started, options):
    repo.commit("al", {"a.py": "import b", "README.md": "Run the tests. " * 9, ".mailmap": ""})
    repo.git("clone", "-q", *options, ".", clone := str(tmp_path / "clone"))
    repo.git("-C", clone, "remote", "set-url", "origin", "https://gitlab.com/acme/app")
    started.clear()
    sync(org, [Source(location=clone)])
    assert len([command for command, _ in started if clone in command]) <= 11


def test_documents_of_an_older_parser_are_read_anew(repo, tmp_path):
    head, git = repo.commit("al", {"README.md": "Always run the tests. " * 9}), Git(repo.path)
    tree = refresh.read_tree(git, head)
    old = contents.Document("README.md", tree.files["README.md"], "readme", [], ["mis/read"])
    save_cache(tmp_path / "contents", 1, {"imports": None, "documents": [old]})
    assert contents.load_contents(tmp_path).documents == [old]
    contents.read_contents(git, tree, [], False, tmp_path)
    assert contents.load_contents(tmp_path).documents[0].mentions == []


def test_git_gets_an_apps_token_from_after_the_long_read(make_keystone, monkeypatch, started):
    with FakeGitHub() as github:
        app, update = github.install_app("acme"), GitHub.update
        github.add_repository("acme/app")  # on the stand-in, which serves no git
        github.token_lifetime = 60

        def slow_update(*arguments):
            revision = update(*arguments)
            github.installation_tokens.clear()  # they have expired meanwhile
            return revision

        monkeypatch.setattr(GitHub, "update", slow_update)
        keys = {"github_app_id": app.app_id, "github_app_private_key": app.private_key}
        org = make_keystone(github_api_url=github.api_url, **keys).org("acme")
        with pytest.raises(KeystoneError, match="Cannot fetch"):
            sync(org, [Source(location="acme/app")])
    (header,) = [one for _, env in started for one in env.values() if "Authorization: B" in one]
    token = base64.b64decode(header.split()[-1]).decode().partition(":")[2]
    assert token in github.installation_tokens
