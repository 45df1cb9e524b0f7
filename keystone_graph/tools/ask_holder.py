"""A question that nothing written answers, put to someone who may know."""

from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.files import files_meant
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Done, Nothing
from keystone_graph.memory.questions import Question
from keystone_graph.plans.interview.asking import best_holders, check_can_be_asked, put_question
from keystone_graph.tools.catalog.declaration import Args, Job, Slot, Use, tool
from keystone_graph.tools.undo import undoable

QuestionText = Annotated[
    str, Slot.TEXT, Field(min_length=1, max_length=1000, description="The question.")
]


class AskHolderArgs(Args):
    text: QuestionText
    module: Annotated[str | None, Slot.MODULE] = None
    """The module or file that it is about."""
    person: Annotated[str | None, Slot.PERSON] = None
    """Whom to ask. By default, the member who knows most of the module."""


@tool("ask-holder [{person} about] {module} {text}", use=Use.DECISION, job=Job.CODE)
def ask_holder(context: Context, args: AskHolderArgs) -> Done | Nothing:
    """Puts your question, with your name, to someone who knows a module.

    You are told of the reply, which is kept for the next person who asks.
    """
    if not (args.module or args.person):
        raise KeystoneError("Say what it is about: /keystone ask-holder MODULE TEXT")
    area = context.area(args.module) if args.module else None
    modules = area.modules if area else ()
    others = (one for one in best_holders(context, modules) if one != context.caller.person)
    holder = context.person(args.person).id if args.person else next(others, None)
    if holder is None:
        return Nothing(reason=f"Nobody else who knows {args.module} is still here to ask.")
    if holder == context.caller.person:
        raise KeystoneError("That is you. To write down what you know: /keystone note TEXT")
    check_can_be_asked(context, holder)
    module = min(modules, key=lambda one: one.order, default=None)
    files = files_meant(context.snapshot, area) if area and area.part else {}
    question = Question(
        holder=holder,
        module=module.id if module else "",
        apart=context.directory.apart_from(module) if module else [],
        files=[file["path"] for found in files.values() for file in found][:20],
        text=args.text,
        origin="asker",
        started_by=context.caller.id,
    )
    question, name = put_undoably(context, question), context.directory.name_of(holder)
    if question.answer:
        return Done(message=f"{name} has answered that. Read it: /keystone questions {question.id}")
    return Done(
        message=f"I will put that to {name} by DM, in their working hours, and tell you of the "
        f"reply. It is question {question.id}."
    )


def put_undoably(context: Context, question: Question) -> Question:
    with undoable(context) as change:
        question = put_question(context, question)
        change.summary = "" if question.answer else f"{question.id} is put."
    return question
