import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.admin import kept_backups as kept
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Caller, Role
from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query
from keystone_graph.memory.backup import dump_memory
from keystone_graph.memory.links import all_links
from keystone_graph.memory.notes import NOTES, StoredNote
from keystone_graph.memory.questions import Question, add_questions, questions_of
from keystone_graph.memory.store import Conflict, Damaged
from tests.support.asking import ask, card, erase_from_org, sync_repos
from tests.support.repos import Repo
from tests.support.team import member

GARBLE = Query(
    "test", "", "MATCH (n) WHERE n.json IS NOT NULL SET n.json = replace(n.json, '1000', '9000')"
)


def note(id_, text="", **more):
    fields = {"author": "U1", "at": 0, "people": [], "modules": [], "apart": []}
    return StoredNote(id=id_, text=text, **fields | more)


def texts(org):
    return {one.id: one.text for one in org.store.all(NOTES)}


def elsewhere(work):
    """A transaction belongs to its thread."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.text(st.characters(codec="utf-8")))
def test_any_text_comes_back_as_it_was(org, text):
    org.store.put(NOTES, note(text, text))
    assert org.store.get(NOTES, text) == note(text, text)
    assert dump_memory(org).damaged() == []


def test_a_transaction_is_seen_by_itself_and_then_whole(org):
    org.store.put(NOTES, note("a"), note("b"))
    with org.store.transaction():
        org.store.delete(NOTES, note("a"))
        org.store.put(NOTES, note("b", "new"), note("c"))
        assert (texts(org), elsewhere(lambda: texts(org))) == (
            {"b": "new", "c": ""},
            {"a": "", "b": ""},
        )
    assert texts(org) == {"b": "new", "c": ""}


@pytest.mark.parametrize(
    "rival",
    [
        lambda store: store.put(NOTES, note("changed", "theirs")),
        lambda store: store.delete(NOTES, note("changed")),
        lambda store: store.put(NOTES, note("deleted", "theirs")),
        lambda store: store.put(NOTES, note("made", "theirs")),
        lambda store: store.put(NOTES, note("read", "theirs")),
    ],
)
def test_nothing_lands_if_a_record_that_it_rests_on_has_changed(org, rival):
    store, left = org.store, {}

    def work():
        with store.transaction():
            store.get(NOTES, "read")
            store.put(NOTES, note("changed", "mine"), note("made", "mine"))
            store.delete(NOTES, note("deleted"))
            elsewhere(lambda: rival(store))
            left.update(elsewhere(lambda: texts(org)))

    store.put(NOTES, *map(note, ("changed", "deleted", "read")))
    with pytest.raises(Conflict):
        work()
    assert texts(org) == left


@pytest.mark.parametrize("written", ["missing", "other"])
def test_nothing_lands_if_a_record_that_was_missing_has_been_made(org, written):
    def work():
        with org.store.transaction():
            assert org.store.get(NOTES, "missing") is None
            elsewhere(lambda: org.store.put(NOTES, note("missing", "theirs")))
            assert texts(org) == {}
            org.store.put(NOTES, note(written, "mine"))

    with pytest.raises(Conflict):
        work()
    assert texts(org) == {"missing": "theirs"}


def test_updates_at_once_are_all_kept(org):
    def add(letter):
        org.store.update(NOTES, "a", lambda now: note("a", now.text + letter))

    org.store.put(NOTES, note("a"))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, "abcdefghijklmnop"))
    assert sorted(texts(org)["a"]) == list("abcdefghijklmnop")


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("note_finding", {"text": "A note"}),
        ("set_availability", {"person": "ada", "state": "leaving"}),
        ("mark_module", {"module": "parser", "mark": "critical"}),
        ("link_person", {"person": "ada", "user": "U0ADA"}),
        ("subscribe_digest", {"channel": "C0ENG"}),
        ("succession_review", {"people": ["ada"]}),
    ],
)
def test_a_change_and_its_undo_record_are_one_write(world, monkeypatch, tool, args):
    write, written = Graph.write, []

    def watched(graph, query, **params):
        written.extend([set(params["created"])] if query.name == "write_records" else [])
        return write(graph, query, **params)

    monkeypatch.setattr(Graph, "write", watched)
    ask(world, tool, **args)
    (labels,) = written
    assert labels > {"Undo"}
    assert ask(world, "undo").message.startswith("Undone")


def test_changed_words_are_not_quoted_and_doctor_and_backups_name_them(world, keystone, cli, clock):
    id_ = ask(world, "note_finding", text="The vendor gets 1000 euros").note.id
    add_questions(
        world.store, [Question(holder="ada", module="shop:parser", text="?", answer="1000")]
    )
    kept.keep_backup(keystone)
    (whole,) = kept.kept_backups(keystone)
    world.memory.write(GARBLE)
    ask(world, "share_note", note=id_)  # a later change does not make it pass
    assert "9000" not in card(world, "recall") + card(world, "list_questions", plan="Q1")

    named = f"2 stored records failed the checksum: Note {id_} and Question 1."
    faults = [
        one["says"] for one in json.loads(cli("doctor", "--json")[1]) if one["status"] == "fault"
    ]
    assert named in faults
    code, said, errors = cli("backup", "now.json")
    assert (code, "Saved" in said, named in errors) == (1, True, True)
    for _ in range(keystone.config.serve.backups + 1):
        clock.now += 86400
        kept.keep_backup(keystone)
    assert whole in kept.kept_backups(keystone)

    ask(world, "delete_note", note=id_)
    ask(world, "withdraw_answer", question="Q1")
    assert dump_memory(world).damaged() == []


def test_no_undo_record_keeps_words_that_were_deleted_for_good(world):
    ada = member("ada")
    add_questions(
        world.store, [Question(holder="ada", module="shop:parser", text="?", started_by="U1")]
    )
    for text in ("First secret.", "Second secret."):
        ask(world, "answer_question", question="Q1", text=text)
    ask(world, "withdraw_answer", caller=ada, question="Q1")
    assert "secret" not in repr(dump_memory(world))
    assert "cannot be taken back" in ask(world, "undo").reason


def test_undo_gives_nobody_a_link_that_someone_else_has_taken_since(world):
    ask(world, "link_person", person="ada", user="U0ONE")
    ask(world, "link_person", caller=Caller("U0ONE", Role.ASKER, "ada"), remove=True)
    ask(world, "link_person", person="ada", user="U0TWO")
    assert "someone else" in ask(world, "undo", caller=Caller("U0ONE", Role.ASKER)).reason
    assert [link.user for link in all_links(world.store) if link.person] == ["U0TWO"]


def test_a_merged_person_is_read_by_todays_id_and_stays_stored_by_their_own(org, tmp_path):
    repo = Repo(tmp_path / "app")
    for author in ("ada", "ben") * 3:
        repo.pr(author, ["x/f.py"])
    sync_repos(org, repo)
    add_questions(org.store, [Question(holder="ben", module="app:x", text="?", started_by="U1")])
    ask(org, "merge_people", people=["ada", "ben"])
    ask(org, "answer_question", caller=member("ada"), question="Q1", text="Because.")
    assert ask(org, "recall").answers[0].writer.person == "ada"
    ask(org, "ask_follow_up", caller=Caller("U0PAT", Role.PLANNER), question="Q1", text="And?")
    assert [question.holder for question in questions_of(org.store)] == ["ben", "ben"]
    ask(org, "undo")
    assert ask(org, "recall").answers[0].writer.person == "ben"


def test_a_later_change_hides_no_damage_to_a_plan(world):
    ask(world, "succession_review", people=["ada"])
    ask(world, "add_task", plan="P1", person="ben", text="pay 1000 euros")
    world.memory.write(GARBLE)
    ask(world, "discard_plan", plan="P1")
    assert "Plan" in [record.label for record in dump_memory(world).damaged()]


def test_an_erasure_says_that_a_record_cannot_be_read(world):
    ask(world, "note_finding", text="A note")
    world.memory.write(Query("test", "", "MATCH (n:Note) SET n.json = '{' + n.json"))
    snapshot = Snapshot(world)
    with pytest.raises(Damaged, match="keystone doctor"):
        erase_from_org(snapshot, snapshot.directory.people["ada"])


def test_a_record_of_any_length_is_read_whole(org):
    wanted = {f"N{length}": "x" * length for length in range(1100)}
    org.store.put(NOTES, *(note(id_, text) for id_, text in wanted.items()))
    assert texts(org) == wanted
