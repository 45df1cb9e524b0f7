import math
import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.forges.cache import load_forge_data, open_store, revision
from keystone_graph.connectors.forges.records import Account, IssueRef, OpenPull, Pull, Review
from keystone_graph.connectors.github.forge import GitHub
from tests.support.github import FakeGitHub
from tests.support.github_data import actor, commit, renamed
from tests.support.github_graphql import Failure
from tests.support.repos import END

SHOP = "acme/shop"
NOW = int(END.timestamp())


class Sync:
    def __init__(self, github, cache, **options):
        self.github, self.cache, self.waits = github, cache, []
        self.reader = GitHub(github.credentials, sleep=self.waits.append, **options)

    def __call__(self, on_progress=lambda *_: None):
        self.github.requests.clear()
        assert self.reader.update(SHOP, self.cache, on_progress) == revision(self.cache)
        return load_forge_data(self.cache)

    def fetched(self):
        return [id for variables in self.github.sent("MergedDetails") for id in variables["ids"]]


@pytest.fixture
def sync(github, tmp_path):
    return Sync(github, tmp_path / "github" / "shop")


def add_pulls(github, number):
    return [github.add_pull(SHOP, "ana", ["a.py"], commits=[]) for _ in range(number)]


def test_a_merged_pull_is_read_whole(github, sync):
    github.add_pull(
        SHOP,
        "ana",
        ["a.py", renamed("moved.py"), renamed("edited.py", 3)],
        number=7,
        title="Add a cart",
        commits=[commit("ana", "Cy Doe <cy@example.com>"), commit("di", merge=True), commit("ana")],
        reviews=[("bo", "COMMENTED"), None, "ghost", ("eve", "PENDING"), "lint[bot]"],
        closes=[3],
        merge_commit="abc",
    )
    url = f"{github.web_url}/{SHOP}"
    assert sync().merged[7] == Pull(
        number=7,
        title="Add a cart",
        url=f"{url}/pull/7",
        merged_at=NOW,
        merge_commit="abc",
        base="main",
        head="topic",
        authors=(
            Account("ana", "Ana", "ana@users.noreply.github.com", False),
            Account(None, "Cy Doe", "cy@example.com", False),
        ),
        reviews=(
            Review(Account("bo", "Bo", "", False), "COMMENTED", NOW),
            Review(Account("lint[bot]", "lint[bot]", "", True), "APPROVED", NOW),
        ),
        files=("a.py", "edited.py"),
        changed_files=3,
        closes=(IssueRef(3, "Issue 3", f"{url}/issues/3"),),
    )


def test_authors_that_are_not_plain_users(github, sync):
    github.add_pull(SHOP, None, commits=[commit("abbot")])
    github.add_pull(SHOP, "renovate[bot]")
    github.add_pull(SHOP, {"__typename": "Mannequin", "login": "old", "claimant": actor("new")})
    github.add_pull(SHOP, None)
    authors = [[(a.login, a.bot) for a in pull.authors] for pull in sync().merged.values()]
    assert authors == [[("abbot", False)], [("renovate[bot]", True)], [("new", False)], []]


def test_every_inner_list_is_read_to_its_end(github, sync):
    many = [f"p{n}" for n in range(105)]
    commits = [*map(commit, many[:12]), commit(*many[12:30])]
    github.add_pull(SHOP, "p0", many * 2, reviews=many, commits=commits, closes=range(1, 13))
    github.add_open_pull(SHOP, "ana", many, requested=many, reviews=many)
    snapshot = sync()
    pull, (waiting,) = snapshot.merged[1], snapshot.open
    assert pull.files == (*many, *many)
    assert [review.account.login for review in pull.reviews] == many
    assert [author.login for author in pull.authors] == many[:30]
    assert len(pull.closes) == 12
    assert waiting.files == waiting.requested == waiting.reviewed == tuple(many)


def test_open_pulls_come_and_go(github, sync):
    pull = github.add_open_pull(
        SHOP, "ana", ["a.py"], requested=["bo", "acme/core"], reviews=["cy", "cy", "ana"]
    )
    closed = github.add_open_pull(SHOP, None, draft=True)
    ana = Account("ana", "Ana", "", False)
    first, second = sync().open
    assert first == OpenPull(1, "Change", pull["url"], ana, NOW, False, ("a.py",), ("bo",), ("cy",))
    assert (second.author, second.draft) == (None, True)
    github.touch(closed, state="CLOSED")
    github.add_pull(SHOP, "ana", number=1)
    snapshot = sync()
    assert (snapshot.open, list(snapshot.merged)) == ([], [1])


def test_only_what_is_new_is_read(github, sync):
    pulls, seen = add_pulls(github, 130), []
    assert len(sync(lambda *counts: seen.append(counts)).merged) == 130
    assert (seen[0], seen[-1]) == ((100, 130), (130, 130))
    first = revision(sync.cache)

    sync()
    assert (len(github.sent("MergedList")), sync.fetched()) == (1, [])
    github.touch(pulls[0])  # a comment, say
    sync()
    assert (sync.fetched(), revision(sync.cache)) == ([pulls[0]["id"]], first)
    github.touch(pulls[1], title="Renamed")
    assert sync().merged[2].title == "Renamed"
    assert revision(sync.cache) != first


def test_an_interrupted_sync_resumes_and_shows_nothing_partial(github, sync):
    add_pulls(github, 1)
    before = sync()
    pulls = add_pulls(github, 130)
    github.fail(401, on="MergedDetails", skip=5)
    with pytest.raises(KeystoneError):
        sync()
    assert load_forge_data(sync.cache) == before
    github.touch(pulls[0], title="Moved to the top meanwhile")
    merged = sync().merged
    assert (len(merged), merged[2].title) == (131, "Moved to the top meanwhile")
    assert github.sent("MergedList")[0]["after"] is not None
    assert len(sync.fetched()) == 5


def test_a_cursor_that_github_rejects_restarts_the_walk(github, sync):
    add_pulls(github, 3)
    with open_store(sync.cache) as store:
        progress = store.progress(github.find(SHOP).id)
        progress.cursor = "stale"
        store.checkpoint(progress)
    assert load_forge_data(sync.cache) is None
    assert len(sync().merged) == 3


@pytest.mark.parametrize(
    ("fault", "on", "wait"),
    [
        ("primary", "MergedList", 1800),
        ("primary_rest", "GET", 1800),
        ("secondary", "MergedDetails", 17),
        ("secondary_200", "MergedDetails", 17),
        ("secondary_bare", "OpenList", 60),
        (429, "Repository", 60),
    ],
)
def test_rate_limits_are_waited_out(github, sync, fault, on, wait):
    add_pulls(github, 1)
    github.fail(fault, on=on)
    assert len(sync().merged) == 1
    assert sync.waits == [pytest.approx(wait, rel=0.05)]


def test_a_limit_that_never_lifts_ends_the_sync(github, sync):
    github.fail("secondary", times=math.inf)
    with pytest.raises(KeystoneError, match="rate limit"):
        sync()
    assert sync.waits == [17, 60, 120, 240, 480, 960]


@pytest.mark.parametrize("fault", [502, 504, "timeout", "drop"])
def test_pages_shrink_until_they_pass(github, sync, fault):
    add_pulls(github, 9)
    github.fail(fault, on="MergedList", times=math.inf, when=lambda sent: sent["size"] > 25)
    github.fail(fault, on="MergedDetails", times=math.inf, when=lambda sent: len(sent["ids"]) > 3)
    assert len(sync().merged) == 9


def test_a_request_that_hangs_is_given_up(github, tmp_path):
    add_pulls(github, 1)
    github.fail("hang", on="MergedList")
    assert len(Sync(github, tmp_path / "shop", timeout=0.4)().merged) == 1


def test_a_pull_that_github_cannot_send_is_asked_for_next_time(github, sync, caplog):
    heavy = add_pulls(github, 3)[1]
    github.fail(502, on="MergedDetails", times=math.inf, when=lambda v: heavy["id"] in v["ids"])
    assert list(sync().merged) == [1, 3]
    assert "1 pull request of acme/shop came incomplete" in caplog.text
    github.recover()
    assert list(sync().merged) == [1, 2, 3]


@pytest.mark.parametrize(("on", "skip"), [("MergedDetails", 0), ("", 4)])
def test_an_outage_is_not_taken_for_missing_pulls(github, sync, on, skip):
    add_pulls(github, 9)
    github.fail(502, on=on, skip=skip, times=math.inf)
    with pytest.raises(KeystoneError, match="HTTP 502"):
        sync()
    assert load_forge_data(sync.cache) is None


def test_partial_data_is_kept_and_completed_later(github, sync):
    partial, missing, forbidden = add_pulls(github, 3)
    add_pulls(github, 101)
    files, partial["files"] = partial["files"], Failure("SERVICE_UNAVAILABLE")
    missing["commits"] = Failure(None)
    forbidden["closingIssuesReferences"] = Failure("FORBIDDEN")
    merged = sync().merged
    assert (merged[1].files, merged[1].changed_files, 2 in merged) == ((), 1, False)
    partial["files"], missing["commits"] = files, []
    merged = sync().merged
    assert merged[1].files == merged[2].files == merged[3].files == ("a.py",)
    assert set(sync.fetched()) == {partial["id"], missing["id"]}


def test_a_partial_record_does_not_replace_a_whole_one(github, sync):
    (pull,) = add_pulls(github, 1)
    before = sync()
    github.touch(pull, files=Failure("SERVICE_UNAVAILABLE"))
    assert sync() == before


def test_a_gap_in_the_list_is_visited_again(github, sync):
    hidden = add_pulls(github, 105)[0]
    id, hidden["id"] = hidden["id"], Failure(None)
    assert 1 not in sync().merged
    hidden["id"] = id
    assert 1 in sync().merged


def test_a_missing_permission_is_named(github, sync):
    add_pulls(github, 1)[0]["commits"] = Failure("FORBIDDEN", "Resource not accessible")
    with pytest.raises(KeystoneError, match=r"Resource not accessible.*permissions"):
        sync()


def test_another_repository_under_the_same_name_starts_afresh(github, sync):
    add_pulls(github, 2)
    sync()
    github.add_repository(SHOP)
    assert sync().merged == {}


@pytest.mark.parametrize("harm", ["overwritten", "cut short", "other version"])
def test_an_unusable_cache_is_read_anew(github, sync, harm):
    add_pulls(github, 2)
    before = sync()
    if harm == "other version":
        with closing(sqlite3.connect(sync.cache)) as connection:
            connection.execute("PRAGMA user_version = 99")
    else:
        sync.cache.write_bytes(sync.cache.read_bytes()[:5000] if harm == "cut short" else b"x" * 99)
    assert (revision(sync.cache), load_forge_data(sync.cache)) == (None, None)
    assert sync() == before
    assert sync.cache.stat().st_mode & 0o077 == 0


def test_a_second_sync_in_the_middle_of_the_first_does_no_harm(github, sync):
    pull, *_ = add_pulls(github, 3)

    def sync_meanwhile(*_):
        github.touch(pull, title="Later")
        Sync(github, sync.cache)()

    assert [pull.title for pull in sync(sync_meanwhile).merged.values()] == [
        "Later",
        "Change",
        "Change",
    ]


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(1, 6), st.booleans(), st.integers(2, 12)), max_size=6))
def test_syncing_in_steps_with_interruptions_equals_one_sync(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("steps")
    with FakeGitHub() as github:
        repo = github.add_repository(SHOP)
        stepwise, at_once = Sync(github, folder / "stepwise"), Sync(github, folder / "at-once")
        for step, (number, merge, requests) in enumerate(steps):
            merged = merge or repo.pulls.get(number, {}).get("state") == "MERGED"
            add = github.add_pull if merged else github.add_open_pull
            add(SHOP, "ana", [f"{step}.py"], number=number)
            github.fail(502, on="MergedList", when=lambda sent: sent["size"] > 1, times=6)
            github.fail(401, skip=requests)
            with suppress(KeystoneError):
                stepwise()
            github.recover()
        assert stepwise() == at_once()
        assert revision(stepwise.cache) == revision(at_once.cache)
