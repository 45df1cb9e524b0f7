"""A repository's audience, as an admin sets it and as everyone then meets it."""

import pytest

from bot.assistant.agent.toolbox import Toolbox
from bot.delivery.outbox import deliver_due
from keystone_graph.access.viewer import ANYONE, Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Audience
from keystone_graph.base.settings import DAY
from keystone_graph.memory.plan_store import plans_in, read_plan
from keystone_graph.plans.workload import workload
from keystone_graph.tools.catalog.calls import call_tool
from tests.support.asking import ask, result
from tests.support.company import ADA, ENG, PAGE, PAT, SECURITY, company, config_of
from tests.support.office import Office
from tests.support.posting import Mailbox

WHY = "why is the embargo kept"


@pytest.fixture
def org(make_keystone, tmp_path):
    with company(make_keystone, tmp_path) as org:
        yield org


@pytest.fixture
def office(slack, make_keystone, org):
    office = Office(slack, make_keystone)
    office.security = slack.add_channel("security", members=[office.ann, office.pat], id=SECURITY)
    yield office.open(**config_of(wiki="everyone"))
    office.close()


def test_setup_settles_them_and_why_points_to_it_until_then(office, make_keystone, clock):
    before = office.mention(office.ann, WHY).text
    assert ("zqbody" in before, "/keystone setup" in before) == (False, True)
    assert "zqbody" in office.command(office.pat, WHY).text
    assert "for admins" in office.command(office.pat, "audience everyone").text

    (card,) = office.command(office.root, "setup").ephemerals
    office.press(office.root, "Everyone who may ask", card)
    after = office.mention(office.ann, WHY).text
    assert ("zqbody" in after, "/keystone setup" in after) == (True, False)
    office.command(office.root, "undo")
    assert "zqbody" not in office.mention(office.ann, WHY).text

    office.command(office.root, "audience everyone except vault")
    assert "zqfolder" not in office.mention(office.ann, "risk").text
    office.command(office.root, f"audience <#{SECURITY}|security> for vault")
    assert "zqbody" in office.mention(office.ann, WHY, office.security).text
    assert "zqbody" not in office.command(office.pat, WHY).text

    office.open(**config_of(vault="planners", wiki="everyone"))
    assert "zqbody" not in office.mention(office.ann, WHY, office.security).text
    assert "Change it there" in office.command(office.root, "audience everyone for vault").text

    runbook = "why must the embargo of app:engine hold"
    clock.now += 6 * DAY
    assert PAGE in office.command(office.ann, runbook).text
    clock.now += 2 * DAY
    assert PAGE not in office.command(office.ann, runbook).text


def test_what_is_left_out_gives_no_false_comfort(office, org):
    office.command(office.pat, "goal at most 1 module at risk by 31 December")
    office.command(office.root, "audience planners for vault")
    assert [goal.state for goal in ask(org, "list_goals").goals][-1] == "off course"
    report = result(org, "risk_report", PAT, Audience.SHARED).data
    assert ({goal.state for goal in report.goals}, report.hidden_repos) == ({"not judged"}, 1)
    assert "Leaves out 1 repository" in office.mention(office.ann, "risk").text
    (card,) = office.command(office.ann, "whatif ada").ephemerals
    assert card["text"].endswith("(not counting 1 repository)")
    told, _ = Toolbox(Context(org, ANYONE), "", [], call_tool).use("risk_scan", {})
    assert "Leaves out 1 repository" in told

    seen = office.mention(office.pat, "whatif ada")
    assert (seen.posts, "zqfolder" in seen.text) == ([], True)
    transfers = [task for task in read_plan(org.store, "P1").tasks if task.kind == "transfer"]
    office.command(office.pat, "announce P1")
    agendas = "".join(office.mention(office.ann, f"agenda {task.id}").text for task in transfers)
    assert ("app#90" in agendas, "zq" in agendas) == (True, False)


def test_nothing_is_planned_from_a_part_and_nothing_is_held_up(office, org, clock):
    office.command(office.root, f"audience {SECURITY} for vault")
    here, there = (Snapshot(org, Viewer(PAT, Audience.PRIVATE, one)) for one in (ENG, SECURITY))
    assert workload(here).tasks == workload(there).tasks

    office.command(office.pat, "add-question app:engine Why is it tuned so?", office.security)
    mailbox = Mailbox(ada=ADA.id)
    clock.now += 3 * DAY
    deliver_due(office.keystone, mailbox)
    (question,) = (text for text in mailbox.texts(ADA.id) if "Reply in this" in text)
    assert "zq" not in "".join(mailbox.texts(ADA.id))
    assert ("app:engine" in question, "zq" in question) == (True, False)

    assert "P1 covers a repository" in office.command(office.pat, "plan ada").text
    office.command(office.pat, "discard P1", office.security)
    assert "would miss their code" in office.command(office.pat, "plan ada").text
    assert plans_in(org.store, "proposed", "adopted") == []
    assert "app:engine" in office.command(office.pat, "plan ada for app").text


def test_nobody_is_invited_to_a_transfer_that_they_may_not_see(office, org, clock):
    tasks = read_plan(org.store, "P1").tasks
    task = next(task for task in tasks if task.items and "zqjob" in task.items[0].text)
    office.command(office.pat, f"reassign {task.id} to dee")
    office.command(office.pat, "announce P1")
    office.command(office.root, "audience planners for vault")
    mailbox = Mailbox(dee="U0DEE")
    problems = deliver_due(office.keystone, mailbox).problems
    assert not [problem for problem in problems if "See the log" in problem]
    assert task.id not in "".join(mailbox.texts("U0DEE"))
    assert [one for one in problems if task.id in one and "outside the audience" in one]
    office.command(office.root, "undo")
    clock.now += 3600
    deliver_due(office.keystone, mailbox)
    assert task.id in "".join(mailbox.texts("U0DEE"))
