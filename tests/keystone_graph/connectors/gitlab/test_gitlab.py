"""What GitLab has beyond the contract."""

from contextlib import suppress
from urllib.parse import urlencode

import pytest

from bot.admin.doctor.forges import check_forge, repositories_to_try
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.connectors.forges.cache import load_forge_data
from keystone_graph.ingest.repos.reading import Reader
from keystone_graph.ingest.sync import sync
from tests.support.asking import ask, card
from tests.support.gitlab import ME, REPORTER, GitLab


@pytest.fixture(autouse=True)
def _no_waits(monkeypatch):
    monkeypatch.setattr(Reader, "_sleep", lambda *_: None)


@pytest.fixture
def site(on_gitlab):
    return on_gitlab


@pytest.fixture
def shop(site):
    shop = site.add_repository("pay/core/shop")
    site.open_pull(shop, "ada", {"cart/a.py": "x\n"}, title="Round once (#2)")
    site.approve(shop, 1, "ben")
    site.merge(shop, 1)
    return shop


@pytest.fixture
def org(site, shop, make_keystone):
    return make_keystone({"orgs": {"acme": {"sources": [site.source("acme/*")]}}}, **site.env).org()


def test_subgroups_are_read_and_numbers_are_gitlabs(site, shop, org):
    site.open_pull(shop, "ben", {"cart/b.py": "x\n"})
    site.merge(shop, 2, "merge")
    site.open_pull(shop, "cy", {"cart/c.py": "x\n"})
    assert sync(org).failures == []
    changes = ask(org, "list_changes", subject="cart").changes
    assert {one.id: site.pulls(shop)[one.url] for one in changes} == {"shop!1": 1, "shop!2": 2}
    assert ask(org, "check_pr", pr=site.request(shop, 3)["web_url"]).pr == "shop!3"
    assert f"{site.source(shop)}/-/commit/" in card(org, "list_changes")

    site.add_team("pay/core", ["ben", "nobody"])
    ask(org, "edit_team", team="core", action="follow", group="acme/pay/core")
    assert Snapshot(org).directory.teams["core"].members == ("ben",)


def test_confidential_issues_and_internal_notes_are_never_kept(site, shop, org):
    gitlab, request = site.gitlab, site.request(shop, 1)
    for word, hidden in (("zqopen", False), ("zqsecret", True)):
        gitlab.add_issue(gitlab.projects[shop], "cy", word, word, confidential=hidden)
        gitlab.add_note(request, "dee" if hidden else "cy", word, internal=hidden, type="DiffNote")
    gitlab.touch(request, description="Closes #1 and fixes #2")
    assert sync(org).failures == []
    kept = b"".join(path.read_bytes() for path in org.folder.rglob("*") if path.is_file())
    assert (b"zqopen" in kept, b"zqsecret" in kept) == (True, False)
    assert "dee" not in Snapshot(org).directory.people
    assert not [
        one for one in gitlab.requests if "/issues" in one.path and "zqsecret" in str(one.reply)
    ]


def test_a_public_project_with_private_parts_is_not_public(site, shop):
    forge, fields = site.credentials.connect(None), site.gitlab.projects[shop].fields
    fields["visibility"] = "public"
    assert forge.repository(shop).public
    fields["merge_requests_access_level"] = "private"
    assert not forge.repository(shop).public


def test_whoever_imported_a_project_gets_no_credit_for_it(site, shop, tmp_path):
    site.request(shop, 1)["author"] = site.gitlab.user("root")
    site.gitlab.projects[shop].fields["created_at"] = site.gitlab.now()
    site.credentials.connect(None).update(shop, tmp_path / "cache", print)
    (pull,) = load_forge_data(tmp_path / "cache").merged.values()
    assert [(one.login, one.name) for one in pull.authors] == [(None, "Ada")]


def test_an_outage_keeps_the_last_good_copy_and_stops_nothing_else(
    site, shop, make_keystone, on_github
):
    on_github.add_repository("site")
    sources = [site.source(shop), "acme/site"]
    org = make_keystone({"orgs": {"acme": {"sources": sources}}}, **site.env, **on_github.env).org()
    site.gitlab.fail("throttle", on="/approvals")
    assert sync(org).failures == []
    site.gitlab.fail(502, 99, on="/api/")
    on_github.merge("acme/site", on_github.open_pull("acme/site", "cy", {"web/a.js": "x\n"}))
    (failure,) = sync(org).failures
    assert "GitLab is failing" in failure
    snapshot = Snapshot(org)
    assert [*snapshot.stale_repos()] == ["shop"]
    assert snapshot.directory.modules["shop:cart"].holders == ["ada", "ben"]
    assert "site:web" in snapshot.directory.modules


@pytest.mark.parametrize("status", [500, 404])
def test_a_request_that_cannot_be_sent_holds_up_no_other(site, shop, tmp_path, status):
    site.merge(shop, site.open_pull(shop, "ben", {"cart/b.py": "x\n"}))
    site.gitlab.fail(status, on="/merge_requests/2/diffs")
    for numbers in ([1], [1, 2]):
        site.credentials.connect(None).update(shop, tmp_path / "cache", print)
        assert [*load_forge_data(tmp_path / "cache").merged] == numbers


@pytest.mark.parametrize("on", ["POST /api/v4/projects/acme%2Fpay%2Fcore%2Fshop/issues", "POST"])
def test_a_lost_answer_opens_nothing_twice(site, shop, on):
    forge = site.credentials.connect(None)
    site.gitlab.fail("lost", 2, on=on)
    for _ in range(2):
        forge.open_issue(shop, "key", "Pair", "Text")
        with suppress(KeystoneError):
            forge.open_pull(shop, "key", {"new.md": lambda _: "x"}, "Share", "Why")
    assert (len(site.issues(shop)), len(site.pulls(shop))) == (1, 2)


@pytest.mark.parametrize("on", ["/api/v4/projects", ".git/info/refs"])
def test_the_token_does_not_follow_a_redirect_to_another_host(
    site, shop, make_keystone, tmp_path, on
):
    with GitLab(tmp_path / "other") as other:
        other.authenticate, other.projects = lambda request: None, site.gitlab.projects
        handle = site.gitlab.handle

        def redirect(request):
            moved = f"{other.url}{request.path}?{urlencode(request.query)}"
            return (302, "", {"Location": moved}) if on in request.path else handle(request)

        site.gitlab.handle = redirect
        with suppress(KeystoneError):
            sync(make_keystone(**site.env).org("acme"), [Source(location=site.source(shop))])
        assert [one.path for one in other.requests if one.headers["Authorization"]] == []
        assert bool(other.requests) == on.startswith("/api")


@pytest.mark.parametrize(
    ("scopes", "level", "writes", "lacking"),
    [
        ({"read_api", "read_repository"}, REPORTER, False, []),
        ({"read_api"}, REPORTER, False, ["the read_repository scope"]),
        ({"read_api", "read_repository"}, 30, True, ["the api scope"]),
        ({"api"}, REPORTER, True, ["the Developer role"]),
        ({"api"}, 10, False, ["to read the code", "to read merge requests"]),
    ],
)
def test_doctor_names_what_the_token_lacks(
    site, shop, make_keystone, scopes, level, writes, lacking
):
    site.gitlab.token_scopes, site.gitlab.projects[shop].members[ME] = scopes, level
    settings = {"sources": [site.source(shop)], "write_to": [shop] * writes}
    org = make_keystone({"orgs": {"acme": settings}}, **site.env).org()
    found = [*check_forge(site.credentials, repositories_to_try(org))]
    assert [one.status for one in found] == (["fault"] * len(lacking) or ["ok"])
    assert all(words in one.says for words, one in zip(lacking, found, strict=False))


def test_a_token_without_an_address_goes_nowhere(make_keystone):
    forges = make_keystone(gitlab_token="made-up").settings.forges
    assert forges.readable("https://gitlab.com/acme/shop") is None
    assert "GITLAB_URL is not set" in next(check_forge(forges.others[0], [])).says


def test_people_on_two_forges(site, on_github, make_keystone):
    """Ada has another login on GitLab, and its `ben` is a stranger."""
    site.gitlab.names = {"alovelace": "Ada", "ben": "Benedict Stranger"}
    shop, web = site.add_repository("shop"), on_github.add_repository("web")
    site.open_pull(shop, "ada", {"cart/a.py": "x\n"})
    site.request(shop, 1)["author"] = site.gitlab.user("alovelace")
    on_github.open_pull(web, "ada", {"ui/a.js": "x\n"})
    for forge, name in ((site, shop), (on_github, web)):
        forge.approve(name, 1, "ben")
        forge.merge(name, 1)
    on_github.github.find(web).pulls[1]["reviews"][0]["author"]["name"] = "Benedict Okafor"
    sources = [site.source(shop), web]
    org = make_keystone({"orgs": {"acme": {"sources": sources}}}, **site.env, **on_github.env).org()
    assert sync(org).failures == []

    directory = Snapshot(org).directory
    logins = {
        person.name: [person.login_in(directory.repos[repo]) for repo in ("shop", "web")]
        for person in directory.people.values()
    }
    assert logins == {
        "Ada": ["alovelace", "ada"],
        "Benedict Stranger": ["ben", None],
        "Benedict Okafor": [None, "ben"],
    }
    holders = [directory.with_login("ben", forge) for forge in ("", "gitlab")]
    assert [(one.id, one.name) for one in holders] == [
        ("ben", "Benedict Okafor"),
        ("ben (2)", "Benedict Stranger"),
    ]


def test_an_issue_that_turns_confidential_goes_at_the_next_sync(site, shop, org):
    issue = site.gitlab.add_issue(
        site.gitlab.projects[shop],
        "cy",
        "Totals",
        "The totals are off because the zqsecret rounds them twice.",
    )
    site.gitlab.touch(site.request(shop, 1), description="Closes #1")
    for is_hidden in (False, True):
        issue["confidential"] = is_hidden
        sync(org)
        caches = (org.folder / Snapshot(org).directory.repos["shop"].key).iterdir()
        kept = b"".join(path.read_bytes() for path in caches if path.is_file())
        shown = card(org, "explain", text="why are the totals off")
        assert (b"zqsecret" in kept, "zqsecret" in shown) == (not is_hidden, not is_hidden)


def test_numbers_from_before_a_move_are_kept_only_by_their_own_request(site, shop, org):
    repo = site.gitlab.projects[shop].repo
    site.merge(shop, site.open_pull(shop, "ben", {"old/a.py": "x\n"}, title="Imported (#2)"))
    site.request(shop, 2).update(title="Imported", squash_commit_sha=None)
    repo.commit("dee", ["old/b.py"], "Another (#3)", days=5)
    site.open_pull(shop, "cy", {"side/a.py": "x\n"}, title="Into a release")
    site.gitlab.touch(site.request(shop, 3), state="merged", merged_at=site.gitlab.now())
    sync(org)
    changes = ask(org, "list_changes", subject="old").changes
    assert {one.title: one.id[:6].partition("@")[0] for one in changes} == {
        "Imported": "shop!2",
        "Another": "shop",
    }


def test_a_release_that_is_fast_forwarded_earns_nothing(site, shop, org):
    site.merge(shop, site.open_pull(shop, "ben", {"cart/b.py": "x\n"}), "fast-forward")
    release = site.request(shop, 2) | {"iid": 3, "author": site.gitlab.user("cy")}
    site.gitlab.projects[shop].requests.append(
        site.gitlab.touch(release, merged_at=site.gitlab.now())
    )
    sync(org)
    assert {one.id for one in ask(org, "list_changes", subject="cart").changes} == {
        "shop!1",
        "shop!2",
    }
