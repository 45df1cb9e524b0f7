"""No text outside a viewer's audience reaches them, by any way out."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace

import anyio
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mcp import Client

from bot.assistant.agent.toolbox import Toolbox
from bot.cards.press import DisplayOptions
from bot.cards.render import render
from bot.delivery.outbox import deliver_due
from bot.mcp.server import build_server
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import DAY
from keystone_graph.memory.plan_store import read_plan
from keystone_graph.tools.catalog.calls import call_tool, catalog
from tests.support import company as co
from tests.support.asking import ask
from tests.support.company import ADA, ANN, ENG, PAT, READS, SECURITY, company, config_of
from tests.support.posting import Mailbox, words

BEN, CY = Caller("U0BEN", Role.ASKER, "ben"), Caller("U0CY", Role.ASKER, "cy")
ROOT = Caller("U0ROOT", Role.ADMIN)
PRIVATE, CHANNEL, SHARED = Audience
VAULT = (*co.VAULT_TEXT, *co.VAULT_NAMES, co.VAULT_ANSWER)
EVERY_WORD = {*VAULT, co.PAGE, co.NOTE, co.RESTRICTED_ANSWER, co.THREAD, *co.LAST_DAY}

of_pages = st.lists(st.sampled_from(["everyone", "planners", SECURITY]), min_size=1, max_size=2)
of_repos = st.none() | st.lists(st.sampled_from(["planners", "contributors", SECURITY]), min_size=1)
viewers = st.builds(
    Viewer,
    st.sampled_from([ADA, ANN, BEN, CY, PAT, ROOT]),
    st.sampled_from(Audience),
    st.sampled_from([None, ENG, SECURITY]),
)


@dataclass
class Rules:
    """docs/privacy.md, written out again without the policy's code."""

    vault: list | None
    wiki: list
    engine_learners: set

    def allowed(self, caller, is_alone, channel):
        is_planner = is_alone and caller.role is not Role.ASKER
        groups = {"everyone", channel} | ({"planners"} if is_planner else set())
        groups |= {"contributors"} if is_alone and caller.person in ("ada", "ben") else set()
        has_text = groups.intersection(self.vault or ["planners", "contributors"])
        has_part = is_alone and caller.person in ("ada", *self.engine_learners)
        return {
            *(co.VAULT_TEXT if has_text else ()),
            *((*co.VAULT_NAMES, co.VAULT_ANSWER) if has_text or not self.vault else ()),
            *([co.PAGE] if groups.intersection(self.wiki) else ()),
            *([co.NOTE] if is_planner or (is_alone and caller == ANN) else ()),
            *([co.RESTRICTED_ANSWER] if is_planner or has_part else ()),
            *([co.THREAD] if channel == SECURITY else ()),
            *(co.LAST_DAY if is_planner or (is_alone and caller == ADA) else ()),
        }


@pytest.fixture
def org(make_keystone, tmp_path):
    with company(make_keystone, tmp_path) as org:
        yield org


@pytest.fixture
def learners(org):
    return {task.successor for task in read_plan(org.store, "P1").takeovers_in("app:engine")}


def guarded_words(text):
    return {word for word in EVERY_WORD if word in text.lower()}


def everything_shown(result):
    """Its JSON, its card, its proof and its files."""
    messages = [
        render([result], show) for show in (DisplayOptions(csv=True), DisplayOptions(proof=True))
    ]
    files = [
        f"{file.name} {file.title} {file.alt} {file.content.decode(errors='ignore')}"
        for message in messages
        for file in message.files
    ]
    return " ".join([result.model_dump_json(), *map(words, messages), *files])


def test_every_reading_tool_is_tried():
    assert {call.tool for call in READS} == {
        one.name for one in catalog().values() if not one.writes
    }


def test_cards_files_and_model_context(org, make_keystone, learners):
    ever_seen = set()

    @settings(max_examples=6)
    @given(of_repos, of_pages, viewers)
    @example(None, ["planners"], Viewer(ROOT, PRIVATE, SECURITY))
    @example(None, ["planners"], Viewer(CY, PRIVATE, ENG))
    @example(None, ["planners"], Viewer(PAT, SHARED, ENG))
    @example(["planners"], [SECURITY], Viewer(BEN, PRIVATE, ENG))
    @example(["planners", "contributors"], ["planners"], Viewer(PAT, CHANNEL, ENG))
    @example([SECURITY], [SECURITY], Viewer(ROOT, PRIVATE, None))
    def check(vault, wiki, viewer):
        context = Context(make_keystone(config_of(vault, wiki)).org("acme"), viewer)
        rules, caller = Rules(vault, wiki, learners), viewer.caller
        for call in READS:
            results = []

            def run(context, call, results=results):
                results.append(call_tool(context, call))
                return results[0]

            told, _ = Toolbox(context, "", [], run).use(call.tool, call.args)
            # An answer that has read a private result goes to the asker alone.
            is_alone = viewer.audience is PRIVATE or any(result.private for result in results)
            assert guarded_words(told) <= rules.allowed(caller, is_alone, viewer.channel), call
            with suppress(KeystoneError):
                result = results[0] if results else call_tool(context, call)
                is_alone = result.private or viewer.audience is PRIVATE
                seen = guarded_words(everything_shown(result))
                assert seen <= rules.allowed(caller, is_alone, viewer.channel), call
                ever_seen.update(seen)

    check()
    assert ever_seen == EVERY_WORD


@pytest.mark.parametrize(("role", "vault"), [("asker", None), ("asker", ["planners"])])
def test_mcp_results(org, make_keystone, role, vault):
    keystone = make_keystone(config_of(vault) | {"mcp": {"stdio_role": role}})

    async def ask_everything():
        async with Client(build_server(keystone, "acme", http=False)) as client:
            answers = [await client.call_tool(call.tool, call.args) for call in READS]
            return json.dumps([answer.model_dump(mode="json") for answer in answers])

    allowed = Rules(vault, ["planners"], set()).allowed(Caller("mcp", Role.ASKER), True, None)
    seen = guarded_words(anyio.run(ask_everything))
    assert seen <= allowed
    assert ("zqtitle" in seen) == (vault is None)


@pytest.mark.parametrize("vault", [None, ["planners"], ["contributors"], [SECURITY]])
def test_digests_and_direct_messages(org, make_keystone, clock, learners, vault):
    for place in (SECURITY, PAT.id):
        ask(org, "subscribe_digest", caller=ROOT, channel=place, when="monday 10:00 monthly")
    callers = {caller.id: caller for caller in (ADA, BEN, CY, PAT)}
    mailbox = Mailbox(**{caller.person: caller.id for caller in (ADA, BEN, CY)})
    mailbox.planners = lambda org: [PAT.id]
    keystone, rules = make_keystone(config_of(vault)), Rules(vault, ["planners"], learners)
    for days in (0, 7, 7, 61):  # the last is in her last week
        clock.now += days * DAY
        deliver_due(keystone, mailbox)
    assert {to for to, _ in mailbox.posts} >= {ENG, SECURITY, PAT.id, ADA.id, BEN.id}
    for to, message in mailbox.posts:
        caller = callers.get(to) or replace(ANN, id="")
        files = [file.content.decode(errors="ignore") for file in message.files]
        seen = guarded_words(" ".join([words(message), *files]))
        assert seen <= rules.allowed(caller, to in callers, to), (to, message.text)
    seen_by_security = guarded_words(" ".join(mailbox.texts(SECURITY)))
    assert ("zqfolder" in seen_by_security) == (vault in (None, [SECURITY]))
