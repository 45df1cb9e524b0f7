"""Questions as one caller sees them."""

from collections.abc import Sequence

from keystone_graph.analysis.answers import Answer, as_answers
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.base.results import Model, Named
from keystone_graph.memory.questions import Question, QuestionState


class Choices(Model):
    """What a writer has decided about their answer."""

    restricted: bool
    approved: bool
    kept: bool
    hints_at_leaving: bool
    """It might, as any answer in a plan might, so it has few readers until they approve it."""


class ShownQuestion(Model):
    id: str
    text: str
    module: str
    state: QuestionState
    url: str | None
    files: list[str]
    holder: Named | None
    follows: str | None
    answer: Answer | None
    is_own: bool
    may_confirm: bool
    choices: Choices | None
    """For its writer."""


def shown(context: Context, questions: Sequence[Question]) -> list[ShownQuestion]:
    readable = as_answers(context, [one for one in questions if context.questions.may_read(one)])
    answers = {one.id: one for one in readable}
    return [_shown(context, question, answers.get(question.id)) for question in questions]


def module_today(context: Context, question: Question) -> str:
    return next((one.id for one in modules_of(context.snapshot, question)), question.module)


def _shown(context: Context, question: Question, answer: Answer | None) -> ShownQuestion:
    holder = context.directory.people.get(question.holder)
    is_own = context.questions.speaks_for_holder(question)
    choices = Choices(
        restricted=question.restricted,
        approved=question.approved,
        kept=question.kept,
        hints_at_leaving=question.is_waiting,
    )
    return ShownQuestion(
        id=question.id,
        text=context.questions.wording(question),
        module=module_today(context, question),
        state=question.state,
        url=question.url,
        files=question.files,
        holder=named(context.snapshot, holder.id) if holder else None,
        follows=f"Q{question.follows}" if question.follows else None,
        answer=answer,
        is_own=is_own,
        may_confirm=context.questions.receives(question)
        and not context.questions.is_holder(question),
        choices=choices if is_own and answer else None,
    )
