"""What every forge must do. Gitea is the real one, and the others are stand-ins."""

import pytest
from msgspec.structs import replace

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.connectors.forges.cache import load_forge_data
from keystone_graph.connectors.http import NotFound, Unauthorized
from keystone_graph.ingest.sync import sync
from tests.support.asking import ask


@pytest.fixture(params=["github", "gitlab", pytest.param("gitea", marks=pytest.mark.gitea)])
def site(request):
    return request.getfixturevalue(f"on_{request.param}")


@pytest.fixture
def forge(site):
    return site.credentials.connect(None)


@pytest.fixture
def shop(site):
    return site.add_repository("shop", files={"CODEOWNERS": "# Owners\r\n"})


@pytest.fixture
def read(forge, shop, tmp_path):
    def read():
        forge.update(shop, tmp_path / "cache", lambda *_: None)
        return load_forge_data(tmp_path / "cache")

    return read


def test_repositories_are_listed_with_their_visibility(site, forge):
    names = [site.add_repository(name, public=name == "site") for name in ("api", "old", "site")]
    found = forge.repositories(site.owner)
    assert [(one.full_name, one.public) for one in found] == [
        *zip(names, (False, False, True), strict=True)
    ]
    assert {one.default_branch for one in found} == {"main"}
    assert [one.full_name for one in forge.repositories(site.owner, ["*I*"], ["site"])] == names[:1]
    for ask_for in (forge.repositories, lambda owner: forge.repository(f"{owner}/x")):
        with pytest.raises(NotFound, match="has no nobody"):
            ask_for("nobody")


def test_a_wrong_token_is_named_and_not_shown(site, shop):
    with pytest.raises(Unauthorized, match="_TOKEN") as refusal:
        replace(site.credentials, token="0badc0de").connect(None).repository(shop)
    assert "0badc0de" not in str(refusal.value)


def test_a_merged_pull_has_its_people_files_and_words(site, shop, read):
    issue = site.add_issue(shop, "cy", "Totals are off", "They round twice.")
    commits = [{f"cart/{name}.py": "x = 1\n"} for name in "abc"]
    number = site.open_pull(shop, "ada", *commits, title="Round once", body=f"Closes #{issue}")
    site.comment_on_line(shop, number, "cy", "cart/a.py", "Why here?")
    site.comment(shop, number, "ada", "The bank asks for it.")
    site.approve(shop, number, "ben")
    site.merge(shop, number)
    site.close(shop, site.open_pull(shop, "ben", {"never.py": "x\n"}))

    (pull,) = read().merged.values()
    assert (pull.number, pull.title, pull.body) == (number, "Round once", f"Closes #{issue}")
    assert site.pulls(shop)[pull.url] == number
    assert [(one.login, one.email) for one in pull.authors] == [("ada", "ada@acme.example")]
    assert sorted(pull.files) == ["cart/a.py", "cart/b.py", "cart/c.py"]
    reviews = {(one.account.login, one.state) for one in pull.reviews}
    assert reviews == {("cy", "COMMENTED"), ("ben", "APPROVED")}
    said = {(one.account.login, one.text) for one in pull.discussion}
    assert said == {("cy", "Why here?"), ("ada", "The bank asks for it.")}
    assert [(one.title, one.opening.text) for one in pull.closes] == [
        ("Totals are off", "They round twice.")
    ]


def test_later_syncs_see_what_changed(site, shop, read):
    numbers = [
        site.open_pull(shop, "ada", {f"f{n}.py": "x\n"}, reviewers=["ben", "cy"]) for n in range(5)
    ]
    assert [(one.number, {*one.requested}) for one in read().open] == [
        (n, {"ben", "cy"}) for n in numbers
    ]
    site.approve(shop, numbers[0], "ben")
    for number in numbers[1:4]:
        site.merge(shop, number)
    site.close(shop, numbers[4])

    found = read()
    (still_open,) = found.open
    assert (still_open.requested, still_open.reviewed) == (("cy",), ("ben",))
    assert (still_open.author.login, still_open.files) == ("ada", ("f0.py",))
    assert [*found.merged] == numbers[1:4]


def test_teams_and_write_access(site, forge, read):
    team = site.add_team("pay", ["ben", "cy", "dee"])
    assert {*forge.team_logins(team)} - {"keystone"} == {"ben", "cy", "dee"}
    assert {*read().writers} & {"ada", "ben", "cy", "dee"} == {"ada", "ben", "cy"}
    with pytest.raises(NotFound):
        forge.team_logins(f"{site.owner}/nobody")


def test_the_checks_comment_is_made_once_and_edited_in_place(site, forge, shop):
    number = site.open_pull(shop, "ada", {"cart/a.py": "x\n"})
    site.approve(shop, number, "ben")
    (pull,) = forge.open_pulls(shop)
    assert (pull.author, forge.files_of(pull), forge.reviewers_of(pull)) == (
        "ada",
        ["cart/a.py"],
        {"ben"},
    )

    first = forge.comment(pull, None, "Ask Cy.")
    assert forge.comment(pull, None, "Ask Dee.") == forge.comment(pull, first, "Settled.") == first
    assert site.comments(shop, number) == ["<!-- keystone:check -->\nSettled."]

    for login in ("nobody", "cy"):
        forge.request_review(pull, login)
    assert {*next(forge.open_pulls(shop)).requested} - {"ben"} == {"cy"}


def test_an_issue_is_opened_once(site, forge, shop):
    urls = [forge.open_issue(shop, f"key {n}", f"Pair {n}", "Read these.") for n in range(3)]
    assert [forge.open_issue(shop, f"key {n}", "Again", "Other words.") for n in range(3)] == urls
    assert [(title, url) for title, _, url in site.issues(shop)] == [
        (f"Pair {n}", urls[n]) for n in range(3)
    ]


def test_a_pull_is_opened_once_even_if_it_was_closed(site, forge, shop):
    edits = {
        "CODEOWNERS": lambda text: f"{text}x @ben\r\n",
        "docs/new page.md": lambda text: f"{text} é",
    }
    url = forge.open_pull(shop, "key", edits, "Share", "Why")
    number = site.pulls(shop)[url]
    assert [site.file_in(shop, number, path) for path in edits] == [
        "# Owners\r\nx @ben\r\n",
        "None é",
    ]
    site.close(shop, number)
    assert forge.open_pull(shop, "key", edits, "Share", "Why") == url
    with pytest.raises(KeystoneError, match="has this change already"):
        forge.open_pull(shop, "other key", {"CODEOWNERS": str}, "Share", "Why")
    assert [*site.pulls(shop)] == [url]


def test_trying_the_permissions_changes_nothing(site, forge, shop):
    forge.try_token()
    assert [forge.lacks(shop, purpose) for purpose in ("sync", "check", "drafts")] == [[], [], []]
    assert (site.issues(shop), site.pulls(shop)) == ([], {})


def test_each_merge_style_counts_once_and_credits_the_reviewer(site, shop, make_keystone):
    numbers = []
    for style in site.styles:
        commits = [{f"cart/{style}{n}.py": "x = 1\n"} for n in range(3)]
        numbers.append(site.open_pull(shop, "ada", *commits, title=f"By {style}"))
        site.approve(shop, numbers[-1], "ben")
        if style.startswith("rebase"):  # or there is nothing to rebase
            site.commit(shop, "cy", {f"{style}.txt": "x\n"})
        site.merge(shop, numbers[-1], style)
    org = make_keystone(**site.env).org("acme")
    assert sync(org, [Source(location=site.source(f"{site.owner}/*"))]).failures == []

    changes = ask(org, "list_changes", subject="cart").changes
    assert sorted(site.pulls(shop)[change.url] for change in changes) == numbers
    assert Snapshot(org).directory.modules["shop:cart"].holders == ["ada", "ben"]
    assert ask(org, "read_change", pr=changes[0].url).url == changes[0].url
