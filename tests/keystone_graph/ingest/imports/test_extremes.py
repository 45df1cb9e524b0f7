"""Files that would crash a parser, or keep it busy for minutes, cost only themselves."""

from keystone_graph.ingest.imports import link

EXTREMES = {
    "number/Cargo.toml": "a = " + "9" * 5000,
    "number/pyproject.toml": "a = " + "9" * 5000,
    "number/package.json": '{"main": ' + "9" * 5000 + "}",
    "key/Cargo.toml": "a." * 2000 + "a = 1",
    "deep/Cargo.toml": "a = " + "{a = " * 5000,
    "deep/package.json": '{"main": ' + "[" * 100_000,
    "deep/a.csproj": "<a>" * 100_000,
    "entities.csproj": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
    "setup.cfg": "[metadata]\na" + " " * 5000 + "b = 1",
    "indents.py": "".join(" " * n + "if a:\n" for n in range(600)) + " " * 600 + '"a"',
    "heredocs.rb": "a(" + "<<AAAAAAA," * 400 + ")\n",
    "heredoc.rb": "a = <<" + "A" * 300 + "\nb\n",
    "Long.java": "import " + "a." * 2000 + "A;",
    "wide.kt": "".join(f"import a{n}.*; B{n}\n" for n in range(500)),
    "prefix.rs": "use " + "a::" * 400 + "{b, c};",
    "scopes.cs": "namespace " + "a" * 2000 + " { class A {} }",
}


def test_extreme_files_are_skipped_and_the_rest_is_read(graph_of):
    graph = graph_of(app={**EXTREMES, "a.py": "import b", "b.py": "", "open.kt": "val a @B"})
    assert [(edge.path, edge.target_path) for edge in graph.edges] == [("a.py", "b.py")]
    assert graph.skipped == len(EXTREMES)


def test_a_repository_that_is_too_slow_to_link_costs_only_its_own_imports(graph_of, monkeypatch):
    monkeypatch.setattr(link, "SPARE_SECONDS", 1e-9)
    files = {"a.py": "import b\nimport c", "b.py": "", "c.py": ""}
    graph = graph_of(app=files, web=files)
    assert ([edge.repo for edge in graph.edges], graph.unresolved) == (["app", "web"], 2)
