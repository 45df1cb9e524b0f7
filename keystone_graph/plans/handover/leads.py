"""Things in a holder's files and history that are worth a question, each with its question."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from keystone_graph.analysis.change_texts import change_texts
from keystone_graph.analysis.files import Edit, FileHistory, file_url
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.settings import DAY
from keystone_graph.base.text import shorten
from keystone_graph.base.web_urls import line_address
from keystone_graph.base.words import gives_reason, stems_in
from keystone_graph.db.query import Query
from keystone_graph.ingest.clues.comments import doubt_in
from keystone_graph.ingest.clues.declarations import (
    definitions_in,
    locks_in,
    unexplained_figures,
    words_of,
)
from keystone_graph.ingest.clues.messages import is_explained
from keystone_graph.ingest.repos.source_code import read_code
from keystone_graph.plans.handover.asks import HAZARDS_IN_CODE, KINDS, hazard_of
from keystone_graph.plans.handover.subjects import distinct, shared_subjects
from keystone_graph.plans.handover.titles import (
    failure_in,
    is_about_behaviour,
    is_choice,
    is_design,
    is_fix,
    without_label,
    work_begun,
)

REMEMBERED = 3 * 365 * DAY
FOCUSED_FILES = 12  # a change to more files says little about any of them
MOST_NAMED = 3  # files, fixes or figures in one question
READ_FILES, READ_CHARACTERS = 30, 300_000
DESIGN_LINES = 30
LEAST_NAMES = 3  # of locks, or of definitions that deal with one hazard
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
    surviving: int = 0  # …or so many lines from those changes


def words_in(text: str) -> frozenset[str]:
    return frozenset(stems_in(text))


def quoted(text: str, limit: int = MAX_TITLE) -> str:
    return f"“{shorten(text.replace('`', ''), limit)}”"


def cited(edit: Edit) -> str:
    return f"{edit.id} ({quoted(without_label(edit.title))})"


def name_of(path: str) -> str:
    parts = path.split("/")
    return "/".join(parts[-2:]) if _COMMON_NAME.fullmatch(parts[-1]) else parts[-1]


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def is_explained_by(snapshot: Snapshot, edit: Edit, lead: Lead) -> bool:
    """Whether what was written on a change gives a reason, in much the same words as a lead."""
    return any(
        gives_reason(part, or_hints=True) and 2 * len(lead.gist & words_in(part)) >= len(lead.gist)
        for text in change_texts(snapshot, [edit]).values()
        for part in _PARAGRAPH_END.split(text.whole)
    )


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
        self._theirs = {one.node: one for one in self._edited if is_about_behaviour(one.title)}
        self._modules = sorted({one.module for one in files})
        self._texts = change_texts(snapshot, self._theirs.values())

    def all(self) -> list[Lead]:
        return [
            *self._from_clues(),
            *(lead for file in self._files for lead in self._from_fixes(file)),
            *(lead for edit in self._theirs.values() for lead in self._from_change(edit)),
            *(lead for file in self._files[:READ_FILES] for lead in self._from_code(file)),
        ]

    def _from_clues(self) -> Iterator[Lead]:
        files = {(one.module, one.path): one for one in self._files}
        for row in self._snapshot.facts.read(CLUES, modules=self._modules):
            kind, text = row["kind"], row["text"]
            if file := files.get((row["module"], row["path"])):
                said = f"you wrote {quoted(text, len(text))}"
                yield self._of_lines(kind, file, [row["line"]], said, text)
            elif kind == "revert" and (edit := self._theirs.get(row["change"])):
                about = f"{cited(edit)} was reverted in {text}, whose message gives no reason"
                lead = self._of_change(kind, edit, about, surviving=0)
                yield replace(lead, url=row["url"] or edit.url)

    def _from_code(self, file: FileHistory) -> Iterator[Lead]:
        repo = self._snapshot.directory.modules[file.module].repo
        source = read_code(self._snapshot, repo, [file.path], most=READ_CHARACTERS) or ""
        if figures := dict([*unexplained_figures(source).items()][:MOST_NAMED]):
            named = _listed([*figures.values()])
            said = f"you set {named}, with no reason beside it"
            yield self._of_lines("figures", file, [*figures], said, named)
        if len(locks := locks_in(source)) >= LEAST_NAMES:
            named = _listed([*locks.values()][:MOST_NAMED])
            among = "" if len(locks) == MOST_NAMED else " such as"
            said = f"you have {len(locks)} locks,{among} {named}"
            yield self._of_lines("locks", file, [*locks], said, named)
        defined = [one for one in definitions_in(source).items() if one[0] not in locks]
        for hazard in HAZARDS_IN_CODE:
            names = {
                at: name
                for at, name in defined
                if len(words := words_of(name)) > 1 and hazard.sign.search(" ".join(words))
            }
            if len(names) >= LEAST_NAMES:
                named = _listed([*names.values()][:MOST_NAMED])
                said = f"you wrote the handling of {hazard.name}, with {named}"
                lead = self._of_lines("mechanism", file, [*names], said, named)
                size = min(1.2, len(names) / 5) ** 0.5
                yield replace(lead, ask=hazard.ask, worth=lead.worth * size)

    def _from_fixes(self, file: FileHistory) -> Iterator[Lead]:
        fixes = [
            edit
            for edit in file.edits
            if edit.node in self._theirs and edit.files <= FOCUSED_FILES and is_fix(edit.title)
        ]
        for subject, hazard, alike in shared_subjects(fixes):
            named = distinct(alike)
            texts = (self._texts[one.id].whole for one in alike if one.id in self._texts)
            if len(named) < 2 or (hazard and any(map(hazard.is_dealt_with, texts))):
                continue
            among = ":" if len(alike) == len(named) <= MOST_NAMED else ", such as"
            about = (
                f"You made {len(alike)} fixes about {subject} in {name_of(file.path)}{among} "
                f"{_listed([*map(cited, named[:MOST_NAMED])])}"
            )
            # A file that every change touches is only where the fixes happen to meet.
            focus = (len(alike) / len(fixes)) ** 0.2 * min(1.3, len(alike) / 3) ** 0.5
            is_named = words_in(subject) & words_in(name_of(file.path))
            focus *= 1.2 if is_named else 1 if hazard else 0.75
            yield Lead(
                "fixes",
                file.module,
                about,
                hazard.ask if hazard else KINDS["fixes"].ask.format(subject),
                alike[0].url,
                words_in(f"{subject} {name_of(file.path).partition('.')[0]}"),
                self._worth("fixes", file, alike[0]) * focus,
                [file],
                frozenset(edit.id for edit in alike),
                surviving=1,
            )

    def _from_change(self, edit: Edit) -> Iterator[Lead]:
        text, name = self._texts.get(edit.id), name_of(self._files_of(edit)[0].path)
        if text and text.writer == self._holder:
            for paragraph in _PARAGRAPH_END.split(text.description):
                is_a_title = paragraph.startswith("* ")  # of a squashed commit
                doubt = None if is_a_title else doubt_in(" ".join(paragraph.lstrip("- ").split()))
                # A description's warnings and workarounds come with their reasons.
                if doubt and doubt[0] in ("mystery", "guess"):
                    about = f"In {cited(edit)} you wrote {quoted(doubt[1], len(doubt[1]))}"
                    yield self._of_change(doubt[0], edit, about)
        is_bare = text and not is_explained(edit.title, f"{edit.title}\n{text.whole}")
        hazard = hazard_of(without_label(edit.title))
        if (begun := work_begun(edit.title)) and not self._is_continued(edit, words_in(begun)):
            yield self._of_change("begun", edit, f"{cited(edit)} has no follow-up that I can find")
        elif is_bare and is_choice(edit.title):
            yield self._of_change("choice", edit, f"The message of {cited(edit)} gives no reason")
        elif is_bare and (failure := failure_in(edit.title)):
            about = f"{cited(edit)} changed {name}, and its message gives no cause"
            yield replace(
                self._of_change("failure", edit, about), ask=KINDS["failure"].ask.format(failure)
            )
        elif hazard and is_design(edit.title) and not (text and hazard.is_dealt_with(text.whole)):
            about = f"You wrote {cited(edit)}, in {name}"
            yield replace(self._of_change("design", edit, about, DESIGN_LINES), ask=hazard.ask)

    def _is_continued(self, edit: Edit, subject: frozenset[str]) -> bool:
        later = (one for file in self._files for one in file.edits if one.at > edit.at)
        return any(2 * len(subject & words_in(one.title)) >= len(subject) for one in later)

    def _files_of(self, edit: Edit) -> list[FileHistory]:
        """Those that its title names come first, then those that it made, then the most needed."""
        title = words_in(without_label(edit.title))
        return sorted(
            self._edited[edit],
            key=lambda one: (-len(title & words_in(name_of(one.path))), one.edits[-1] != edit),
        )

    def _of_lines(
        self, kind: str, file: FileHistory, lines: Sequence[int], said: str, gist: str
    ) -> Lead:
        # An issue that it links to may hold half of the answer.
        is_tracked = re.search(r"https?://|#\d", gist)
        return Lead(
            kind,
            file.module,
            f"In {name_of(file.path)}, line {lines[0]}, {said}",
            KINDS[kind].ask,
            line_address(file_url(self._snapshot, file), lines[0]),
            words_in(gist),
            self._worth(kind, file) * (0.6 if is_tracked else 1),
            [file],
            lines=lines,
        )

    def _of_change(self, kind: str, edit: Edit, about: str, surviving: int = 1) -> Lead:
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
            surviving=surviving,
        )

    def _worth(self, kind: str, file: FileHistory, edit: Edit | None = None) -> float:
        age = (self._as_of - edit.at) / REMEMBERED if edit else 0
        return KINDS[kind].worth * self._weight[file.module, file.path] * (1 - 0.4 * age)
