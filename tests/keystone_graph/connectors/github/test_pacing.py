import math
from itertools import pairwise

import pytest

from keystone_graph.connectors.forges.forge import for_writing
from keystone_graph.connectors.http import RateLimited


def open_issues(github, how_many):
    writer = for_writing(github.credentials)
    return [writer.open_issue("acme/shop", f"key {n}", "Pair", "Text") for n in range(how_many)]


def test_45_issues_all_arrive_once_and_a_second_apart(github):
    github.issues_a_minute = 15
    assert open_issues(github, 45) == [issue["url"] for issue in github.issues]
    assert len(github.issues) == 45 < len(github.sent("CreateIssue"))
    assert min(b["at"] - a["at"] for a, b in pairwise(github.issues)) == 1


def test_a_limit_that_lasts_ends_the_waiting_and_asking_again_resumes(github):
    github.fail("secondary", on="CreateIssue", skip=2, times=math.inf)
    with pytest.raises(RateLimited, match="Try again in"):
        open_issues(github, 4)
    assert (len(github.issues), 60 < github.waited < 910) == (2, True)
    github.recover()
    assert open_issues(github, 4) == [issue["url"] for issue in github.issues]
