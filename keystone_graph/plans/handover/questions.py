"""What to ask the holder of some modules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.files import FileHistory, file_url
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.file_roles import is_code
from keystone_graph.memory.questions import Question
from keystone_graph.plans.handover.asks import WORTH
from keystone_graph.plans.handover.brief import OPEN_WORK
from keystone_graph.plans.handover.leads import Lead, Leads, ask_about, name_of, quoted, words_in
from keystone_graph.plans.handover.need import held_files
from keystone_graph.plans.handover.titles import is_routine
from keystone_graph.plans.handover.written import Gathered, gather

MOST_QUESTIONS = 24
MOST_IN_A_MODULE = 8
FEW = 6  # with fewer questions than this, a weak one is better than none
LEAST_WORTH = 0.5
LEAST_WORTH_ALONE = 0.36  # for the first question about a module
ENDING = 30  # characters, by which two questions ask the same of different things
SAME_FROM = 0.6  # of the words of the shorter
ANSWERED_FROM = 0.8  # of the words of a lead


def draft_questions(context: Context, holder: str, modules: Sequence[Module]) -> list[Question]:
    """The most valuable first. They are not stored."""
    return questions_beyond(gather(context, modules), context, holder, modules)


def questions_beyond(
    written: Gathered, context: Context, holder: str, modules: Sequence[Module]
) -> list[Question]:
    """`draft_questions`, for a caller that has gathered what is written already."""
    snapshot, by_id = context.snapshot, {module.id: module for module in modules}
    files = held_files(snapshot, holder, modules)
    found = Leads(snapshot, holder, files)
    leads = [
        *_open_work(snapshot, holder, modules),
        *found.from_clues(),
        *found.from_fixes(),
        *found.from_work_begun(),
        *found.from_workarounds(),
        *found.from_large_changes(),
        *_missing_steps(snapshot, files, written),
    ]
    said: dict[str, list[frozenset[str]]] = defaultdict(list)
    for module, statements in written.statements.items():
        said[module] += (words_in(statement.text) for statement in statements)
    for question in snapshot.questions.answered():
        for about in modules_of(snapshot, question):
            said[about.id].append(words_in(f"{question.text} {question.answer}"))
    unanswered = [
        lead
        for lead in leads
        if not any(
            len(lead.gist & one) >= ANSWERED_FROM * len(lead.gist) for one in said[lead.module]
        )
    ]
    return [
        Question(
            holder=holder,
            module=lead.module,
            apart=context.directory.apart_from(by_id[lead.module]),
            files=list(lead.files),
            text=lead.text,
            url=lead.url,
        )
        for lead in _most_valuable(unanswered, {one.id for one in modules if one.is_critical})
    ]


def _most_valuable(leads: Sequence[Lead], critical: set[str]) -> list[Lead]:
    """Each pick lowers the worth of others of its kind, wording, file and module."""
    worth = {lead: lead.worth * (2 if lead.module in critical else 1) for lead in leads}
    picked: list[Lead] = []
    while worth and len(picked) < MOST_QUESTIONS:
        best = max(worth, key=worth.__getitem__)
        in_module = sum(one.module == best.module for one in picked)
        is_wanted = (
            worth.pop(best) >= (LEAST_WORTH if in_module else LEAST_WORTH_ALONE)
            or len(picked) < FEW
        )
        if is_wanted and in_module < MOST_IN_A_MODULE:
            picked.append(best)
            worth = {
                lead: value
                * (0.88 if lead.kind == best.kind else 1)
                * (0.7 if lead.files and lead.files[:1] == best.files[:1] else 1)
                * (0.6 if lead.text[-ENDING:] == best.text[-ENDING:] else 1)
                * (0.94 if lead.module == best.module else 1)
                for lead, value in worth.items()
                if not _are_alike(lead, best)
            }
    return picked


def _are_alike(one: Lead, other: Lead) -> bool:
    if 2 * len(one.changes & other.changes) > min(len(one.changes), len(other.changes)):
        return True
    if one.kind == other.kind == "fixes":  # a header and its source
        return one.text.partition(".")[0] == other.text.partition(".")[0]
    return len(one.gist & other.gist) >= SAME_FROM * min(len(one.gist), len(other.gist))


def _open_work(snapshot: Snapshot, holder: str, modules: Sequence[Module]) -> Iterator[Lead]:
    for row in snapshot.facts.read(OPEN_WORK, people=[holder]):
        module = next((module.id for module in modules if module.id in row["modules"]), None)
        if module and row["theirs"] and not is_routine(row["title"]):
            text = f"{row['id']} ({quoted(row['title'])}) is still open. "
            gist = words_in(f"{quoted(row['title'])} open")
            text += ask_about("open", row["id"])
            yield Lead("open", module, (), text, row["url"], gist, WORTH["open"])


def _missing_steps(
    snapshot: Snapshot, files: Sequence[FileHistory], written: Gathered
) -> Iterator[Lead]:
    """Asked once, about their most needed code, where no document has a command or a procedure."""
    statements = (one for found in written.statements.values() for one in found)
    file = next((file for file in files if is_code(file.path)), None)
    if file and not any(statement.kind in ("procedure", "command") for statement in statements):
        about = f"No steps for working on {name_of(file.path)} are written down beside it."
        text = f"{about} What do you run to check a change to it, and what do the tests miss?"
        url = file_url(snapshot, file)
        yield Lead("steps", file.module, (file.path,), text, url, words_in(about), WORTH["steps"])
