"""Reading only what changed gives what a fresh reading gives."""

import random
import shutil

import pytest
from msgspec.structs import replace

from keystone_graph.base.files import save_cache
from keystone_graph.ingest.documents import find, sections
from keystone_graph.ingest.git.git import Git
from keystone_graph.ingest.git.tree import read_tree
from keystone_graph.ingest.imports.model import Import, ParsedFile, Scan
from keystone_graph.ingest.repos import contents
from keystone_graph.ingest.repos.cache import pack
from keystone_graph.ingest.repos.contents import load_contents, read_contents
from tests.support.repos import Repo

NAMES = ["a.py", "b.py", "c.c", "D.java", "run.sh", "go.mod", "README.md", "design.rst", "x.json"]
PATHS = [f"{folder}{name}" for folder in ("", "app/", "vendor/") for name in NAMES]
TEXTS = [
    "",
    "\0",
    "def (((",
    "import b\n# HACK: this sleep only hides the race with the vendor\n",
    '#include "c.c"\n// FIXME: these two calls to the bank can deadlock.\n',
    "You must run the tests in `app/` before every release, since nothing else checks them.\n",
    "import a\n" + "#" * 400,
]
ATTRIBUTES = ["", "vendor/** -linguist-vendored", "*.py linguist-generated", "* linguist-vendored"]


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


@pytest.fixture
def asked(monkeypatch):
    """The blobs whose size or content git was asked for."""
    ids, cat_file = [], Git._cat_file

    def spy(git, mode, wanted):
        ids.append((mode, wanted := set(wanted)))
        return cat_file(git, mode, wanted)

    monkeypatch.setattr(Git, "_cat_file", spy)
    return lambda mode: {blob for how, wanted in ids if how == mode for blob in wanted}, ids.clear


def read(repo, ignore=(), imports=True, folder="cache"):
    git, folder = Git(repo.path), repo.path.with_name(folder)
    read_contents(git, read_tree(git, "HEAD"), ignore, imports, folder)
    return load_contents(folder)


def stored(repo, blob):
    return repo.path / ".git/objects" / blob[:2] / blob[2:]


@pytest.mark.parametrize("seed", range(6))
def test_any_series_of_changes_gives_what_a_fresh_reading_gives(repo, monkeypatch, seed):
    monkeypatch.setattr(find, "MAX_DOCUMENTS", 2)
    monkeypatch.setattr(sections, "MAX_FILES", 2)
    monkeypatch.setattr(contents, "MAX_FILE_BYTES", 300)
    rng, ignore, imports, seen, away = random.Random(seed), [], True, set(), {}
    for step in range(30):
        present = [path for path in PATHS if (repo.path / path).exists()]
        edits = {path: rng.choice(TEXTS) for path in rng.sample(PATHS, rng.randint(0, 4))}
        match rng.choice(["delete", "move", "attributes", "ignore", "imports", "parser", "lack"]):
            case "delete" | "move" as action if present:
                path = repo.path / rng.choice(present)
                if action == "move":
                    edits[rng.choice(PATHS)] = path.read_text()
                path.unlink()
            case "attributes":
                edits[rng.choice(["", "app/"]) + ".gitattributes"] = rng.choice(ATTRIBUTES)
            case "ignore":
                ignore = rng.sample(["app/", "*.md", "b.py"], rng.randint(0, 2))
            case "imports":
                imports = not imports or rng.random() < 0.3
            case "parser" if rng.random() < 0.5:
                monkeypatch.setattr(contents, "PARSER_VERSION", 100 + step)
            case "lack":
                edits[rng.choice(PATHS)] = f"{rng.choice(TEXTS)}\n# late {step}"
        for path, content in away.items():  # git commits no tree whose blobs are missing
            path.write_bytes(content)
        repo.commit("ada", edits)
        blobs = set(Git(repo.path).files("HEAD").values())
        lacking = [*away, *(stored(repo, blob) for blob in sorted(blobs - seen))]
        away = {path: path.read_bytes() for path in lacking if rng.random() < 0.5}
        seen |= blobs
        for path in away:
            path.unlink()

        shutil.rmtree(repo.path.with_name("fresh"), ignore_errors=True)
        found, fresh = read(repo, ignore, imports), read(repo, ignore, imports, "fresh")
        assert replace(found, basis=None) == replace(fresh, basis=None)
        assert list(found.prose) == list(fresh.prose)


def test_git_is_asked_only_for_what_changed(repo, asked):
    of, clear = asked
    repo.commit("ada", {"a.py": "import one", "b.py": "import two", "README.md": TEXTS[5]})
    read(repo)
    repo.move("ada", "a.py", "moved.py")
    files = Git(repo.path).files(repo.commit("ada", {"b.py": "import three"}))
    clear()
    found = {path: facts.imports[0].target for path, facts in read(repo).scan().facts.items()}
    assert found == {"moved.py": "one", "b.py": "three"}
    assert of("--batch-check=%(objectsize)") == {files["b.py"], files["moved.py"]}
    assert of("--batch") == {files["b.py"], files["moved.py"]}  # its header is read again


def test_the_digest_changes_with_imports_and_paths_alone(repo):
    def digest(files):
        repo.commit("ada", files)
        return read(repo).imports_digest

    first = digest({"a.py": "import b", "notes.md": "One"})
    assert digest({"a.py": "import b\nx = 1", "notes.md": "Two"}) == first
    assert len({first, digest({"a.py": "import c"}), digest({"c.pyx": ""})}) == 3


def test_a_partial_clone_is_read_as_far_as_it_goes_and_further_after_a_fetch(repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit("ada", {"a/a.py": "import b", "b.py": "import c", "c/README.md": TEXTS[5]})
    source, repo.path = repo.path, tmp_path / "clone"
    options = ("-q", "--filter=blob:none", "--sparse")
    Repo(tmp_path / "beside").git("clone", *options, f"file://{source}", str(repo.path))
    found = read(repo)
    assert ([*found.sizes], [*found.scan().facts], found.scan().skipped) == (["b.py"], ["b.py"], 1)
    repo.git("sparse-checkout", "disable")
    found = read(repo)
    assert (len(found.sizes), found.scan().skipped, [*found.prose]) == (3, 0, ["c/README.md"])


@pytest.mark.parametrize("part", ["imports", "basis", None])
def test_a_damaged_cache_is_made_anew(repo, part):
    repo.commit("ada", {"a.py": "import one"})
    first, path = read(repo), repo.path.with_name("cache") / "contents"
    if part:
        save_cache(path, contents.CONTENTS_FORMAT, replace(first, **{part: pack("junk")}))
    else:
        path.write_bytes(b"\x92\x01junk")
    assert read(repo) == first


def test_what_an_earlier_release_wrote_serves_until_it_is_read_anew(repo):
    repo.commit("ada", {"a.py": "import two"})
    folder = repo.path.with_name("cache")
    scan = Scan(frozenset(["a.py"]), {"a.py": ParsedFile([Import("one", 1)])}, 0)
    old = {"imports": scan, "documents": [], "parser": contents.PARSER_VERSION, "unexplained": []}
    save_cache(folder / "contents", 1, old)
    assert load_contents(folder).scan() == scan
    assert read(repo).scan().facts["a.py"].imports[0].target == "two"
