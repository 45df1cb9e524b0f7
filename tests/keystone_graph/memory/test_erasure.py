import io
import re
from unittest.mock import patch

import pytest

from bot.admin.backup import restore_backup, take_backup
from bot.assistant.conversations import ADD_TURN
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Caller, Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call
from keystone_graph.db import schema
from keystone_graph.db.query import Query
from keystone_graph.memory import erasure
from keystone_graph.memory.backup import dump_memory
from keystone_graph.memory.feedback import add_correction, corrections
from keystone_graph.memory.links import choose_link
from keystone_graph.memory.marks import all_marks
from keystone_graph.memory.notes import Said, keep_thread, kept_messages
from keystone_graph.memory.questions import Question, add_questions, questions_of
from tests.support.asking import ask, card, erase_from_org, sync_repos
from tests.support.graphs import empty
from tests.support.repos import Repo

ADD = Query("add", "", "UNWIND $texts AS text CREATE (:Remark {said: ['Also:', text]})")
NODES = Query("nodes", "", "MATCH (n) RETURN properties(n) AS node")
JAN = Caller("U0JAN", Role.PLANNER, "jj7")
INNOCENT = ["The freeze starts on 31 Jan.", "Restart the Jenkins job first."]


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("jan") / "app")
    repo.pr("Jan Jenkins <jj7@users.noreply.github.com>", ["x/f.py"])
    for author in ("ada", "ada", "ben"):
        repo.pr(author, ["x/f.py"])
    return repo


@pytest.fixture
def jan(org, repo):
    sync_repos(org, repo)
    choose_link(org.store, JAN.id, "jj7")
    for text in (*INNOCENT, "Jan Jenkins has the key, so ask Jan for it."):
        ask(org, "note_finding", text=text)
    return org


def notes(org):
    return sorted(note.text for note in ask(org, "recall").notes)


def held(org):
    return repr([node for node in dump_memory(org).nodes if "Erased" not in node.labels])


def erase(org, person):
    erase_from_org(Snapshot(org), Snapshot(org).directory.people[person])


def test_a_dry_run_lists_and_yes_confirms_no_word(jan, keystone, cli):
    ask(jan, "note_finding", caller=JAN, text="My own words.")
    before = take_backup(keystone)
    code, listed, _ = cli("erase", "Jan Jenkins", "--dry-run", "--yes")
    assert (code, take_backup(keystone)) == (0, before)
    going, staying, *left = listed.split("\n\n")[1:]
    assert "1 note\n      My own words." in going
    assert "1 note\n      [erased] has the key" in staying
    assert all(text in "".join(left) for text in INNOCENT)

    assert cli("erase", "Jan Jenkins", "--yes")[0] == 0
    assert notes(jan) == sorted([*INNOCENT, "[erased] has the key, so ask Jan for it."])
    assert "Nothing was erased" in cli("erase", "jj7", "--yes", "--confirm", "key")[2]

    (place,) = re.findall(r"(\w{6})  .*ask Jan", listed)
    assert cli("erase", "jj7", "--yes", "--confirm", place)[0] == 0
    for _ in ("erased", "restored from before that"):
        assert notes(jan) == sorted([*INNOCENT, "[erased] has the key, so ask [erased] for it."])
        assert not re.search("(?i)jj7|u0jan|jan jenkins|own words", held(jan))
        restore_backup(keystone, before, overwrite=True)


def test_at_the_prompt_each_place_can_be_picked_and_no_changes_nothing(jan, cli, monkeypatch):
    def answering(*typed):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join([*typed, ""])))
        return cli("erase", "jj7")[0]

    before = held(jan)
    assert (answering("everywhere", "everywhere", "n"), answering("y"), held(jan)) == (1, 1, before)
    assert answering("pick", "y", "n", "nowhere", "y") == 0
    assert notes(jan) == sorted([*INNOCENT, "[erased] has the key, so ask [erased] for it."])


def test_whatever_others_wrote_loses_the_name_and_nothing_else(jan, monkeypatch):
    text, after = "Jan Jenkins set it up on 31 Jan.", "[erased] set it up on 31 Jan."
    record = schema.Label("", schema.Erasure.DELETED, free_text=("said",))
    monkeypatch.setitem(schema.MEMORY_LABELS, "Remark", record)
    jan.memory.write(ADD, texts=[text])
    answer = {"answer": text, "parts": [text], "facts": [f"rule: {text}"], "state": "answered"}
    asked = {"module": "app:x", "text": text, "origin": "asker", "asked_by": "U0BEN"}
    theirs = {"holder": "jj7", "answer": "Their words.", "parts": ["Their words."]}
    add_questions(
        jan.store, [Question(holder="ada", **asked, **answer), Question(**asked, **theirs)]
    )
    said = {"thread": "t", "place": "#x", "readers": ["everyone"], "url": "", "signed": "A"}
    by_ada = Said(**said, at=1, user="U0ADA", text=text)
    by_jan = Said(**said, at=2, user=JAN.id, text="Their words.")
    unlinked = by_jan.model_copy(update={"user": "U0OLD", "signed": "Jan Jenkins"})
    keep_thread(jan, JAN.id, [by_ada, by_jan, unlinked])
    ask(jan, "mark_module", module="x", mark="accepted", until="2026-01-01", reason=text)
    turn = {"thread": "t", "format": 1, "at": 1.5, "only_for": "", "kept": 6}
    listing = f'{{"question": "{text}", "listed_people": ["jj7", "ada"]}}'
    jan.memory.write(ADD_TURN, **turn, people=["jj7", "ada", "ben"], turn=listing)
    copies = held(jan).count(text)

    erase(jan, "jj7")
    assert not re.search("(?i)jj7|u0jan|jan jenkins|their words", held(jan))
    assert held(jan).count(after) == copies == 9
    first, second = questions_of(jan.store)
    assert (first.answer, first.parts, second.text, second.answer) == (after, [after], after, None)
    assert [message.text for message in kept_messages(jan.store)] == [after]
    assert after in card(jan, "list_questions") + card(jan, "recall")
    assert "accepted risk" in ask(jan, "undo").message


def test_a_team_loses_the_name_and_keeps_its_members_goal_and_undo(jan):
    for team, member in (("Jan Jenkins crew", "ada"), ("jj7-crew", "ben"), ("Jenkins", "ben")):
        ask(jan, "edit_team", team=team, action="add", people=[member, "jj7"])
    ask(jan, "set_goal", text="no orphaned modules in Jan Jenkins crew by 2025-12-31")
    ask(jan, "edit_team", team="jj7-crew", action="add", people=["ada"])
    ask(jan, "set_availability", person="jj7", state="gone")
    erase(jan, "jj7")
    assert not re.search("(?i)jj7|jan jenkins", held(jan))
    assert ask(jan, "undo").reason.endswith("A change about [erased].")
    ask(jan, "undo")
    teams = {one.team: [who.person for who in one.members] for one in ask(jan, "list_teams").teams}
    assert teams == {"[erased] crew": ["ada"], "[erased] crew 2": ["ben"], "Jenkins": ["ben"]}
    assert "in [erased] crew by" in card(jan, "list_goals")


def test_undo_brings_back_a_replaced_answer_without_the_name(jan):
    ada = Caller("U0ADA", Role.ASKER, "ada")
    add_questions(
        jan.store, [Question(holder="ada", module="app:x", text="Why?", started_by="U0PAT")]
    )
    for text in ("Jan Jenkins set it up on 31 Jan.", "Nobody knows."):
        ask(jan, "answer_question", caller=ada, question="Q1", text=text)
    erase(jan, "jj7")
    assert "Jan Jenkins" not in held(jan)
    ask(jan, "undo", caller=ada)
    assert questions_of(jan.store)[0].answer == "[erased] set it up on 31 Jan."


def test_their_own_replaced_answer_goes_whoever_typed_it(jan):
    add_questions(
        jan.store, [Question(holder="jj7", module="app:x", text="Why?", started_by="U0PAT")]
    )
    for text in ("Their first words.", "Their second words."):
        ask(jan, "answer_question", question="Q1", text=text)
    assert "first words" in held(jan)
    erase(jan, "jj7")
    assert "words" not in held(jan)


def test_an_audience_outlasts_the_admin_who_set_it_and_a_login_like_its_repository(
    org, cli, tmp_path
):
    repo = Repo(tmp_path / "swift")
    for author in ("swift", "ada"):
        repo.pr(f"Jan {author} <{author}@users.noreply.github.com>", ["x/f.py"])
    sync_repos(org, repo)
    choose_link(org.store, JAN.id, "swift")
    admin = Caller(JAN.id, Role.ADMIN, "swift")
    ask(org, "set_audience", caller=admin, repos="swift", readers="planners")
    assert cli("erase", "swift", "--yes", "--confirm", "swift")[::2] == (0, "")
    assert [(one.kind, one.subject, one.value) for one in all_marks(org)] == [
        ("audience", "swift", "planners")
    ]


def test_a_correction_goes_only_if_it_is_about_nobody_else(jan):
    for people in (["jj7"], ["jj7", "ada"]):
        call = Call(tool="what_if_leaves", args={"people": people})
        add_correction(jan, "U0BEN", "what if Jan Jenkins goes?", [call], [*people, "ben"])
    erase(jan, "jj7")
    (left,) = corrections(jan)
    assert (left.question, left.calls[0].args) == ("what if [erased] goes?", {"people": ["ada"]})


def test_a_newcomer_with_no_commits_can_be_erased(jan, cli):
    ask(jan, "add_person", name="May Novak", team="Core")
    assert cli("erase", "May Novak", "--yes")[0] == 0
    assert "Novak" not in held(jan)


def test_others_text_in_the_history_loses_the_name_as_listed(org, cli, tmp_path):
    def texts():
        return str(org.facts.read(NODES))

    repo = Repo(tmp_path / "app")
    repo.pr("Jan Jenkins <jj7@users.noreply.github.com>", ["x/f.py"], "Their own title")
    files = {
        "x/g.py": "# HACK: this is broken, but Jan Jenkins needs it\nx = 1\n",
        "x/README.md": "# By Jan Jenkins\n\nYou must never deploy without Jan Jenkins, "
        + "ok " * 99,
    }
    repo.pr("ada", files, "Port the patch of Jan Jenkins")
    repo.pr("ada", ["x/f.py"], "Thank Jan for the fix")
    repo.pr("ada", ["x/f.py"], "Freeze on 31 Jan")
    sync_repos(org, repo)
    kept = ["[erased] needs it", "By [erased]", "deploy without [erased]", "patch of [erased]"]
    going, staying = cli("erase", "jj7", "--yes", "--dry-run")[1].split("\n\n")[1:3]
    assert "1 passage of the history\n      Their own title" in going
    assert cli("erase", "jj7", "--yes")[0] == 0
    assert [text for text in kept if text in staying and text in texts()] == kept
    assert not re.search("(?i)jenkins|jj7|their own", texts())

    (place,) = re.findall(r"(\w{6})  Thank Jan", cli("erase", "jj7", "--dry-run")[1])
    assert cli("erase", "jj7", "--yes", "--confirm", place)[0] == 0
    assert "Thank [erased] for the fix" in texts()
    assert "Freeze on 31 Jan" in texts()


def test_an_erasure_by_an_earlier_release_is_finished_by_running_it_again(jan, cli, repo):
    cli("ask", "team Jan Jenkins crew add ada")
    keys = [*map(jan.fingerprinter(), ["jj7", "jan jenkins", "jan", "jenkins"])]
    jan.memory.write(erasure.RECORD_ERASURE, naming={"keys": keys[:1], "phrases": keys})
    sync_repos(jan, repo)
    assert "was erased before" in cli("erase", "Jan Jenkins", "--yes")[1]
    assert "Jan Jenkins" not in held(jan) + cli("audit")[1]
    assert set(INNOCENT) < set(notes(jan))


def test_a_reply_that_comes_in_during_the_erasure_is_not_overwritten(jan, monkeypatch):
    add_questions(
        jan.store, [Question(holder="ada", module="app:x", text="Why?", answer="Jan Jenkins")]
    )
    stored, replies = erasure._stored, ["Jan Jenkins, and more."]

    def overtaken(change):
        if replies:
            ask(jan, "answer_question", question="Q1", text=replies.pop())
        return stored(change)

    monkeypatch.setattr(erasure, "_stored", overtaken)
    erase(jan, "jj7")
    assert questions_of(jan.store)[0].answer == "[erased], and more."


@pytest.mark.parametrize(
    "step",
    [
        "keystone_graph.memory.erasure._stored",
        "keystone_graph.ingest.erase.sync",
        "keystone_graph.db.trail.Trail.rewrite",
    ],
)
def test_an_erasure_that_was_cut_off_is_finished_by_the_same_command(jan, cli, step):
    cli("ask", "link jj7 for U0JAN")
    with patch(step, side_effect=KeystoneError("The disk is full.")):
        assert "The disk is full." in cli("erase", "Jenkins", "--yes")[2]
    assert cli("erase", "Jenkins", "--yes")[0] == 0
    assert "jj7" not in Snapshot(jan).directory.people
    assert not re.search("(?i)jj7|u0jan|jan jenkins", held(jan) + cli("audit")[1])


def test_a_backup_from_before_a_wipe_does_not_bring_them_back(jan, keystone, make_keystone, repo):
    backup = take_backup(keystone)
    empty(keystone.database)
    anew = make_keystone().org("acme")
    sync_repos(anew, repo)
    erase(anew, "jj7")
    assert restore_backup(keystone, backup, overwrite=True).erase_again == []
    sync_repos(anew, repo)
    assert "jj7" not in Snapshot(anew).directory.people
    assert not re.search("(?i)jj7|u0jan|jan jenkins", held(anew))


def test_an_address_that_is_only_on_their_merges_names_them_too(org, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.pr("Ada Lovelace <ada@users.noreply.github.com>", ["x/f.py"])
    repo.git("checkout", "-qb", "side")
    repo.pr("ben", ["x/f.py"])
    repo.git("checkout", "-q", "main")
    title = "Merge pull request #7 from ben/side"
    repo.git("merge", "--no-ff", "-m", title, "side", author="Ada Lovelace <me@home.example>")
    sync_repos(org, repo)
    ask(org, "note_finding", text="write to ME@home.example")
    erase(org, "ada")
    assert notes(org) == ["write to [erased]"]


def test_the_name_leaves_the_databases_files(cli, repo, tmp_path, monkeypatch):
    def stored():
        return b"".join(path.read_bytes() for path in tmp_path.glob("home/db/appendonlydir/*"))

    monkeypatch.delenv("FALKORDB_URL")
    cli("sync", repo.path)
    cli("ask", "whatif Jan Jenkins")
    cli("backup", "before.json")
    assert b"Jenkins" in stored()
    for command in (["erase", "jj7", "--yes"], ["restore", "before.json", "--overwrite"]):
        assert cli(*command)[0] == 0
        assert b"Jenkins" not in stored()
