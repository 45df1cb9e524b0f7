import pytest

from bot.cards.brief_file import brief_markdown
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Audience
from keystone_graph.db.query import Query
from tests.support.asking import ask, card, erase_from_org, result, sync_repos
from tests.support.repos import Repo
from tests.support.team import PAT, member

JOB = ".github/workflows/release.yml"
FILES = {
    JOB: "steps:\n- uses: ada/notify@v1\n  env:\n    T: ${{ secrets.ADA_TOKEN }}\n",
    "engine/go.mod": "require github.com/ada/queue v1\nrequire github.com/acme/log v1\n",
    "CHANGELOG.md": "Thanks to https://github.com/ada/queue.git and @ada\n",
}


@pytest.fixture
def tied(team):
    team.repo.pr("ben", FILES)
    team.sync()
    return team


def ties(org, person):
    return [(tie.kind, tie.name) for tie in ask(org, "what_if_leaves", people=[person]).ties]


def test_the_what_if_counts_them_and_the_brief_lists_each(tied):
    assert ties(tied.org, "ada") == [
        ("secret", "ADA_TOKEN"),
        ("dependency", "ada/queue"),
        ("action", "ada/notify"),
    ]
    assert ties(tied.org, "ben") == []
    assert "|1 secret>, " in card(tied.org, "what_if_leaves", people=["ada"])
    listed = brief_markdown(tied.ask("handover_brief", subject="ada"))
    assert f"secret ADA_TOKEN: [app:{JOB}, line 4](https://github.com/acme/app/blob/" in listed


def test_a_name_is_kept_from_whoever_may_not_read_the_file(tied):
    seen = result(tied.org, "what_if_leaves", member("nobody"), Audience.PRIVATE, people=["ada"])

    assert (seen.data.ties[0].path, seen.data.ties[0].name) == (JOB, None)
    assert "ADA_TOKEN" not in tied.adopted().model_dump_json()


def test_a_transfer_closes_once_a_sync_finds_them_all_gone(tied):
    def transfers():
        tasks = tied.ask("show_plan", plan="P1").tasks
        return {item.text: task.status for task in tasks for item in task.items if item.key}

    tied.adopted()
    assert len(transfers()) == 3
    tied.repo.move("ben", JOB, ".github/workflows/ship.yml")
    tied.sync()
    assert set(transfers().values()) == {"not started"}
    tied.repo.pr("ben", {".github/workflows/ship.yml": "steps:\n- uses: ada/notify@v2\n"})
    tied.sync()
    assert transfers()[f"Secret in {JOB}, line 4"] == "on track"
    tied.repo.pr("ben", {".github/workflows/ship.yml": "", "engine/go.mod": ""})
    tied.sync()
    assert set(transfers().values()) == {"done"}


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("db", "database"),
        "{{- if .on }}\n{}".format,
        lambda text: text + " " * 200_000,
    ],
    ids=["renamed", "no longer YAML", "too large"],
)
def test_a_transfer_stays_open_while_its_tie_may_be_there(team, edit):
    alert = "- name: db\n  email_configs:\n  - to: ada@users.noreply.github.com\n"
    team.repo.pr("ben", {"engine/alerts.yml": alert})
    team.sync()
    team.adopted()
    team.repo.pr("ben", {"engine/alerts.yml": edit(alert)})
    team.sync()
    tasks = team.ask("show_plan", plan="P1").tasks
    assert [task.status for task in tasks if any(item.key for item in task.items)] == [
        "not started"
    ]


def test_someone_whom_no_module_needs_still_gets_a_handover(team):
    team.repo.pr("ben", {JOB: "T: ${{ secrets.EVE_PAT }}\n"})
    team.sync()
    assert "1 secret" in card(team.org, "what_if_leaves", people=["eve"])
    assert "EVE_PAT" in card(team.org, "handover_brief", subject="eve")
    plan = team.adopted(people=["eve"], last_day="in six weeks")
    (task,) = (task for task in plan.tasks if any(item.key for item in task.items))
    assert (plan.modules, task.successor.person) == ([], "ben")
    assert "Move what hangs on one account (1)" in card(team.org, "show_plan", plan="P1")
    assert team.ask("handover_summary", PAT, plan="P1").plan == "P1"


def test_an_erased_person_has_none(tied):
    snapshot = Snapshot(tied.org)
    erase_from_org(snapshot, snapshot.directory.people["ada"])
    assert tied.org.facts.read(Query("test", "", "MATCH (t:Tie) RETURN t.name AS name")) == []


@pytest.mark.parametrize(
    ("line", "whose"),
    [
        ("T: ${{ secrets.MCHEN_TOKEN }}", "mchen"),
        ("T: ${{ secrets.PAT_MAYA_CHEN }}", "mchen"),
        ("T: ${{ secrets.MAYA_PAT }}", "mchen"),  # of two Mayas, she wrote the file
        ("T: ${{ secrets.ROSS_KEY }}", "Maya Ross"),
        ("T: ${{ secrets.ROSS_ISLAND_KEY }}", None),  # she never wrote in that file
        ("T: ${{ secrets.MAYAN_KEY }}", None),
        ("T: ${{ secrets.TRAVIS_TOKEN }}", None),
        ("T: ${{ secrets.ACME_KEY }}", None),
        ("uses: acme/lint@v1", None),
        ("uses: mayaross/lint@v1", "Maya Ross"),
        ("uses: maya/lint@v1", None),
        ("uses: m-chen/lint@v1", None),
        ("run: curl https://docs.example/mchen/x", None),
    ],
)
def test_whose_it_is(org, tmp_path, line, whose):
    repo = Repo(tmp_path / "app")
    repo.git("remote", "add", "origin", "https://github.com/acme/app.git")
    repo.pr("Acme Support <acme@users.noreply.github.com>", ["c/c.py"])
    repo.pr("Maya Ross <maya@acme.example>", ["a/a.py"])
    repo.pr("Travis Pike <travis@users.noreply.github.com>", ["b/b.py"])
    repo.pr("Maya Chen <mchen@users.noreply.github.com>", {JOB: line})
    sync_repos(org, repo)
    holders = [person for person in Snapshot(org).directory.people if ties(org, person)]
    assert holders == [whose] * bool(whose)
