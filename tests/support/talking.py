"""Short ways to talk to the assistant."""

import json

from bot.assistant.assistant import Assistant, Request
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller, Role

PAT = Caller("UPAT", Role.PLANNER, "dee")
ASH = Caller("UASH", Role.ASKER)


def talk(keystone, text, caller=PAT, audience=Audience.PRIVATE, thread=None, people=None):
    context = Context(keystone.org("acme"), Viewer(caller, audience))
    return Assistant(keystone).answer(Request(context, thread, person_of=(people or {}).get), text)


def made(reply):
    return [(result.tool, result.args) for result in reply.results]


def shown(reply):
    return json.dumps(reply.message.blocks, ensure_ascii=False)
