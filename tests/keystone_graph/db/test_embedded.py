import os
import random
import shutil
import signal
import stat
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import redis

from bench.servers import eventually
from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db import watchdog
from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.database import Database
from keystone_graph.db.joining import embedded_starting
from keystone_graph.db.query import Query
from keystone_graph.db.scratch import scratch_graph, swap_in

ADD = Query("add", "", "CREATE (:Note {n: $n})")
NOTES = Query("notes", "", "MATCH (note:Note) RETURN note.n AS n ORDER BY n")
CLIENT = """
import sys
from pathlib import Path
from keystone_graph.db.database import Database
database = Database(Path(sys.argv[1]))
database.command("INCR", "joined")
print(database.command("INFO")["process_id"], flush=True)
sys.stdin.read()
"""


def notes(graph):
    return [row["n"] for row in graph.read(NOTES)]


def is_unheld(lock):
    with lock.open() as file:
        return watchdog.try_lock(file.fileno())


def is_running(process):
    with suppress(ProcessLookupError):
        os.kill(process, 0)
        return True
    return False


def kill_server(database, home):
    """Waits until it is wholly gone: its sockets can outlive its lock by a moment."""
    server = database.command("INFO")["process_id"]
    os.kill(server, signal.SIGKILL)
    eventually(lambda: is_unheld(home / "db/server.lock") and not is_running(server))


def test_a_server_that_was_started_early_is_joined(tmp_path):
    with embedded_starting(tmp_path):
        assert not is_unheld(tmp_path / "db/server.lock")
        with embedded_starting(tmp_path), Database(tmp_path) as database:
            assert database.command("PING")
    assert (tmp_path / "db/server.log").read_text().count("Redis is starting") == 1


def test_an_early_start_leaves_its_fault_to_the_database(tmp_path):
    (home := tmp_path / "file").touch()
    with embedded_starting(home), pytest.raises(DatabaseDown, match="Cannot keep data"):
        Database(home)


def test_processes_share_one_server_which_stops_after_the_last_is_killed(tmp_path):
    command = [sys.executable, "-c", CLIENT, tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    first, *others = [subprocess.Popen(command, **pipes) for _ in range(3)]
    servers = {int(client.stdout.readline()) for client in (first, *others)}
    first.communicate()
    with Database(tmp_path) as database:
        assert servers == {database.command("INFO")["process_id"]}

    for client in others:
        client.kill()
        client.communicate()
    eventually(lambda: is_unheld(tmp_path / "db/keeper.lock"))
    assert is_unheld(tmp_path / "db/server.lock")
    with Database(tmp_path) as database:
        assert database.command("GET", "joined") == "3"


def test_no_acknowledged_write_is_lost_or_doubled_when_the_server_is_killed(tmp_path):
    acknowledged, done = [], threading.Event()

    def keep_writing(graph):
        for n in range(100_000):
            try:
                graph.write(ADD, n=n)
                acknowledged.append(n)
            except DatabaseDown:
                pass
            if done.is_set():
                return

    with Database(tmp_path) as database:
        writer = threading.Thread(target=keep_writing, args=(database.graph("g"),))
        writer.start()
        for _ in range(3):
            aim = len(acknowledged) + 15
            eventually(lambda aim=aim: len(acknowledged) > aim)
            os.kill(database.command("INFO")["process_id"], signal.SIGKILL)
        eventually(lambda: len(acknowledged) > aim + 15)
        done.set()
        writer.join()
        stored = notes(database.graph("g"))
    assert set(acknowledged) <= set(stored)
    assert len(stored) == len(set(stored))


@pytest.mark.parametrize("compacted", [False, True])
def test_a_swapped_graph_and_later_writes_to_it_survive_a_kill(tmp_path, compacted):
    with Database(tmp_path) as database:
        live = database.graph("live")
        live.write(ADD, n=0)
        with scratch_graph(live) as scratch:
            with BulkLoader(scratch) as loader:
                loader.add_nodes("Note", ["n"], [[1], [2]])
            swap_in(scratch, live)
        if compacted:
            database.command("BGREWRITEAOF")
            eventually(lambda: not database.command("INFO")["aof_rewrite_in_progress"])
        live.write(ADD, n=3)
        kill_server(database, tmp_path)
        assert notes(live) == [1, 2, 3]
        assert database.graph_names() == ["live"]


def test_a_write_torn_by_a_crash_does_not_stop_the_restart(tmp_path):
    with Database(tmp_path) as database:
        database.graph("g").write(ADD, n=1)
        kill_server(database, tmp_path)
        with next(tmp_path.glob("db/*/*.incr.aof")).open("ab") as log:
            log.write(b"*3\r\n$12\r\nGRAPH.EF")
        assert notes(database.graph("g")) == [1]


@pytest.mark.parametrize("name", ["x" * 200, "a \"b\" 'c' $HOME #?%41\n日本"], ids=["long", "odd"])
def test_any_folder_name_works_and_the_socket_is_private(tmp_path, name):
    with Database(tmp_path / name) as database:
        database.graph("g").write(ADD, n=1)
        assert notes(database.graph("g")) == [1]
        settings = database.command("CONFIG GET", "unixsocket", "port")
        assert settings["port"] == "0"
        assert stat.S_IMODE(Path(settings["unixsocket"]).stat().st_mode) == 0o600


def test_a_wiped_home_starts_empty_while_the_old_server_still_runs(tmp_path):
    with Database(tmp_path / "home") as database:
        database.graph("g").write(ADD, n=1)
    shutil.rmtree(tmp_path / "home")
    with Database(tmp_path / "home") as database:
        assert database.graph_names() == []


def test_without_the_binary_the_message_says_to_use_a_server(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "falkordb_bin", None)
    with pytest.raises(DatabaseDown, match=r"no embedded FalkorDB.*FALKORDB_URL"):
        Database(tmp_path)


def test_a_server_that_cannot_start_is_explained_from_its_log(tmp_path, monkeypatch):
    monkeypatch.setattr("falkordb_bin.get_falkordb_module", lambda: "/missing.so")
    with pytest.raises(DatabaseDown, match=r"did not start.*missing\.so"):
        Database(tmp_path)

    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=0))
    with pytest.raises(DatabaseDown, match="is full"):
        Database(tmp_path)


def test_a_home_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DatabaseDown, match="Set KEYSTONE_HOME"):
        Database(tmp_path / "file")


WRITES = (
    "CREATE (:L{n} {{p{n}: {n}}})-[:T{n} {{e{n}: 1}}]->(:Note {{n: {n}}})",
    "MATCH (note:Note) SET note.s{n} = note.n",
    "MATCH (note:Note) WITH note ORDER BY note.n LIMIT 1 DETACH DELETE note",
    "MATCH ()-[edge]->() SET edge.s{n} = {n}",
    # These change nothing, yet teach the server a name.
    "MATCH (none:Missing) CREATE (:L{n} {{p{n}: 1}})",
    "MATCH (none:Missing) MERGE (:L{n} {{p{n}: 1}})",
    "MATCH (note:Note) SET note.p{n} = null",
    # This one fails after it has written.
    "CREATE (:L{n} {{p{n}: 1}})-[:T{n}]->(:Note) WITH 1 AS one RETURN one / 0",
)
EVERYTHING = Query(
    "everything",
    "",
    "MATCH (a) OPTIONAL MATCH (a)-[e]->(b) "
    "RETURN id(a), labels(a), properties(a), type(e), properties(e), id(b) ORDER BY id(a), id(b)",
)


@pytest.mark.parametrize("seed", range(3))
def test_idle_and_failed_writes_leave_the_log_true(tmp_path, seed):
    chance = random.Random(seed)
    with Database(tmp_path) as database:
        graph = database.graph("g")
        for n, cypher in enumerate([*chance.sample(WRITES * 3, len(WRITES) * 3), *WRITES[:2]]):
            with suppress(redis.ResponseError):
                graph.write(Query("write", "", cypher.format(n=n)))
        before = graph.read(EVERYTHING)
        kill_server(database, tmp_path)
        assert len(before) > 2
        assert graph.read(EVERYTHING) == before


def test_what_was_deleted_after_the_graph_grew_stays_deleted_after_a_restart(tmp_path):
    fill = Query("fill", "", "UNWIND range(1, $n) AS n CREATE (:Other)")
    delete = Query("delete", "", "MATCH (note:Note {n: 1}) DELETE note")
    with Database(tmp_path) as database:
        graphs = {n: database.graph(f"g{n}") for n in (*range(1020, 1025), 20_000)}
        for n, graph in graphs.items():  # the first growth comes at 1,024 nodes
            graph.write(ADD, n=1)
            graph.write(ADD, n=2)
            graph.write(fill, n=n)
            graph.write(delete)
            graph.write(fill, n=3)  # one takes the deleted node's id
        kill_server(database, tmp_path)
        assert [notes(graph) for graph in graphs.values()] == [[2]] * len(graphs)


def test_a_question_that_the_server_dies_under_is_answered(tmp_path):
    with Database(tmp_path) as database:
        graph = database.graph("g")
        graph.write(ADD, n=1)
        server = database.command("INFO")["process_id"]
        os.kill(server, signal.SIGSTOP)  # its socket stays open, as it does just after a kill
        threading.Timer(0.2, os.kill, (server, signal.SIGKILL)).start()
        assert notes(graph) == [1]
