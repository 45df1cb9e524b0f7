"""Cards for an interview: its start, its questions, an answer that was kept, and its export."""

import re

from bot.cards.answer_blocks import add_answer, question_line
from bot.cards.card import Button, Card, File, call
from bot.cards.markup import code, fmt, join, lines, link
from bot.cards.registry import card_for
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import code_of, count, fold, listing
from keystone_graph.plans.interview.listing import ShownQuestion
from keystone_graph.tools.answers import AnswerKept
from keystone_graph.tools.export import Exported, ExportOpened
from keystone_graph.tools.interview import Started
from keystone_graph.tools.interview_questions import Questions

QUESTIONS_PER_PAGE = 5
EVERYONE = "Everyone who may ask Keystone can read your answer, with your name"
FEW = "Only you, the planners, and those who asked or are learning the module can read your answer"

_FIRST = ("answered", "open", "confirmed", "skipped")


def readers_words(is_shared: bool, is_restricted: bool) -> str:
    return EVERYONE if is_shared else FEW if is_restricted else f"{FEW}, until you approve it"


@card_for
def build_started(card: Card, data: Started) -> None:
    names, total = listing([one.name for one in data.holders]), len(data.questions)
    card.headline(f"Interview started: {count(total, 'question')} for {names}")
    card.section(
        f"I ask by DM in their working hours, one at a time and up to {data.each_day} a day. "
        "The DMs give no reason for asking."
    )
    first = data.questions[0]
    card.section(question_line(first.id, first.text, first.url))
    for one in data.unlinked[:5]:
        card.footnote(
            fmt(
                "⚠️ I have not matched {} in Slack. They can run {}",
                one.name,
                code(f"/keystone link {one.person}"),
            )
        )
    card.buttons(
        Button("See the questions", call("list_questions", plan=data.subject)),
        Button("Stop", call("stop_interview", plan=data.subject)),
    )


@card_for
def build_questions(card: Card, data: Questions) -> None:
    card.shareable = None
    words = {
        "confirmed": "confirmed",
        "answered": "to confirm",
        "open": "open",
        "skipped": "skipped",
    }
    totals = {str(state): total for state, total in data.counts.items()}
    counts = ", ".join(
        f"{totals[state]} {said}" for state, said in words.items() if state in totals
    )
    of_plan = f" in {data.plan}" if data.plan else ""
    card.headline(f"{count(data.total, 'question')}{of_plan}: {counts}")
    for paused in data.paused:
        card.footnote(f"Paused for {paused.name} until {format_date(paused.until)}")
    ordered = sorted(data.questions, key=lambda one: _FIRST.index(one.state))
    for one in card.page(ordered, QUESTIONS_PER_PAGE):
        add_question(card, one, whole=data.total == 1)
    card.note_unlisted(len(data.questions), data.total)
    if data.plan:
        start = call("start_interview", plan=data.plan)
        card.buttons(
            Button("Start the interview", start, style="primary") if data.may_start else None,
            Button("Export", call("export_plan", plan=data.plan)) if data.may_export else None,
        )
    if data.unapproved:
        card.actions(Button("Approve all", call("approve_answers", seen=data.unapproved)))
    if any(one.is_own and one.state == "open" for one in data.questions):
        card.footnote(fmt("Answer with {}", code("/keystone answer QUESTION TEXT")))


def add_question(card: Card, one: ShownQuestion, *, whole: bool) -> None:
    if one.answer is None:
        card.section(question_line(one.id, one.text, one.url))
        facts = [one.state.capitalize(), one.holder and f"for {one.holder.name}"]
        follows = one.follows and f"follows {one.follows}"
        card.footnote(join([*facts, one.module and code(one.module), follows]))
        return
    add_answer(card, one.answer, whole=whole)
    confirm = call("confirm_answer", question=one.id, seen=code_of(one.answer.text))
    is_waiting = one.may_confirm and one.state == "answered"
    buttons = [Button(f"Confirm {one.id}", confirm, style="primary")] if is_waiting else []
    if whole:
        buttons += _writers_buttons(one)
    elif one.is_own and not is_waiting:
        buttons.append(Button(f"Change {one.id}", call("list_questions", plan=one.id)))
    paging, card.paging = card.paging, []  # it belongs under the last question
    if buttons:
        card.actions(*buttons)
    card.paging = paging


@card_for
def build_answer_kept(card: Card, data: AnswerKept) -> None:
    one = data.question
    assert one.answer
    assert one.choices
    card.title = f"Your answer to {one.id} is {'kept' if data.is_new else 'updated'}"
    readers = readers_words(one.answer.shared, one.choices.restricted)
    card.section(fmt("✓ *{}.* {}.", card.title, readers))
    card.actions(*_writers_buttons(one))
    card.footnote("Reply in its thread to add to it, or edit your reply to change it.")


def _approve_button(id_: str, text: str) -> Button:
    return Button(
        "Approve",
        call("choose_for_answer", question=id_, choice="approved", seen=code_of(text)),
        confirm="Everyone may then read it, with your name, and it may go into the repository.",
    )


def _writers_buttons(one: ShownQuestion) -> list[Button]:
    if not (one.choices and one.answer):
        return []

    def toggle(choice: str, is_on: bool, to_on: str, to_off: str) -> Button:
        chosen = call("choose_for_answer", question=one.id, choice=choice, yes=not is_on)
        return Button(to_off if is_on else to_on, chosen)

    choices, buttons = one.choices, []
    if choices.approved:
        buttons.append(toggle("approved", True, "", "Take back approval"))
    elif not choices.restricted:
        buttons.append(_approve_button(one.id, one.answer.text))
    buttons.append(toggle("restricted", choices.restricted, "Restrict", "Open to everyone"))
    return [
        *buttons,
        toggle("kept", choices.kept, "Keep if I am erased", "Erase with me"),
        Button("Withdraw", call("withdraw_answer", question=one.id), style="danger"),
    ]


@card_for
def build_exported(card: Card, data: Exported) -> None:
    card.shareable = None
    answers = sum(len(page.answers) for page in data.pages)
    card.headline(f"{count(len(data.pages), 'page')} from {count(answers, 'answer')}")
    listed = (
        fmt("{} {}", code(one.module), count(len(one.answers), "answer")) for one in data.pages
    )
    card.section(lines(*list(listed)[:10], len(data.pages) > 10 and "…and more, in the files"))
    if data.unapproved:
        names = listing([one.name for one in data.to_ask])
        ask = Button(f"Ask {names}", call("ask_for_approval", plan=data.subject))
        waiting = f"Not yet approved for the repository by their writers: {_ids(data.unapproved)}."
        card.section(waiting, ask if names else None)
    for pull in data.pulls[:10]:
        opened = join((link(url, "pull request") for url in pull.opened), ", ")
        state = pull.blocked or (pull.ready and f"{count(len(pull.ready), 'answer')} approved")
        button = Button(
            "Open the docs PR",
            call("open_export", plan=data.plan, repo=pull.repo, code=pull.code),
            style="primary",
            confirm=f"Open a pull request in {pull.repo} with {_ids(pull.ready)}?",
        )
        if state or opened:
            is_ready = pull.ready and not pull.blocked
            card.section(
                join([fmt("*{}*", pull.repo), state, opened]), button if is_ready else None
            )
    if data.held_back:
        card.footnote(f"Left out, as restricted: {_ids(data.held_back)}")
    if data.homeless:
        card.footnote(f"Left out, since their code is gone: {_ids(data.homeless)}")
    for page in data.pages:
        name = re.sub(r"[^a-z0-9]+", "-", fold(page.module)).strip("-")[:100] or "module"
        if any(file.name == f"{name}.md" for file in card.files):
            name += f"-{len(card.files)}"
        card.files.append(File(f"{name}.md", page.markdown.encode(), page.path))


@card_for
def build_export_opened(card: Card, data: ExportOpened) -> None:
    card.headline(f"The docs PR for {data.repo} is open")
    card.section(fmt("{} with {}", link(data.url, "Pull request"), _ids(data.answers)))


def _ids(questions: list[str]) -> str:
    return listing(questions, 8)
