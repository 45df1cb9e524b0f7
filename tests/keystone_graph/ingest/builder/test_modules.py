"""A module is what its team would call a component."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keystone_graph.base.paths import lies_in
from keystone_graph.ingest.git.excluded_paths import ExcludedPaths
from tests.support.asking import ask, card, sync_repos
from tests.support.layouts import kinds, modules_of
from tests.support.repos import Repo


def test_a_quiet_service_among_thousands_is_its_own_module():
    files = [f"services/s{n}/main.py" for n in range(5000)]
    assert len(kinds(files, [[files[0]]] * 50_000 + [[path] for path in files])) == 5000


@pytest.mark.parametrize(
    "manifest",
    [
        *("package.json", "Cargo.toml", "go.mod", "pom.xml", "build.gradle.kts"),
        *("pyproject.toml", "A.csproj", "main.tf"),
    ],
)
@pytest.mark.parametrize("elsewhere", [0, 100])
def test_each_sub_project_is_one_module(manifest, elsewhere):
    projects = ["stuff/a", "stuff/deeper/b"]
    files = [f"{one}/{name}" for one in projects for name in (manifest, "src/x.c", "tests/t.c")]
    changes = [[path] for path in files] + [["core/f.c"]] * elsewhere
    assert kinds([*files, "core/f.c"], changes) == dict.fromkeys([*projects, "core"], "code")


def test_a_package_too_large_to_hand_over_is_split_and_leaves_no_husk():
    files = [f"graph/src/{part}/f{n}.rs" for part in ("plan", "run") for n in range(50)]
    found = kinds([*files, "graph/Cargo.toml", "graph/src/.gitignore"])
    assert found == {"graph/src/plan": "code", "graph/src/run": "code", "": "root"}


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("main.tf", "code"),
        ("setup.py", "root"),
        (".vscode/settings.json", "assets"),
        ("gradle/wrapper/gradle-wrapper.properties", "assets"),
        ("public/Inter.woff2", "assets"),
        ("rfcs/0001.md", "docs"),
        (".github/workflows/test.yml", "ci"),
        ("App.Tests/Case.cs", "tests"),
        ("src/main/java/com/example/Main.java", "code"),
        ("latest/main.go", "code"),
        ("fonts/render.py", "code"),
    ],
)
def test_kinds(path, kind):
    assert set(kinds([path]).values()) == {kind}


@pytest.mark.parametrize(
    ("path", "excluded"),
    [
        ("src/main/java/com/acme/vendor/api/Client.java", False),
        ("com/acme/vendor/Client.java", False),
        ("app/vendor/models.py", False),
        ("operator/pods/evict.go", False),
        ("vendor/golang.org/x/net/a.go", True),
        ("svc/vendor/github.com/a/b/c.go", True),
        ("web/static/vendor/jquery.js", True),
        ("ios/Pods/Kit/a.m", True),
    ],
)
def test_a_teams_own_vendor_package_is_code(path, excluded):
    assert (path in ExcludedPaths({})) == excluded


FOLDERS = st.lists(st.sampled_from(["a", "b", "tests", "services"]), max_size=4)
NAMES = st.sampled_from(["f.py", "package.json", ".gitignore", "README.md"])


@given(st.sets(st.builds(lambda up, name: "/".join([*up, name]), FOLDERS, NAMES), min_size=1))
def test_every_file_is_in_one_module_that_lies_above_it(files):
    modules = modules_of(files)
    assert sorted(path for own in modules.values() for path in own) == sorted(files)
    for folder, own in modules.items():
        assert all(lies_in(path, folder) for path in own)


def test_a_dormant_repository_weighs_little_and_is_called_so(org, repo, tmp_path):
    old = Repo(tmp_path / "old")
    for n in range(20):
        old.pr("al", [f"engine/f{n}.py"], days=300)
    old.pr("al", ["engine/requirements.txt"])
    for n in range(6):
        repo.pr("ben", [f"api/f{n}.py"])
    sync_repos(org, repo, old)
    overview = ask(org, "overview")
    assert ([one.module for one in overview.risks], overview.dormant) == (["app:api"], ["old"])
    assert [one.person for one in ask(org, "keystones").people] == ["ben", "al"]
    assert "dormant" in card(org, "what_if_leaves", people=["al"])


@pytest.mark.parametrize("name", ["README.md", "CLAUDE.md"])
def test_a_root_document_that_explains_a_module_counts_as_written(org, repo, name):
    text = (
        "# App\n\n- `parser/` turns queries into trees. It must never allocate.\n"
        + "\n" * 9
        + "Releases must be signed.\n\n```sh\ncd billing/ && make all the things\n```\n"
    )
    repo.commit("al", {name: text})
    for _ in range(6):
        repo.pr("al", ["parser/f.py", "billing/f.py"])
    sync_repos(org, repo)
    unwritten = {one.module: one.undocumented for one in ask(org, "risk_scan").modules}
    assert unwritten == {"app:parser": False, "app:billing": True}
    (parser,) = ask(org, "handover_brief", subject="parser").modules
    assert ["allocate" in one.text for one in parser.written] == [True]
