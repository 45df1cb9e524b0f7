import pytest
from hypothesis import given
from hypothesis import strategies as st

from keystone_graph.ingest.ties.files import leads_in, may_have_leads
from keystone_graph.ingest.ties.leads import UNREAD

JOB = ".github/workflows/release.yml"
RECEIVERS = """
receivers:
  - name: both
    email_configs: [{to: ben@acme.example}]
    pagerduty_configs: [{routing_key: x}]
  - name: two
    email_configs: [{to: "ben@acme.example, cy@acme.example"}]
  - name: disk
    email_configs:
      - to: ada@acme.example
        from: cy@acme.example
"""
# The file, its text, and the kind, line and account of each lead.
CASES = [
    (JOB, "env:\n  T: ${{ secrets.ADA_PAT }} # was secrets.BEN_PAT", [("secret", 2, "ADA_PAT")]),
    (".gitlab-ci.yml", "script: push --token $ADA_TOKEN $HOME", [("secret", 1, "ADA_TOKEN")]),
    (JOB, "- uses: ada/notify@v1\n# - uses: ben/old@v1\n- uses: ./own/dir", [("action", 1, "ada")]),
    (
        JOB,
        "container: ghcr.io/ada/ci:1\nimage: registry.acme.example/ben/ci",
        [("image", 1, "ada")],
    ),
    (
        JOB,
        "run: git clone https://github.com/ada/tools\nname: github.com/ben/x",
        [("dependency", 1, "ada")],
    ),
    (
        JOB,
        "- with:\n    to: ada@acme.example\n    from: ben@acme.example",
        [("alert", 2, "ada@acme.example")],
    ),
    (JOB, "- with:\n    email: ada@acme.example\n    to: main", []),
    (JOB, "- with:\n    reviewers: ada\n    assignees: ada", [("reviewer", 2, "ada")]),
    (
        ".travis.yml",
        "notifications:\n  email: [ada@acme.example]",
        [("alert", 2, "ada@acme.example")],
    ),
    (".travis.yml", "notifications:\n  email: [ada@acme.example]\n  slack: x", []),
    (
        "go.mod",
        "module github.com/cy/app\nrequire (\n\tgithub.com/ben/log v1\n\tgithub.com/dee/x v1"
        " // indirect\n)\n"
        "replace github.com/ben/log => github.com/ada/log v2",
        [("dependency", 6, "ada")],
    ),
    (
        "package.json",
        '{\n"author": "Ben <ben@acme.example>",\n"repository": "github:ben/app",\n'
        '"main": "dist/index.js",\n'
        '"dependencies": {\n"a": "github:ada/a#v1",\n"@cy/b": "^1",\n"c": "dee/c"\n}}',
        [("dependency", 6, "ada"), ("dependency", 7, "cy"), ("dependency", 8, "dee")],
    ),
    ("package.json", '{"repository": {\n"url": "git+https://github.com/ada/app.git"}}', []),
    (
        "Cargo.toml",
        'authors = ["Ben <ben@acme.example>"]\nrepository = "https://github.com/ben/app.git"\n'
        'x = { git = "https://token@github.com/ada/x" }',
        [("dependency", 3, "ada")],
    ),
    ("requirements.txt", "x @ git+ssh://git@github.com/ada/x.git@main", [("dependency", 1, "ada")]),
    ("Gemfile", "gem 'x', github: 'ada/x'", [("dependency", 1, "ada")]),
    ("app/build.gradle", "api 'com.github.ada:x:1'", [("dependency", 1, "ada")]),
    (
        ".gitmodules",
        '[submodule "x"]\n\tpath = ben/x\n\turl = git@github.com:ada/x.git',
        [("submodule", 3, "ada")],
    ),
    (".gitmodules", "\turl = ../../ada/x.git", [("submodule", 1, "ada")]),
    (
        "Dockerfile",
        "FROM ada/base:1\nMAINTAINER ben@acme.example\nCOPY cy/x /x",
        [("image", 1, "ada")],
    ),
    (
        ".github/dependabot.yml",
        "updates:\n- reviewers: [ben, acme/core]\n"
        "- reviewers: [cy]\n  assignees: [dee]\n- reviewers:\n  - ada",
        [("reviewer", 6, "ada")],
    ),
    ("renovate.json5", '{\n\t// Who\n\t"reviewers": ["@ada"],\n}', [("reviewer", 3, "ada")]),
    (
        "charts/x/Chart.yaml",
        "maintainers:\n- name: Ada King\n  email: a@x.io",
        [("maintainer", 3, "a@x.io")],
    ),
    ("charts/x/Chart.yaml", "maintainers:\n- name: ada\n- name: ben", []),
    ("pyproject.toml", '[project]\nauthors = [{name = "Ada King", email = "a@x.io"}]', []),
    (
        "pyproject.toml",
        '[project]\nmaintainers = [{name = "Ada King"}]',
        [("maintainer", 2, "Ada King")],
    ),
    (
        "recipe/meta.yaml",
        "{% set v = 1 %}\nextra:\n  recipe-maintainers:\n    - ada",
        [("maintainer", 4, "ada")],
    ),
    ("debian/control", "Source: x\nMaintainer: Ada King <a@x.io>", [("maintainer", 2, "a@x.io")]),
    (
        "catalog-info.yaml",
        "metadata: {name: a}\nspec: {owner: ben}\n---\n"
        "metadata: {name: b}\nspec:\n  owner: user:default/ada",
        [("owner", 6, "ada")],
    ),
    ("ops/alertmanager.yml", RECEIVERS, [("alert", 10, "ada@acme.example")]),
    (
        "infra/main.tf",
        'resource "datadog_monitor" "a" {\n  message = "@ben@acme.example @slack-ops"\n}\n'
        'resource "datadog_monitor" "b" {\n  message = "Full. @ada@acme.example"\n}\n'
        'resource "aws_iam_user" "c" {\n  name = "cy@acme.example"\n}',
        [("alert", 5, "ada@acme.example")],
    ),
    (
        "main.tf",
        'module "x" {\n  source = "git::https://github.com/ada/x"',
        [("dependency", 2, "ada")],
    ),
    (
        "pom.xml",
        "<dependency>\n<groupId>com.github.ada</groupId><artifactId>x",
        [("dependency", 2, "ada")],
    ),
    (JOB, "run: login --password Xy$adaK9_KEYz81 $adaK9_KEY", []),
    ("package.json", '{"maintainers": ["Ada \\ud83d\\ude80"]}', [("maintainer", 1, "Ada ??")]),
    ("ops/crontab", "MAILTO=ada@acme.example", [("alert", 1, "ada@acme.example")]),
]


def found(path, text):
    assert may_have_leads(path)
    return [(lead.kind, lead.line, lead.accounts[0]) for lead in leads_in(path, text)]


@pytest.mark.parametrize(("path", "text", "wanted"), CASES)
def test_what_a_file_names(path, text, wanted):
    assert found(path, text) == wanted
    assert found(path, text.replace("\n", " \r\n")) == wanted


@pytest.mark.parametrize(
    "path",
    ["CHANGELOG.md", "AUTHORS", "go.sum", "src/a.py", "testdata/go.mod", "examples/x/Dockerfile"],
)
def test_credits_code_and_samples_are_not_read(path):
    assert not may_have_leads(path)


def test_no_value_of_a_secret_is_kept():
    text = "env:\n  ADA_TOKEN: hunter2\n  U: $ADA_TOKEN\nrun: git clone https://x:hunter2@github.com/ada/x"
    assert len(leads := leads_in(JOB, text)) == 2
    assert "hunter2" not in repr(leads)


@pytest.mark.parametrize(
    "text",
    [
        "reviewers: " + "[" * 50_000,
        "a0: &a0 {reviewers: [a, b]}\n"
        + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30)),
        "reviewers: &a [*a]",
        'reviewers: "C:\\Uabcdef12"',
    ],
    ids=["deep", "aliases", "cycle", "escape"],
)
def test_yaml_that_is_made_to_hurt_gives_nothing(text):
    assert {*leads_in("dependabot.yml", text)} <= {UNREAD}


@given(st.sampled_from(CASES), st.data())
def test_a_damaged_file_never_fails_a_sync(case, data):
    path, text, _ = case
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    damaged = text[:start] + data.draw(st.text("[]{}:-?&*!\"' \n=>@a", max_size=4)) + text[end:]
    assert all(
        (lead != UNREAD) <= lead.line <= damaged.count("\n") + 1 for lead in leads_in(path, damaged)
    )
