from pathlib import Path

import pytest

from bot.settings import load_settings, secret_value
from keystone_graph.base.errors import KeystoneError

TOML = """[Orgs.Acme]
Sources = [" ../shop ", {location = "acme/web", Web-URL = "https://git.example.com/web"}]
aliases = {"Zoë" = "zoe"}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_files_as_people_save_them(encoding):
    for name, text in (("keystone.toml", TOML), (".env", "export github_token = ' abc '  \n")):
        Path(name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    settings = load_settings()
    acme = settings.config.orgs["acme"]
    assert [one.location for one in acme.sources] == ["../shop", "acme/web"]
    assert (acme.aliases, secret_value(settings.env.github_token)) == ({"Zoë": ["zoe"]}, "abc")


def test_variables_are_read_in_any_letter_case_unless_empty(monkeypatch):
    monkeypatch.setenv("GitHub_Token", " abc ")
    monkeypatch.setenv("GITHUB_API_URL", "")
    env = load_settings().env
    assert (secret_value(env.github_token), env.github_api_url) == ("abc", "https://api.github.com")


def test_the_environment_overrules_dotenv(monkeypatch):
    Path(".env").write_text("GITHUB_TOKEN=file\n")
    monkeypatch.setenv("GITHUB_TOKEN", "real")
    assert secret_value(load_settings().env.github_token) == "real"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[access\n", "not valid TOML.*line 1"),
        ("[acces]\n", "acces: there is no such setting"),
        ("[orgs.a.rules]\nfragile_below = 50", "orgs.a.rules.fragile_below"),
        ('[orgs."a b"]', "up to 63 letters"),
        ('slack_bot_token = "hunter2"', "secrets go in the environment"),
    ],
)
def test_a_broken_file_names_its_fault(text, message):
    Path("keystone.toml").write_text(text)
    with pytest.raises(KeystoneError, match=message) as failure:
        load_settings()
    assert "hunter2" not in str(failure.value)


@pytest.mark.parametrize("name", ["keystone.toml", ".env"])
@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_as_the_cause(name, encoding):
    Path(name).write_bytes("# Zoë\n".encode(encoding))
    with pytest.raises(KeystoneError, match=f"{name} is not UTF-8"):
        load_settings()
