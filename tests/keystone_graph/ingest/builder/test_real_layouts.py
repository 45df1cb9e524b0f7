"""Layouts, jobs and titles that misled the cards of public repositories."""

import pytest

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.file_roles import role_of
from keystone_graph.ingest.builder.bots import is_bot
from keystone_graph.ingest.git.excluded_paths import ExcludedPaths
from keystone_graph.ingest.git.message import Signature, parse_people
from tests.support.asking import sync_repos
from tests.support.layouts import kinds
from tests.support.signing import identities, work

JOB = Signature("Marvin", "marvin@x.io")
UPDATES = [f"chore(deps): update dependency x to v{n}" for n in range(60)]


@pytest.mark.parametrize(
    ("text", "bot"),
    [
        ("Mend Renovate <x@x.io>", True),
        ("Atlassian Bamboo <bamboo@example.com>", True),
        ("Jenkins CI Server <j@x.io>", True),
        ("Zuul <zuul@x.org>", True),
        ("Sam Jenkins <jenkins@x.io>", False),
        ("Ci Wang <ci@x.io>", False),
        ("CD <cd@x.io>", False),
        ("Rui Costa (@bamboo)", False),
        ("GitLab User <u@x.io>", False),
    ],
)
def test_a_tool_is_known_under_its_makers_name(text, bot):
    assert is_bot(parse_people(text)[0]) == bot


@pytest.mark.parametrize(
    ("titles", "reviews", "humans", "bot"),
    [
        (UPDATES, False, [], True),
        (["skipci: refresh the data"] * 60, False, [], True),
        (UPDATES[:20], False, [], False),
        (UPDATES + ["Add retries"] * 6, False, [], False),
        (UPDATES, True, [], False),
        (UPDATES, False, ["Marvin"], False),
    ],
)
def test_a_job_with_a_persons_name_is_known_by_its_work(titles, reviews, humans, bot):
    changes = [work(JOB, title=title) for title in titles]
    changes.append(work(Signature("Al Roy"), reviewers=[JOB] * reviews))
    assert identities(changes, humans=humans)[JOB].bot == bot


def test_whoever_helps_a_jobs_changes_along_is_a_person():
    al = Signature("Al Roy", "al@x.io")
    changes = [work(JOB, helpers=[al], title=title) for title in UPDATES]
    found = identities(changes)
    assert (found[JOB].bot, found[al].bot) == (True, False)


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("mail/requirements.in", "config"),
        ("infra/versions.tf", "config"),
        ("packages/a/tsdown.config.ts", "config"),
        ("packages/a/vitest.setup.ts", "config"),
        ("src/db/database.config.ts", "source"),
        ("graph/build.rs", "config"),
        ("graph/src/build.rs", "source"),
        ("logos/Logo.ai", "clutter"),
        ("bin/rails", "clutter"),
        ("bin/import_orders", "source"),
        ("public/404.html", "clutter"),
        ("po/LINGUAS", "clutter"),
        ("po/orders.py", "source"),
    ],
)
def test_roles(path, role):
    assert role_of(path) == role


@pytest.mark.parametrize(
    "path", ["a/zz_generated.deepcopy.go", "a/api.pb.gw.go", "a/Form.Designer.cs", "a/b.g.dart"]
)
def test_generated_files_earn_nothing(path):
    assert path in ExcludedPaths({})


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("build.rs", "root"),
        ("cake.cs", "root"),
        ("test-shrinker/Main.java", "tests"),
        ("services/test-results/main.py", "code"),
        ("demo/page.c", "docs"),
        ("releasenotes/conf.py", "docs"),
        (".gitlab-ci/run.sh", "ci"),
        ("resources/messages.properties", "assets"),
        ("resources/orders.py", "code"),
    ],
)
def test_kinds(path, kind):
    assert set(kinds([path]).values()) == {kind}


@pytest.mark.parametrize(("extension", "modules"), [("html.erb", 1), ("vue", 30)])
def test_pages_of_templates_are_no_components(extension, modules):
    files = [f"app/views/p{page}/{name}.{extension}" for page in range(30) for name in "abc"]
    assert len(kinds(files)) == modules


def test_what_a_build_keeps_weighs_little(org, repo):
    sizes = {"build/kernels": 10, "db/migrate": 10, "engine": 2}
    for folder, files in sizes.items():
        repo.commit("al", {f"{folder}/f{n}.c": f"int a{n};\n" * 99 for n in range(files)})
    sync_repos(org, repo)
    modules = Snapshot(org).directory.modules.values()
    assert max(modules, key=lambda one: one.importance).folder == "engine"


def test_a_build_file_alone_is_no_component():
    files = [
        "kit/build.gradle",
        "kit/src/A.kt",
        "kit/api-check/build.gradle",
        "kit/chart/Chart.yaml",
    ]
    assert set(kinds(files)) == {"kit", "kit/chart"}


def test_someone_who_changed_their_name_is_shown_under_the_new_one():
    old, new = Signature("Ann Lee", "a@x.io"), Signature("Ann Ray", "a@x.io")
    changes = [
        work(author, day=day)
        for author, days in ((old, range(100)), (new, range(900, 910)))
        for day in days
    ]
    who = identities(changes)[old]
    assert (who.name, who.names) == ("Ann Ray", ["Ann Lee", "Ann Ray"])


@pytest.mark.parametrize(("login", "people"), [("johnsmith", 1), ("petersmith", 2)])
def test_someone_who_goes_by_their_middle_name(login, people):
    authors = [Signature("Peter John Smith", login=login), Signature("John Smith", "j@x.io")]
    changes = [work(one) for one in authors]
    assert len(set(identities(changes).values())) == people
