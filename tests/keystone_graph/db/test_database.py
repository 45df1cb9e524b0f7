import signal
from datetime import date
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.servers import OutsideServer, free_port
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.db.clients import parse_address
from keystone_graph.db.database import Database
from keystone_graph.db.query import Query
from tests.support.slack import FakeSlack
from tests.support.tls import tls_proxy

PASSWORD = "4711#hunter/2?x@y"
ECHO = Query("echo", "", "RETURN $value AS value")
ROWS = Query("rows", "", "UNWIND range(1, $count) AS n RETURN n")
ADD = Query("add", "", "CREATE (:Note)")
COUNT = Query("count", "", "MATCH (n:Note) RETURN count(n) AS notes")
ENDLESS = "UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b WITH sum(a + b) AS total"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with OutsideServer(tmp_path_factory.mktemp("guarded"), ["--requirepass", PASSWORD]) as server:
        yield server


@pytest.fixture
def outside(tmp_path):
    with OutsideServer(tmp_path) as server, Database(tmp_path, server.url) as database:
        database.graph("g").write(ADD)
        yield server, database


@pytest.fixture
def graph(keystone):
    graph = keystone.database.graph("g")
    graph.write(ADD)
    return graph


def failure(tmp_path, url):
    with pytest.raises(DatabaseDown) as raised, Database(tmp_path, url) as database:
        database.graph_names()
    assert not any(part in str(raised.value) for part in ("4711#", "hunter"))
    assert raised.value.__cause__ is None
    return str(raised.value)


@pytest.mark.parametrize(
    "form",
    [
        "falkor://:{raw}@{place}",
        " 'FALKOR://default:{quoted}@{place}/' ",
        "redis://{place}?password={quoted}",
    ],
)
def test_a_password_works_however_it_is_written(guarded, tmp_path, form):
    place = f"127.0.0.1:{guarded.port}"
    url = form.format(raw=PASSWORD, quoted=quote(PASSWORD, safe=""), place=place)
    with Database(tmp_path, url) as database:
        assert database.graph("g").write(ECHO, value=1) == [{"value": 1}]
        assert (database.title, database.embedded) == (f"FalkorDB at {place}", False)


@given(st.text(st.characters(codec="utf-8", exclude_characters="%\n"), min_size=1))
def test_no_password_is_taken_for_the_host(password):
    address = parse_address(f"falkors://:{password}@db.example:6380")
    assert address.place == "db.example:6380"
    assert unquote(urlsplit(address.url).password) == password


def test_a_wrong_or_missing_password(guarded, tmp_path):
    for login in (":hunter3@", ""):
        url = f"falkor://{login}127.0.0.1:{guarded.port}"
        assert "refused the password" in failure(tmp_path, url)


@pytest.mark.parametrize(
    "url", [":hunter@127.0.0.1", "http://:hunter@127.0.0.1", "falkor://:hunter", "falkor://"]
)
def test_something_else_than_an_address(tmp_path, url):
    assert "is not a database address" in failure(tmp_path, url)


def test_a_server_that_is_down(tmp_path):
    assert "cannot be reached" in failure(tmp_path, f"falkor://:{PASSWORD}@127.0.0.1:{free_port()}")
    assert "cannot be reached" in failure(tmp_path, f"unix://{tmp_path}/none?password=a@hunter")


def test_a_server_of_another_kind(tmp_path):
    with OutsideServer(tmp_path, module=None) as plain:
        assert "is plain Redis" in failure(tmp_path, plain.url)
    with FakeSlack() as web:
        assert "Check the port" in failure(tmp_path, web.url.replace("http", "falkor"))


def test_tls_checks_the_certificate_and_its_name(guarded, tmp_path):
    with tls_proxy(tmp_path, guarded.port) as (port, certificate):
        url, trusting = f"falkors://:{PASSWORD}@127.0.0.1:{port}", f"?ssl_ca_certs={certificate}"
        with Database(tmp_path, url + trusting) as database:
            assert database.graph("g").write(ECHO, value="sealed") == [{"value": "sealed"}]
        assert "not trusted" in failure(tmp_path, url)
        assert "not trusted" in failure(tmp_path, url.replace("127.0.0.1", "localhost") + trusting)


def test_it_reconnects_to_a_server_that_came_back(outside):
    server, database = outside
    server.kill()
    with pytest.raises(DatabaseDown, match="cannot be reached"):
        database.graph("g").write(ADD)
    server.start()
    assert database.graph("g").read(COUNT) == [{"notes": 1}]


def test_a_silent_server_is_given_up_on_and_the_write_not_repeated(outside, tmp_path, monkeypatch):
    server, database = outside
    monkeypatch.setattr("keystone_graph.db.database.GRACE_SECONDS", 0.3)
    with Database(tmp_path, server.url, query_seconds=0.2) as hasty:
        server.process.send_signal(signal.SIGSTOP)
        with pytest.raises(DatabaseDown, match="cannot be reached"):
            hasty.command("INCR", "sent")
        server.process.send_signal(signal.SIGCONT)
    assert database.command("GET", "sent") in (None, "1")


@pytest.mark.parametrize("setting", [("maxmemory", 1), ("min-replicas-to-write", 1)])
def test_a_server_that_takes_no_writes(outside, setting):
    _, database = outside
    database.command("CONFIG SET", *setting)
    with pytest.raises(DatabaseDown, match="cannot store anything now"):
        database.graph("g").write(ADD)
    assert database.graph("g").read(COUNT) == [{"notes": 1}]


def test_a_result_that_the_server_cut_off_is_not_passed_on(outside):
    _, database = outside
    graph = database.graph("g")
    database.command("GRAPH.CONFIG", "SET", "RESULTSET_SIZE", 5)
    assert len(graph.read(ROWS, count=4)) == 4
    with pytest.raises(DatabaseDown, match="RESULTSET_SIZE"):
        graph.read(ROWS, count=9)
    database.command("GRAPH.CONFIG", "SET", "RESULTSET_SIZE", -1)
    assert len(graph.read(ROWS, count=5)) == 5


def test_reads_and_writes_have_a_time_limit_and_a_late_write_is_undone(graph):
    hasty = graph.database.graph("g", 0.05)
    with pytest.raises(KeystoneError, match="too long"):
        hasty.read(Query("slow", "", f"{ENDLESS} RETURN total"))
    with pytest.raises(KeystoneError, match="too long"):
        hasty.write(Query("slow", "", f"CREATE (n:Note) WITH n {ENDLESS} RETURN total"))
    assert graph.read(COUNT) == [{"notes": 1}]


def test_reading_a_missing_graph_does_not_make_it(keystone):
    graph = keystone.database.graph("none")
    assert graph.read(COUNT) == []
    assert not graph.exists()


def test_any_text_stays_text(graph):
    @given(st.text() | st.text("\"'\\`$ {}()/\n\ud800"))
    def check(text):
        sent = text.replace("\x00", "\ufffd").replace("\ud800", "\ufffd")
        assert graph.read(ECHO, value={"in": [text]}) == [{"value": {"in": [sent]}}]

    check()


@pytest.mark.parametrize("value", [date(2025, 1, 1), b"bytes", float("nan"), [object()]])
def test_only_plain_data_can_be_a_parameter(graph, value):
    with pytest.raises(TypeError):
        graph.read(ECHO, value=value)
