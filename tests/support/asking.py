"""Short ways to sync and to call tools."""

import json

from bot.cards.render import render
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import OPERATOR, Audience
from keystone_graph.base.results import Call
from keystone_graph.base.settings import Source
from keystone_graph.ingest.erase import erase_person, naming_for
from keystone_graph.ingest.sync import sync
from keystone_graph.tools.catalog.calls import call_tool


def sync_repos(org, *repos, **options):
    return sync(org, [Source(location=str(repo.path)) for repo in repos], **options)


def result(org, tool, caller=OPERATOR, audience=Audience.PRIVATE, **args):
    return call_tool(Context(org, Viewer(caller, audience)), Call(tool=tool, args=args))


def ask(org, tool, **args):
    return result(org, tool, **args).data


def shares(org, module):
    return {one.person: one.share for one in ask(org, "who_knows", topic=module).people}


def card(org, tool, **args):
    """All the text of the answer's card."""
    return json.dumps(render([result(org, tool, **args)]).blocks, ensure_ascii=False)


def module_kinds(org):
    return {one.folder: one.kind for one in Snapshot(org).directory.modules.values()}


def erase_from_org(snapshot, person):
    """As `keystone erase --yes` does, without the audit trail."""
    erase_person(snapshot, naming_for(snapshot, person), lambda: None)
