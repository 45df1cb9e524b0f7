"""Every tool that a model is offered gives it a real result, and the asker a card."""

import json

from bot.assistant.agent.prompt import offered_to
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Role
from keystone_graph.tools.catalog.calls import call_tool
from tests.support.anthropic import calls, says, use
from tests.support.block_kit import check_blocks
from tests.support.company import PAT, READS, company, config_of
from tests.support.talking import talk

# A change runs only if the asker's own words ask for it.
WRITES = {
    "who knows app:ui? Also note that it stalls": ("note_finding", {"text": "it stalls"}),
    "please put Ben in the web team": ("add_person", {"name": "ben", "team": "web"}),
    "please remove Dee from the web team": (
        "edit_team",
        {"team": "web", "action": "remove", "people": ["dee"]},
    ),
    "please mark app:ui as critical": ("mark_module", {"module": "app:ui", "mark": "critical"}),
    "please mark Cy as a member": ("mark_person", {"person": "cy", "standing": "member"}),
    "Dee is on leave": ("set_availability", {"person": "dee", "state": "away"}),
    "make a plan for app:engine": ("succession_review", {"module": "app:engine"}),
    "Cy and Dee are different people": ("merge_people", {"people": ["cy", "dee"], "same": False}),
}


def test_each_gives_a_result(make_keystone, tmp_path, primary):
    with company(make_keystone, tmp_path):
        env = {"anthropic_api_key": primary.key, "anthropic_base_url": primary.url}
        keystone = make_keystone(config_of(), **env)
    offered = {tool.name for tool in offered_to(Role.PLANNER, with_code=True)}
    reads = [
        ("tell me something", (call.tool, call.args)) for call in READS if call.tool in offered
    ]
    answered = set()
    for question, (tool, args) in [*reads, *WRITES.items()]:
        primary.script = [calls(use(tool, **args)), says("Here it is.")]
        reply = talk(keystone, question, PAT)
        (told,) = primary.tool_results()
        check_blocks(reply.message.blocks)
        if reply.offered:  # it waits for a press
            context = Context(keystone.org(), Viewer(PAT, Audience.PRIVATE))
            results = [call_tool(context, call) for call in reply.offered]
            answered.update(one.tool for one in results if one.outcome != "unknown_entity")
        elif told["content"].startswith("{"):
            assert (reply.mode, reply.usage.failure) == ("model", None), tool
            if json.loads(told["content"])["outcome"] in ("answered", "from_memory"):
                answered.add(tool)
    assert offered - answered == set()
