"""The DMs of an interview. None says why it is held."""

from collections.abc import Sequence

from bot.cards.answer_blocks import add_answer, prose
from bot.cards.answers.interview import add_question, readers_words
from bot.cards.card import Button, Card, Message, call
from bot.cards.markup import code, fmt, join, lines, link, plain
from keystone_graph.access.questions import is_shared
from keystone_graph.analysis.answers import Answer
from keystone_graph.base.results import Named
from keystone_graph.base.text import count
from keystone_graph.memory.questions import Question
from keystone_graph.plans.interview.listing import ShownQuestion

MOST_APPROVALS = 20


def build_question(
    org: str,
    question: Question,
    module: str,
    source: str,
    others: Sequence[Named],
    *,
    first: Question | None,
    awaits_approval: bool,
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
    is_open = is_shared(question) and not awaits_approval
    card.actions(
        Button("Skip", call("skip_question", question=question.id)),
        Button("Pause for a week", call("pause_questions")),
        None if question.restricted else Button("Restrict my answer", restrict),
        *(
            Button(
                f"Pass it on to {one.name}",
                call("pass_question", question=question.id, person=one.person),
            )
            for one in others
        ),
    )
    card.blocks[-1]["elements"][0].pop("style")  # the main thing to do is to reply
    readers = readers_words(is_open, question.restricted) + ", and a model sums it up" * model_reads
    card.footnote(
        fmt("*Reply in this thread.* {}. You can edit or withdraw it. Include no secrets.", readers)
    )
    return card.message()


def build_answer_offer(org: str, question: str, wording: str, message: str) -> Message:
    card = Card(org)
    card.title = f"Is that your answer to {question}?"
    keep = call("answer_question", question=question, message=message)
    card.section(
        lines(fmt("*{}* It is not kept yet.", card.title), plain(wording)),
        Button("Keep as my answer", keep, style="primary", quote=message),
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


def build_approval_request(org: str, answers: Sequence[Answer], seen: str) -> Message:
    card = Card(org)
    card.headline(f"May everyone read {count(len(answers), 'answer')} of yours?")
    for one in answers[:MOST_APPROVALS]:
        add_answer(card, one)
    card.actions(
        Button("Approve all", call("approve_answers", seen=seen)),
        *(
            Button(f"Read or change {one.id}", call("list_questions", plan=one.id))
            for one in answers
        ),
    )
    card.footnote("Only what you approve goes into the repository's docs, with your name.")
    return card.message()
