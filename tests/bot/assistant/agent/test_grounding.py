from bot.assistant.agent.grounding import ungrounded
from bot.cards.markup import percent
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from tests.support.asking import result


def test_a_lead_may_say_only_what_the_results_hold(world):
    found = result(world, "who_knows", topic="billing")
    ben, dee = (percent(one.share) for one in found.data.people)
    true = [
        f"Ben Okafor holds {ben} of shop:billing, and Dee Rivera holds {dee}.",
        "Two people know billing. Ben wrote 8 changes, and Dee's part is reviews.",
        f"The billing module rests on @ben, as of 30 June 2025. See {found.sources[0].url}.",
        "Ben holds most. He wrote 8 changes, and without him it falls below 50%.",
        f"Most of it is in {found.sources[0].id}.",
    ]
    false = [
        f"Dee Rivera holds {ben}.",
        f"Ben Okafor holds {dee} and Dee Rivera holds {ben}.",
        "Ben holds 12%.",
        "Ben holds 50%.",
        "Will could take over.",
        "Jun could step in.",
        "Ben knows the logging service.",
        "Ben knows the payments modules.",
        "Ben holds ninety percent.",
        "Ben wrote 41 changes.",
        "Seven people know it.",
        "Ben Rivera holds most.",
        "Zebedee holds most.",
        "It is held by Zebedee.",
        "Ada could help.",
        "Ask ada about it.",
        "Ben also knows shop:parser.",
        "Ben also knows the parser.",
        "Ben knows the payments module.",
        "Ben leaves on 3 March.",
        "See shop#999.",
        "See https://github.com/acme/shop/pull/999.",
        "See evil.example.com for more.",
        "Hello <!channel>",
        "It is fine. " * 80,
    ]
    snapshot = Context(world, TERMINAL).snapshot
    assert {lead: ungrounded(lead, [found], snapshot) for lead in true} == {
        lead: [] for lead in true
    }
    assert [lead for lead in false if not ungrounded(lead, [found], snapshot)] == []


def test_a_count_must_be_the_right_one(world):
    snapshot = Context(world, TERMINAL).snapshot
    found = [result(world, "what_if_leaves", people=["ada"])]
    assert not ungrounded(
        "If Ada leaves, one module is fragile. Ben could step in.", found, snapshot
    )
    for lead in ("Two modules would be fragile.", "1 module is orphaned.", "Ben wrote 9 changes."):
        assert ungrounded(lead, found, snapshot), lead
