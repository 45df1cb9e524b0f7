"""What a model is shown when it sharpens a question, and what it may do with that."""

import pytest

from bot.assistant.interviewer import Interviewer
from keystone_graph.memory.questions import Question, add_questions
from tests.support.anthropic import FakeAnthropic, calls, use
from tests.support.asking import sync_repos
from tests.support.repos import Repo, lines

REASON = "The bank drops idle sockets after a minute."
KEY = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\n-----END PRIVATE KEY-----\n"
ON_A_CHANGE = "The message of app#12 (“Disable pooling”) gives no reason. Why?"
ON_A_LINE = "In pool.py, line 2, you set POOL_LIMIT to 7 (see app#12). Why?"


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("sharpen") / "app")
    repo.commit("ben", {"pay/pool.py": "early = 1\n"}, "Prepare for #12 (#3)", days=9)
    code = f'early = 1\nPOOL_LIMIT = 7\npassword = "hunter2hunter2"\n{KEY}{lines(60)}far = 1\n'
    files = {"pay/pool.py": code, "pay/other.py": "elsewhere = 1\n"}
    repo.commit("ada", files, f"Disable pooling (#12)\n\n{REASON}", days=5)
    repo.commit("ada", {"pay/pool.py": code + lines(2000)}, "Grow", days=1)
    return repo


@pytest.fixture
def model():
    with FakeAnthropic("primary-key-0123456789") as api:
        yield api
    assert api.rejected == []


@pytest.fixture
def sharpen(make_keystone, repo, model):
    def run(text, holder="ada", read_code=False, **reply):
        keys = {"anthropic_api_key": model.key, "anthropic_base_url": model.url}
        keystone = make_keystone({"agent": {"read_code": read_code}}, **keys)
        sync_repos(org := keystone.org("acme"), repo)
        new = Question(holder=holder, module="app:pay", files=["pay/pool.py"], text=text)
        model.script = [calls(use("report", **reply))]
        return Interviewer(keystone, org).sharpened(*add_questions(org.store, [new]))

    return run


def test_the_model_sees_the_text_and_by_default_no_code(sharpen, model):
    better = "In app#12, which idle sockets does the bank drop?"
    assert sharpen(ON_A_CHANGE, question=better).text == better
    assert REASON in model.heard
    assert "POOL_LIMIT" not in model.heard


@pytest.mark.parametrize(
    ("text", "shown", "left_out"),
    [(ON_A_CHANGE, "+POOL_LIMIT = 7", "+early"), (ON_A_LINE, "early = 1", "far = 1")],
)
def test_where_allowed_it_sees_the_code_without_secrets(sharpen, model, text, shown, left_out):
    sharpen(text, read_code=True)
    assert shown in model.heard
    assert not [one for one in (left_out, "elsewhere", "hunter2", "MIIE") if one in model.heard]


def test_a_large_diff_is_cut(sharpen, model, repo):
    sharpen(f"Why app@{repo.git('rev-parse', '--short=7', 'HEAD')}?", read_code=True)
    assert "+value_" in model.heard
    assert len(model.heard) < 10_000


def test_it_sees_nothing_that_the_holder_may_not_read(sharpen, model):
    sharpen(ON_A_CHANGE, holder="zed", read_code=True)
    assert "Disable pooling" in model.heard
    assert not [one for one in (REASON, "POOL_LIMIT") if one in model.heard]


@pytest.mark.parametrize(
    ("passage", "state"),
    [(REASON, "skipped"), ("It was made up by the model itself.", "open"), ("The bank", "open")],
)
def test_a_question_is_skipped_only_on_a_passage_that_is_there(sharpen, passage, state):
    question = sharpen(ON_A_CHANGE, answered_by=passage)
    assert (question.state, question.text) == (state, ON_A_CHANGE)
