import re
from pathlib import Path

from bot.cli.reference import declared_queries
from keystone_graph.db.schema import FACTS_LABELS, MEMORY_LABELS, SHARED_LABELS

ARCHITECTURE = Path(__file__).parents[3] / "docs" / "architecture.md"


def test_every_stored_label_is_in_the_schema_and_so_says_how_it_is_erased():
    queries = (query for query in declared_queries() if not query.name.startswith("format_1"))
    used = {label for query in queries for label in re.findall(r"\(\w*:(\w+)", query.cypher)}
    own_queries = {name for name, label in MEMORY_LABELS.items() if not label.key}
    assert used - FACTS_LABELS.keys() - SHARED_LABELS.keys() - {"Label"} == own_queries


def test_a_sync_stores_no_other_label(world):
    _, rows, _ = world.database.command("GRAPH.RO_QUERY", world.facts.name, "CALL db.labels()")
    assert {"Person", "PR"} <= {label for (label,) in rows} <= FACTS_LABELS.keys()


def test_the_architecture_page_names_every_label():
    page = ARCHITECTURE.read_text("utf-8")
    assert [label for label in MEMORY_LABELS if f"`{label}`" not in page] == []
