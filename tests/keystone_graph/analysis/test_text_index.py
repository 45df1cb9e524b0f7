import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby

import pytest

from keystone_graph.access.viewer import TERMINAL, Viewer
from keystone_graph.analysis import text_index
from keystone_graph.analysis.scope import EVERYWHERE
from keystone_graph.analysis.search import Search
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.text_index import TextIndex, catch_up
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.query import Query
from keystone_graph.db.scratch import scratch_graph, swap_in
from keystone_graph.ingest.sync import sync
from tests.support.asking import ask, erase_from_org, sync_repos
from tests.support.graphs import give_new_revision
from tests.support.repos import Repo

SOCKETS = "The gateway drops idle sockets, so we retry."
SAME = "Quotas are checked twice, because of the auditors."


@pytest.fixture(scope="module")
def repos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("indexed")
    shop, vault = Repo(folder / "shop"), Repo(folder / "vault")
    shop.commit("bob", ["billing/charge.py"], f"Harden charges (#1)\n\n{SOCKETS}", 50)
    for number in range(2, 8):  # these tie in all but their time, and some in that too
        text = f"Tune quotas (#{number})\n\nQuotas went up to {number}, because of the load."
        shop.commit(("ada", "cy")[number % 2], ["billing/quota.py"], text, 40 - number // 2)
    guide = "".join(f"# Quotas\n\n{SAME}\n\n" for _ in range(3))
    shop.commit("ada", {"billing/README.md": guide}, "Write a guide (#8)", 5)
    shop.git("remote", "add", "origin", "https://github.com/acme/shop.git")
    vault.commit("dee", ["keys/turn.py"], "Turn keys (#1)\n\nThe gateway wants zqkumquat.", 9)
    return shop, vault


@pytest.fixture
def indexed(org, repos):
    sync_repos(org, *repos)
    catch_up(org)
    return org


@pytest.fixture
def added(monkeypatch):
    """The ids of the texts that are indexed from here on."""
    ids, add = [], text_index._add
    monkeypatch.setattr(text_index, "_add", lambda db, row: (ids.append(row["id"]), add(db, row)))
    return ids


def quotes(org, text):
    return [one.text for one in ask(org, "explain", text=text).passages]


def files(org):
    return sorted(org.folder.glob("search/*"))


def stored(org):
    return b"".join(file.read_bytes() for file in files(org))


def update(org, cypher):
    """As a sync that changes the graph in place."""
    org.facts.write(Query("", "", cypher))
    give_new_revision(org.facts)


def reverse_node_ids(org):
    def read(cypher):
        return org.facts.read(Query("", "", cypher))

    nodes = read("MATCH (n) RETURN id(n) AS id, labels(n)[0] AS label, properties(n) AS fields")
    nodes.sort(key=lambda node: -node["id"])
    now = {node["id"]: at for at, node in enumerate(nodes)}
    for fields in (node["fields"] for node in nodes if node["label"] == "File"):
        fields["changes"] = ",".join(str(now[int(one)]) for one in fields["changes"].split(","))
    edges = read(
        "MATCH (a)-[e]->(b) RETURN id(a) AS a, id(b) AS b, type(e) AS label,"
        " properties(e) AS fields"
    )
    with scratch_graph(org.facts) as graph:
        with BulkLoader(graph) as bulk:
            for add, rows in ((bulk.add_nodes, nodes), (bulk.add_edges, edges[::-1])):
                for (label, names), alike in groupby(rows, lambda r: (r["label"], [*r["fields"]])):
                    cells = [
                        [*(now[r[e]] for e in "ab" if e in r), *r["fields"].values()] for r in alike
                    ]
                    add(label, names, cells)
        swap_in(graph, org.facts)


def test_only_a_search_makes_it_and_only_its_owner_reads_it(org, repos):
    sync_repos(org, *repos)
    ask(org, "who_knows", topic="billing")
    ask(org, "explain", text="billing/charge.py")
    assert files(org) == []
    assert quotes(org, "idle sockets") == [SOCKETS]
    assert [stat.S_IMODE(file.stat().st_mode) for file in files(org)] == [0o600]


def test_only_a_changed_text_is_read_again(indexed, added, monkeypatch):
    monkeypatch.setattr(text_index, "NODES_AT_ONCE", 3)
    update(indexed, "MATCH (n:PR {id: 'shop#1'}) SET n.text = 'Pigeons are slow.', n.digest = 7")
    assert quotes(indexed, "pigeons") == ["Pigeons are slow."]
    assert Search(Snapshot(indexed, TERMINAL), "pigeons sockets").words(written=False) == [
        "sockets"
    ]
    assert added == ["shop#1"]


def test_other_node_ids_index_nothing_and_change_no_answer(indexed, added):
    def answers():
        texts = ("quotas load", "quotas auditors", "billing/quota.py", "shop:billing", "gateway")
        found = [ask(indexed, "explain", text=text).passages for text in texts]
        assert all(found)
        people = ask(indexed, "who_knows", topic="tune quotas").people
        return found, [(one.person, one.evidence) for one in people]

    before = answers()
    reverse_node_ids(indexed)
    give_new_revision(indexed.facts)
    assert answers() == before
    assert added == []


def test_a_graph_without_digests_is_searched(indexed):
    update(indexed, "MATCH (n) SET n.digest = NULL")
    assert quotes(indexed, "idle sockets") == [SOCKETS]
    update(indexed, "MATCH (n:PR {id: 'shop#1'}) SET n.text = 'Pigeons are slow.'")
    assert quotes(indexed, "pigeons") == ["Pigeons are slow."]


def test_a_catch_up_that_meets_a_sync_is_done_again(org, repos, monkeypatch):
    sync_repos(org, *repos)
    add, changes = text_index._add, ["SET n.text = 'Pigeons are slow.', n.digest = 7"]

    def meet(db, row):
        if changes:
            update(org, f"MATCH (n:PR {{id: 'shop#1'}}) {changes.pop()}")
        add(db, row)

    monkeypatch.setattr(text_index, "_add", meet)
    assert quotes(org, "pigeons") == ["Pigeons are slow."]


def test_a_catch_up_that_is_stopped_goes_on_later(org, repos, added, monkeypatch):
    sync_repos(org, *repos)
    monkeypatch.setattr(text_index, "NODES_AT_ONCE", 1)
    catch_up(org, stopping=lambda: len(added) > 2)
    assert len(added) == 3
    assert quotes(org, "idle sockets") == [SOCKETS]
    assert len(added) == len(set(added))


@pytest.mark.parametrize("damage", [lambda data: b"rubbish" * 999, lambda data: data[:5000], None])
def test_many_askers_make_a_lost_or_damaged_file_once(indexed, added, damage):
    (file,) = files(indexed)
    for times in range(1, 21):  # one round seldom meets a race
        if damage:
            file.write_bytes(damage(file.read_bytes()))
        else:
            shutil.rmtree(file.parent)
        with ThreadPoolExecutor(6) as pool:
            [*pool.map(catch_up, [indexed] * 6)]
        assert quotes(indexed, "idle sockets") == [SOCKETS]
        assert added.count("shop#1") == times


def test_a_long_wait_and_a_folder_that_cannot_be_made_are_explained(indexed, monkeypatch):
    monkeypatch.setattr(text_index, "WAIT_SECONDS", 0)
    (file,) = files(indexed)
    other = sqlite3.connect(file)
    other.execute("BEGIN EXCLUSIVE")
    with pytest.raises(KeystoneError, match="still being built"):
        quotes(indexed, "idle sockets")
    other.close()
    shutil.rmtree(file.parent)
    file.parent.touch()
    with pytest.raises(KeystoneError, match="Cannot keep the search index"):
        quotes(indexed, "idle sockets")


def test_an_erasure_reaches_every_replica(indexed, tmp_path):
    replica = replace(indexed, home=tmp_path / "replica")
    catch_up(replica)
    assert b"socket" in stored(replica)
    erase_from_org(Snapshot(indexed), Snapshot(indexed).directory.people["bob"])
    assert files(indexed) == []
    catch_up(replica)
    assert b"socket" not in stored(replica)
    assert b"quota" in stored(replica)


def test_the_words_of_what_has_gone_leave_the_file(indexed, tmp_path):
    assert b"zqkumquat" in stored(indexed)
    update(indexed, "MATCH (n:PR {id: 'vault#1'}) DETACH DELETE n")
    catch_up(indexed)
    assert b"kumquat" not in stored(indexed)
    assert quotes(indexed, "idle sockets") == [SOCKETS]

    replica = replace(indexed, home=tmp_path / "replica")
    catch_up(replica)
    sync(indexed, forget=["shop", "vault"])
    catch_up(replica)
    assert files(indexed) == files(replica) == []


def test_a_withheld_text_is_neither_counted_nor_found(make_keystone, repos):
    audiences = zip(repos, (["everyone"], ["planners"]), strict=True)
    sources = [{"location": str(repo.path), "audience": readers} for repo, readers in audiences]
    org = make_keystone({"orgs": {"acme": {"sources": sources}}}).org("acme")
    sync(org)
    for role, texts in ((Role.ASKER, 1), (Role.PLANNER, 2)):
        snapshot = Snapshot(org, Viewer(Caller("U1", role), Audience.PRIVATE))
        for changes_only in (False, True):
            search = Search(snapshot, "gateway zqkumquat", changes_only=changes_only)
            assert len(search.words(written=True)) == len(search.nodes(EVERYWHERE, 9)) == texts


def test_no_word_is_syntax(indexed):
    index = TextIndex(Snapshot(indexed), changes_only=True)
    for word in ("NOT", "AND", "quo*", '"', "text:", "(", "^"):
        assert index.count(word) == 0
