import os
import shutil
import signal
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.servers import eventually
from bot.admin import kept_backups as kept
from bot.admin.backup import read_backup
from bot.app import KeystoneApp
from bot.settings import load_settings
from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.database import Database
from keystone_graph.db.log_files import cut_to_whole, seem_damaged, whole_commands
from keystone_graph.db.query import Query
from keystone_graph.memory.migrations import run as migrations
from tests.keystone_graph.db.test_embedded import is_unheld

ADD = Query("add", "", "CREATE (:Note {n: $n})")
COMMAND = b"*1\r\n$600\r\n" + b"x" * 600 + b"\r\n"
COUNT = Query("count", "", "MATCH (n:Note) RETURN count(n) AS notes")


@contextmanager
def opened():
    with KeystoneApp(load_settings()) as keystone:
        yield keystone, keystone.org("acme").memory


def notes():
    with opened() as (_, memory):
        return memory.read(COUNT)[0]["notes"]


@pytest.fixture
def files(cli, tmp_path, monkeypatch):
    """Of a stopped embedded server with 20 notes, half of them in its snapshot, and a backup."""
    monkeypatch.delenv("FALKORDB_URL")
    with opened() as (keystone, memory):
        for n in range(20):
            memory.write(ADD, n=n)
            assert n != 9 or keystone.database.rewrite_files()
        kept.keep_backup(keystone)
        server = keystone.database.command("INFO")["process_id"]
    os.kill(server, signal.SIGKILL)
    eventually(lambda: is_unheld(tmp_path / "home/db/server.lock"))
    return tmp_path / "home/db/appendonlydir"


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


def add_zeros(path):
    path.write_bytes(path.read_bytes() + bytes(4096))


def add_stale_bytes(path):
    path.write_bytes(path.read_bytes() + b"left over from another file")


def empty(path):
    path.write_bytes(b"")


def keep_first_line(path):
    path.write_bytes(path.read_bytes().splitlines(keepends=True)[0])


@pytest.mark.parametrize(
    ("damage", "name"),
    [
        (add_zeros, "*.incr.aof"),
        (os.remove, "*.manifest"),
        (add_stale_bytes, "*.incr.aof"),
    ],
)
def test_one_command_recovers_everything_and_keeps_the_damaged_files(files, cli, damage, name):
    damage(*files.glob(name))
    damaged = {path.name: path.read_bytes() for path in files.iterdir()}
    assert "run: keystone recover" in cli("ask", "recall")[2]
    assert "run: keystone recover" in cli("doctor")[1]
    code, output, _ = cli("recover")
    assert (code, "Nothing is known to be missing" in output, notes()) == (0, True, 20)
    assert {
        path.name: path.read_bytes() for path in files.parents[1].glob("damaged/*/*")
    } == damaged


@pytest.mark.parametrize(
    ("damage", "name"),
    [(halve, "*.incr.aof"), (halve, "*.rdb"), (add_zeros, "*.rdb"), (shutil.rmtree, "../append*")],
)
def test_a_loss_is_reported_until_the_backup_that_it_names_is_restored(files, cli, damage, name):
    damage(*files.glob(name))
    code, _, advice = cli("recover")
    assert (code, notes() < 20) == (1, True)
    with opened() as (keystone, memory):
        memory.write(ADD, n=99)  # new writes do not hide it
        kept.keep_backup(keystone)
    assert "has lost some" in cli("doctor")[1]
    assert (
        cli(*advice.partition("back: keystone ")[2].partition(". To go")[0].split(), "--no-sync")[0]
        == 0
    )
    assert (notes(), cli("recover")[0]) == (20, 0)


@pytest.mark.parametrize(
    ("damage", "name", "saved"),
    [
        (keep_first_line, "manifest", 2),
        (empty, "manifest", 2),
        (os.remove, "2.incr.aof", 0),
        (os.remove, "3.incr.aof", 1),
        (os.remove, "2.base.rdb", 0),
        (empty, "2.base.rdb", 0),
        (lambda path: path.write_bytes(COMMAND + b"#junk"), "3.incr.aof", 2),
        (lambda path: path.write_bytes(COMMAND.replace(b"x", b"\0")), "3.incr.aof", 1),
        (lambda path: path.write_bytes(b"*1\r\n$9000\r\nx\r\n" + COMMAND), "3.incr.aof", 1),
    ],
)
def test_damage_that_the_server_would_pass_over_or_not_name_is_found(tmp_path, damage, name, saved):
    contents = {"2.base.rdb": b"REDIS", "2.incr.aof": COMMAND, "3.incr.aof": COMMAND + COMMAND[:30]}
    lines = [f"file appendonly.aof.{one} seq {one[0]} type {one[2]}\n" for one in contents]
    for ending, content in (contents | {"manifest": "".join(lines).encode()}).items():
        (tmp_path / f"appendonly.aof.{ending}").write_bytes(content)
    assert not seem_damaged(tmp_path)  # a kill leaves half a command
    damage(tmp_path / f"appendonly.aof.{name}")
    assert seem_damaged(tmp_path)
    cut_to_whole(tmp_path)
    assert not seem_damaged(tmp_path)
    assert b"".join(path.read_bytes() for path in tmp_path.glob("*.incr.aof")) == COMMAND * saved


def test_a_command_that_stops_the_server_costs_the_log_but_not_the_snapshot(files, cli):
    (log,) = files.glob("*.incr.aof")
    log.write_bytes(b"GRAPH.EFFEXT".join(log.read_bytes().rsplit(b"GRAPH.EFFECT", 1)))
    _, said, advice = cli("recover")
    assert ("Recovered" in said, "keystone restore" in advice, notes()) == (True, True, 10)


def test_a_garbled_text_does_not_stop_a_restore(keystone, org, cli):
    org.memory.write(ADD, n=1)
    cli("backup", "all.json")
    keystone.database.command("GRAPH.QUERY", org.memory.name, b"CREATE (:Note {text: 'a\xe9b'})")
    assert cli("restore", "all.json", "--overwrite", "--no-sync")[0] == 0


def test_memory_that_an_outside_server_lost_is_noticed_and_can_be_given_up(world, cli, caplog):
    world.memory.delete()
    cli("ask", "recall")
    assert "keystone recover" in caplog.text
    assert [cli("recover", *flag)[0] for flag in ([], ["--accept-loss"], [])] == [1, 0, 0]


@given(st.lists(st.lists(st.binary(max_size=9), min_size=1, max_size=3), max_size=4), st.data())
def test_a_log_is_cut_after_its_last_whole_command(commands, data):
    log, ends = b"", [0]
    for words in commands:
        log += b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)
        ends.append(len(log))
    cut = data.draw(st.integers(0, len(log)))
    torn = log[:cut] + bytes(data.draw(st.integers(0, 40)))
    assert whole_commands(torn) == max(end for end in ends if end <= cut)


def test_backups_are_daily_and_before_a_migration_and_few_are_kept(
    make_keystone, clock, cli, monkeypatch
):
    keystone = make_keystone({"serve": {"backups": 2}})
    keystone.org("acme").memory.write(ADD, n=1)
    assert "No backup yet" in cli("doctor")[1]
    for _ in range(6):
        kept.back_up_daily(keystone)
        clock.now += 12 * 3600
    assert [f"{made:%d %H}" for made, _ in kept.kept_backups(keystone)] == ["01 12", "02 12"]

    version = migrations.latest_format()
    later = [*migrations.MIGRATIONS, migrations.Migration("later", "RETURN 1")]
    monkeypatch.setattr(migrations, "MIGRATIONS", later)
    cli("ask", "recall")
    last = kept.kept_backups(keystone)[-1][1]
    assert read_backup(last).orgs["acme"].memory.format_property("version") == version
    assert f"The last backup is of {kept.kept_backups(keystone)[-1][0]:%F %R}" in cli("doctor")[1]


def test_a_log_that_has_outgrown_its_snapshot_is_compacted(tmp_path):
    with Database(tmp_path) as database:
        with BulkLoader(database.graph("old")) as loader:
            loader.add_nodes("Note", ["text"], [["x" * 5000]] * 1000)
        database.graph("old").delete()
    with Database(tmp_path) as database:
        eventually(lambda: database.command("INFO", "persistence")["aof_current_size"] < 10_000)
