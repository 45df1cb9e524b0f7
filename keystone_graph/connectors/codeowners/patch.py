"""Adds and removes owners in a CODEOWNERS file without changing who owns anything else.

The last matching line wins. So each line that owns a planned file is followed at once by a copy
narrowed to the folder, with the new owner, and by copies narrowed to the folders set apart,
without. A copy matches nothing that its original does not, and later lines still outrank it.
On GitLab this happens within one section, so that the approvals of the others stay as they are.
On Gitea every matching line counts, so new ones go at the end.
"""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.web_urls import GITEA, GITHUB, GITLAB
from keystone_graph.connectors.codeowners import gitea
from keystone_graph.connectors.codeowners.dialects import is_owner, sections_of
from keystone_graph.connectors.codeowners.gitlab import Section
from keystone_graph.connectors.codeowners.pattern import everything_in, files_directly_in
from keystone_graph.connectors.codeowners.rules import (
    BOM,
    ENTRY,
    Rule,
    split_lines,
)

_UNOWNED = Rule(0, "*", ())
# Stands for the files that the folder will get later.
_FUTURE_FILE = "\0"


@dataclass(frozen=True)
class Addition:
    """Gives `owner` every file under `folder` ('' is the root) that is not under `apart`."""

    folder: str
    apart: tuple[str, ...]  # from the repository's root, like `folder`
    owner: str


def add_owners(
    text: str | None, additions: Sequence[Addition], files: Collection[str], dialect: str = GITHUB
) -> str:
    """`text` is None where there is no file yet; `files` are the repository's paths."""
    text = text or ""
    for addition in (_tidy(addition, dialect) for addition in additions):
        inside, apart = _prefix(addition.folder), tuple(map(_prefix, addition.apart))
        planned = [path for path in files if path.startswith(inside) and not path.startswith(apart)]
        text = (_append if dialect == GITEA else _add)(text, addition, planned, dialect)
    return text


def unified_diff(path: str, old: str | None, new: str) -> str:
    """A patch for `git apply`; empty if nothing changes."""
    source = "/dev/null" if old is None else f"a/{path}"
    # For git, only a line feed ends a line.
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old or "", new))
    body = "".join(
        line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(before, after, source, f"b/{path}")
    )
    mode = "new file mode 100644\n" if old is None else ""
    return f"diff --git a/{path} b/{path}\n{mode}{body}" if body else ""


def _tidy(addition: Addition, dialect: str) -> Addition:
    owner = addition.owner if "@" in addition.owner else f"@{addition.owner}"
    if not is_owner(owner, dialect):
        raise KeystoneError(f"{addition.owner!r} cannot be a code owner. Give a login.")
    folder = addition.folder.strip("/")
    others = sorted({other.strip("/") for other in addition.apart})
    apart = [other for other in others if other and other.startswith(_prefix(folder))]
    for name in (folder, *apart):
        if "\n" in name or "\r" in name:
            raise KeystoneError(f"CODEOWNERS cannot name {name!r}. Take the line break out of it.")
    nested = tuple(map(_prefix, apart))
    return Addition(folder, tuple(other for other in apart if not other.startswith(nested)), owner)


def _prefix(folder: str) -> str:
    return f"{folder}/" if folder else ""


def _append(text: str, addition: Addition, planned: Sequence[str], dialect: str) -> str:
    owner = addition.owner.lower()
    theirs = [
        section
        for section in sections_of(text, dialect)
        if owner in map(str.lower, section.rules[0].owners)
    ]
    paths = [*planned, _prefix(addition.folder) + _FUTURE_FILE]
    if all(is_owned(theirs, path) for path in paths):
        return text
    newline = _newline_of(text)
    patterns = gitea.patterns_for(*_folders_around(addition.folder, addition.apart, planned))
    gap = newline if text.removeprefix(BOM) and not text.endswith(("\n", "\r")) else ""
    return text + gap + "".join(f"{pattern} {addition.owner}{newline}" for pattern in patterns)


def _newline_of(text: str) -> str:
    ending = re.search(r"\r\n|\r|\n", text)
    return ending[0] if ending else "\n"


def _add(text: str, addition: Addition, planned: Sequence[str], dialect: str) -> str:
    sections, lines = sections_of(text, dialect), split_lines(text)
    inside = _prefix(addition.folder)
    flat = bool(planned) and not any("/" in path.removeprefix(inside) for path in planned)
    paths = [*planned, inside + _FUTURE_FILE]
    section = max(sections, key=lambda section: _claim(section, paths))
    rules = section.rules
    owning = {section.owning_rule(path) or _UNOWNED for path in paths if not section.excludes(path)}
    newline = _newline_of(text)

    # From the bottom up, so that the line numbers stay true.
    for rule in sorted(owning, key=lambda rule: -rule.line):
        if addition.owner.lower() in map(str.lower, rule.owners):
            continue
        gaining, keeping = _narrow(rule, addition, flat)
        if dialect == GITLAB and rule is _UNOWNED and keeping:
            # A line without owners would take its heading's, so the folders apart get no line.
            direct, whole = _folders_around(addition.folder, addition.apart, planned)
            gaining, keeping = [*map(files_directly_in, direct), *map(everything_in, whole)], []
        if gaining is None:
            line = lines[rule.line - 1]
            entry = ENTRY.match(line)
            assert entry
            named = " ".join((*(rule.owners if rule.inherits else ()), addition.owner))
            lines[rule.line - 1] = f"{entry[0]} {named}{line[entry.end() :]}"
        outranked = {later.pattern for later in rules if later.line > rule.line}
        added = [
            " ".join((pattern, *owners)) + newline
            for patterns, owners in (
                (gaining or [], (*rule.owners, addition.owner)),
                (keeping, rule.owners),
            )
            for pattern in patterns
            if pattern not in outranked
        ]
        at = rule.line or section.heading or _end_of_heading(lines, sections)
        if added and at and not lines[at - 1].endswith(("\n", "\r")):
            lines[at - 1] += newline
        lines[at:at] = added
    return (BOM if text.startswith(BOM) else "") + "".join(lines)


def _claim(section: Section, paths: Sequence[str]) -> tuple[int, int]:
    """How many of the paths a section owns, and how closely its rules name them."""
    rules = [rule for rule in map(section.owning_rule, paths) if rule and rule.owners]
    return len(rules), sum(len(rule.glob.names) for rule in rules)


def _folders_around(
    folder: str, apart: Sequence[str], planned: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Folders whose own files are planned, and those that are planned whole."""
    inside = _prefix(folder)
    if not any(other.startswith(inside) for other in apart):
        return [], [folder]
    below = [path.removeprefix(inside) for path in planned if path.startswith(inside)]
    direct, whole = [folder], list[str]()
    for child in sorted({inside + path.partition("/")[0] for path in below if "/" in path}):
        more_direct, more_whole = _folders_around(child, apart, planned)
        direct += more_direct
        whole += more_whole
    return direct, whole


def _narrow(rule: Rule, addition: Addition, flat: bool) -> tuple[list[str] | None, list[str]]:
    """The patterns that gain the owner (None: the rule's own), and those that must not."""
    gaining = rule.glob.within(addition.folder)
    keeping = [pattern for folder in addition.apart for pattern in rule.glob.within(folder)]
    if flat and keeping and gaining == [everything_in(addition.folder)]:
        return [files_directly_in(addition.folder)], []
    if rule is not _UNOWNED and rule.glob.lies_in(addition.folder):
        return None, keeping
    return gaining, keeping


def _end_of_heading(lines: list[str], sections: Sequence[Section]) -> int:
    """A place above every rule and section that does not part the first one from its comment."""
    starts = [one.heading or one.rules[0].line for one in sections if one.heading or one.rules]
    if not starts:
        return len(lines)
    return max((at + 1 for at in range(min(starts)) if not lines[at].strip()), default=0)


def revise(text: str, owners: Mapping[int, Sequence[str]], removed: Collection[int]) -> str:
    """`owners` gives some lines, by number, all their new owners. Comments and line ends stay."""
    lines = []
    for number, line in enumerate(split_lines(text), start=1):
        if number in owners and (entry := ENTRY.match(line)):
            gap = entry["owners"].removesuffix(entry["owners"].lstrip()) or " "
            named = gap + " ".join(owners[number])
            lines.append(line[: entry.end("pattern")] + named + line[entry.end() :])
        elif number not in removed:
            lines.append(line)
    return BOM * text.startswith(BOM) + "".join(lines)


def is_owned(sections: Sequence[Section], path: str) -> bool:
    return any((rule := section.owning_rule(path)) and rule.owners for section in sections)


def check_nothing_orphaned(old: str, new: str, paths: Iterable[str], dialect: str) -> None:
    before, after = sections_of(old, dialect), sections_of(new, dialect)
    for path in paths if old != new else ():
        if not is_owned(after, path) and is_owned(before, path):
            raise KeystoneError("A patch would leave a path without an owner. Edit it by hand.")
