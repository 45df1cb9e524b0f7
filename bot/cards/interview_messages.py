"""The DMs of an interview. None says why it is held."""

from collections.abc import Sequence

from bot.cards.answer_blocks import add_answer, prose
from bot.cards.answers.interview import EVERYONE, FEW, add_question, approve_button
from bot.cards.card import Button, Card, Message, call
from bot.cards.markup import code, fmt, join, link, plain
from keystone_graph.access.questions import is_shared
from keystone_graph.analysis.answers import Answer
from keystone_graph.base.results import Named
from keystone_graph.base.text import count
from keystone_graph.memory.questions import Question
from keystone_graph.plans.interview.listing import ShownQuestion

MOST_APPROVALS = 10


def build_question(
    org: str,
    question: Question,
    module: str,
    source: str,
    others: Sequence[Named],
    *,
    first: Question | None,
    model_reads: bool,
) -> Message:
    """`source` says who wants to know; `first` is the question that this one follows up."""
    card = Card(org)
    card.title = f"{question.id}: {question.text}"
    card.footnote(join([fmt("*{}*", question.id), module and code(module), source]))
    card.section(prose(question.text))
    card.footnote(
        join(
            [
                first and fmt("Follows {}: {}", first.id, plain(first.text, 150)),
                question.url and link(question.url, "See what it is about"),
                *map(code, question.files[:3]),
            ]
        )
    )
    restrict = call("choose_for_answer", question=question.id, choice="restricted")
    card.buttons(
        Button("Skip", call("skip_question", question=question.id)),
        Button("Pause for a week", call("pause_questions")),
        Button("Restrict my answer", restrict) if is_shared(question) else None,
    )
    choices = [(one.name, one.person) for one in others]
    card.picker("Pass it on to…", call("pass_question", question=question.id), "person", choices)
    readers = (EVERYONE if is_shared(question) else FEW) + ", and a model sums it up" * model_reads
    card.footnote(
        fmt("*Reply in this thread.* {}. You can edit or withdraw it. Include no secrets.", readers)
    )
    return card.message()


def build_answered(org: str, question: ShownQuestion) -> Message:
    card = Card(org)
    name = question.holder.name if question.holder else "Someone"
    card.headline(
        f"{name} answered {question.id}" + f" on {question.module}" * bool(question.module)
    )
    add_question(card, question, whole=True)
    card.footnote("Is something unclear? Ask a follow-up question in this thread.")
    return card.message()


def build_unanswered(org: str, question: Question, news: str) -> Message:
    card = Card(org)
    card.section(news)
    card.footnote(fmt("*{}* {}", question.id, plain(question.text, 1000)))
    return card.message()


def build_approval_request(org: str, answers: Sequence[Answer]) -> Message:
    card = Card(org)
    card.headline(f"May {count(len(answers), 'answer')} of yours go into the repository's docs?")
    for one in answers[:MOST_APPROVALS]:
        add_answer(card, one)
        card.buttons(approve_button(one.id, one.text, f"Approve {one.id}"))
    if len(answers) > MOST_APPROVALS:
        card.buttons(Button("See them all", call("list_questions")))
    card.footnote("Only what you approve goes into a pull request, with your name.")
    return card.message()
