import json
from pathlib import Path

import pytest

from bot.admin.doctor.sources import check_sources
from bot.app import KeystoneApp
from bot.settings import load_settings
from keystone_graph.base.dates import day_of, format_date
from keystone_graph.base.settings import DAY
from keystone_graph.ingest.pages import refresh_pages
from tests.support.confluence import Confluence
from tests.support.page_sources import SERVICES, environment, org_reading
from tests.support.repos import Repo
from tests.support.service import TOKEN


def test_doctor_checks_each_source(cli, monkeypatch):
    Path("keystone.toml").write_text(
        '[orgs.acme.linear]\nWEB = "everyone"\nGONE = "planners"\n'
        '[orgs.acme.jira]\nPAY = "everyone"\n'
    )
    with SERVICES["linear"]() as linear:
        linear.add("WEB", "Retries")
        for name, value in environment(linear).items():
            monkeypatch.setenv(name.upper(), value)
        assert "Linear WEB answers, but is stale" in cli("doctor")[1]
        with KeystoneApp(load_settings()) as keystone:
            refresh_pages(keystone.org())
            assert TOKEN in keystone.settings.env.secrets()
            assert TOKEN not in repr(keystone.org())
        code, printed, _ = cli("doctor", "--json")
    assert code == 1
    assert json.loads(printed)
    for words in ("Set JIRA_TOKEN", "no team GONE", "Linear WEB, for everyone", "has 1 ticket."):
        assert words in printed


NEEDS = {
    "confluence": [scope for scope, _ in Confluence.scopes if "space" not in scope],
    "notion": ["Read comments", "Read user information"],
    "jira": ["BROWSE_PROJECTS", "CREATE_ISSUES", "write:jira-work"],
    "linear": ["Create issues"],
}


@pytest.mark.parametrize("pages", [0, 1])
@pytest.mark.parametrize("name", SERVICES)
def test_doctor_names_each_missing_scope_and_changes_nothing(tmp_path, clock, name, pages):
    with SERVICES[name]() as service:
        for _ in range(pages):
            service.add(service.places[0], "Retries")
        write = {"write": True} if name in ("jira", "linear") else {}
        table = {name: {service.places[0]: {"audience": "everyone", **write}}}
        org = org_reading(tmp_path, clock, [service], table)
        refresh_pages(org)
        assert [found.status for found in check_sources(org)] == ["ok"]
        for scope in NEEDS[name]:
            service.lacks = {scope}
            found = list(check_sources(org))
            assert {result.status for result in found} == {
                "warning" if name == "notion" else "fault"
            }
            assert all(scope.lower().replace("_", " ") in result.says.lower() for result in found)
        assert len(service.documents) == pages


def test_a_private_team_and_the_end_of_quoting_are_pointed_out(cli, monkeypatch, tmp_path):
    Repo(tmp_path / "app").pr("al", ["x/f"])
    Path("keystone.toml").write_text(
        '[orgs.acme]\nsources = ["app"]\nlinear = {WEB = "everyone", OPS = "planners"}'
    )
    with SERVICES["linear"]() as linear:
        linear.visibility = "private"
        for name, value in environment(linear).items():
            monkeypatch.setenv(name.upper(), value)
        for command in ("doctor", "sync"):
            said = " ".join(cli(command)[1].split())
            assert (said.count("is a private team"), "WEB is a private team" in said) == (1, True)
        monkeypatch.setenv("LINEAR_API_KEY", "expired")
        for command in ("doctor", "sync"):
            assert "it stops being quoted on" in " ".join("".join(cli(command)[1:]).split())


def test_quoting_ends_seven_days_after_the_last_whole_read(tmp_path, clock):
    with SERVICES["jira"]() as jira:
        org, end = org_reading(tmp_path, clock, [jira]), clock.now + 7 * DAY
        refresh_pages(org)
        jira.lacks = {"read:jira-work"}
        clock.now = end - 1
        assert format_date(day_of(end)) in refresh_pages(org)[0].quoting(clock.now)
        clock.now = end
        assert "is not quoted" in next(check_sources(org)).says
