"""A repository that grows at random."""

from contextlib import suppress

from tests.support.repos import Repo, signature

PEOPLE = ["al", "ben", "cy", "Di Ray <di@x.io>", "Di <ray@y.io>", "Claude <noreply@anthropic.com>"]
PEOPLE += ["Ray, Di (IT) <u7@z.io>", "Di Ray <ben@users.noreply.github.com>"]
FOLDERS = ["core", "core/deep", "web", "docs", "vendor/lib"]
PARAGRAPHS = ["Thanks for reading all of this template.", "It was slow, because it read all twice."]


class RandomHistory:
    """Does to a repository what teams do, the odd things too."""

    def __init__(self, path, rng):
        self.repo, self.rng, self.day, self.number = Repo(path), rng, 900, 0
        self.repo.commit("al", ["core/a.py", "web/a.py", "docs/README.md"], days=self.day)

    def act(self):
        self.day = max(0, self.day - self.rng.choice([0, 1, 5, 60, 120]))
        self.author = self.rng.choice(PEOPLE)
        odd = [self.move, self.delete, self.revert, self.force_push, self.misdate, self.set_up]
        usual = [self.edit, self.edit, self.merge]
        self.rng.choice(usual * 3 + odd + [self.renumber, self.take_in_history])()

    def files(self):
        names = {f"{self.rng.choice(FOLDERS)}/{self.rng.choice('abc')}.py" for _ in range(3)}
        text = "import {}\n# HACK: do not remove this, or it all breaks down {}\n"
        return {
            name: text.format(self.rng.choice(["core.a", "web.b"]), self.rng.random())
            for name in sorted(names)[: self.rng.randint(1, 3)]
        }

    def message(self, title="{}", number=None):
        self.number += 1
        trailer = self.rng.choice(["Reviewed-by", "Co-authored-by"])
        lines = [
            title.format(f"Disable part {self.number} (#{number or self.number})"),
            *self.rng.sample(PARAGRAPHS, self.rng.randint(0, 2)),
            f"{trailer}: {signature(self.rng.choice(PEOPLE))}",
        ]
        return "\n\n".join(lines)

    def commit(self, files=(), message=None, day=None):
        self.repo.commit(self.author, files, message or self.message(), day or self.day)

    def edit(self):
        self.commit(self.files())

    def merge(self):
        back = self.rng.choice(self.repo.git("rev-list", "--first-parent", "-3", "HEAD").split())
        self.repo.git("checkout", "-qB", "work", back)
        for _ in range(self.rng.randint(1, 2)):
            self.commit(self.files(), self.rng.choice([None, "Work"]), self.day + 200)
        self.repo.git("checkout", "-q", "main")
        self.number += 1
        forms = ["Merge pull request #{} from al/b", "Merge it", "Merge\n\nSee merge request a!{}"]
        message = self.rng.choices(forms, [4, 2, 1])[0].format(self.number)
        self.repo.git("merge", "-q", "--no-ff", "-s", "ours", "-m", message, "work", days=self.day)

    def move(self):
        old = self.rng.choice(self.repo.git("ls-files").splitlines() or ["none"])
        old, new = self.rng.choice([(old, f"web/{self.number}.py"), (old.split("/")[0], "lib/x")])
        with suppress(AssertionError):  # it is in the way of itself
            self.repo.move(self.author, old, new, days=self.day)

    def delete(self):
        for name in self.files():
            (self.repo.path / name).unlink(missing_ok=True)
        self.commit()

    def revert(self):
        title = self.repo.git("log", "-1", "--format=%s")
        self.commit(self.files(), f'Revert "{title}"')

    def force_push(self):
        if self.repo.git("log", "-1", "--format=%P"):
            self.repo.git("reset", "-q", "--hard", "HEAD~")
        self.edit()

    def misdate(self):
        self.commit(self.files(), day=self.rng.choice([19_000, 1500, -30_000]))

    def renumber(self):
        self.commit(self.files(), self.message(number=self.rng.randint(1, self.number + 1)))

    def set_up(self):
        name, text = self.rng.choice(
            [
                (".mailmap", "Di Ray <di@x.io> <ray@y.io>\n"),
                (".gitattributes", "web/** linguist-generated\n"),
                ("CODEOWNERS", "/core/ @al\n"),
                (
                    "core/README.md",
                    f"# Core\n\n{PARAGRAPHS[1]} You must read `web/a.py` first.\n" * 2,
                ),
                ("core/deep/package.json", "{}"),
            ]
        )
        self.commit({name: text})

    def take_in_history(self):
        other = Repo(self.repo.path.parent / f"other{self.rng.random()}")
        other.commit(self.author, ["core/a.py"], days=self.day + 30)
        self.repo.git("fetch", "-q", str(other.path), "main")
        merging = ("merge", "-q", "-s", "ours", "--allow-unrelated-histories", "--no-commit")
        self.repo.git(*merging, "FETCH_HEAD")
        self.repo.git("read-tree", f"--prefix=in{self.number}/", "-u", "FETCH_HEAD")
        self.commit()
