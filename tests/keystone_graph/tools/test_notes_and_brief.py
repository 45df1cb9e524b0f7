import pytest

from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Call
from keystone_graph.tools.catalog.calls import call_tool
from tests.support.asking import ask, result, sync_repos
from tests.support.repos import Repo

AUTHOR, OTHER = Caller("U1", Role.ASKER), Caller("U2", Role.ASKER)
PLANNER = Caller("U3", Role.PLANNER)


def recalled(org, caller, audience=Audience.PRIVATE, **args):
    data = ask(org, "recall", caller=caller, audience=audience, **args)
    return [note.text for note in getattr(data, "notes", [])]


def test_a_note_is_private_until_shared_and_can_be_deleted(world):
    text = "Ada says the parser hates tabs"
    kept = result(world, "note_finding", AUTHOR, Audience.CHANNEL, text=text)
    note = kept.data.note
    assert (kept.private, note.people[0].person, note.modules) == (True, "ada", ["shop:parser"])
    ask(world, "note_finding", caller=AUTHOR, text=text)
    assert recalled(world, AUTHOR) == recalled(world, PLANNER, topic="Lovelace") == [text]
    assert recalled(world, OTHER) == recalled(world, AUTHOR, topic="billing") == []
    assert (
        recalled(world, AUTHOR, Audience.CHANNEL) == recalled(world, AUTHOR, Audience.SHARED) == []
    )
    for tool in ("share_note", "delete_note"):
        with pytest.raises(KeystoneError, match="no note"):
            ask(world, tool, caller=OTHER, note=note.id)
    ask(world, "share_note", caller=AUTHOR, note=note.id)
    assert recalled(world, OTHER, Audience.CHANNEL, topic="tab") == [text]
    ask(world, "delete_note", caller=AUTHOR, note=note.id)
    assert recalled(world, AUTHOR) == []


def test_a_note_follows_a_move_a_split_and_a_merged_alias(org, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit("Al Old <old@x.io>", ["core/f"])
    sync_repos(org, repo)
    ask(org, "note_finding", text="Al Old wrote core in a hurry")
    repo.move("ben", "core", "lib")
    repo.commit("al", {"lib/part/g": "", ".mailmap": "Al <al@users.noreply.github.com> <old@x.io>"})
    sync_repos(org, repo)
    (note,) = ask(org, "recall", topic="al").notes
    assert (note.people[0].person, note.modules) == ("al", ["app:lib", "app:lib/part"])


def test_the_brief_of_a_person(world):
    ask(world, "note_finding", caller=AUTHOR, text="In billing, invoices should never be deleted")
    answer = result(world, "handover_brief", PLANNER, Audience.CHANNEL, subject="ben")
    (billing,) = answer.data.modules
    assert (answer.private, billing.successor.person, billing.sole_file_count) == (True, "dee", 9)
    assert len(billing.read_first) == 5
    assert len(billing.documents) == 2
    rule = billing.written[0]
    assert (rule.strength, rule.url[-28:]) == ("must", "billing/README.md?plain=1#L3")
    assert "make invoices" in [one.text for one in billing.written if one.kind == "command"]
    assert ["even rounding" in question for question in billing.questions] == [True]
    shared = ask(world, "handover_brief", caller=PLANNER, audience=Audience.SHARED, subject="ben")
    assert [one.title for one in shared.modules[0].documents] == ["billing/README.md"]
    with pytest.raises(Refused):
        ask(world, "handover_brief", caller=OTHER, subject="ben")


def test_a_source_that_fails_is_named_and_spoils_nothing(world):
    class Wiki:
        name = "the wiki"

        def read(self, viewer):
            raise TimeoutError

    call = Call(tool="handover_brief", args={"subject": "parser"})
    brief = call_tool(Context(world, TERMINAL, written_sources=(Wiki(),)), call).data
    (parser,) = brief.modules
    assert (brief.failed_sources, parser.holder.person) == (["the wiki"], "ada")
    assert set(parser.dependents) == {"shop:billing", "web:app"}
    assert any("the hang come about" in question for question in parser.questions)
