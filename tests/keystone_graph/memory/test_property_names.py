import re

from bench.servers import OutsideServer
from bot.cli.reference import declared_queries
from keystone_graph.db.database import Database
from keystone_graph.memory.backup import dump_memory, replace_memory
from keystone_graph.memory.org import Org
from keystone_graph.memory.questions import Question, add_questions, questions_of

OF_OTHER_GRAPHS = ("derive_", "append_entry")


def plan_every_write(org):
    """As the server does when a query arrives, before its turn to write has come."""
    for query in declared_queries():
        creates = re.search(r"\b(CREATE|MERGE) \(", query.cypher)
        if creates and not query.name.startswith(OF_OTHER_GRAPHS):
            nulls = " ".join(f"{name}=null" for name in {*re.findall(r"\$(\w+)", query.cypher)})
            org.database.command("GRAPH.EXPLAIN", org.memory.name, f"CYPHER {nulls} {query.cypher}")


def test_a_write_that_overtakes_another_is_the_same_after_a_restart(tmp_path):
    with OutsideServer(tmp_path / "server") as server, Database(tmp_path, server.url) as database:
        new, restored = (Org(name, database, tmp_path) for name in ("new", "restored"))
        assert questions_of(new) == []
        replace_memory(restored, dump_memory(new))
        asked = [Question(holder="ada", module="shop:parser", text="Why?")]
        for org in (new, restored):
            plan_every_write(org)
            stored = add_questions(org, asked)
        server.kill()
        server.start()
        assert questions_of(new) == questions_of(restored) == stored
