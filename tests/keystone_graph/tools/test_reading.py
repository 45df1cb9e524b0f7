import pytest

from bot.cards.render import render
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Caller, Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.memory.availability import Absence, set_absence
from keystone_graph.tools.catalog import calls
from keystone_graph.tools.catalog.calls import BadCall
from tests.support.asking import ask, result, sync_repos
from tests.support.repos import Repo


def test_a_what_if_cites_the_rows_that_it_was_made_from(world):
    answer = result(world, "what_if_leaves", people=["Ada Lovelace"])
    (lost,) = answer.data.modules
    assert (lost.module, lost.dependents, lost.successors[0].person) == ("shop:parser", 2, "ben")
    rows = [who for one in answer.data.losses for who in one.leavers + one.successors]
    cited = {one.id for who in rows for one in who.evidence}
    assert cited == {one.id for one in answer.sources}
    assert all(
        one.url == f"https://github.com/acme/{one.id.replace('#', '/pull/')}"
        for one in answer.sources
    )
    edges = {(edge.source, edge.type, edge.target) for edge in answer.path.edges}
    first = lost.leavers[0].evidence[0].id
    assert {("ada", "AUTHORED", first), (first, "TOUCHES", "shop:parser")} <= edges


def test_unknown_names_get_near_matches_and_nothing_is_guessed(world):
    unknown = result(world, "what_if_leaves", people=["Ada Lovelase"])
    assert (unknown.outcome, unknown.data.choices[0].id) == ("unknown_entity", "ada")
    assert ask(world, "module_risk", module="billling").choices[0].id == "shop:billing"
    assert ask(world, "risk_scan", repo="shpo").choices[0].id == "shop"
    assert ask(world, "who_knows", topic="') MATCH (n) DELETE n // \0 | -@{").choices == []
    with pytest.raises(BadCall, match="people"):
        ask(world, "what_if_leaves", people=[])


def test_me_is_the_caller(world):
    assert ask(
        world, "what_if_leaves", caller=Caller("U1", Role.ASKER, "ada"), people=["me"]
    ).modules
    with pytest.raises(KeystoneError, match="/keystone link"):
        ask(world, "what_if_leaves", people=["me"])


@pytest.mark.parametrize(
    "asked", ["shop:billing", "Billing/", "shop/billing", "billing/invoice1.py", "invoice1.py"]
)
def test_a_module_by_any_of_its_names(world, asked):
    assert ask(world, "who_knows", topic=asked).modules == ["shop:billing"]


def test_a_topic_is_found_in_titles(world):
    topic = ask(world, "who_knows", topic="the retries in the tokenizer")
    assert (topic.people[0].person, topic.matched_changes) == ("ada", 7)
    assert all("retry" in one.title for one in topic.relied_on)
    assert result(world, "who_knows", topic="retries", repo="web").outcome == "unknown_entity"


def test_a_topic_is_not_said_to_be_known_by_a_word_that_nobody_wrote(world):
    card = render([result(world, "who_knows", topic="quantum tokenizer retries")])
    assert card.text.startswith("Ada Lovelace holds the most of “tokenizer retries”")
    assert "No change mentions “quantum”" in card.blocks[1]["text"]["text"]


def test_the_risk_scan_and_its_two_flags(world):
    risks = {one.module: one for one in ask(world, "risk_scan").modules}
    assert {
        module: (one.status, one.undocumented, one.absent_owners) for module, one in risks.items()
    } == {
        "shop:parser": ("single", True, []),
        "shop:billing": ("single", False, []),
        "shop:legacy": ("orphaned", False, ["Olga Petrova"]),
        "web:app": ("single", True, []),
    }
    assert [one.module for one in ask(world, "risk_scan", repo="web").modules] == ["web:app"]


def test_keystones_agree_with_their_what_ifs(world):
    keystones = ask(world, "keystones").people
    assert {one.person for one in keystones} == {"ada", "ben", "cy"}
    for one in keystones:
        what_if = ask(world, "what_if_leaves", people=[one.person])
        assert one.modules[0].module == what_if.losses[0].module
        assert {it.module for it in one.modules} <= {it.module for it in what_if.losses}
        assert one.orphaned + one.fragile == len(what_if.modules)


def test_someone_who_is_gone_retains_nothing_and_is_not_named(world):
    set_absence(world.store, "ben", Absence("ben", "gone"))
    (lost,) = ask(world, "what_if_leaves", people=["ada"]).modules
    assert lost.status == "orphaned"
    assert "ben" not in [one.person for one in lost.successors]
    assert ask(world, "what_if_leaves", people=["ben"]).modules[0].retained_before == 1


def test_find_map_and_path(world):
    assert [one.module for one in ask(world, "find_modules", text="ill").modules] == [
        "shop:billing"
    ]
    clusters = {one.name: one for one in ask(world, "knowledge_map").clusters}
    assert clusters["shop:billing"].holders[0].person == "ben"
    assert {"ada", "ben"} <= {one.person for one in ask(world, "knowledge_map").bridges}
    chain = ask(world, "path_between", start="sam1", end="Ada").nodes
    assert [node.id for node in chain] == ["sam1", "web:app", "cy", "shop:search", "ada"]
    assert result(world, "path_between", start="olga", end="ada").outcome == "not_in_graph"


def test_the_blast_radius_follows_chains_for_three_hops(org, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.pr("al", {f"m{n}/code.py": f"\nimport m{n - 1}.code\n" for n in range(5)})
    sync_repos(org, repo)
    dependents = ask(org, "blast_radius", module="m0").dependents
    assert [(one.module, one.hops) for one in dependents] == [(f"app:m{n}", n) for n in (1, 2, 3)]
    last = dependents[-1]
    assert (last.chain[1], last.file, last.line, last.holder.person) == (
        "app:m2",
        "m3/code.py",
        2,
        "al",
    )
    importance = {id_: one.importance for id_, one in Snapshot(org).directory.modules.items()}
    assert importance["app:m0"] > importance["app:m3"] > importance["app:m4"]


def test_an_answer_never_mixes_two_builds(world, tmp_path, monkeypatch):
    other, run = Repo(tmp_path / "other"), calls._run
    other.pr("zed", ["z/f"])

    def sync_meanwhile(*args):
        data = run(*args)
        sync_repos(world, other)
        return data

    monkeypatch.setattr(calls, "_run", sync_meanwhile)
    assert "other" in ask(world, "overview").repos


def test_find_falls_back_on_words_in_file_names(world):
    assert [one.module for one in ask(world, "find_modules", text="invoice 3").modules] == [
        "shop:billing"
    ]
