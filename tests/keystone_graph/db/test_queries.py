import re

from bench.servers import eventually
from bot.cli.reference import declared_queries
from keystone_graph.db.query import Query

UNFINISHED = Query("", "", "CALL db.indexes() YIELD status WHERE status <> 'OPERATIONAL' RETURN 1")


def test_every_query_has_its_own_name():
    names = [query.name for query in declared_queries()]
    assert len(names) == len(set(names))


def test_a_query_that_names_a_person_or_module_starts_from_the_index(world):
    """The planner prefers any other filtered label, and then scans it once for every row."""
    eventually(lambda: not world.facts.read(UNFINISHED))
    scanning = {}
    for query in declared_queries():
        if re.search(r":(Module|Person) \{id:", query.cypher):
            lists = re.findall(r"(?:UNWIND |IN |size\()\$(\w+)", query.cypher)
            names = set(re.findall(r"\$(\w+)", query.cypher))
            values = " ".join(f"{name}={[] if name in lists else 1}" for name in names)
            plan = world.database.command(
                "GRAPH.EXPLAIN", world.facts.name, f"CYPHER {values} {query.cypher}"
            )
            scanning[query.name] = bool(
                re.search(r"Label Scan \| \(\S+:(Module|Person)", str(plan))
            )
    assert len(scanning) > 15
    assert [name for name, scans in scanning.items() if scans] == []
