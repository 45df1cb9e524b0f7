"""Why something is as it is, in the words of those who made it so."""

import re
from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.files import files_meant
from keystone_graph.analysis.kept_writings import kept_writings
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.lookup import MOST_CHOICES, Area, Unknown, match_areas
from keystone_graph.analysis.pages import SourceState, stale_sources
from keystone_graph.analysis.passages import Found, Passage, answering, explaining
from keystone_graph.analysis.search import place_in
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.paths import module_id
from keystone_graph.base.results import Data, Done, Model, Named, Outcome
from keystone_graph.base.text import without_secrets
from keystone_graph.base.words import stems_in
from keystone_graph.memory.notes import delete_thread
from keystone_graph.plans.interview.asking import best_holders
from keystone_graph.tools.catalog.declaration import Args, Job, Slot, Use, tool
from keystone_graph.tools.undo import undoable

PEOPLE_TO_ASK = 2

_PATH = re.compile(r"[\w.+-]+(?:[/:][\w.+-]+)+|[\w-]+\.\w{1,5}\b")


class ExplainArgs(Args):
    text: Annotated[str, Slot.TEXT] = Field(min_length=1)
    """The question as it was asked, or a file or a module. Add "in REPO" for one repository."""


class Explained(Data):
    question: str
    passages: list[Passage]
    """The best first. They were found by their words, so check that they answer the question."""
    doubtful: bool
    """Much of the question is not in them, so they may only be on a near subject."""
    ask: list[Named]
    """People who are still here."""
    about: str | None
    """The module or file that it seems to concern."""
    stale_sources: list[SourceState]
    unread_repos: list[str]
    """Those whose text may not be quoted here, until an admin sets their audience."""

    def keeping(self, cited: Sequence[Model]) -> "Explained":
        passages = [passage for passage in self.passages if passage in cited]
        kind = Explained if passages else NothingWritten
        return kind(**vars(self) | {"passages": passages, "doubtful": False})


class NothingWritten(Explained):
    """Nothing is written that answers it."""

    outcome: ClassVar[Outcome] = "not_in_graph"


@tool("why {text}", job=Job.CODE)
def explain(context: Context, args: ExplainArgs) -> Explained | NothingWritten:
    """Why code is as it is: quotes PRs, reviews, issues, docs, tickets, notes and answers.

    Takes a question, a file or a module. Says so when nothing is written, and names whom to ask.
    """
    if context.snapshot.build.texts is None:
        raise KeystoneError("No descriptions or documents have been read yet. Run: keystone sync")
    text = without_secrets(args.text)
    question, scope = place_in(context.snapshot, text)
    area, is_all = _area_in(context, question, scope.repo)
    if area and is_all:
        found = explaining(context, area, kept_writings(context))
    else:
        found = answering(context, question, scope, area)
    searched = area.modules if area and is_all else context.modules_in(scope)
    about = next(iter(found.modules), None)
    if area:
        about = module_id(area.modules[0].repo, area.part) if area.part else area.name
    return (Explained if found.passages else NothingWritten)(
        question=text if text.lower().startswith("why") else f"why {text}",
        passages=found.passages,
        doubtful=found.doubtful,
        ask=_people_to_ask(context, found, area),
        about=about,
        stale_sources=stale_sources(context),
        unread_repos=context.snapshot.repos.unread(module.repo for module in searched),
    )


def _area_in(context: Context, question: str, repo: str | None) -> tuple[Area | None, bool]:
    """The code that a question names, and whether it asks for nothing more."""
    whole = re.sub(r"(?i)^(?:why )?(?:the )?", "", question).strip("?`\"' ")
    for name in [whole, *_PATH.findall(question)[:5]]:
        areas = match_areas(context.directory, name)
        areas = [area for area in areas if repo in (None, area.modules[0].repo)]
        is_all = set(stems_in(whole.replace(name, ""))) <= set(stems_in("exist look written file"))
        choices = [
            module_id(area.modules[0].repo, path) if path else area.name
            for area in areas[:MOST_CHOICES]
            for path in (area.part and files_meant(context.snapshot, area)) or [""]
        ]
        if len(choices) == 1:
            return areas[0], is_all
        if choices and is_all:
            raise Unknown("module", name, choices[:MOST_CHOICES], ambiguous=True)
    return None, False


def _people_to_ask(context: Context, found: Found, area: Area | None) -> list[Named]:
    snapshot = context.snapshot
    modules = area.modules if area else [snapshot.directory.modules[id] for id in found.modules[:1]]
    here = [
        person
        for person in dict.fromkeys([*found.people, *best_holders(context, modules)])
        if snapshot.is_member(person) and person != context.caller.person
    ]
    return [named(snapshot, person) for person in here[:PEOPLE_TO_ASK]]


class ForgetThreadArgs(Args):
    thread: str
    """The id that a card gives for it."""


@tool("forget-thread {thread}", use=Use.DECISION, confirm="Delete Keystone's copy of this thread?")
def forget_thread(context: Context, args: ForgetThreadArgs) -> Done:
    """Deletes Keystone's copy of a Slack thread that you kept or wrote in."""
    thread = args.thread.lower()
    with undoable(context, f"Thread {thread} is forgotten.", final=True):
        if not delete_thread(context.org, thread, context.viewer.may_act_for_user):
            raise KeystoneError(
                f"You have no kept thread {thread[:20]}. Its id is on the card of `why`."
            )
    return Done(message="The thread is forgotten. It stays in Slack.")
