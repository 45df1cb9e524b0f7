"""The DMs that interviews call for now: questions, reminders, answers and requests to approve."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache, cached_property, partial
from itertools import filterfalse

from bot.assistant.interviewer import Interviewer
from bot.cards import interview_messages as cards
from bot.cards.card import Message
from bot.delivery.outgoing import (
    Outgoing,
    Poster,
    context_of,
    local_time,
    not_in_slack,
    outside_audience,
    recipient,
)
from keystone_graph.access.viewer import UNRESTRICTED
from keystone_graph.analysis.answers import as_answers
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.base.callers import OPERATOR, USER, Caller, Role, id_in
from keystone_graph.base.settings import DAY
from keystone_graph.memory.deliveries import deliveries
from keystone_graph.memory.org import Org
from keystone_graph.memory.person_ids import as_stored
from keystone_graph.memory.plan_store import plans_in
from keystone_graph.memory.plans import LIVE
from keystone_graph.memory.questions import Origin, Question, questions_of
from keystone_graph.plans.interview.answering import code_of_answers, unapproved_answers
from keystone_graph.plans.interview.asking import best_holders, can_be_asked
from keystone_graph.plans.interview.listing import module_today, shown
from keystone_graph.plans.interview.pacing import Due, due_now, is_at_work, last_reminded, sent_at

NEWS_DAYS = 14  # after that an answer is no news
MOST_CHOICES = 10
APPROVE_DAYS_BEFORE = 3  # a last day


_letter = partial(Outgoing, if_lost="It is listed in: /keystone questions")


class InterviewMail:
    def __init__(self, org: Org, poster: Poster, interviewer: Interviewer) -> None:
        self._org, self._poster, self._interviewer = org, poster, interviewer
        self._context = Context(org, UNRESTRICTED)
        store = self._context.store
        self._questions = {question.number: question for question in questions_of(store)}
        # After the questions: whatever another replica has sent of them since is then seen.
        self.waiting = deliveries(store) if self._questions else {}
        self._plans = {plan.id: plan for plan in plans_in(store, *LIVE, "closed")}
        self._user_of = cache(partial(poster.user_of, org))

    @cached_property
    def _planners(self) -> list[str]:
        return self._poster.planners(self._org)

    def holders(self) -> list[str]:
        """Those for whom something may be waiting."""
        waiting = (
            one
            for one in self._questions.values()
            if self._is_asked(one) or self._approval_round(one)
        )
        holders = dict.fromkeys(one.holder for one in waiting)
        return [holder for holder in holders if can_be_asked(self._context, holder)]

    def questions_for(self, holder: str) -> Iterator[Outgoing]:
        user, directory = self._user_of(holder), self._context.directory
        now = local_time(self._org, self._poster, user)
        if not is_at_work(self._context, holder, now):
            return
        may_read = self._seen_by(user or "", holder).questions.may_read_wording

        def address(*questions: Question) -> str:
            if not user:
                raise not_in_slack(named(self._context.snapshot, holder))
            if not all(map(may_read, questions)):
                raise outside_audience(named(self._context.snapshot, holder))
            return user

        theirs = [question for question in self._questions.values() if question.holder == holder]
        waiting = list(filter(self._is_asked, theirs))
        # What they may not read is paced apart, so that it holds up nothing and its sender is told.
        queues = filter(may_read, waiting), filterfalse(may_read, waiting)
        sent = self._sent_to(holder)
        reminded = datetime.fromtimestamp(last_reminded(self.waiting, holder), now.tzinfo)
        is_reminded = reminded.date() == now.date()
        for due in (due for queue in queues for due in due_now([*queue], sent, self.waiting, now)):
            one = due.question
            if due.kind == "reminder" and due.key not in self.waiting:
                if is_reminded:
                    continue
                is_reminded = True
            if due.kind != "stall":
                yield _letter(
                    kind=due.kind,
                    key=due.key,
                    address=partial(address, one),
                    message=partial(self._question, due),
                    person=holder,
                    question=one.number,
                    owner=one.started_by or OPERATOR.id,
                    subject=f"Question {one.id} to {directory.name_of(holder)}",
                )
            elif not self._is_settled(due.key) and one.started_by in self._planners:
                news = (
                    f"{directory.name_of(holder)} has had {one.id} for a week, and a reminder. "
                    "It stays open, and I go on to the next. A word from you may help."
                )
                yield self._news(due.key, one, one.started_by or "", news)
        for asked in sorted(set(filter(None, map(self._approval_round, theirs)))):
            batch = [one for one in theirs if self._approval_round(one) == asked]
            yield _letter(
                kind="approval",
                key=f"approval:{asked}:{as_stored(batch[0].holder)}",
                address=partial(address, *batch),
                message=partial(self._approval, holder),
                person=holder,
                owner=batch[0].started_by or OPERATOR.id,
                subject="A request to approve answers",
            )

    def news(self) -> Iterator[Outgoing]:
        """To those who wait for an answer."""
        for one in self._questions.values():
            age = self._org.clock() - (one.answered_at or 0)
            if one.state == "answered" and one.holder and age < NEWS_DAYS * DAY:
                for caller in self._receivers(one):
                    key = f"answer:{one.number}:{one.edition}:{caller.person or caller.id}"
                    if self._is_settled(key) or not (user := self._address_of(caller)):
                        continue
                    context = self._seen_by(user, caller.person)
                    if context.questions.may_read(one):
                        yield _letter(
                            kind="answer",
                            key=key,
                            address=partial(str, user),
                            message=partial(self._answered, context, one),
                            person=caller.person or one.holder,
                            question=one.number,
                            owner=OPERATOR.id,
                            subject=f"The answer to {one.id}",
                        )
            is_dropped = one.state == "skipped" and not one.edition and one.origin != "model"
            user = id_in(one.asked_by or "", USER)
            if is_dropped and user and sent_at(self.waiting, "question", one):
                news = f"Your question {one.id} was skipped. Find others with: /keystone who"
                yield self._news(f"skipped:{one.number}", one, user, news)
            if one.state == "open" and user and one.holder in self._context.snapshot.gone:
                news = f"{one.id} went to someone who is no longer here. See: /keystone who"
                yield self._news(f"unanswered:{one.number}:{one.round}", one, user, news)

    def _is_asked(self, question: Question) -> bool:
        if question.state != "open" or not question.started_by or question.stopped:
            return False
        plan = self._plans.get(question.plan or "")
        if question.plan and (plan is None or plan.state == "closed"):
            return False
        modules = modules_of(self._context.snapshot, question)
        return question.origin == "asker" or any(module.mark != "retired" for module in modules)

    def _is_settled(self, key: str) -> bool:
        return key in self.waiting and self.waiting[key].is_out and not self.waiting[key].sending

    def _sent_to(self, holder: str) -> list[tuple[Origin, int]]:
        """With those that they have passed on since."""
        return [
            (question.origin, sent.began or 0)
            for sent in self.waiting.values()
            if sent.kind == "question" and sent.is_out and sent.person == holder
            if (question := self._questions.get(sent.question or 0))
        ]

    def _receivers(self, question: Question) -> list[Caller]:
        """Whoever asked, and the successors if they know of their tasks; else the planner."""
        first = self._questions.get(question.follows or 0, question)
        asked = first if question.origin == "model" else question
        found = [Caller(asked.asked_by, Role.ASKER, asked.asker)] if asked.asked_by else []
        plan = self._plans.get(question.plan or "")
        if plan and plan.state == "adopted" and plan.tell_successors:
            found += [
                Caller("", Role.ASKER, person)
                for person in self._context.questions.successors_for(plan, question)
                if person not in (asked.asker, question.holder)
                and can_be_asked(self._context, person)
            ]
        if not found and question.started_by and question.started_by in self._planners:
            return [Caller(question.started_by, Role.PLANNER)]
        return found

    def _address_of(self, caller: Caller) -> str | None:
        return id_in(caller.id, USER) if caller.id else self._user_of(caller.person or "")

    def _news(self, key: str, question: Question, user: str, news: str) -> Outgoing:
        def message() -> Message:
            text = self._seen_by(user, None).questions.wording(question)
            worded = question.model_copy(update={"text": text})
            return cards.build_unanswered(self._org.name, worded, news)

        return _letter(
            kind="notice",
            key=key,
            address=lambda: user,
            message=message,
            person=question.holder,
            owner=user,
            subject=f"The news of {question.id}",
        )

    def _question(self, due: Due) -> Message | None:
        context, question = self._context, due.question
        if due.kind == "question":
            question = self._interviewer.sharpened(question)
        if question.state == "skipped":  # a model found its answer in the PR
            return None
        holder = question.holder
        public = self._seen_by(self._user_of(holder) or "", holder)
        modules = [] if question.is_confidential else modules_of(context.snapshot, question)
        others = best_holders(public, modules)
        return cards.build_question(
            self._org.name,
            question,
            module_today(context, question),
            "A reminder: this one is still open"
            if due.kind == "reminder"
            else self._source(question),
            [named(context.snapshot, other) for other in others if other != holder][:MOST_CHOICES],
            first=self._questions.get(question.follows or 0),
            awaits_approval=context.questions.will_await_approval(question),
            model_reads=self._interviewer.has_model,
        )

    def _source(self, question: Question) -> str:
        directory = self._context.directory
        if passer := directory.people.get(question.passed_by or ""):
            return f"{passer.name} thought that you would know"
        if asker := directory.people.get(question.asker or ""):
            return f"{asker.name} asks"
        if user := id_in(question.asked_by or "", USER):
            return f"{self._poster.name_of(user)} asks"
        if question.origin == "model":
            return "One follow-up, written by a model"
        return "So that more people know this code"

    def _seen_by(self, user: str, person: str | None) -> Context:
        return Context(self._org, recipient(self._org, self._poster, user, person))

    def _answered(self, context: Context, question: Question) -> Message:
        return cards.build_answered(self._org.name, shown(context, [question])[0])

    def _approval(self, holder: str) -> Message:
        context = context_of(self._org, self._poster, holder)
        waiting = unapproved_answers(context)
        answers = as_answers(context, waiting)
        return cards.build_approval_request(self._org.name, answers, code_of_answers(waiting))

    def _approval_round(self, question: Question) -> str | None:
        """A writer is asked when a planner says so, and once when a plan's questions run out."""
        if not question.may_be_approved:
            return None
        plan = self._plans.get(question.plan or "")
        if question.approval_asked or not (plan and plan.state == "adopted"):
            return str(question.approval_asked or "") or None
        own = (
            one
            for one in self._questions.values()
            if (one.plan, one.holder) == (plan.id, question.holder)
        )
        days_left = (plan.due - self._context.snapshot.today).days
        is_ending = plan.leavers == [question.holder] and days_left <= APPROVE_DAYS_BEFORE
        is_over = is_ending or not any(map(self._is_asked, own))
        return plan.id if question.awaits_approval and is_over else None
