"""A sync writes only what changed, and ends where a fresh one does."""

import os
import random
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.servers import OutsideServer
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import OrgSettings
from keystone_graph.db import writers
from keystone_graph.db.database import Database
from keystone_graph.db.writers import Writer
from keystone_graph.ingest.builder import facts, graph, publish
from keystone_graph.ingest.builder.facts import load_facts
from keystone_graph.ingest.repos import cache, refresh
from keystone_graph.ingest.sync import sync
from tests.support.asking import ask, shares, sync_repos
from tests.support.graphs import everything_in
from tests.support.repos import END, Repo, signature

PEOPLE = ["al", "ben", "cy", "Di Ray <di@x.io>", "Di <ray@y.io>", "Claude <noreply@anthropic.com>"]
FOLDERS = ["core", "core/deep", "web", "docs", "vendor/lib"]
PARAGRAPHS = ["Thanks for reading all of this template.", "It was slow, because it read all twice."]


def fresh(org):
    """The graph that a machine with no caches builds of the same sources and marks."""
    stepped = everything_in(org.facts)
    org.folder.rename(kept := org.folder.with_name("kept"))
    org.database.command("RENAME", org.facts.name, "{" + org.facts.name + "}kept")
    sync(org)
    whole = everything_in(org.facts)
    shutil.rmtree(org.folder)
    kept.rename(org.folder)
    org.database.command("RENAME", "{" + org.facts.name + "}kept", org.facts.name)
    return stepped, whole


def assert_as_fresh(org):
    stepped, whole = fresh(org)
    assert stepped == whole


class Team:
    """Does to a repository what teams do, the odd things too."""

    def __init__(self, path, rng):
        self.repo, self.rng, self.day, self.number = Repo(path), rng, 900, 0
        self.repo.commit("al", ["core/a.py", "web/a.py", "docs/README.md"], days=self.day)

    def act(self):
        self.day = max(0, self.day - self.rng.choice([0, 1, 5, 60, 120]))
        self.author = self.rng.choice(PEOPLE)
        odd = [self.move, self.delete, self.revert, self.force_push, self.misdate, self.set_up]
        usual = [self.edit, self.edit, self.merge]
        self.rng.choice(usual * 3 + odd + [self.renumber, self.take_in_history])()

    def files(self):
        names = {f"{self.rng.choice(FOLDERS)}/{self.rng.choice('abc')}.py" for _ in range(3)}
        text = "import {}\n# HACK: do not remove this, or it all falls over {}\n"
        return {
            name: text.format(self.rng.choice(["core.a", "web.b"]), self.rng.random())
            for name in sorted(names)[: self.rng.randint(1, 3)]
        }

    def message(self, title="{}", number=None):
        self.number += 1
        trailer = self.rng.choice(["Reviewed-by", "Co-authored-by"])
        lines = [
            title.format(f"Disable part {self.number} (#{number or self.number})"),
            *self.rng.sample(PARAGRAPHS, self.rng.randint(0, 2)),
            f"{trailer}: {signature(self.rng.choice(PEOPLE))}",
        ]
        return "\n\n".join(lines)

    def commit(self, files=(), message=None, day=None):
        self.repo.commit(self.author, files, message or self.message(), day or self.day)

    def edit(self):
        self.commit(self.files())

    def merge(self):
        back = self.rng.choice(self.repo.git("rev-list", "--first-parent", "-3", "HEAD").split())
        self.repo.git("checkout", "-qB", "work", back)
        for _ in range(self.rng.randint(1, 2)):
            self.commit(self.files(), self.rng.choice([None, "Work"]), self.day + 200)
        self.repo.git("checkout", "-q", "main")
        self.number += 1
        forms = ["Merge pull request #{} from al/b", "Merge it", "Merge\n\nSee merge request a!{}"]
        message = self.rng.choices(forms, [4, 2, 1])[0].format(self.number)
        self.repo.git("merge", "-q", "--no-ff", "-s", "ours", "-m", message, "work", days=self.day)

    def move(self):
        old = self.rng.choice(self.repo.git("ls-files").splitlines() or ["none"])
        old, new = self.rng.choice([(old, f"web/{self.number}.py"), (old.split("/")[0], "lib/x")])
        with suppress(AssertionError):  # it is in the way of itself
            self.repo.move(self.author, old, new, days=self.day)

    def delete(self):
        for name in self.files():
            (self.repo.path / name).unlink(missing_ok=True)
        self.commit()

    def revert(self):
        title = self.repo.git("log", "-1", "--format=%s")
        self.commit(self.files(), f'Revert "{title}"')

    def force_push(self):
        if self.repo.git("log", "-1", "--format=%P"):
            self.repo.git("reset", "-q", "--hard", "HEAD~")
        self.edit()

    def misdate(self):
        self.commit(self.files(), day=self.rng.choice([19_000, 1500, -30_000]))

    def renumber(self):
        self.commit(self.files(), self.message(number=self.rng.randint(1, self.number + 1)))

    def set_up(self):
        name, text = self.rng.choice(
            [
                (".mailmap", "Di Ray <di@x.io> <ray@y.io>\n"),
                (".gitattributes", "web/** linguist-generated\n"),
                ("CODEOWNERS", "/core/ @al\n"),
                (
                    "core/README.md",
                    f"# Core\n\n{PARAGRAPHS[1]} You must read `web/a.py` first.\n" * 2,
                ),
                ("core/deep/package.json", "{}"),
            ]
        )
        self.commit({name: text})

    def take_in_history(self):
        other = Repo(self.repo.path.parent / f"other{self.rng.random()}")
        other.commit(self.author, ["core/a.py"], days=self.day + 30)
        self.repo.git("fetch", "-q", str(other.path), "main")
        merging = ("merge", "-q", "-s", "ours", "--allow-unrelated-histories", "--no-commit")
        self.repo.git(*merging, "FETCH_HEAD")
        self.repo.git("read-tree", f"--prefix=in{self.number}/", "-u", "FETCH_HEAD")
        self.commit()


def say_who_is_who(org, rng):
    people = sorted(Snapshot(org).directory.people)
    with suppress(KeystoneError):  # as when they are known to be two
        match rng.choice(["same", "bot", "undo"]):
            case "same" if len(people) > 2:
                ask(org, "merge_people", people=rng.sample(people, 2))
            case "bot" if "ben" in people:
                ask(org, "mark_person", person="ben", standing="bot")
            case _:
                ask(org, "undo")


class Interrupted(BaseException):
    pass


def interrupt(*_, **__):
    raise Interrupted


STEPS = [
    (refresh, "read_tree"),
    (refresh, "save_repo_cache"),
    (graph, "summarise"),
    (graph, "save_facts"),
    (graph, "save_state"),
    (Writer, "commit"),
    (publish, "swap_in"),
]


@settings(max_examples=int(os.environ.get("SEEDS", 6)))
@given(seed=st.integers(0, 10**6))
def test_any_run_of_small_syncs_ends_equal_to_one_fresh_sync(keystone, tmp_path_factory, seed):
    rng, folder = random.Random(seed), tmp_path_factory.mktemp("steps")
    org = replace(keystone.org(folder.name), clock=END.timestamp)
    teams = [Team(folder / name, rng) for name in ("app", "site")]
    sync_repos(org, teams[0].repo)
    for _ in range(14):
        team = rng.choices(teams, [3, 1])[0]
        for _ in range(rng.randint(1, 2)):
            team.act()
        with pytest.MonkeyPatch.context() as patch, suppress(Interrupted):
            patch.setattr(cache, "MOST_BATCHES", 4)
            if rng.random() < 0.1:
                patch.setattr(*rng.choice(STEPS), interrupt)
            assert sync_repos(org, team.repo).failures == []
        if rng.random() < 0.25:
            say_who_is_who(org, rng)
        if os.environ.get("EACH"):
            sync(org)
            assert_as_fresh(org)
    sync(org)
    assert_as_fresh(org)


@pytest.fixture
def written(monkeypatch):
    """How many rows each kind of step was given, and how often a whole history was read."""
    counts, add, read = Counter(), Writer._add, facts.read_history

    def counting(self, step, columns, rows):
        kinds = ("KNOWS", "TOUCHES", ":PR", ":Text", ":File", ":Module", "DELETE")
        counts[next((kind for kind in kinds if kind in step), "other")] += len(rows)
        add(self, step, columns, rows)

    monkeypatch.setattr(Writer, "_add", counting)
    monkeypatch.setattr(facts, "read_history", lambda *args: counts.update(["read"]) or read(*args))
    monkeypatch.setattr(publish, "swap_in", lambda *args: counts.update(["swap"]) or swap(*args))
    return counts


swap = publish.swap_in


@pytest.fixture
def two_repos(org, tmp_path):
    app, site = Repo(tmp_path / "app"), Repo(tmp_path / "site")
    app.commit(
        "al", {"README.md": "# App\n\nIt is written like this because that was faster.\n"}, days=30
    )
    for day in range(20, 10, -1):
        app.pr("al", [f"x/{day}.py"], reviewers=["ben"], days=day)
        app.pr("Cy Roy <cy@x.io>", [f"y/{day}.py"], days=day)
        site.pr("di", [f"z/{day}.py"], days=day)
    sync_repos(org, app, site)
    return app, site


def test_a_commit_writes_its_own_rows_however_much_time_has_passed(org, two_repos, written):
    two_repos[0].pr("al", ["x/new.py"])
    sync(org)
    del written["other"]
    assert +written == {":PR": 1, "TOUCHES": 1, ":File": 1, ":Module": 1, "KNOWS": 2}
    assert_as_fresh(org)


def test_a_move_reads_no_history_again(org, two_repos, written):
    two_repos[0].move("di", "x", "w")
    sync(org)
    assert (written["read"], written["swap"], shares(org, "w")["al"]) == (
        0,
        0,
        pytest.approx(1 / 1.4),
    )
    assert_as_fresh(org)


def test_a_merge_of_people_and_a_new_bot_leave_other_repositories_unread(
    org, two_repos, written, monkeypatch
):
    loaded = []
    monkeypatch.setattr(
        "keystone_graph.ingest.builder.repo_input.load_facts",
        lambda folder: loaded.append(folder) or load_facts(folder),
    )
    ask(org, "merge_people", people=["al", "Cy Roy"])
    assert shares(org, "y") == {"al": 1}
    sync(replace(org, settings=OrgSettings(bots=["ben"])))
    assert shares(org, "x") == {"al": 1}
    assert (written["read"], written["swap"], len(set(loaded))) == (0, 0, 1)


def test_a_repository_comes_and_goes_by_an_update(org, two_repos, written, tmp_path):
    before = everything_in(org.facts)
    (third := Repo(tmp_path / "third")).pr("ed", ["q/f.py"], days=15)
    sync_repos(org, third)
    assert shares(org, "q") == {"ed": 1}
    sync(org, forget=["third"])
    assert (written["swap"], everything_in(org.facts)) == (0, before)


@pytest.mark.parametrize("lost", ["built", "*/rows", "*/facts", "too much"])
def test_what_cannot_be_an_update_is_built_whole(org, two_repos, written, monkeypatch, lost):
    for path in org.folder.glob(lost):
        path.write_bytes(path.read_bytes()[:-9])
    monkeypatch.setattr(writers, "MOST_UPDATED_ROWS", 3 if lost == "too much" else 1000)
    two_repos[0].pr("al", ["x/new.py"])
    sync(org)
    assert written["swap"] == (lost != "*/facts")
    assert_as_fresh(org)


def test_two_machines_take_turns(org, two_repos, tmp_path):
    for turn, machine in enumerate([replace(org, home=tmp_path / "other"), org] * 2):
        two_repos[0].pr("ed", [f"x/{turn}.py"])
        assert sync(machine).rebuilt
    assert_as_fresh(org)


def test_an_update_lands_only_on_the_graph_that_it_was_made_for(
    org, two_repos, tmp_path, monkeypatch
):
    two_repos[0].pr("ed", ["x/new.py"])
    save, theirs = graph.GraphBuild.save, []

    def overtaken(build):
        monkeypatch.undo()
        other = publish.Builder(
            replace(org, home=tmp_path), {one.key: one.cached for one in build.repos[:1]}, None
        )
        other.publish(None, lambda build: None)
        theirs.extend(everything_in(org.facts))
        save(build)

    monkeypatch.setattr(graph.GraphBuild, "save", overtaken)
    with pytest.raises(KeystoneError, match="took over"):
        sync(org)
    assert everything_in(org.facts) == theirs


def test_updates_survive_a_crash_of_the_server(org, two_repos, tmp_path):
    with OutsideServer(tmp_path / "server") as server, Database(tmp_path, server.url) as database:
        outside = replace(org, database=database, home=tmp_path)
        sync_repos(outside, *two_repos)
        for old, new in ("xw", "wv"):
            two_repos[0].move("di", old, new)
            two_repos[0].pr("ed", [f"{new}/f.py"], f"Fix {old}")
            sync(outside)
        before = everything_in(outside.facts)
        server.kill()
        server.start()
        assert everything_in(outside.facts) == before


@pytest.mark.parametrize("step", [(facts, "facts_of"), (graph, "summarise")])
def test_one_repositorys_fault_holds_up_no_other(org, two_repos, monkeypatch, step):
    real, tips = (
        getattr(*step),
        [repo.commit("ed", [f"{name}/new.py"]) for repo, name in zip(two_repos, "xz", strict=True)],
    )

    def failing(*args):
        tip = args[2].tip if step[0] is facts else args[0].known.facts.tip
        return 1 / 0 if tip == tips[0] else real(*args)

    monkeypatch.setattr(*step, failing)
    for _ in range(2):
        (failure,) = sync(org).failures
        assert failure.startswith("app could not be read (ZeroDivisionError")
    assert ("ed" in shares(org, "x"), "ed" in shares(org, "z")) == (False, True)
    assert [*Snapshot(org).stale_repos()] == ["app"]
    monkeypatch.undo()
    assert (sync(org).failures, "ed" in shares(org, "x"), Snapshot(org).stale_repos()) == (
        [],
        True,
        {},
    )


def test_saved_facts_that_are_damaged_are_made_anew(org, two_repos):
    for folder in org.folder.glob("*/"):
        saved = load_facts(folder)
        saved.history.paths.clear()
        facts.save_facts(folder, saved)
    two_repos[0].pr("ed", ["x/new.py"])
    assert sync(org).failures == []
    assert_as_fresh(org)


def test_commits_that_are_lost_from_the_disk_are_read_again(org, two_repos):
    for batch in org.folder.glob("*/commits-*"):
        batch.write_bytes(b"")
    changed = replace(org, settings=OrgSettings(modules=["app:x"]))
    (failure,) = sync(changed).failures
    assert failure.endswith("is missing or damaged. Sync again.")
    assert sync(changed).failures == []
    assert_as_fresh(changed)


def test_a_first_sync_goes_on_without_a_faulty_repository(org, tmp_path, monkeypatch):
    repos, real = [Repo(tmp_path / name) for name in ("app", "site")], graph.write_repo
    for repo in repos:
        repo.pr("al", ["x/f.py"])
    monkeypatch.setattr(
        graph, "write_repo", lambda *args: 1 / 0 if args[1].name == "site" else real(*args)
    )
    report = sync_repos(org, *repos)
    assert ([one.name for one in report.build.repos], len(report.failures)) == (["app"], 1)


def test_each_edit_has_its_size_and_its_commits_authors(org, repo):
    repo.commit("al", {"x/a": "1234", "x/b": "1"})
    repo.git("checkout", "-qb", "work")
    repo.commit("ben", {"x/a": "123456789"})
    (repo.path / "x/b").unlink()
    repo.commit("cy", message=f"Drop it\n\nCo-authored-by: {signature('di')}")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge pull request #1 from a/b", "work")
    key = sync_repos(org, repo).build.repos[0].key
    history = load_facts(org.folder / key).history
    edits, authors = history.edits, history.authors
    assert [
        (
            change,
            history.paths[path],
            before,
            after,
            [history.signatures[one].name for one in authors.signature[authors.commit == commit]],
        )
        for change, commit, path, before, after in zip(
            edits.change,
            edits.commit,
            edits.path,
            edits.bytes_before,
            edits.bytes_after,
            strict=True,
        )
    ] == [
        (0, "x/a", 0, 4, ["Al"]),
        (0, "x/b", 0, 1, ["Al"]),
        (1, "x/a", 4, 9, ["Ben"]),
        (1, "x/b", 1, 0, ["Cy", "Di"]),
    ]
