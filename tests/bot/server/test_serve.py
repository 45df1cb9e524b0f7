"""`keystone serve` as a real process, and its schedule."""

import json
import signal
import socket
import subprocess
import sys
import threading

import httpx
import pytest
from slack_sdk.errors import SlackClientNotConnectedError
from slack_sdk.socket_mode import SocketModeClient

from bench.servers import eventually
from bot.assistant.assistant import Assistant
from bot.server import scheduler
from bot.server.lifecycle import serving
from bot.server.syncs import Syncs
from bot.slack.workspace import Workspace
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.db.build_info import read_build
from tests.support.asking import sync_repos
from tests.support.office import Office
from tests.support.repos import END, Repo
from tests.support.room import Room
from tests.support.slack import FakeSlack
from tests.support.world import ADA


@pytest.fixture
def slack(monkeypatch):
    with FakeSlack() as slack:
        for name, value in slack.env.items():
            monkeypatch.setenv(name, value)
        yield slack


@pytest.fixture
def web():
    with httpx.Client(trust_env=False) as client:
        yield client


def test_socket_mode_answers_reconnects_and_stops_cleanly(slack, world, tmp_path, web):
    (tmp_path / "keystone.toml").write_text("[serve]\nsync_minutes = 0\n")
    ann, eng = slack.add_user("ann"), slack.add_channel("eng")
    command = [sys.executable, "-m", "bot", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = map(json.loads, process.stderr)
            address = next(line["address"] for line in lines if "address" in line)
            assert web.get(f"{address}/readyz").json()["slack"] is True
            assert web.post(f"{address}/slack/events").status_code == 404

            mention = slack.mention(ann, eng, "risk")
            slack.socket.send(mention).wait()
            slack.wait_for_call("chat.postMessage")
            slack.socket.drop()
            slack.socket.send(mention, retry=1).wait()
            assert slack.socket.opened == 2

            slack.fail("response_url", 429, retry_after=1)
            slack.socket.send(slack.command(ann, eng, "risk")).wait()
            process.send_signal(signal.SIGTERM)
            log = process.stderr.read()
            assert process.wait(30) == 0
        finally:
            process.kill()
    assert (len(slack.calls_to("chat.postMessage")), len(slack.ephemerals)) == (1, 1)
    assert "Stopping" in log
    assert slack.bot_token not in log


def test_a_request_whose_ack_is_lost_is_answered_without_a_traceback(
    slack, world, make_keystone, monkeypatch, caplog
):
    tried = threading.Event()

    def dropped(*_):
        tried.set()
        raise SlackClientNotConnectedError

    monkeypatch.setattr(SocketModeClient, "send_message", dropped)
    ann, eng = slack.add_user("ann"), slack.add_channel("eng")
    with serving(make_keystone({"serve": {"sync_minutes": 0}}), "127.0.0.1", 0):
        slack.socket.send(slack.command(ann, eng, "risk"))
        assert tried.wait(30)
    assert len(slack.ephemerals) == 1
    assert "dropped before an ack" in caplog.text
    assert "Traceback" not in caplog.text


def test_http_checks_signatures_and_readiness(slack, world, make_keystone, web, monkeypatch):
    jobs, release, answer = [], threading.Event(), Assistant.answer
    monkeypatch.setattr(scheduler, "deliver_due", lambda *_: jobs.append("deliver"))
    monkeypatch.setattr(scheduler, "forget_old", lambda *_: jobs.append("forget"))
    keystone = make_keystone({"serve": {"sync_minutes": 0}})
    ann, eng = slack.add_user("ann"), slack.add_channel("eng")
    with serving(keystone, "127.0.0.1", 0, http=True) as address:
        events, ready = f"{address}/slack/events", f"{address}/readyz"
        assert web.get(ready).json() == {"accepting": True, "database": True}
        challenge = {"type": "url_verification", "challenge": "abc"}
        assert slack.deliver(events, challenge).body == {"challenge": "abc"}
        assert slack.deliver(events, slack.command(ann, eng), secret="another").status == 401
        assert web.post(events, content="x").status_code == 401
        headers = {"x-slack-request-timestamp": "1", "content-type": "application/json"}
        for body in (b"{", b"[]", b"\xff"):
            assert web.post(events, content=body, headers=headers).status_code == 400
        assert web.post(events, content=b"x" * 1_000_001).status_code == 413

        slack.wait_for(lambda: sorted(jobs) == ["deliver", "forget"])
        slack.wait_for_call("users.list")
        slack.deliver(events, slack.command(ann, eng, "note the parser is slow"))
        slack.wait_for(lambda: jobs.count("deliver") == 2)

        with monkeypatch.context() as patch:
            patch.setattr(keystone.database, "send", down)
            assert (web.get(ready).status_code, web.get(f"{address}/healthz").status_code) == (
                503,
                200,
            )

        monkeypatch.setattr(Assistant, "answer", lambda *args: release.wait(30) and answer(*args))
        assert slack.deliver(events, slack.command(ann, eng, "risk")).status == 200

        def release_once_stopping():
            slack.wait_for(lambda: not web.get(ready).json()["accepting"])
            release.set()

        threading.Thread(target=release_once_stopping).start()
    assert release.is_set()
    assert "at risk" in slack.ephemerals[-1]["text"]


def down(*_, **how):
    raise DatabaseDown("It is down.")


@pytest.mark.parametrize(
    ("changes", "http", "advice"),
    [
        ({"SLACK_BOT_TOKEN": ""}, False, "SLACK_BOT_TOKEN is not set"),
        ({"SLACK_BOT_TOKEN": "xoxb-wrong"}, False, "invalid_auth"),
        ({"SLACK_APP_TOKEN": "", "SLACK_SIGNING_SECRET": ""}, False, "Set SLACK_APP_TOKEN"),
        ({"SLACK_SIGNING_SECRET": ""}, True, "needs SLACK_SIGNING_SECRET"),
        ({}, False, "Choose another --host or --port"),
    ],
)
def test_a_bad_start_says_what_to_mend(slack, changes, http, advice, make_keystone):
    keystone = make_keystone(**{name.lower(): value for name, value in changes.items()})
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(KeystoneError, match=advice),
    ):
        serving(keystone, *taken.getsockname(), http=http).__enter__()


def test_one_replica_syncs_what_is_due_and_never_a_pinned_organisation(
    make_keystone, tmp_path, clock
):
    repo = Repo(tmp_path / "shop")
    repo.pr(ADA, ["parser/a.py"], "Start", days=9)
    first, second = make_keystone(), make_keystone()
    live, pinned = first.org("live"), first.org("pinned")
    sync_repos(live, repo)
    sync_repos(pinned, repo, as_of=END.date())
    repo.pr(ADA, ["parser/b.py"], "Go on", days=2)
    synced = []
    replicas = [Syncs(one, lambda: synced.append(True)) for one in (first, second)]

    replicas[0].run_due()
    assert synced == []
    clock.now = 4e9  # the child process has the real clock
    stopped = Syncs(first, lambda: synced.append(True))
    running = threading.Thread(target=stopped.run_due)
    running.start()
    while running.is_alive() and not stopped._child:
        running.join(0.001)
    stopped.stop()  # which hands its turn on
    running.join()
    assert (synced, read_build(live.facts).changes) == ([], 1)
    for replica in replicas:
        replica.run_due()
    assert len(synced) == 1
    assert [read_build(org.facts).changes for org in (live, pinned)] == [2, 1]


def test_a_replica_indexes_what_another_has_synced(slack, world, make_keystone, tmp_path):
    replica = make_keystone({"serve": {"sync_minutes": 0}}, keystone_home=tmp_path / "replica")
    with serving(replica, "127.0.0.1", 0):
        files = replica.org("acme").folder.glob
        eventually(lambda: any(b"ledg" in file.read_bytes() for file in files("search/*.sqlite")))


def test_writes_during_a_delivery_share_one_more(slack, make_keystone, monkeypatch):
    passes, release = [], threading.Event()
    monkeypatch.setattr(scheduler, "deliver_due", lambda *_: passes.append(release.wait(30)))
    keystone = make_keystone(**{name.lower(): value for name, value in slack.env.items()})
    jobs = scheduler.Scheduler(keystone, Workspace(keystone))
    for _ in range(10):
        jobs.deliver_soon()
    release.set()
    jobs.finish_delivering()
    assert passes == [True, True]


def test_a_reply_from_before_the_start_is_kept(slack, world, clock, make_keystone):
    office = Office(slack, make_keystone)
    room = Room(office, world, clock).open(serve={"sync_minutes": 0})
    room.start(1)
    room.write(room.ada, "While you were out.", *room.post())
    office.close()
    with serving(office.keystone, "127.0.0.1", 0, http=True):
        assert slack.wait_for(lambda: room.stored().answer) == "While you were out."
