import pytest

from bot.admin.doctor.forges import check_forge, repositories_to_try
from keystone_graph.connectors.forges.credentials import Hosted
from tests.support.github import FakeGitHub


@pytest.fixture
def github():
    with FakeGitHub() as github:
        github.add_repository("acme/shop")
        yield github


def findings(github, write_to=()):
    wanted = [(Hosted(github.credentials, name), "drafts") for name in write_to]
    wanted.append((Hosted(github.credentials, "acme/shop"), "sync"))
    return [f"{one.status}: {one.says}" for one in check_forge(github.credentials, wanted)]


@pytest.mark.parametrize(
    ("key", "name", "status"),
    [
        ("contents", "Contents", "fault"),
        ("pulls", "Pull requests", "fault"),
        ("issues", "Issues", "warning"),
    ],
)
def test_each_missing_permission_is_named(github, key, name, status):
    assert "open issues and pull requests" in findings(github, ["Acme/Shop"])[0]
    github.permissions[key] = "read"
    assert findings(github) == ["ok: The credentials can see acme/shop."]
    lack = f"The credentials lack “{name}"
    assert findings(github, ["Acme/Shop"]) == [f"fault: {lack}: write” on Acme/Shop."]
    del github.permissions[key]
    assert findings(github) == [f"{status}: {lack}: read” on acme/shop."]


def test_issues_that_are_turned_off_matter_only_for_writing(github):
    github.find("acme/shop").has_issues = False
    assert findings(github)[0].startswith("ok")
    assert "has issues turned off" in findings(github, ["acme/shop"])[0]


@pytest.mark.parametrize(("notify", "status"), [("comment", "fault"), ("dm", "ok")])
def test_the_pr_check_must_be_able_to_comment(github, make_keystone, notify, status):
    github.permissions = dict.fromkeys(github.permissions, "read")
    config = {"orgs": {"a": {"check": {"repos": ["acme/shop"], "notify": notify}}}}
    keystone = make_keystone(config, github_token=github.token, github_api_url=github.api_url)
    (found,) = check_forge(github.credentials, repositories_to_try(keystone.org()))
    assert (found.status, "Pull requests: write" in found.says) == (status, status == "fault")
