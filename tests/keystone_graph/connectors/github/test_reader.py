import math

import pytest
from msgspec.structs import replace
from rich.pretty import pretty_repr

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.forges.cache import load_forge_data
from keystone_graph.connectors.forges.credentials import Credentials
from keystone_graph.connectors.github.forge import GitHub
from tests.support.github import FakeGitHub


def reader(credentials):
    return GitHub(credentials, sleep=lambda _: None)


def snapshot(credentials, tmp_path, name="acme/shop"):
    reader(credentials).update(name, tmp_path / "cache", lambda *_: None)
    return load_forge_data(tmp_path / "cache")


def names(credentials, owner="acme", **options):
    found = reader(credentials).repositories(owner, **options)
    return [repository.full_name.partition("/")[2] for repository in found]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["Shop-API", "shop"]),
        ({"forks": True}, ["Shop-API", "copy", "shop"]),
        ({"archived": True}, ["Shop-API", "old", "shop"]),
        ({"include": ["shop-*"]}, ["Shop-API"]),
        ({"include": ["acme/SHOP*"], "exclude": ["*-api"]}, ["shop"]),
    ],
)
def test_an_organisation_is_filtered(github, options, expected):
    github.add_repository("acme/Shop-API")
    github.add_repository("acme/copy", fork=True)
    github.add_repository("acme/old", archived=True)
    assert sorted(names(github.credentials, **options)) == expected


def test_a_user_has_pages_of_public_and_private_repositories(github):
    github.users |= {"ana", "bo"}
    github.add_repository("bo/other")
    for number in range(205):
        github.add_repository(f"ana/r{number:03}", private=number % 2)
    assert names(github.credentials, "ana") == [f"r{number:03}" for number in range(205)]


def test_a_rename_is_followed(github, tmp_path):
    github.add_pull("acme/shop", "ana")
    github.rename("acme/shop", "acme/store")
    assert reader(github.credentials).repository("acme/shop").full_name == "acme/store"
    assert len(snapshot(github.credentials, tmp_path).merged) == 1


def test_writers_are_unknown_or_complete(github, tmp_path):
    assert snapshot(github.credentials, tmp_path).writers is None
    readers = {f"r{number}": "READ" for number in range(100)}
    github.find("acme/shop").collaborators = {"bo": "ADMIN", **readers, "ana": "WRITE"}
    assert snapshot(github.credentials, tmp_path).writers == ["ana", "bo"]


@pytest.mark.parametrize("path", ["/api/v3", "/api/v3/ ", "/api/graphql"])
def test_enterprise_server(tmp_path, path):
    with FakeGitHub(enterprise=True) as github:
        github.add_repository("acme/shop")
        github.add_pull("acme/shop", "ana")
        credentials = Credentials(github.web_url + path, f" {github.token}\n")
        assert len(snapshot(credentials, tmp_path).merged) == 1
        assert credentials.web_url == github.web_url


def test_an_app_keeps_its_token_until_it_is_rejected(github):
    app = reader(github.install_app("acme"))
    token = app.clone_token("acme/shop")
    assert app.repository("acme/shop").default_branch == "main"
    assert list(github.installation_tokens) == [token]
    github.installation_tokens.clear()
    assert app.repository("acme/shop").default_branch == "main"
    assert app.clone_token("acme/shop") != token


def test_a_token_near_its_end_is_not_handed_to_git(github):
    github.token_lifetime = 60
    app = reader(github.install_app("acme"))
    assert app.clone_token("acme/shop") != app.clone_token("acme/shop")


def test_an_app_key_may_be_a_path_or_one_line(github, tmp_path):
    github.users.add("acme")
    app = github.install_app("acme")
    (tmp_path / "key.pem").write_text(app.private_key, "utf-8-sig", newline="\r\n")
    for key in (str(tmp_path / "key.pem"), app.private_key.replace("\n", "\\n")):
        assert names(replace(app, private_key=key)) == ["shop"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"private_key": "no-such.pem"}, "not a private key"),
        ({"private_key": "-----BEGIN RSA PRIVATE KEY-----\nabc"}, "not a private key"),
        ({"app_id": "1"}, "rejected the credentials"),
        ({}, "not installed on acme/shop"),
    ],
)
def test_a_misconfigured_app_is_explained(github, changes, message):
    with pytest.raises(KeystoneError, match=message):
        reader(replace(github.install_app("other"), **changes)).repository("acme/shop")


@pytest.mark.parametrize(
    ("token", "name", "message"),
    [
        (None, "acme/shop", "Set GITHUB_TOKEN"),
        ("wrong-secret", "acme/shop", "rejected the credentials"),
        ("“wrong-secret”", "acme/shop", "Copy it again"),
        (FakeGitHub.token, "acme/gone", "has no acme/gone"),
        (FakeGitHub.token, "acme/..", "owner/repo"),
        (FakeGitHub.token, "acme/shop?x=1", "owner/repo"),
        (FakeGitHub.token, "shop", "owner/repo"),
    ],
)
def test_bad_input_is_explained(github, token, name, message):
    with pytest.raises(KeystoneError, match=message) as raised:
        reader(Credentials(github.api_url, token)).repository(name)
    assert "wrong-secret" not in str(raised.value)


def test_an_unknown_owner_is_explained(github):
    with pytest.raises(KeystoneError, match="has no nobody"):
        names(github.credentials, "nobody")


def test_an_address_that_is_not_the_api_is_explained(github):
    for url in (github.api_url.removeprefix("http://"), github.api_url.replace("//", "//a:b@")):
        with pytest.raises(KeystoneError, match="to an https address"):
            names(Credentials(url, github.token))
    assert not github.requests
    github.fail("html", times=math.inf)
    with pytest.raises(KeystoneError, match="/api/v3"):
        names(github.credentials)


def test_credentials_hide_their_secrets():
    credentials = Credentials(token="hush", app_id="1", private_key="hush")
    assert "hush" not in f"{credentials} {credentials!r} {pretty_repr(credentials)}"
    assert (credentials.configured, Credentials(app_id="1").configured) == (True, False)
    assert credentials.web_url == "https://github.com"
    assert Credentials("https://api.acme.ghe.com/").web_url == "https://acme.ghe.com"
