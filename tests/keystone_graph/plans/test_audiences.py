"""Who sees what, and the cards and slash forms that carry it."""

import json
import re

import pytest

from bot.assistant import slash
from bot.cards.press import DisplayOptions, Press
from bot.cards.render import render
from keystone_graph.access.viewer import TERMINAL, Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Call
from keystone_graph.tools.catalog.calls import call_tool, catalog
from tests.support.block_kit import check_blocks, pings
from tests.support.office import buttons
from tests.support.team import PAT, member, tasks_of

TELLING = re.compile(
    r"leav|last.day|without|succession|retained|gone|away|31 Aug|08-31", re.IGNORECASE
)

FORMS = {
    "plan ada": ("succession_review", {"people": ["ada"]}),
    "plan ada and ben by 31 March": (
        "succession_review",
        {"people": ["ada", "ben"], "last_day": "31 March"},
    ),
    "plan ada in six weeks": ("succession_review", {"people": ["ada"], "last_day": "six weeks"}),
    "plan ada for api": ("succession_review", {"people": ["ada"], "module": "api"}),
    "plan engine": ("succession_review", {"module": "engine"}),
    "plans": ("list_plans", {}),
    "plans P1 steps": ("show_plan", {"plan": "P1", "steps": True}),
    "adopt P1 in C0ENG --tell": ("adopt_plan", {"plan": "P1", "channel": "C0ENG", "tell": True}),
    "swap P1.2 for ben": ("swap_successor", {"task": "P1.2", "person": "ben"}),
    "away ben until 3 August": (
        "set_availability",
        {"state": "away", "person": "ben", "day": "until 3 August"},
    ),
    "changes P1": ("changes_since", {"since": "P1"}),
    "changes in app": ("changes_since", {"repo": "app"}),
    "reviewers app#7": ("suggest_reviewers", {"pr": "app#7"}),
}


def run(team, tool, caller=PAT, audience=Audience.PRIVATE, channel=None, **args):
    return call_tool(
        Context(team.org, Viewer(caller, audience, channel)), Call(tool=tool, args=args)
    )


def presses(message):
    controls = buttons({"blocks": message.blocks})
    return {label: Press.from_action(one) for label, one in controls.items()}


def test_slash_forms(team):
    for text, (tool, args) in FORMS.items():
        assert slash.parse(text, Context(team.org, TERMINAL)).call == Call(tool=tool, args=args), (
            text
        )


def test_a_plan_is_private_and_others_see_a_knowledge_sharing_plan(team):
    team.ask("set_availability", person="ada", state="leaving", day="31 August")
    asked = run(team, "succession_review", audience=Audience.CHANNEL, people=["ada"])
    assert asked.private
    holder = member(tasks_of(asked.data)[0].successor.person)
    with pytest.raises(KeystoneError, match="no plan P1"):
        team.ask("show_plan", holder, plan="P1")
    team.ask("adopt_plan", plan="P1", channel="C0ENG")
    assert run(team, "list_plans", holder).data.tasks == []
    with pytest.raises(KeystoneError, match="no task"):
        team.ask("decline_task", holder, task=tasks_of(asked.data)[0].task)
    team.ask("adopt_plan", plan="P1", tell=True)

    share = presses(render([asked], offer_share=True))["Share in channel"].calls[0]
    seen = [
        run(team, share.tool, audience=Audience.SHARED, **share.args, steps=True),
        run(team, "changes_since", member("ada"), Audience.CHANNEL, "C0ENG"),
        own := run(team, "show_plan", holder, plan="P1", steps=True),
        run(team, "changes_since", holder, since="P1"),
        run(team, "list_plans", holder),
    ]
    for result in seen:
        text = result.model_dump_json() + json.dumps(render([result]).blocks)
        assert "P1." in text
        assert not TELLING.search(text)
    assert {one.successor.person for one in own.data.pairings} == {holder.person}

    assert run(team, "changes_since", PAT, Audience.CHANNEL, "C0OTHER").data.plans == []
    for caller, audience, tool, args in [
        (PAT, Audience.CHANNEL, "changes_since", {"since": "P1"}),
        (holder, Audience.SHARED, "show_plan", {"plan": "P1"}),
        (member("ada"), Audience.SHARED, "show_plan", {"plan": "P1"}),
    ]:
        with pytest.raises(KeystoneError, match=r"(?i)no (such )?plan"):
            run(team, tool, caller, audience, **args)
    with pytest.raises(Refused):
        run(team, "list_plans", audience=Audience.SHARED)

    team.go_to(63)  # the day after her last
    assert run(team, "changes_since").data.riskier
    assert not run(team, "changes_since", PAT, Audience.CHANNEL, "C0ENG").data.riskier


def test_every_card_is_valid_and_its_buttons_lead_to_real_tools(team):
    proposed = run(team, "succession_review", people=["ada"])
    task = tasks_of(proposed.data, "engine")[0]
    holder = member(task.successor.person)
    results = [
        proposed,
        run(team, "show_plan", plan="P1", steps=True),
        run(team, "show_plan", audience=Audience.SHARED, plan="P1"),
        run(team, "swap_successor", task=task.task, person="ada"),
        run(team, "adopt_plan", plan="P1", channel="C0ENG"),
        run(team, "list_plans"),
        run(team, "list_plans", holder),
        run(team, "set_availability", person=holder.person, state="away"),
    ]
    team.repo.pr(holder.person, ["engine/new.py"], "<!channel>", days=-1)
    team.go_to(30)
    team.sync()
    results.append(changes := run(team, "changes_since", since="P1"))
    for result in results:
        for show in (DisplayOptions(), DisplayOptions(page=9), DisplayOptions(proof=True)):
            message = render([result], show, offer_share=True)
            check_blocks(message.blocks)
            assert pings({"text": message.text, "blocks": message.blocks}) == []
            for press in presses(message).values():
                if not press.fill:
                    catalog()[press.calls[0].tool].args.model_validate(press.calls[0].args)

    card = render([proposed])
    assert card.text == "Plan for Ada: 3 of 3 modules can be handed over by 28 Sep 2025"
    assert {"Adopt", "Reassign a task…", "Draft issues and PRs", "Handover brief: Ada"} <= set(
        presses(card)
    )
    assert "Reviewer" not in json.dumps(card.blocks)
    progress = render([changes], DisplayOptions(picture=True))
    assert "The module was quiet: no other PR since 1 Jul 2025." in json.dumps(progress.blocks)
    assert progress.files[0].content.startswith(b"\x89PNG")
