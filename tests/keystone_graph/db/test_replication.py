import pytest

from bench.servers import DURABLE, OutsideServer, eventually
from keystone_graph.base.errors import DatabaseDown
from tests.support.asking import ask, sync_repos


def test_a_replica_gets_the_sync_and_the_notes_and_can_take_over(
    make_keystone, world_repos, tmp_path
):
    def answers(org):
        return [
            ask(org, "what_if_leaves", people=["ada"]),
            ask(org, "who_knows", topic="retry logic"),  # by the text index
            ask(org, "recall"),
        ]

    prompt = [*DURABLE, "--repl-diskless-sync-delay", "0"]
    with OutsideServer(tmp_path / "a", prompt) as first, OutsideServer(tmp_path / "b") as second:
        primary, replica = (make_keystone(falkordb_url=one.url) for one in (first, second))
        replica.database.command("REPLICAOF", "127.0.0.1", first.port)
        eventually(lambda: replica.database.command("INFO")["master_link_status"] == "up")

        sync_repos(primary.org("acme"), *world_repos)
        ask(primary.org("acme"), "note_finding", text="Before the failover")
        primary.database.command("SET", "end", 1)
        eventually(lambda: replica.database.command("GET", "end"))
        expected = answers(primary.org("acme"))
        assert replica.database.graph_names() == ["ks_acme", "ksmem_acme"]
        with pytest.raises(DatabaseDown, match="that it is the primary"):
            ask(replica.org("acme"), "note_finding", text="Too early")

        first.kill()
        replica.database.command("REPLICAOF", "NO", "ONE")
        assert answers(replica.org("acme")) == expected
        ask(replica.org("acme"), "note_finding", text="After it")
        assert ask(replica.org("acme"), "recall").total == 2
