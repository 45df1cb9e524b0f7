import json

import pytest

from bot.cards.render import render
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.settings import OrgSettings
from keystone_graph.ingest.pages import refresh_pages
from tests.support.asking import result
from tests.support.block_kit import check_blocks
from tests.support.page_service import ADA, BO
from tests.support.page_sources import SERVICES, environment
from tests.support.team import Team, member


@pytest.fixture
def team_with(make_keystone, clock, team_repo, tmp_path):
    def make(service, name, places):
        org = make_keystone({"orgs": {"acme": {name: places}}}, **environment(service)).org()
        org.settings = OrgSettings(aliases={"ada": ["Ada King"]})
        team = Team(org, clock, team_repo, tmp_path)
        team.repo.pr("Ada King <ada@acme.example>", ["engine/last.py"])
        team.sync()
        refresh_pages(org, lambda *_: None)
        return team

    return make


def test_their_open_tickets_are_transfers_for_those_who_may_read_them(team_with):
    with SERVICES["jira"]() as jira:
        public, closed = jira.places[:2]
        jira.add(public, "Renew the certificate", assignee=ADA)
        jira.add(public, "Finished", assignee=ADA, closed=True)
        jira.add(public, "Another's", assignee=BO)
        jira.add(closed, "Audit", assignee=ADA)
        team = team_with(jira, "jira", {public: "everyone", closed: "planners"})
    team.adopted()
    (task,) = (one for one in team.ask("announce_plan", plan="P1").tasks if "tickets" in one.title)

    def titles(**caller):
        (agenda,) = team.ask("show_agenda", task=task.task, **caller).agendas
        return {item.text.partition(" ")[2] for item in agenda.task.items}

    assert titles() == {"Renew the certificate", "Audit"}
    assert titles(caller=member(task.successor.person)) == {"Renew the certificate"}


def test_pages_that_only_they_keep_up_are_transfers(team_with):
    with SERVICES["confluence"]() as wiki:
        wiki.add(wiki.places[0], "Runbook", "Text.", writers=[ADA])
        wiki.add(wiki.places[0], "Theirs", "Text.", writers=[BO, ADA])
        team = team_with(wiki, "confluence", {wiki.places[0]: "everyone"})
    (task,) = (one for one in team.propose().tasks if "pages" in one.title)
    assert [item.text for item in task.items] == ["Runbook"]


@pytest.mark.parametrize("name", ["jira", "linear"])
def test_tasks_are_opened_as_tickets_once(team_with, name):
    with SERVICES[name]() as service:
        team = team_with(
            service, name, {service.places[0]: {"audience": "everyone", "write": True}}
        )
        sheet = team.propose(module="vault")
        assert len(team.ask("draft_actions", plan="P1").trackers[0].tickets) == 1
        team.ask("announce_plan", plan="P1")
        shown = result(team.org, "draft_actions", plan="P1")
        check_blocks(render([shown]).blocks)
        (drafts,) = shown.data.trackers
        args = {"plan": "P1", "tracker": drafts.tracker, "code": drafts.code}
        with pytest.raises(Refused, match="Adopt"):
            team.ask("open_tickets", **args)
        team.ask("adopt_plan", plan="P1")
        with pytest.raises(KeystoneError, match="not the present"):
            team.ask("open_tickets", **args | {"code": "0"})
        team.ask("open_tickets", **args)
        check_blocks(render([result(team.org, "open_tickets", **args)]).blocks)
        assert len(service.documents) == len(sheet.tasks) > 1
        assert "leav" not in json.dumps([(one.title, one.body) for one in drafts.tickets])
        assert "cannot be taken back" in team.ask("undo").reason
