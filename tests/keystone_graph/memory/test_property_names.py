import re

from bench.servers import OutsideServer
from bot.cli.reference import declared_queries
from keystone_graph.db.database import Database, Graph
from keystone_graph.db.keys import Keys
from keystone_graph.db.trail import Trail
from keystone_graph.memory.backup import dump_memory, replace_memory
from keystone_graph.memory.org import Org
from keystone_graph.memory.questions import Question, add_questions, questions_of

OF_OTHER_GRAPHS = ("derive_", "append_entry")


def plan(graph, query):
    """As the server does when a query arrives, before its turn to write has come."""
    if re.search(r"\b(CREATE|MERGE) \(", query.cypher):
        nulls = " ".join(f"{name}=null" for name in {*re.findall(r"\$(\w+)", query.cypher)})
        graph.database.command("GRAPH.EXPLAIN", graph.name, f"CYPHER {nulls} {query.cypher}")


def test_a_write_that_overtakes_another_is_the_same_after_a_restart(tmp_path):
    with OutsideServer(tmp_path / "server") as server, Database(tmp_path, server.url) as database:
        new, restored = (Org(name, database, tmp_path) for name in ("new", "restored"))
        assert questions_of(new.store) == []
        replace_memory(restored, dump_memory(new))
        asked = [Question(holder="ada", module="shop:parser", text="Why?")]
        for org in (new, restored):
            for query in declared_queries():
                if not query.name.startswith(OF_OTHER_GRAPHS):
                    plan(org.memory, query)
            stored = add_questions(org.store, asked)
        server.kill()
        server.start()
        assert questions_of(new.store) == questions_of(restored.store) == stored


def test_the_first_keys_and_audit_lines_may_overtake_each_other_too(tmp_path, monkeypatch):
    write = Graph.write

    def overtaking(graph, query, **params):
        graph.database.command("GRAPH.QUERY", graph.name, "RETURN 1")
        plan(graph, query)
        return write(graph, query, **params)

    monkeypatch.setattr(Graph, "write", overtaking)
    with OutsideServer(tmp_path / "server") as server, Database(tmp_path, server.url) as database:
        Keys(database).put("name", "value")
        Trail(database).append("line", 0, "")
        server.kill()
        server.start()
        assert (Keys(database).get("name"), [*Trail(database).lines()]) == ("value", ["line"])
