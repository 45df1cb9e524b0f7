import pytest

from bot.admin.doctor.database import check_database
from keystone_graph.db.database import Database


@pytest.mark.parametrize(("version", "untried"), [(42201, 0), (60000, 1)])
def test_falkordb_6_is_called_untried(keystone, monkeypatch, version, untried):
    """A real server, which gives another number."""
    command = Database.command

    def answer(database, name, *arguments, **options):
        reply = command(database, name, *arguments, **options)
        if name == "INFO":
            (graph,) = (module for module in reply["modules"] if module["name"] == "graph")
            graph["ver"] = version
        return reply

    monkeypatch.setattr(Database, "command", answer)
    said = [result.says for result in check_database(keystone)]
    assert sum("untried on FalkorDB 6" in line for line in said) == untried
