import importlib.metadata
import io
import json
from pathlib import Path

from tests.support.block_kit import check_blocks
from tests.support.repos import Repo
from tests.support.world import HOSTILE_TITLE


def test_sync_then_ask(cli, world_repos):
    code, out, _ = cli("sync", *(repo.path for repo in world_repos))
    assert (code, out.splitlines()[0]) == (
        0,
        "Synced: 40 changes, 7 people (6 active), 8 modules, as of 30 Jun 2025.",
    )
    assert cli("sync")[1].startswith("Nothing new")

    answer = json.loads(cli("ask", "whatif ada", "--json")[1])
    (result,) = answer["results"]
    assert (answer["outcome"], answer["mode"], result["tool"]) == (
        "answered",
        "command",
        "what_if_leaves",
    )
    assert {"module": "shop:parser", "status": "fragile"}.items() <= result["data"]["modules"][
        0
    ].items()
    check_blocks(json.loads(cli("ask", "help", "--blocks")[1])["blocks"])

    shown = cli("ask", "who parser --proof")[1]
    assert HOSTILE_TITLE in shown
    assert "https://github.com/acme/shop/pull/" in shown


def test_files_are_saved_and_never_overwritten(world, cli):
    Path("handover-ben-okafor.md").write_text("my own notes")
    assert cli("ask", "brief ben")[0] == 0
    assert Path("handover-ben-okafor.md").read_text() == "my own notes"
    assert (
        "**Must**: Invoices must never be deleted" in Path("handover-ben-okafor-2.md").read_text()
    )


def test_in_a_chat_a_number_presses_a_button(world, cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("whatif\nwhatif Sam Lee\n1\n"))
    code, out, _ = cli("chat")
    assert code == 0
    assert "Write it as" in out
    assert "If Sam Lee (sam" in out


def test_bad_input_gets_one_message(cli, tmp_path):
    for arguments, message in {
        ("ask", "overview"): "Run: keystone sync",
        ("sync",): "Name one",
        ("sync", tmp_path): "not a git repository",
        ("sync", "https://me:hunter2@git.example.com/a"): "Leave the credentials out",
        ("sync", "--as-of", "2999-01-01"): "in the future",
        ("sync", ".", "--org", "a b"): "Choose another",
        ("sync", ".", "--web-url", "nonsense"): "--web-url takes",
    }.items():
        code, out, errors = cli(*arguments)
        assert (code, out, errors.count("\n")) == (1, "", 1)
        assert message in errors
        assert "hunter2" not in errors


def test_erase(world, cli):
    assert "sam1" in cli("erase", "Sam Lee", "--yes")[2]
    assert cli("erase", "sam1", "--yes")[0] == 0
    shown = cli("ask", "who app", "--json")[1]
    assert "sam1" not in shown
    assert "sam2" in shown


def test_a_tiny_history_is_no_all_clear_and_unused_settings_are_named(cli, tmp_path):
    repo = Repo(tmp_path / "tiny")
    repo.pr("al", ["x/f"])
    assert "[orgs.default]" not in cli("sync", repo.path)[1]
    for question in ("whatif al", "keystones"):
        assert "enough changes to judge" in cli("ask", question)[1]
    Path("keystone.toml").write_text("[orgs.acme.aliases]\nal = ['Albert']\n")
    assert "[orgs.default]" in cli("sync")[1]


def test_printed_commands_keep_the_organisation_and_notes_their_text(world, cli):
    assert "keystone ask 'handover ada' --org acme" in cli("ask", "whatif ada", "--org", "acme")[1]
    for start in ("note", "please remember that"):
        assert (
            "deploy@prod.acme.example"
            in cli("ask", f"{start} we ssh to deploy@prod.acme.example")[1]
        )


def test_version(cli):
    code, output, _ = cli("--version")
    assert (code, output) == (0, f"keystone {importlib.metadata.version('keystone-bot')}\n")
