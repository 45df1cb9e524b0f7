import json
from pathlib import Path

import pytest
import yaml

from bench.servers import OutsideServer, free_port
from bot.assistant import audit
from bot.slack.scopes import BOT_SCOPES
from keystone_graph.db.schema import TRAIL_GRAPH
from tests.support.anthropic import FakeAnthropic, Fault, calls, says, unsigned, use
from tests.support.asking import sync_repos
from tests.support.github import FakeGitHub
from tests.support.slack import FakeSlack

COMPOSE = Path(__file__).parents[4] / "compose.yml"
IMAGE_DEFAULTS = ("MAX_QUEUED_QUERIES", "25", "TIMEOUT", "1000", "RESULTSET_SIZE", "10000")


@pytest.fixture
def doctor(cli, monkeypatch):
    """Gives one topic's findings as lines, with the environment and keystone.toml given."""

    def run(topic, toml="", **env):
        Path("keystone.toml").write_text(toml)
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        code, out, _ = cli("doctor", "--json")
        rows = json.loads(out)
        assert code == any(row["status"] == "fault" for row in rows)
        said = (row for row in rows if row["topic"] == topic)
        return [f"{row['status']}: {row['says']} {row['cure']}".strip() for row in said]

    return run


def troubles(findings):
    return [line for line in findings if line.startswith(("fault", "warning"))]


def test_with_no_token_no_service_is_called(cli, monkeypatch):
    with FakeSlack() as listener, FakeGitHub() as github:
        for name in ("SLACK_API_URL", "ANTHROPIC_BASE_URL", "KEYSTONE_BACKUP_BASE_URL"):
            monkeypatch.setenv(name, listener.api_url)
        monkeypatch.setenv("GITHUB_API_URL", github.api_url)
        code, out, _ = cli("doctor")
    assert (code, listener.calls, github.requests) == (0, [], [])
    assert "keystone sync --org default PATH_OR_URL" in out


def test_broken_basics_are_each_reported(doctor):
    assert "not valid TOML" in doctor("settings", "[orgs")[0]
    url = f"falkor://:hunter2@127.0.0.1:{free_port()}"
    assert "cannot be reached" in doctor("database", FALKORDB_URL=url)[0]
    assert doctor("git", PATH="") == ["fault: git is not installed. Install it and try again."]


def test_the_images_defaults_are_faulted_and_those_of_compose_are_not(doctor, tmp_path):
    evicting = ["--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"]
    with OutsideServer(tmp_path / "bare", evicting, IMAGE_DEFAULTS) as bare:
        found = troubles(doctor("database", FALKORDB_URL=bare.url))
    cures = ("SIZE -1", "THRESHOLD 0", "no TIMEOUT", "no MAX_QUEUED", "appendonly", "noeviction")
    assert [cure in line for cure, line in zip(cures, found, strict=True)] == [True] * 6

    env = yaml.safe_load(COMPOSE.read_text())["services"]["falkordb"]["environment"]
    options = env["REDIS_ARGS"].replace("${FALKORDB_PASSWORD}", "pw").split()
    with OutsideServer(tmp_path / "set", options, env["FALKORDB_ARGS"].split()) as composed:
        [found] = doctor("database", FALKORDB_URL=composed.url.replace("//", "//:pw@"))
    assert found.startswith("ok")


def test_the_trail_changed_cut_short_or_under_a_lost_key(doctor, keystone):
    for _ in range(3):
        audit.record(keystone, actor="U1", action="ask", org=None)
    assert doctor("audit")[0].startswith("ok: 3 entries")
    (keystone.settings.home / audit.KEY_FILE).unlink()
    assert doctor("audit")[0].startswith("fault: 3 of 3 entries cannot be verified")
    remove = ("GRAPH.QUERY", TRAIL_GRAPH)
    keystone.database.command(*remove, "MATCH (e:Entry {number: 3}) DELETE e")
    assert doctor("audit")[0].startswith("fault: Entry 3, the last at the previous check, is gone")
    keystone.database.command(*remove, "MATCH (e:Entry {number: 1}) DELETE e")
    assert doctor("audit")[0].startswith("fault: The trail is broken at entry 1")


def test_stale_data_and_settings_that_match_nothing(doctor, org, world_repos):
    sync_repos(org, world_repos[1])  # on the test's clock, long ago
    toml = """
        [slack]
        channels = {C1 = "acne"}
        people = {U1 = "cy", U2 = "Sam Lee"}
        [orgs.acme]
        aliases = {cy = ["cy@users.noreply.github.com", "Cy Nakamura", "cyy"]}
        bots = ["SAM1", "nobot"]
        humans = ["sam2", "nobody"]
        modules = ["web:ap*", "wbe:app"]
        ignore = ["*.css", "*.nope"]
    """
    stale, duplicate = (found := doctor("acme", toml)).pop(0), found.pop()
    assert stale.startswith("fault: web was last read on 30 Jun 2025")
    assert "[orgs.acme.aliases]" in duplicate
    assert [line.split()[2] for line in found] == ["cyy", "nobody", "wbe:app", "nobot", "*.nope"]
    channel, person = troubles(doctor("settings", toml))
    assert ("acne" in channel, "Sam Lee (U2)" in person) == (True, True)


def test_slack_tokens_scopes_and_ids(doctor):
    with FakeSlack(BOT_SCOPES) as slack:
        ada, apart = slack.add_user("ada"), slack.add_channel("apart", bot=False)
        assert troubles(doctor("slack", **slack.env)) == []

        guest = f'access.ask = ["{slack.add_user("gus", "guest").id}"]'
        assert troubles(doctor("slack", guest)) == []
        slack.scopes.add("assistant:write")
        assert "shuts guests out" in troubles(doctor("slack", guest))[0]

        slack.scopes.remove("files:write")
        toml = f'access.plan = ["{ada.id}", "U404"]\nslack.channels.{apart.id} = "acme"'
        found = troubles(doctor("slack", toml, SLACK_APP_TOKEN="xapp-wrong"))
        expected = ("lacks files:write", "refused SLACK_APP_TOKEN", "not in #apart", "no U404")
        assert [part in line for part, line in zip(expected, found, strict=True)] == [True] * 4
        assert "refused SLACK_BOT_TOKEN" in doctor("slack", SLACK_BOT_TOKEN="xoxb-wrong")[0]


def test_github_credentials(doctor):
    with FakeGitHub() as github:
        github.add_repository("acme/shop")
        env = {"GITHUB_API_URL": github.api_url, "GITHUB_TOKEN": github.token}
        assert doctor("github", **env) == ["ok: GitHub takes GITHUB_TOKEN."]
        seen, hidden = doctor("github", '[orgs.a]\nsources = "acme/shop"\nwrite_to = "acme/typo"')
        assert seen == "ok: The credentials can see acme/shop."
        assert hidden.startswith("fault: GitHub has no acme/typo")
        assert "rejected the credentials" in doctor("github", GITHUB_TOKEN="wrong")[0]


def test_each_model_is_tried_with_its_own_key(doctor):
    with FakeAnthropic("first-key") as primary, FakeAnthropic("second-key") as backup:
        round_trip = [calls(use("overview")), says("ok")]
        primary.script, backup.script = [*round_trip, Fault(404)], list(map(unsigned, round_trip))
        env = {"ANTHROPIC_BASE_URL": primary.url, "KEYSTONE_BACKUP_BASE_URL": backup.url}
        keys = {"ANTHROPIC_API_KEY": primary.key, "KEYSTONE_BACKUP_API_KEY": backup.key}
        assert [line[:2] for line in doctor("model", **env, **keys)] == ["ok", "ok"]
        unknown, refused = doctor("model", KEYSTONE_BACKUP_API_KEY="hunter2")
    assert "Correct agent.model" in unknown
    assert refused.startswith("fault: KEYSTONE_BACKUP_API_KEY was refused. Set it")


def test_a_model_must_call_a_tool_and_an_organisations_key_needs_its_workspace(doctor):
    with FakeAnthropic("first-key") as api:
        api.workspace, api.script = "wrkspc_1", [says("Hello.")]
        (lacking,) = doctor("model", ANTHROPIC_BASE_URL=api.url, ANTHROPIC_API_KEY=api.key)
        (mute,) = doctor("model", ANTHROPIC_WORKSPACE_ID="wrkspc_1")
    assert "Set ANTHROPIC_WORKSPACE_ID" in lacking
    assert mute.startswith("fault")
    assert "called no tool" in mute
