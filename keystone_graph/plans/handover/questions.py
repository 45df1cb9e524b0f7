"""What to ask the holder of some modules."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.file_roles import is_code, is_supporting
from keystone_graph.memory.questions import Question
from keystone_graph.plans.handover.asks import KINDS
from keystone_graph.plans.handover.authorship import Authorship
from keystone_graph.plans.handover.brief import OPEN_WORK
from keystone_graph.plans.handover.leads import (
    Lead,
    Leads,
    is_explained_by,
    is_explained_in_code,
    quoted,
    was_only_reworded,
    words_in,
)
from keystone_graph.plans.handover.need import held_files
from keystone_graph.plans.handover.titles import is_move, is_routine
from keystone_graph.plans.handover.written import Gathered, gather

MOST_QUESTIONS = 12
ENOUGH = 6  # from here on, only strong leads are asked about
LEAST_WORTH, STRONG_FROM = 0.7, 2  # of a lead, and of its kind
BLAME_ROUNDS = 6
SAME_FROM = 0.6  # of the words of the longer
ANSWERED_FROM = 0.8  # of the words of a lead

_ASIDE = re.compile(
    r"(?:^|/)(?:(?:bench\w*|docs?|test\w*|(?!(?:la|con|at)test)\w+test(?:ing)?)/|test-|debug)"
)


def draft_questions(context: Context, holder: str, modules: Sequence[Module]) -> list[Question]:
    """At most twelve over all the modules, the most valuable first. They are not stored."""
    return questions_beyond(gather(context, modules), context, holder, modules)


def questions_beyond(
    written: Gathered, context: Context, holder: str, modules: Sequence[Module]
) -> list[Question]:
    """`draft_questions`, for a caller that has gathered what is written already."""
    snapshot = context.snapshot
    product = {one.id: one for one in modules if not one.follows_product}
    files = [
        file
        for file in held_files(snapshot, holder, [*product.values()])
        if is_code(file.path) and not _ASIDE.search(file.path)
        if product[file.module].supporting or not is_supporting(file.path)  # marked critical
    ]
    said: dict[str, list[frozenset[str]]] = defaultdict(list)
    for module, statements in written.statements.items():
        said[module] += (words_in(statement.text) for statement in statements)
    for question in snapshot.questions.answered():
        for about in modules_of(snapshot, question):
            said[about.id].append(
                words_in(f"{question.drafted or question.text} {question.answer}")
            )
    leads = [
        replace(lead, worth=lead.worth * (2 if product[lead.module].is_critical else 1))
        for lead in (
            *_open_work(snapshot, holder, [*product]),
            *Leads(snapshot, holder, files).all(),
        )
        if not any(
            len(lead.gist & one) >= ANSWERED_FROM * len(lead.gist) for one in said[lead.module]
        )
    ]
    return [
        Question(
            holder=holder,
            module=lead.module,
            apart=context.directory.apart_from(product[lead.module]),
            files=[file.path for file in lead.files],
            text=f"{lead.about}. {lead.ask}",
            url=lead.url,
        )
        for lead in _best_of_their_own(snapshot, holder, leads)
    ]


def _best_of_their_own(snapshot: Snapshot, holder: str, leads: list[Lead]) -> list[Lead]:
    """Blame is slow, so only those that would be asked are checked, and then their stand-ins."""
    authorship, checked = Authorship(snapshot, holder), dict[Lead, Lead | None]()
    for _ in range(BLAME_ROUNDS):
        best = _most_valuable([one for one in leads if checked.get(one, one)])
        if not (new := [one for one in best if one not in checked]):
            break
        authorship.read((one.files[0], one.lines) for one in new if one.lines or one.must_survive)
        checked |= {one: _if_theirs(snapshot, authorship, one) for one in new}
    return _most_valuable([*filter(None, checked.values())])


def _if_theirs(snapshot: Snapshot, authorship: Authorship, lead: Lead) -> Lead | None:
    """A lead on some lines gains the change that wrote them, unless that explains them."""
    if not (lead.lines or lead.must_survive):
        return lead
    if is_explained_in_code(snapshot, lead):
        return None
    theirs = authorship.their_lines(lead.files[0], lead.lines)
    if theirs is None:
        return lead if not lead.lines or authorship.wrote_nearly_all(lead.files[0]) else None
    if not lead.lines:
        survives = any(edit.id in lead.changes for edit in theirs.values())
        is_their_file = len(lead.changes) > 1 and authorship.wrote_nearly_all(lead.files[0])
        return lead if survives or is_their_file else None
    if lead.kind == "design":
        is_new = authorship.began_with(lead.files[0], lead.lines)
        return lead if is_new and 2 * len(theirs) > len(lead.lines) else None
    edit = theirs.get(lead.lines[0])
    if not edit or 2 * len(theirs) <= len(lead.lines):
        return None
    if is_move(edit.title) or is_explained_by(snapshot, edit, lead):
        return None
    if was_only_reworded(snapshot, edit, lead):
        return None
    return replace(lead, about=f"{lead.about} (see {edit.id})")


def _most_valuable(leads: Sequence[Lead]) -> list[Lead]:
    """Each pick lowers the worth of others of its kind, file and module."""
    worth = {lead: lead.worth for lead in leads if lead.worth >= LEAST_WORTH}
    picked: list[Lead] = []
    while worth and len(picked) < MOST_QUESTIONS:
        picked.append(best := max(worth, key=lambda one: (_is_strong(one), worth[one])))
        is_full = sum(one.kind == best.kind for one in picked) >= KINDS[best.kind].most
        worth = {
            lead: value
            * (0.9 if lead.kind == best.kind else 1)
            * (0.8 if lead.files and lead.files[:1] == best.files[:1] else 1)
            * (0.95 if lead.module == best.module else 1)
            for lead, value in worth.items()
            if not _are_alike(lead, best)
            if not (is_full and lead.kind == best.kind)
            if len(picked) < ENOUGH or _is_strong(lead)
        }
    return picked


def _is_strong(lead: Lead) -> bool:
    return KINDS[lead.kind].worth >= STRONG_FROM


def _are_alike(one: Lead, other: Lead) -> bool:
    shared = len(one.gist & other.gist)
    if one.changes & other.changes or shared >= SAME_FROM * max(len(one.gist), len(other.gist)):
        return True
    fewer = min(len(one.gist), len(other.gist))
    if one.files and one.files[:1] == other.files[:1]:
        return one.ask == other.ask or 2 * shared >= fewer
    return one.kind == other.kind and shared == fewer


def _open_work(snapshot: Snapshot, holder: str, modules: Sequence[str]) -> Iterator[Lead]:
    worth, ask, _ = KINDS["open"]
    for row in snapshot.facts.read(OPEN_WORK, people=[holder]):
        module = next((module for module in modules if module in row["modules"]), None)
        if module and row["theirs"] and not is_routine(row["title"]):
            about = f"{row['id']} ({quoted(row['title'])}) is still open"
            yield Lead("open", module, about, ask, row["url"], words_in(about), worth)
