import random
import subprocess

from keystone_graph.ingest.git.attributes import Attributes
from tests.support.repos import Repo

PIECES = ["a", "b", "ab", "*", "*", "?", "[ab]", "[!a]", "[a-c]", "[[:digit:]]", "\\a", "[", "1"]


def test_random_patterns_mean_what_they_mean_to_git(tmp_path):
    rng, repo = random.Random(1), Repo(tmp_path / "app")
    (repo.path / "a").mkdir()

    def glob():
        def part():
            name = "".join(rng.choices(PIECES, k=rng.randint(1, 3))).replace("**", "*")
            return "**" if rng.random() < 0.25 else name.replace("**", "*")

        return rng.choice(["", "", "/"]) + "/".join(part() for _ in range(rng.randint(1, 4)))

    names = [f"mark{number}" for number in range(150)]
    words = ("{}", "{}", "-{}", "!{}", "{}=false", "{}=true")
    texts = {
        path: "".join(f"{glob()} {rng.choice(words).format(name)}\n" for name in names * 2)
        for path in ("a/.gitattributes", ".gitattributes")
    }
    for path, text in texts.items():
        (repo.path / path).write_text(text)
    parts = ["a", "b", "ab", "ba", "1", "aab"]
    paths = {"/".join(rng.choices(parts, k=rng.randint(1, 4))) for _ in range(200)}
    said = subprocess.check_output(["git", "check-attr", *names, "--", *paths], cwd=repo.path)
    meaning = {"set": True, "true": True, "unset": False, "false": False, "unspecified": None}
    rows = [line.split(": ") for line in said.decode().splitlines()]
    attributes = Attributes(texts)
    assert {meaning[value] for _, _, value in rows} == {True, False, None}
    assert [row for row in rows if attributes.value(row[1], row[0]) != meaning[row[2]]] == []


def test_quoted_patterns():
    attributes = Attributes({".gitattributes": '"a b/caf\\303\\251" mark\r\n# * mark\n'})
    assert (attributes.value("mark", "a b/café"), attributes.value("mark", "#")) == (True, None)


def test_many_stars_end():
    for glob in ("*a" * 300, "**/a/" * 200, "*" * 900, "**/*a*a*/" * 100, "[" * 900, "[\\" * 500):
        attributes = Attributes({".gitattributes": f"{glob}b mark"})
        assert attributes.value("mark", "a/" * 300 + "a" * 250) is None
        assert attributes.value("mark", "aaaaaa/" * 300 + "a" * 900) is None


def test_any_number_of_named_paths_count_but_only_the_last_thousand_wildcards():
    lines = "".join(f"/gen/f{n}.py mark\n*.x{n} mark\n" for n in range(1001))
    attributes = Attributes({".gitattributes": lines})
    values = [attributes.value("mark", path) for path in ("gen/f0.py", "a.x1", "a.x0")]
    assert values == [True, True, None]
