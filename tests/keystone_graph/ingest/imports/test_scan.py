import subprocess
import sys

import pytest

from keystone_graph.ingest.imports.link import ImportEdge
from keystone_graph.ingest.imports.model import MAX_SOURCE_BYTES
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


def test_only_needed_grammars_are_loaded_and_none_the_second_time(repo):
    repo.commit("ada", {"a.py": "import one", "b.c": "int b;"})
    script = """if True:
        import sys, pathlib
        from keystone_graph.ingest.git.tree import Git, read_tree
        from keystone_graph.ingest.imports.link import link
        from keystone_graph.ingest.repos.contents import load_contents, read_contents
        git = Git(pathlib.Path(sys.argv[1]))
        read_contents(git, read_tree(git, "HEAD"), [], True, git.path.parent)
        link({"app": load_contents(git.path.parent).scan()})
        print(*sorted(m for m in sys.modules if m.startswith("tree_sitter") and "." not in m))
    """
    command = [sys.executable, "-c", script, repo.path]
    assert subprocess.check_output(command).split() == [b"tree_sitter", b"tree_sitter_python"]
    assert subprocess.check_output(command).split() == []


def test_unreadable_files_are_counted_and_stay_targets(graph_of):
    graph = graph_of(
        app={
            "main.py": "import huge, os\nimport huge\nimport main\ndef half(:",
            "huge.py": "import main\n" + "#" * MAX_SOURCE_BYTES,
            "video.ts": b"G\0\0\xff",
            "broken.py": "def (((",
            "package.json": "{",
            "Cargo.toml": "package = 3",
            "pyproject.toml": "a = " + "[" * 5000,
            "picture.png": b"\0",
        }
    )
    assert graph.edges == [ImportEdge("app", "main.py", 1, "app", "huge.py")]
    assert (graph.skipped, graph.unresolved) == (6, 1)


def test_a_file_that_takes_too_long_is_skipped(graph_of, monkeypatch):
    monkeypatch.setattr("keystone_graph.ingest.imports.parsing.MAX_SECONDS", -1)
    graph = graph_of(app={"long.py": "import short\n" * 5000, "short.py": "import long"})
    assert (graph.edges, graph.skipped) == ([], 2)


def test_names_survive_wherever_they_fall_in_a_long_file(graph_of):
    names = [f"é{'ü' * 40}{number}" for number in range(120)]
    app = {f"{name}.py": "" for name in names} | {"a.py": "".join(f"import {n}\n" for n in names)}
    assert [edge.target_path for edge in graph_of(app=app).edges] == [f"{n}.py" for n in names]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_files_are_read_as_people_save_them(targets_of, encoding):
    source = '#include "a.h" // café\r\n\r\n#include "sub\\b.h"\r\n'.encode(encoding)
    app = {"MAIN.C": source, "a.h": "", "sub/b.h": ""}
    assert targets_of("MAIN.C", app=app) == ["1 app:a.h", "3 app:sub/b.h"]


def test_edges_do_not_depend_on_the_order_of_repositories(graph_of):
    one = {"b.c": "#include <two/t.h>", "a.c": "#include <two/t.h>", "include/one/o.h": ""}
    two = {"include/two/t.h": "#include <one/o.h>"}
    graph = graph_of(two=two, one=one)
    assert [edge.path for edge in graph.edges] == ["a.c", "b.c", "include/two/t.h"]
    assert graph == graph_of(one=one, two=two)
