"""The handover brief: what to get out of someone's head while there is time."""

from itertools import chain, zip_longest
from typing import Annotated

from keystone_graph.analysis.answers import Answer, answers_for
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.departures import losses, to_hand_over
from keystone_graph.analysis.dependencies import dependents_of
from keystone_graph.analysis.directory import Module, Person
from keystone_graph.analysis.knowledge import (
    evidence_of,
    holdings,
    knowers,
    known_by,
    known_pairs,
    named,
    shares_by_module,
)
from keystone_graph.analysis.lookup import Area
from keystone_graph.analysis.on_call import OnCall, OnCallRead, Rotas
from keystone_graph.analysis.pages import OwnPage, own_pages
from keystone_graph.analysis.ranking.candidates import candidates_for
from keystone_graph.analysis.risk import Retentions
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.ties import Tie, ties_of
from keystone_graph.base.callers import Role
from keystone_graph.base.results import Data, Evidence, Named, Nothing
from keystone_graph.db.database import Row
from keystone_graph.plans.handover.brief import (
    OPEN_WORK,
    SOLE_FILES,
    Answered,
    Ask,
    Handover,
    reading_lists,
)
from keystone_graph.plans.handover.need import FirstFile, first_files
from keystone_graph.plans.handover.questions import questions_beyond
from keystone_graph.plans.handover.written import gather, owners_line
from keystone_graph.tools.catalog.declaration import Args, Job, Slot, Use, tool

MOST_MODULES = 12
MOST_STATEMENTS = 12
FIRST_FILES, FIRST_IN_A_MODULE = 10, 5

Stake = tuple[str, Module]  # a holder and their module


class BriefArgs(Args):
    subject: Annotated[str, Slot.EITHER]
    """A person, or a module to be handed over by its largest holder."""


class Brief(Data):
    subject: str
    person: Named | None
    first_files: list[FirstFile]
    """The files that someone else is most likely to have to change, the most needed first."""
    modules: list[Handover]
    total: int
    """Modules at stake, of which the most important are listed."""
    other_open_prs: list[Evidence]
    """Their open PRs outside these modules."""
    pending_reviews: list[Evidence]
    knows_open_prs: bool
    """False where nothing is read from a forge."""
    failed_sources: list[str]
    own_pages: list[OwnPage]
    """Their open tickets, and the pages that only they keep up."""
    ties: list[Tie]
    """What hangs on their account."""
    on_call: list[OnCall]
    on_call_read: OnCallRead | None


@tool("brief {subject}", use=Use.PRIVATE_READ, role=Role.PLANNER, job=Job.PLANS)
def handover_brief(context: Context, args: BriefArgs) -> Brief | Nothing:
    """What to hand over from a person or of a module: who takes it, what to read, what to ask."""
    snapshot, found = context.snapshot, context.person_or_area(args.subject)
    person = named(snapshot, found.id) if isinstance(found, Person) else None
    subject = person.name if person else found.name
    stakes = _of_person(snapshot, found) if isinstance(found, Person) else _of_area(snapshot, found)
    people, rotas = [person.person] if person else [], Rotas(snapshot, context.workplace)
    ties, on_call = ties_of(snapshot, people), rotas.duties(people)
    if not (stakes or ties or on_call):
        return Nothing(reason=f"History shows nothing that would need handing over for {subject}.")
    listed = stakes[:MOST_MODULES]
    ids = {module.id for _, module in listed}
    open_work = snapshot.facts.read(OPEN_WORK, people=sorted({*people, *dict(listed)}))
    if person is None:
        open_work = [row for row in open_work if not ids.isdisjoint(row["modules"])]
    files = _first_files(snapshot, listed)
    theirs = [row for row in open_work if row["theirs"]]
    handovers, failed = _handovers(context, listed, files, theirs)
    return Brief(
        subject=subject,
        person=person,
        first_files=files[:FIRST_FILES],
        modules=handovers,
        total=len(stakes),
        other_open_prs=[
            evidence_of(row)
            for row in open_work
            if row["theirs"] and ids.isdisjoint(row["modules"])
        ],
        pending_reviews=[evidence_of(row) for row in open_work if not row["theirs"]],
        knows_open_prs=not snapshot.build.pinned
        and any(repo.hosted_as for repo in snapshot.directory.repos.values()),
        failed_sources=failed,
        own_pages=own_pages(context, person.person) if person else [],
        ties=ties,
        on_call=on_call,
        on_call_read=rotas.state if person else None,
    )


def _of_person(snapshot: Snapshot, person: Person) -> list[Stake]:
    """Where they would be missed; failing that, wherever they leave a gap."""
    lost = losses(snapshot, [person.id])
    return [(person.id, loss.module) for loss in to_hand_over(lost) or lost]


def _of_area(snapshot: Snapshot, area: Area) -> list[Stake]:
    modules = Retentions(snapshot).watched(area.modules) or list(area.modules)
    largest: dict[str, str] = {}
    rows = knowers(snapshot, [module.id for module in modules])
    for row in sorted(rows, key=lambda row: not snapshot.is_active(row["person"])):
        largest.setdefault(row["module"], row["person"])
    modules.sort(key=lambda module: module.order)
    return [(largest[module.id], module) for module in modules if module.id in largest]


def _by_holder(stakes: list[Stake]) -> dict[str, list[Module]]:
    return {holder: [module for one, module in stakes if one == holder] for holder, _ in stakes}


def _first_files(snapshot: Snapshot, stakes: list[Stake]) -> list[FirstFile]:
    """Several holders take turns."""
    each = (first_files(snapshot, *held) for held in _by_holder(stakes).items())
    return [file for file in chain.from_iterable(zip_longest(*each)) if file]


def _answered(answer: Answer) -> Answered:
    return Answered(
        id=answer.id,
        text=answer.question,
        url=answer.url,
        files=answer.files,
        answer=answer.text,
        by=answer.writer.name if answer.writer else None,
        day=answer.day,
        confirmed=answer.confirmed,
    )


def _handovers(
    context: Context, stakes: list[Stake], files: list[FirstFile], open_prs: list[Row]
) -> tuple[list[Handover], list[str]]:
    snapshot, retentions = context.snapshot, Retentions(context.snapshot)
    pairs = [(holder, module.id) for holder, module in stakes]
    held = {one.module: one for one in holdings(snapshot, known_pairs(snapshot, pairs))}
    sole = {row["module"]: row for row in snapshot.facts.read(SOLE_FILES, pairs=pairs)}
    reading = reading_lists(snapshot, pairs)
    written = gather(context, [module for _, module in stakes])
    others = shares_by_module(known_by(snapshot, snapshot.leaving))
    answers = answers_for(context, [module.id for _, module in stakes])
    questions = [
        question
        for holder, modules in _by_holder(stakes).items()
        for question in questions_beyond(written, context, holder, modules)
    ]
    handovers = []
    for holder, module in stakes:
        id_ = module.id
        after = retentions.after(module, others.get(id_, {}) | {holder: held[id_].share})
        best = next(iter(candidates_for(snapshot, [id_], [holder], 1)[id_]), None)
        asks = [
            Ask(text=question.text, url=question.url, files=question.files)
            for question in questions
            if question.module == id_
        ]
        handover = Handover(
            module=id_,
            status=after.status,
            retained=after.retained,
            holder=held[id_],
            successor=best if best and best.placed else None,
            nearest=best if best and not best.placed else None,
            dependents=list(dependents_of(snapshot, [id_], hops=1)),
            first_files=[file for file in files if file.module == id_][:FIRST_IN_A_MODULE],
            sole_files=sole[id_]["examples"] if id_ in sole else [],
            sole_file_count=sole[id_]["files"] if id_ in sole else 0,
            read_first=reading.get(id_, []),
            open_prs=[evidence_of(row) for row in open_prs if id_ in row["modules"]],
            owners=owners_line(context, module),
            documents=written.places[id_],
            written=written.statements[id_][:MOST_STATEMENTS],
            written_count=len(written.statements[id_]),
            questions=[ask.text for ask in asks],
            asks=asks,
            answers=[_answered(answer) for answer in reversed(answers) if id_ in answer.modules],
        )
        handovers.append(handover)
    return handovers, written.failed
