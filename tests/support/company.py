"""A company with something of every kind, and a word of its own in each thing that is guarded.

`app` is public and `vault` is not. Ada and Ben work in both, and Cy and Dee in `app` alone. Ada is
leaving, and her plan reports to #eng.
"""

from contextlib import contextmanager

from keystone_graph.base.callers import Caller, Role
from keystone_graph.base.results import Call
from keystone_graph.ingest.sync import sync
from keystone_graph.memory.notes import Said, keep_thread
from keystone_graph.memory.questions import questions_of
from tests.support.asking import ask
from tests.support.confluence import Confluence
from tests.support.github import FakeGitHub
from tests.support.github_data import comment
from tests.support.page_sources import environment
from tests.support.repos import END, Repo

ADA = Caller("U0ADA", Role.ASKER, "ada")
ANN = Caller("U0ANN", Role.ASKER)
PAT = Caller("U0PAT", Role.PLANNER)
ENG, SECURITY = "C0ENG", "C0SEC"

VAULT_TEXT = ("zqbody", "zqreview", "zqreadme", "zqcomment")
VAULT_NAMES = ("zqtitle", "zqfolder", "zqfile", "zqopen", "zqjob")
VAULT_ANSWER, PAGE, NOTE = "zqshared", "zqpage", "zqnote"
RESTRICTED_ANSWER, THREAD, LAST_DAY = "zqrestricted", "zqthread", ("2025-09-17", "17 sep")

# At least one call of every tool that only reads. None has a guarded word in it.
READS = [
    Call(tool=tool, args=args)
    for tool, each in {
        "blast_radius": [{"module": "engine"}],
        "changes_since": [{"since": "2025-01-01"}],
        "check_pr": [{"pr": "vault#90"}, {"pr": "app#90"}],
        "digest_status": [{}],
        "draft_actions": [{"plan": "P1"}],
        "explain": [{"text": "why is the embargo kept"}, {"text": "vault"}, {"text": "engine"}],
        "duties_form": [{"plan": "P1"}],
        "edit_plan": [{"plan": "P1", "change": change} for change in ("reassign", "area", "day")],
        "handover_form": [{"people": ["ada"]}, {"people": ["ben"]}],
        "handover_summary": [{"plan": "P1"}],
        "suggestion_form": [{"plan": "P1"}],
        "export_plan": [{"plan": "P1"}],
        "find_modules": [{"text": "keys"}],
        "get_context": [{"topic": "embargo"}, {"topic": "vault"}, {"topic": "engine"}],
        "handover_brief": [{"subject": "ada"}],
        "keystones": [{}],
        "knowledge_map": [{}],
        "list_audiences": [{}],
        "list_changes": [{}, {"subject": "ada"}, {"subject": "vault"}, {"words": "embargo"}],
        "list_corrections": [{}],
        "list_goals": [{}],
        "list_people": [{}, {"without": ["ada"]}, {"sort": "tasks"}],
        "list_plans": [{}],
        "list_questions": [{}],
        "list_teams": [{"team": "core"}],
        "module_risk": [{"module": "keys"}, {"module": "zqfolde"}],
        "module_wall": [{"people": ["ada"]}],
        "onboarding_plan": [{"person": "ben"}],
        "overview": [{}],
        "path_between": [{"start": "ada", "end": "ben"}],
        "person_profile": [{"person": "ada"}],
        "preview_digest": [{}, {"channel": ENG}],
        "query_modules": [{}, {"without": ["ada"]}, {"by": "repo"}],
        "read_change": [{"pr": f"{repo}#{n}"} for repo in ("vault", "app") for n in (1, 90)],
        "read_code": [{"path": "vault"}, {"path": "engine"}, {"pr": "vault#1"}, {"pr": "app#1"}],
        "recall": [{}],
        "review_owners": [{}],
        "review_setup": [{}],
        "risk_report": [{}],
        "risk_scan": [{}],
        "show_agenda": [{"task": "P1"}, {"task": "P1.1"}, {"task": "P1.2"}],
        "show_plan": [{"plan": "P1"}, {"plan": "P1", "steps": True}],
        "successors": [{"people": ["ada"]}],
        "suggest_reviewers": [{}],
        "what_if_leaves": [{"people": ["ada"]}],
        "what_if_moves": [{"people": ["ada"], "team": "web"}],
        "who_knows": [{"topic": "embargo"}, {"topic": "vault"}],
    }.items()
    for args in each
]


def config_of(vault=None, wiki="planners"):
    sources = ["acme/app", {"location": "acme/vault"} | ({"audience": vault} if vault else {})]
    org = {"sources": sources, "confluence": {"ENG": wiki}}
    return {"orgs": {"acme": org}, "agent": {"read_code": True}}


@contextmanager
def company(make_keystone, folder):
    """Gives the organisation, synced, and with all that its people have made."""
    with FakeGitHub() as github, Confluence("ENG") as wiki:
        _app(Repo(folder / "app"), github)
        _vault(Repo(folder / "vault"), github)
        wiki.add("ENG", f"Runbook {PAGE}", f"The embargo of app:engine must hold, because {PAGE}.")
        env = {"github_token": github.token, "github_api_url": github.api_url}
        org = make_keystone(config_of(), **env, **environment(wiki)).org("acme")
        assert sync(org).failures == []
        _remember(org)
        yield org


def _app(repo, github):
    github.add_repository("acme/app", clone_url=f"file://{repo.path}")
    repo.commit("ada", {"CODEOWNERS": "/gone/ @ada\n", "engine/__init__.py": "# engine\n"}, days=99)
    for n in range(8):
        files = {f"engine/part{n}.py": f"PART = {n}\n"}
        repo.pr("ada", files, "Tune the engine", ["cy"] * (n < 3), days=90 - 12 * n)
        files = {f"ui/page{n}.py": f"from engine import part{n}\n"}
        repo.pr(("ben", "cy", "dee")[n % 3], files, "Add a page", ["ben", "cy", "dee"], 90 - 12 * n)
    github.add_open_pull("acme/app", "ada", ["engine/part1.py"], number=90)


def _vault(repo, github):
    github.add_repository("acme/vault", clone_url=f"file://{repo.path}", private=True)
    readme = "# Keys\n\nThe embargo must never be lifted early, because zqreadme would break.\n"
    first = {"zqfolder/keys/README.md": readme, "CODEOWNERS": "/zqfolder/ @ada\n"}
    repo.commit("ada", first | {"zqfolder/keys/deploy-zqjob.sh": "#!/bin/sh\n"}, "Start", days=99)
    for n in range(8):
        path, title = f"zqfolder/keys/zqfile{n}.py", f"Implement the zqtitle embargo, step {n}"
        code = f"# HACK: the zqcomment check is racy, and nobody knows why\nKEY = {n}\n"
        sha = repo.commit("ada", {path: code}, f"{title} (#{n + 1})", days=90 - 12 * n)
        pull = github.add_pull(
            "acme/vault",
            "ada",
            [path],
            title=title,
            reviews=["ben"] * (n < 3),
            merge_commit=sha,
            days=90 - 12 * n,
        )
    said = comment("ben", "We keep the embargo because zqreview is not patched.", pull["mergedAt"])
    github.touch(pull, body="The embargo is kept because zqbody is exposed.", comments=[said])
    github.add_open_pull("acme/vault", "ada", [path], number=90, title="Rotate the zqopen key")


def _remember(org):
    for tool, args in [
        ("edit_team", {"team": "core", "action": "add", "people": ["ada", "ben"]}),
        ("edit_team", {"team": "web", "action": "add", "people": ["cy", "dee"]}),
        ("set_goal", {"text": "no orphaned modules by 31 December"}),
        ("set_availability", {"person": "ada", "state": "leaving", "day": LAST_DAY[0]}),
        ("succession_review", {"people": ["ada"]}),
        ("adopt_plan", {"plan": "P1", "channel": ENG, "tell": True}),
        ("start_interview", {"plan": "P1"}),
    ]:
        ask(org, tool, caller=PAT, **args)
    ask(org, "note_finding", caller=ANN, text=f"The embargo of app:engine hides a {NOTE}")
    named = ask(org, "note_finding", caller=PAT, text="vault:zqfolder/keys turns on Fridays").note
    ask(org, "share_note", caller=PAT, note=named.id)
    questions = questions_of(org.store)
    in_vault = next(one for one in questions if "zqcomment" in one.text)
    in_app = next(one for one in questions if one.module == "app:engine")
    for question, word in ((in_vault, VAULT_ANSWER), (in_app, RESTRICTED_ANSWER)):
        text = f"The embargo is kept because of {word}."
        ask(org, "answer_question", caller=ADA, question=question.id, text=text)
    ask(org, "choose_for_answer", caller=ADA, question=in_app.id, choice="restricted")
    said = Said(
        thread="t1",
        place="#security",
        readers=[SECURITY],
        text=f"The embargo of app:engine must be kept, because of {THREAD}.",
        url="https://acme.slack.example/archives/C0SEC/p1",
        at=int(END.timestamp()),
        signed="Ann",
        user=ANN.id,
    )
    keep_thread(org, ANN.id, [said])
