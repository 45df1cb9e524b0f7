import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.forges.forge import for_writing

SHOP = "acme/shop"


def open_issue(github, key="plan-1", title="Pair on the cart"):
    return for_writing(github.credentials).open_issue(SHOP, key, title, "Read these.")


def open_pull(github, edit=lambda text: (text or "") + "/src/ @bo\n"):
    writer = for_writing(github.credentials)
    return writer.open_pull(SHOP, "plan-1", {"CODEOWNERS": edit}, "Share src", "Why")


def test_one_issue_for_each_key(github):
    with ThreadPoolExecutor() as pool:
        urls = list(pool.map(lambda key: open_issue(github, key), ["plan-1", "plan-1", "plan-2"]))
    assert urls[0] == urls[1] != urls[2]
    assert {issue["url"] for issue in github.issues} == set(urls)
    assert all(
        i["body"].startswith("Read these.") and "plan-" not in i["body"] for i in github.issues
    )


def test_an_issue_is_found_under_many_newer_ones(github):
    url = open_issue(github)
    for _ in range(101):
        github.add_issue(SHOP, "Other", "", github.login)
    assert (open_issue(github), len(github.issues)) == (url, 1)


def test_a_lost_answer_still_gives_the_issue(github):
    github.fail("lost", on="CreateIssue")
    assert [open_issue(github)] == [issue["url"] for issue in github.issues]


@pytest.mark.parametrize("fault", [502, "lost"])
def test_a_failed_issue_is_not_posted_again_unasked(github, fault):
    github.fail(fault, on="CreateIssue")
    github.fail(502, on="Issues", skip=2)
    with pytest.raises(KeystoneError):
        open_issue(github)
    assert len(github.sent("CreateIssue")) == 1
    assert [open_issue(github)] == [issue["url"] for issue in github.issues]


def test_a_long_title_is_cut(github):
    open_issue(github, title="word\n" * 99)
    assert github.issues[0]["title"] == ("word " * 51).strip() + "…"


def test_a_pull_edits_the_present_file_on_a_branch(github):
    repo = github.find(SHOP)
    repo.push({"CODEOWNERS": "\ufeff* @ana\r\n"})
    url = open_pull(github)
    (pull,) = github.pulls_opened
    assert pull["contents"] == {"CODEOWNERS": "\ufeff* @ana\r\n/src/ @bo\n".encode()}
    assert (pull["url"], pull["baseRefName"], pull["body"]) == (url, "main", "Why")
    assert repo.files() == {"CODEOWNERS": "\ufeff* @ana\r\n".encode()}
    pull["state"] = "CLOSED"
    assert (open_pull(github), len(github.pulls_opened)) == (url, 1)


@pytest.mark.parametrize("fault", [502, "lost"])
@pytest.mark.parametrize("step", ["CreateRef", "CreateCommit", "CreatePull"])
def test_a_retry_takes_up_a_pull_at_any_step(github, step, fault):
    github.fail(fault, on=step)
    with suppress(KeystoneError):
        open_pull(github)
    assert len(github.sent(step)) == 1
    url = open_pull(github)
    (pull,) = github.pulls_opened
    assert (pull["url"], pull["contents"]) == (url, {"CODEOWNERS": b"/src/ @bo\n"})
    assert len(github.find(SHOP).trees) == 2


def test_a_fork_with_the_same_branch_name_is_not_mistaken_for_ours(github):
    github.fail(502, on="CreateRef")
    with suppress(KeystoneError):
        open_pull(github)
    theirs = github.add_open_pull(SHOP, "eve", head=github.sent("Branch")[0]["branch"])
    theirs["isCrossRepository"] = True
    assert open_pull(github) != theirs["url"]


def test_what_cannot_be_done_is_explained(github):
    repo = github.find(SHOP)
    with pytest.raises(KeystoneError, match="Nothing to open"):
        open_pull(github, lambda text: "")
    github.read_only = True
    for write in (open_issue, open_pull):
        with pytest.raises(KeystoneError, match="permissions"):
            write(github)
    repo.push({"CODEOWNERS": "* @ana".encode("utf-16")})
    with pytest.raises(KeystoneError, match="UTF-8"):
        open_pull(github)
    repo.has_issues = False
    with pytest.raises(KeystoneError, match="issues turned off"):
        open_issue(github)
    github.fail("primary", times=math.inf)
    with pytest.raises(KeystoneError, match="Try again in 30 min"):
        open_issue(github)
    assert (github.issues, list(repo.branches)) == ([], ["main"])
