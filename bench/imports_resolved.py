"""`python -m bench.imports_resolved EXTENSIONS CLONE…`, with extensions such as `.ts,.tsx`.

Prints how many of the imports that seem to mean a clone's own code lead to one of its files. One
that leads nowhere seems so if it is relative, lies in a package that the clone declares, or is the
end of one of its paths. Then it prints a seeded sample of edges, to judge whether they are right.
"""

import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from keystone_graph.ingest.git.git import Git
from keystone_graph.ingest.imports.languages import BY_KIND, kind_of
from keystone_graph.ingest.imports.link import link
from keystone_graph.ingest.imports.model import Scan, SourceFile
from keystone_graph.ingest.repos.contents import scan_files

RELATIVE = re.compile(r"\.|~/|@/|#|(crate|self|super)::")
SEPARATOR = re.compile(r"[/.]|::")
SAMPLE = 30


def imports(scanned: Scan, extensions: tuple[str, ...]) -> Iterator[tuple[str, bool]]:
    """Each written import that seems to mean the clone's own code, and whether it resolves."""
    language = BY_KIND[extensions[0]]
    resolver = language.resolver({"": scanned})
    own = {path: one for path, one in scanned.facts.items() if kind_of(path) in language.readers}
    packages = {one.package for one in own.values() if one.package}
    packages |= {as_ for one in own.values() for as_, of in one.requires.items() if of in packages}
    ends = {path.split("/", n)[-1] for path in scanned.paths for n in range(path.count("/") + 1)}
    for path, facts in own.items():
        for wanted in facts.imports if path.endswith(extensions) else ():
            if wanted.implied:
                continue
            target = wanted.target.strip('<>":')
            starts = {target, *(target[: at.start()] for at in SEPARATOR.finditer(target))}
            if resolver.resolve(SourceFile("", path), wanted):
                yield target, True
            elif RELATIVE.match(target) or starts & packages or {target, f"{target}.rb"} & ends:
                yield target, False


def usings(scanned: Scan) -> Iterator[tuple[str, bool]]:
    """C# imports namespaces. One resolves if the file has an edge to a type that is in it."""
    spaces = {
        path: {name.rpartition(".")[0] for name in one.declares}
        for path, one in scanned.facts.items()
    }
    declared = set[str]().union(*spaces.values())
    reached = defaultdict[str, set[str]](set)
    for edge in link({"": scanned}).edges:
        reached[edge.path] |= spaces.get(edge.target_path, set())
    for path, facts in scanned.facts.items():
        yield from ((one, one in reached[path]) for one in facts.usings if one in declared)


def measure(clone: Path, extensions: tuple[str, ...]) -> None:
    git = Git(clone)
    files = git.files("HEAD")
    scanned = scan_files(git, files)
    found = [*(usings(scanned) if ".cs" in extensions else imports(scanned, extensions))]
    missed = Counter(target for target, resolves in found if not resolves)
    print(f"{clone}: {len(found) - missed.total():,} of {len(found):,} resolved")
    for target, count in missed.most_common(5):
        print(f"  {count} times not: {target}")
    edges = [edge for edge in link({"": scanned}).edges if edge.path.endswith(extensions)]
    for edge in random.Random(1).sample(edges, min(SAMPLE, len(edges))):
        text = git.run("cat-file", "blob", files[edge.path]).decode(errors="replace")
        line = text.split("\n")[edge.line - 1].strip()
        print(f"  {edge.path}: {line[:100]!r} -> {edge.target_path}")


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1].split(",")[0] not in BY_KIND:
        raise SystemExit(__doc__)
    for name in sys.argv[2:]:
        measure(Path(name), tuple(sys.argv[1].split(",")))
