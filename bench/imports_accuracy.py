"""Compares Python import edges with grimp's: `python -m bench.imports_accuracy PACKAGE…`.

The packages and grimp must be installed. Both sides count imports under `TYPE_CHECKING`, and
only edges between files that grimp sees are compared: it skips folders with no `__init__.py`.
"""

import argparse
import shutil
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from keystone_graph.ingest.git.git import Git
from keystone_graph.ingest.imports.link import link
from keystone_graph.ingest.repos.contents import scan_files

Edges = set[tuple[str, str]]
MIN_PRECISION, MIN_RECALL = 0.98, 0.95


def module_of(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def our_edges(package: str, installed: Path) -> Edges:
    with tempfile.TemporaryDirectory() as scratch:
        git = Git(Path(scratch))
        shutil.copytree(installed, git.path / package, ignore=shutil.ignore_patterns("__pycache__"))
        git.run("init", "-q")
        git.run("add", "-f", ".")
        files = git.files(git.run("write-tree").decode().strip())
        graph = link({package: scan_files(git, files)})
    return {(module_of(edge.path), module_of(edge.target_path)) for edge in graph.edges}


def compare(package: str, installed: Path) -> bool:
    """Prints the figures and each disagreement; true if both targets are met."""
    graph = import_module("grimp").build_graph(package, cache_dir=None)
    modules = graph.modules
    theirs = {(a, b) for a in modules for b in graph.find_modules_directly_imported_by(a) if a != b}
    ours = {edge for edge in our_edges(package, installed) if modules.issuperset(edge)}
    agreed = len(ours & theirs)
    precision, recall = agreed / max(len(ours), 1), agreed / max(len(theirs), 1)
    print(f"{package}: {len(ours)} edges, grimp {len(theirs)}", end=", ")
    print(f"precision {precision:.2%}, recall {recall:.2%}")
    for edge in sorted(ours ^ theirs):
        print(f"  only {'here' if edge in ours else 'in grimp'}: {edge[0]} -> {edge[1]}")
    return precision >= MIN_PRECISION and recall >= MIN_RECALL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="+", metavar="PACKAGE")
    if not find_spec("grimp"):
        parser.error("grimp is not installed. Install it and try again.")
    met = True
    for package in parser.parse_args().packages:
        spec = find_spec(package) if package.isidentifier() else None
        if not spec or not spec.submodule_search_locations:
            parser.error(f"{package!r} is not an installed top-level package.")
        met &= compare(package, Path(spec.submodule_search_locations[0]))
    raise SystemExit(0 if met else 1)


if __name__ == "__main__":
    main()
