"""A model's part in an interview. Whatever it writes is checked, and dropped if it fails."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from pydantic import Field

from bot.app import KeystoneApp
from bot.assistant.agent.models import configured_models
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.summaries import FACT_KINDS
from keystone_graph.base.results import Call, Model, Result
from keystone_graph.base.settings import DAY
from keystone_graph.base.text import fold, holds_secret, sanitize
from keystone_graph.db.keys import Keys
from keystone_graph.memory.org import Org
from keystone_graph.memory.questions import (
    Question,
    add_questions,
    change_question,
    questions_of,
    read_question,
)
from keystone_graph.tools.catalog.calls import call_tool

THIN_WORDS = 40  # a longer answer is not even judged
FRESH_DAYS = 3  # after that, a follow-up comes out of nowhere
LONGEST_QUESTION = 500
LEAST_ANSWER_WORDS = 6  # of a passage that is said to answer a question
LONGEST_FACT = 300
FACTS_EACH = 8
READ_EACH_PASS = 5  # so that other deliveries do not wait long
RETRY_SECONDS = 3600

# Figures, links, paths and identifiers: what a model can make up, and a program can check.
_CHECKABLE = re.compile(r"\w+(?:[_./:#@]+\w+)+|\w*\d\w*|\b[a-z]+[A-Z]\w*|(?<=`)[^`\s]+(?=`)|@\w+")

Form = TypeVar("Form", bound=Model)


class Worded(Model):
    question: str | None = None


class Sharpened(Worded):
    answered_by: str | None = None


class Fact(Model):
    kind: str = Field(json_schema_extra={"enum": list(FACT_KINDS)})
    sentence: str
    quote: str


class Facts(Model):
    facts: list[Fact]


class _Later(Exception):
    """No model can be asked now, or another replica is asking."""


class Interviewer:
    def __init__(self, keystone: KeystoneApp, org: Org) -> None:
        self._keystone, self._org = keystone, org
        self.has_model = bool(configured_models(keystone.settings))

    def sharpened(self, question: Question) -> Question:
        """Only Keystone's own questions, once. One that a person wrote goes out as it is.

        One that its change's text answers comes back skipped, and is not to be sent.
        """
        if not self.has_model or question.origin != "drafted" or question.drafted:
            return question
        from keystone_graph.plans.interview.sources import changes_cited, sources_of

        sources = sources_of(self._org, question)
        material = _material(question) | sources
        try:
            reply = self._ask("sharpen.md", Sharpened, material)
        except _Later:
            reply = None
        text, cited = _worded(reply, material), changes_cited(question)
        better = text if text and all(one in text for one in cited) else question.text
        changes = {"drafted": question.text, "text": better}
        answer = fold(reply.answered_by or "") if reply else ""
        is_quoted = answer in fold(sources.get("written", "")) and answer not in fold(question.text)
        if is_quoted and len(answer.split()) >= LEAST_ANSWER_WORDS:
            changes = {"drafted": question.text, "state": "skipped"}
        return change_question(
            self._org.store, question, lambda now: {} if now.drafted or now.answer else changes
        )

    def follow_up_thin_answers(self) -> None:
        since = self._org.clock() - FRESH_DAYS * DAY
        for one in questions_of(self._org.store) if self.has_model else ():
            is_first = one.origin in ("drafted", "successor") and not one.probed
            is_thin = one.state == "answered" and len((one.answer or "").split()) < THIN_WORDS
            if is_first and is_thin and (one.answered_at or 0) > since:
                with suppress(_Later):
                    self._follow_up(one)

    def read_answers(self, most: int | None = READ_EACH_PASS) -> None:
        """Takes the facts out of each answer that this version of the prompt has not read."""
        answered = (
            [one for one in questions_of(self._org.store) if one.answer] if self.has_model else []
        )
        if not answered:
            return
        from bot.assistant.agent.form import prompt_of

        version, done = prompt_of("facts.md", Facts).hash, 0
        for one in answered:
            if one.facts_version != version and done != most:
                with suppress(_Later):
                    self._read(one, version)
                    done += 1

    def _follow_up(self, question: Question) -> None:
        self._take_turn("follow-up", question)
        material = _material(question)
        text = _worded(self._ask("follow_up.md", Worded, material), material)
        present = read_question(self._org.store, question.number)
        if present and not present.probed and present.answer == question.answer:
            change_question(self._org.store, present, lambda now: {"probed": True})
            if text:
                follow_up = present.follow_up(text, "model")
                follow_up.asked_by, follow_up.asker = present.asked_by, present.asker
                add_questions(self._org.store, [follow_up])

    def _read(self, question: Question, version: str) -> None:
        self._take_turn(version, question)
        material = _material(question)
        reply, answer = self._ask("facts.md", Facts, material), fold(str(material["answer"]))
        facts = [
            f"{one.kind}: {sentence}"
            for one in (reply.facts if reply else ())
            if one.kind in FACT_KINDS and len(fold(one.quote)) > 3 and fold(one.quote) in answer
            if (sentence := _checked(one.sentence, material, LONGEST_FACT))
        ]
        changes = {"facts": facts[:FACTS_EACH], "facts_version": version}
        change_question(
            self._org.store, question, lambda now: changes if now.answer == question.answer else {}
        )

    def _take_turn(self, job: str, question: Question) -> None:
        """One replica tries, once an hour, so that a failing model does not eat the budget."""
        hour, words = int(self._org.clock() // RETRY_SECONDS), len(question.answer or "")
        name = f"interviewer:{self._org.name}:{job}:{question.id}:{question.answered_at}:{words}"
        if not Keys(self._org.database).claim(f"{name}:{hour}", 1, RETRY_SECONDS):
            raise _Later

    def _ask(self, prompt: str, form: type[Form], material: Mapping[str, object]) -> Form | None:
        from bot.assistant.agent.form import NoModel, fill_in

        try:
            return fill_in(self._keystone, self._org.name, prompt, form, material)
        except NoModel:
            raise _Later from None


def with_interviewer(keystone: KeystoneApp) -> Callable[[Context, Call], Result]:
    """Runs tools where no scheduler does the model's part: in the terminal."""

    def run(context: Context, call: Call) -> Result:
        interviewer = Interviewer(keystone, context.org)
        if call.tool == "export_plan":
            interviewer.read_answers(most=None)
        result = call_tool(context, call)
        if call.tool == "answer_question":
            interviewer.follow_up_thin_answers()
            interviewer.read_answers()
        return result

    return run


def _material(question: Question) -> dict[str, object]:
    """Nothing of the plan or the holder."""
    material: dict[str, object] = {
        "module": question.module,
        "files": question.files[:10],
        "question": sanitize(question.text),
    }
    return material | ({"answer": sanitize(question.answer)} if question.answer else {})


def _worded(reply: Worded | None, material: Mapping[str, object]) -> str | None:
    text = _checked(reply.question if reply else None, material, LONGEST_QUESTION)
    return text if text and "?" in text else None


def _checked(text: str | None, material: Mapping[str, object], longest: int) -> str | None:
    line = " ".join(sanitize(text or "").split())
    source = fold(" ".join(map(str, material.values())))
    is_grounded = all(
        re.search(rf"(?<![^\W_]){re.escape(fold(one))}(?![^\W_])", source)
        for one in _CHECKABLE.findall(line)
    )
    is_fit = not holds_secret(text or "")
    return line if is_grounded and is_fit and 0 < len(line) <= longest else None
