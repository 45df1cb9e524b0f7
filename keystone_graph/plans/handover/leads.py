"""Things in a holder's files and history that are worth a question, each with its question."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from keystone_graph.analysis.change_texts import change_texts
from keystone_graph.analysis.files import Edit, FileHistory, file_url
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.file_roles import is_program
from keystone_graph.base.paths import base_of
from keystone_graph.base.settings import DAY
from keystone_graph.base.text import listing, shorten
from keystone_graph.base.web_urls import line_address
from keystone_graph.base.words import gives_reason, stems_in
from keystone_graph.db.query import Query
from keystone_graph.ingest.clues.comments import doubt_in
from keystone_graph.ingest.clues.declarations import (
    is_borrowed,
    unexplained_branches,
    unexplained_figures,
)
from keystone_graph.ingest.clues.messages import comments_added, is_explained, removed_passages
from keystone_graph.ingest.repos.source_code import code_excerpt
from keystone_graph.plans.handover.asks import KINDS
from keystone_graph.plans.handover.subjects import by_failure, by_phrase, distinct
from keystone_graph.plans.handover.titles import (
    failure_in,
    is_about_behaviour,
    is_choice,
    is_design,
    is_fix,
    is_tidying,
    tells_cause,
    without_label,
    work_begun,
)

REMEMBERED = 3 * 365 * DAY
FOCUSED_FILES = 12  # a change to more files says little about any of them
FEATURE_FILES = 40  # with its tests and docs
SMALL_FIX = 3  # files, each of which it is about
MOST_NAMED = 3  # files, fixes or figures in one question
READ_FILES, READ_CHARACTERS = 100, 300_000
LEAST_BRANCHES = 12
RUN_LINES = 4  # blame cannot tell that one short line was moved
LEAST_FIXES = 3  # that share only a file, or no file
BROAD_FROM = 12  # titles with a phrase, which then names a part of the product and no problem
LONG_FILE, SLOW_TO_BLAME = 30_000, 120_000  # bytes
MAX_TITLE = 90

CLUES = Query(
    "clues",
    "The doubtful comments and unexplained reverts of some modules.",
    """
    UNWIND $modules AS id MATCH (m:Module {id: id}) WITH m MATCH (m)<-[:FOUND_IN]-(c)
    RETURN m.id AS module, c.kind AS kind, c.text AS text, c.path AS path, c.line AS line,
           c.change AS change, c.url AS url
    ORDER BY module, path, line, change
    """,
)

_PARAGRAPH_END = re.compile(r"\n\s*\n|\n(?=[-*] )")
_NO_ONE_JOB = re.compile(
    r"util|helper|common|types?\b|config|options|constants|interface|extensions|^(?:cli|main)\.",
    re.IGNORECASE,
)
_TELLS_LIMITS = re.compile(
    r"\b(?:limitation|caveat|assum|out of scope|not (?:yet|supported|covered)|follow.?up|future)",
    re.IGNORECASE,
)
_COMMON_NAME = re.compile(r"(?:__\w+__|mod|lib|index|main|utils?|core|common|base|types|api)\.\w+")


@dataclass(frozen=True, eq=False)
class Lead:
    kind: str
    module: str
    about: str
    ask: str
    url: str | None
    gist: frozenset[str]  # the words by which another question, or an answer, is about the same
    worth: float
    files: Sequence[FileHistory] = ()
    changes: frozenset[str] = frozenset()  # the ids of those that it rests on
    # What blame must find of the holder's in the first file:
    lines: Sequence[int] = ()  # most of these lines…
    must_survive: bool = False  # …or any line from those changes


def words_in(text: str) -> frozenset[str]:
    return frozenset(stems_in(text))


def quoted(text: str, limit: int = MAX_TITLE) -> str:
    return f"“{shorten(text.replace('`', ''), limit)}”"


def cited(edit: Edit) -> str:
    return f"{edit.id} ({quoted(without_label(edit.title))})"


def name_of(path: str) -> str:
    parts = path.split("/")
    return "/".join(parts[-2:]) if _COMMON_NAME.fullmatch(parts[-1]) else parts[-1]


def _has_one_job(file: FileHistory) -> bool:
    name = base_of(file.path)
    return is_program(name) and not _NO_ONE_JOB.search(name) and (file.size or 0) <= LONG_FILE


def is_explained_by(snapshot: Snapshot, edit: Edit, lead: Lead) -> bool:
    """Whether a change's text names a lead's figure, or gives a reason in much the same words."""
    return any(
        2 * len(lead.gist & words_in(part)) >= len(lead.gist)
        and (
            gives_reason(part, or_hints=True) or (lead.kind == "figures" and re.search(r"\d", part))
        )
        for text in change_texts(snapshot, [edit]).values()
        for part in _PARAGRAPH_END.split(text.whole)
    )


def is_explained_in_code(snapshot: Snapshot, lead: Lead) -> bool:
    """Whether a change whose message gives no reason has it in the comments that it added."""
    if lead.kind not in ("failure", "choice"):
        return False
    said = comments_added(_diff(snapshot, lead, *lead.changes))
    return gives_reason(said, or_hints=True) or 2 * len(lead.gist & words_in(said)) > len(lead.gist)


def was_only_reworded(snapshot: Snapshot, edit: Edit, lead: Lead) -> bool:
    """Blame gives a line to whoever touched it last, if only to mend a word or rename it."""
    taken_out = removed_passages(_diff(snapshot, lead, edit.id))
    return any(2 * len(lead.gist & words_in(one)) >= len(lead.gist) for one in taken_out)


def _diff(snapshot: Snapshot, lead: Lead, change: str) -> str:
    repo, paths = snapshot.directory.modules[lead.module].repo, [one.path for one in lead.files]
    return code_excerpt(snapshot, repo, paths, change=change, most=READ_CHARACTERS) or ""


class Leads:
    """`files` are the holder's product code, the most needed first."""

    def __init__(self, snapshot: Snapshot, holder: str, files: Sequence[FileHistory]) -> None:
        self._snapshot, self._holder, self._files = snapshot, holder, files
        self._as_of = snapshot.build.as_of
        self._weight = {
            (one.module, one.path): 1 - 0.5 * at / len(files) for at, one in enumerate(files)
        }
        self._edited: dict[Edit, list[FileHistory]] = defaultdict(list)
        for file in files:
            for edit in file.edits:
                if holder in edit.authors and self._as_of - edit.at < REMEMBERED:
                    self._edited[edit].append(file)
        changes = [one for one in self._edited if is_about_behaviour(one.title)]
        self._texts = change_texts(snapshot, changes)
        self._theirs = {one.node: one for one in changes if not self._only_helped(one)}
        self._modules = sorted({one.module for one in files})
        self._files_of = cache(self._ranked_files)

    def all(self) -> list[Lead]:
        return [
            *self._from_clues(),
            *(lead for module in self._modules for lead in self._from_history(module)),
            *(lead for edit in self._theirs.values() for lead in self._from_change(edit)),
            *(lead for file in self._files[:READ_FILES] for lead in self._from_code(file)),
        ]

    def _only_helped(self, edit: Edit) -> bool:
        """A reviewer whose suggestion is taken becomes a co-author, so only its text can tell."""
        text = self._texts.get(edit.id)
        return len(edit.authors) > 1 and not (text and text.writer == self._holder)

    def _from_clues(self) -> Iterator[Lead]:
        files = {(one.module, one.path): one for one in self._files}
        for row in self._snapshot.facts.read(CLUES, modules=self._modules):
            kind, text = row["kind"], row["text"]
            if kind in KINDS and (file := files.get((row["module"], row["path"]))):
                said = f"you wrote {quoted(text, len(text))}"
                yield self._of_lines(kind, file, [row["line"]], said, text)
            elif kind == "revert" and (edit := self._theirs.get(row["change"])):
                about = f"{cited(edit)} was reverted in {text}, whose message gives no reason"
                lead = self._of_change(kind, edit, about, must_survive=False)
                if not self._is_continued(edit, lead.gist):
                    yield replace(lead, url=row["url"] or edit.url)

    def _from_code(self, file: FileHistory) -> Iterator[Lead]:
        repo = self._snapshot.directory.modules[file.module].repo
        source = code_excerpt(self._snapshot, repo, [file.path], most=READ_CHARACTERS) or ""
        if is_borrowed(source):
            return
        if figures := dict([*unexplained_figures(source).items()][:MOST_NAMED]):
            named = listing([f"{name} to {value}" for name, value in figures.values()])
            said = f"you set {named}, with no reason beside it"
            names = " ".join(name for name, _ in figures.values())
            yield self._of_lines("figures", file, [*figures], said, names)
        if self._began(file) and len(branches := unexplained_branches(source)) >= LEAST_BRANCHES:
            first, sample = file.edits[-1], branches[:: len(branches) // LEAST_BRANCHES]
            lead = self._of_change(
                "design", first, f"You began {name_of(file.path)} in {cited(first)}"
            )
            yield replace(
                lead,
                worth=lead.worth * min(1.5, len(branches) / LEAST_BRANCHES),
                lines=sorted({at - back for at in sample for back in range(min(at, RUN_LINES))}),
            )

    def _from_history(self, module: str) -> Iterator[Lead]:
        changes = [
            edit
            for edit in sorted(self._theirs.values(), key=lambda one: -one.at)
            if edit.files <= FEATURE_FILES and self._files_of(edit)[0].module == module
        ]
        fixes = [edit for edit in changes if edit.files <= FOCUSED_FILES and is_fix(edit.title)]
        files = [file for file in self._files if file.module == module]
        titles = [*map(words_in, {edit.title for file in files for edit in file.edits})]
        for kind, among in (
            ("subject", fixes),
            ("theme", [one for one in changes if not is_tidying(one.title)]),
        ):
            for phrase, alike in by_phrase(among):
                words = words_in(phrase)
                if sum(words <= title for title in titles) <= max(BROAD_FROM, 4 * len(alike)):
                    yield from self._of_several(kind, alike, f" about “{phrase}”", f"“{phrase}”")
        for failures, alike in by_failure(fixes):
            yield from self._of_several("recurring", alike, f" for {failures}")
        for file in files:
            together = [fix for fix in fixes if file in self._edited[fix]]
            for failures, alike in by_failure(together):
                yield from self._of_several("recurring", alike, f" for {failures}")
            mainly = [
                fix for fix in together if fix.files <= SMALL_FIX or self._files_of(fix)[0] is file
            ]
            if len(distinct(mainly)) >= LEAST_FIXES and _has_one_job(file):
                yield from self._of_several("fragile", mainly, "")

    def _of_several(
        self, kind: str, edits: Sequence[Edit], what: str, subject: str = ""
    ) -> Iterator[Lead]:
        touched = [file for edit in edits for file in self._files_of(edit)]
        file = max(touched, key=touched.count)
        is_shared, named = touched.count(file) == len(edits), distinct(edits)
        noun = "changes" if kind == "theme" else "fixes"
        # Two can be alike by chance, unless they are fixes to one file.
        if len(named) < (2 if is_shared and noun == "fixes" else LEAST_FIXES):
            return
        place = name_of(file.path) if is_shared else file.module
        among = ":" if len(named) == len(edits) <= MOST_NAMED else ", such as"
        cites = listing([*map(cited, named[:MOST_NAMED])])
        strength = min(1.3, len(edits) / 3) ** 0.5 * (1 if is_shared else 0.7)
        yield Lead(
            kind,
            file.module,
            f"You made {len(edits)} {noun}{what} in {place}{among} {cites}",
            KINDS[kind].ask.format(subject),
            edits[0].url,
            words_in(subject) or words_in(f"{what} {place}"),
            self._worth(kind, file, edits[0]) * strength,
            [file],
            frozenset(edit.id for edit in edits),
            # Blaming a long file is slow, and what fixes to it taught outlasts their lines.
            must_survive=(file.size or 0) <= LONG_FILE,
        )

    def _from_change(self, edit: Edit) -> Iterator[Lead]:
        text, file = self._texts.get(edit.id), self._files_of(edit)[0]
        if text and text.writer == self._holder:
            for paragraph in _PARAGRAPH_END.split(text.description):
                is_a_title = paragraph.startswith("* ")  # of a squashed commit
                doubt = None if is_a_title else doubt_in(" ".join(paragraph.lstrip("- ").split()))
                # A description's defects and stopgaps come with their reasons.
                if doubt and doubt[0] in ("mystery", "guess"):
                    about = f"In {cited(edit)} you wrote {quoted(doubt[1], len(doubt[1]))}"
                    yield self._of_change(doubt[0], edit, about)
        is_bare = (
            edit.files <= FOCUSED_FILES
            and (file.size or 0) <= SLOW_TO_BLAME
            and text
            and not is_explained(edit.title, f"{edit.title}\n{text.whole}")
        )
        if (begun := work_begun(edit.title)) and not self._is_continued(edit, words_in(begun)):
            yield self._of_change("begun", edit, f"{cited(edit)} has no follow-up that I can find")
        elif is_bare and is_choice(edit.title):
            yield self._of_change("choice", edit, f"The message of {cited(edit)} gives no reason")
        elif is_bare and (failure := failure_in(edit.title)) and not tells_cause(edit.title):
            about = f"{cited(edit)} changed {name_of(file.path)}, and its message says no more"
            yield replace(
                self._of_change("failure", edit, about), ask=KINDS["failure"].ask.format(failure)
            )

    def _began(self, file: FileHistory) -> bool:
        """In a change that is about it, tells of no limits, and is too small to be a copy."""
        first = file.edits[-1]
        text = self._texts.get(first.id)
        return (
            bool(text and not _TELLS_LIMITS.search(text.whole))
            and is_design(first.title)
            and first.files <= FEATURE_FILES
            and _has_one_job(file)
            and self._files_of(first)[0] is file
            and bool(words_in(without_label(first.title)) & words_in(name_of(file.path)))
        )

    def _is_continued(self, edit: Edit, subject: frozenset[str]) -> bool:
        later = (one.title for file in self._files for one in file.edits if one.at > edit.at)
        attempts = (title for title in later if "revert" not in title.lower())
        return any(2 * len(subject & words_in(title)) >= len(subject) for title in attempts)

    def _ranked_files(self, edit: Edit) -> list[FileHistory]:
        """Helpers last. Else those that its title names, those that it made, the most needed."""
        title = words_in(without_label(edit.title))
        return sorted(
            self._edited[edit],
            key=lambda one: (
                bool(_NO_ONE_JOB.search(name_of(one.path))),
                -len(title & words_in(name_of(one.path))),
                one.edits[-1] != edit,
            ),
        )

    def _of_lines(
        self, kind: str, file: FileHistory, lines: Sequence[int], said: str, gist: str
    ) -> Lead:
        return Lead(
            kind,
            file.module,
            f"In {name_of(file.path)}, line {lines[0]}, {said}",
            KINDS[kind].ask,
            line_address(file_url(self._snapshot, file), lines[0]),
            words_in(gist),
            self._worth(kind, file),
            [file],
            lines=lines,
        )

    def _of_change(self, kind: str, edit: Edit, about: str, *, must_survive: bool = True) -> Lead:
        first, *rest = self._files_of(edit)
        return Lead(
            kind,
            first.module,
            about,
            KINDS[kind].ask,
            edit.url,
            words_in(shorten(without_label(edit.title), MAX_TITLE)) or words_in(edit.id),
            self._worth(kind, first, edit),
            [one for one in (first, *rest) if one.module == first.module][:MOST_NAMED],
            frozenset([edit.id]),
            must_survive=must_survive,
        )

    def _worth(self, kind: str, file: FileHistory, edit: Edit | None = None) -> float:
        age = (self._as_of - edit.at) / REMEMBERED if edit else 0
        return KINDS[kind].worth * self._weight[file.module, file.path] * (1 - 0.4 * age)
