import pytest

from keystone_graph.ingest.builder.bots import is_bot, is_coding_agent
from keystone_graph.ingest.git.message import Signature, parse_people
from tests.support.signing import identities, work


def signature(text):
    return parse_people(text)[0]


@pytest.mark.parametrize(
    "text",
    [
        "Gemini 3.1 Pro",
        "Gemini <noreply@google.com>",
        "GPT-5 <me@x.io>",
        "Qwen3-Coder <q@x.io>",
        "Nimbus 2.5 Flash <n@x.io>",
        "Oz <oz-agent@warp.dev>",
        "Nimbus <nimbus-agent@nimbus.dev>",
        "Nimbus Agent <agent@nimbus.dev>",
        "Acme AI Assistant <a@acme.io>",
        "Claude",
        "Claude <claude@anthropic.com>",
        "Amp <amp@ampcode.com>",
        "Cursor Agent <cursoragent@cursor.com>",
        "GitLab Duo <gitlab-duo@gitlab.com>",
        "@devin-ai-integration[bot]",
        "@kiro-agent[bot]",
    ],
)
def test_agents(text):
    assert is_coding_agent(signature(text))


@pytest.mark.parametrize(
    "text",
    [
        "Claude Monet <claude@anthropic.com>",
        "Claude <claude@dupont.fr>",
        "Devin <devin@openai.com>",
        "Devin Aiken <devin@cognition.ai>",
        "Jules <jules@google.com>",
        "Ai Tanaka <ai@warp.dev>",
        "Gemini Prosser <g@x.io>",
        "Sam Roy <secret-agent@x.io>",
        "Tom Agent <tom.agent@x.io>",
        "Jane Doe <noreply@google.com>",
        "Claude Roy (@claude-3)",
        "claude42 <c@x.io>",
        "@devin",
    ],
)
def test_people(text):
    assert not is_bot(signature(text))


@pytest.mark.parametrize("text", ["Build Agent <build-agent@x.io>", "@dependabot[bot]"])
def test_other_bots(text):
    assert is_bot(signature(text))
    assert not is_coding_agent(signature(text))


def people(*works):
    """Each work is its author, then its reviewers."""
    changes = [work(author, reviewers=reviewers) for author, *reviewers in works]
    return len({one.id for one in identities(changes).values()})


@pytest.mark.parametrize(
    ("address", "other", "count"),
    [
        ("support@x.io", "Bo Lee", 2),
        ("payments-team@x.io", "Bo Ray", 2),
        ("support@x.io", "bo", 2),
        ("support@x.io", "annlee", 1),
        ("contact@annlee.io", "pixel", 1),
        ("ann@x.io", "The Alchemist", 1),
    ],
)
def test_two_names_at_one_address(address, other, count):
    assert people([Signature("Ann Lee", address)], [Signature(other, address)]) == count


def test_any_address_is_shared_by_two_who_have_their_own():
    homes = {"Ann Lee": "ann@x.io", "Bo Ray": "bo@x.io"}
    used = [[Signature(name, one)] for name, own in homes.items() for one in (own, "kiosk@x.io")]
    assert people(*used) == 2


def test_namesakes_who_review_each_other():
    one = Signature("Wei Chen", "wei@x.io")
    other = Signature("Wei Chen", "wchen2@x.io")
    assert people([one, other], [other, one]) == 2
    assert people([one], [other]) == 1
    assert people([one, other], [other]) == 1
    assert people([one, other], [other, one], [one, one], [other, other]) == 1
    elsewhere = one._replace(email="wei@y.io")
    partner = one._replace(email="wei@x.partner.io")
    assert people([one, elsewhere], [elsewhere, one]) == 2
    assert people([one, partner], [partner, one]) == 1
