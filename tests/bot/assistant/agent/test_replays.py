"""What a real model replied is checked again, against the results of today's code."""

import json
from pathlib import Path

from keystone_graph.base.settings import Source
from keystone_graph.ingest.sync import sync
from keystone_graph.sample_data.generate import generate
from tests.support.anthropic import calls, says, use
from tests.support.block_kit import check_blocks
from tests.support.repos import END
from tests.support.talking import talk

RECORDED = Path(__file__).parents[3] / "questions" / "conversations.json"


def as_sent(reply):
    if isinstance(reply, str):
        return says(reply)
    return calls(*(use(name, **args) for name, args in reply))


def test_conversations_about_the_demo_company(make_keystone, primary, tmp_path):
    keystone = make_keystone(anthropic_api_key=primary.key, anthropic_base_url=primary.url)
    repos = generate(tmp_path, end=END.date())
    sync(keystone.org("acme"), [Source(location=str(repo)) for repo in repos])
    primary.readings = None  # they are among the replies
    for number, turns in enumerate(json.loads(RECORDED.read_text())["conversations"]):
        for turn in turns:
            primary.script = [*map(as_sent, turn["replies"])]
            reply = talk(keystone, turn["asked"], thread=str(number))
            check_blocks(reply.message.blocks)
            assert (primary.script, reply.usage.failure) == ([], None), turn["asked"]
            assert reply.grounded is (True if turn["replies"] else None), turn["asked"]
            assert [result.tool for result in reply.results] == turn["cards"]
            assert [call.tool for call in reply.offered] == turn["offered"]
    assert '"is_error": true' not in primary.heard
