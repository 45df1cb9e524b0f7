"""Reads the arguments that are neither people nor places: days, ids, counts and free text."""

from dataclasses import replace

from bot.assistant.reading.groups import COUNTS
from bot.assistant.reading.mentions import PUNCTUATION, Word
from bot.assistant.reading.vocabulary import (
    DAY,
    PERSON,
    PLAN,
    REPO,
    TASK,
    vocabulary,
)
from bot.assistant.router.classifier import ID_MASKS
from bot.assistant.router.sentence import Sentence
from keystone_graph.analysis.lookup import match_people
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import is_a_length, is_vague, parse_date, period_of
from keystone_graph.memory.plans import LIVE, plan_id_of

_TODAY = "is_today was_today of_today out_today off_today away_today left_today leaves_today"


class Details(Sentence):
    def _day(self, name: str) -> str | None:
        """Of "from 1 May until 9 May", `start` takes the first, and any other argument the last."""
        words = [word for word in self.words if word.mask == DAY]
        days = [day for word in words for day in word.values]
        self.assumed |= any(is_vague(day.lower()) for day in days)
        starts = [one for one in words if self._before(one) in vocabulary().lists["before_a_start"]]
        if not days:
            return "today" if name != "start" and self._says(_TODAY) else None
        if moved := self._moved_day(words[-1]):
            return moved
        if "start" not in self.tool.args.model_fields or not self._says(
            self.tool.words.after.get("start", "")
        ):
            self._take(last := [word for word in words if word not in starts][-1:] or words[-1:])
            return None if name == "start" else last[0].values[-1]
        self._take(words[:2])
        is_end = self._before(words[0]) in ("until", "till", "through", "to", "for")
        is_end |= len(words) > 1 and starts == words[1:2]
        if len(days) > 1:
            first, last_day = days[1::-1] if is_end else days[:2]
            return first if name == "start" else last_day
        if period := not is_end and period_of(days[0].lower(), self.context.snapshot.today):
            return str(period[0]) if name == "start" else None if starts else str(period[1])
        if days[0].lower().startswith("this ") or is_end:
            return None if name == "start" else days[0]
        self.assumed |= not starts
        return days[0] if name == "start" or not starts else None

    def _moved_day(self, word: Word) -> str | None:
        """ "Push it two weeks" counts from the plan's own date, and not from today."""
        if not self.tool.words.counts_from_the_plan or not is_a_length(word.values[0].lower()):
            return None
        id_ = next((one.values[0] for one in self.words if one.mask == PLAN), None)
        id_ = id_ or replace(self, used=set())._plan_meant(needed=True)
        own = Snapshot(self.context.org, self.context.viewer.privately()).records
        plan = next((one for one in own.plans(*LIVE) if one.id == id_), None)
        is_sooner = any(one.mask in vocabulary().lists["sooner"] for one in self.words)
        return str(parse_date(self._take([word]), plan.due, past=is_sooner)) if plan else None

    def _since(self) -> str | None:
        ahead = ("to", "until", "till", "by", "before")
        days = [
            one
            for one in self._free(DAY)
            if self._before(one) not in ahead or self._says("compare")
        ]
        # "I have a meeting Thursday" gives no day to look back to.
        days = [
            day for day in days if self._before(day) in vocabulary().function or " " in day.text
        ]
        if self._take(days[:1]):
            return days[0].values[0]
        if "{l}" not in self.tool.words.examples:
            return None
        # What changed is no private answer, and picking a plan by its leaver tells who that is.
        would_tell = self._free(PERSON) and not self.context.viewer.is_private
        of_a_plan = self._says("{l} {k} plan handover transition progress track") and not would_tell
        return "digest" if self._says("digest") else self._id("plan", False) if of_a_plan else None

    def _id(self, name: str, needed: bool) -> str | None:
        named = self._free(ID_MASKS[name])[:1]
        if name == "pr":
            named = (
                named or [one for one in self.words if one.mask.isdigit() and len(one.mask) > 2][:1]
            )
            repo = self._free(REPO)[:1] if named and named[0].text.lstrip("#").isdigit() else []
            if repo and self._take([*named, *repo]):
                return f"{repo[0].values[0]}#{named[0].text.lstrip('#')}"
        if name == "plan" and not named and not self.tool.writes:
            named = self._free(TASK)[:1]  # a change meant for one task is never one to its plan
        if self._take(named):
            value = (named[0].values or [named[0].text])[0].lstrip("#")
            if named[0].mask == TASK and value.isdigit():
                plan = self._plan_meant(needed=True)
                return plan and (plan if name == "plan" else f"{plan}.{value}")
            return plan_id_of(value) if name == "plan" else value
        if name == "plan":
            return None if self._free(TASK) else self._plan_meant(needed)
        for turn in self.earlier[-1:] if needed or self._says("it that") else ():
            if found := next((call.args[name] for call in turn.calls if name in call.args), None):
                self.leaned_on.append(turn)
                return str(found)
        return None

    def _plan_meant(self, needed: bool) -> str | None:
        """The newest open plan for the person named that the caller may see, or the thread's."""
        directory = self.context.directory
        people = [one for one in self._free(PERSON) if one.values != ("me",)]
        meant = {one.id for word in people for one in match_people(directory, word.values[0])}
        own = Snapshot(self.context.org, self.context.viewer.privately()).records
        plans = own.plans(*LIVE)[::-1]
        if theirs := [plan for plan in plans if meant.intersection(plan.leavers)]:
            self.assumed = bool(self._take(people[:1]))
            return theirs[0].id
        if people and not self.tool.writes:
            return None
        if turn := next((one for one in reversed(self.earlier) if one.plan), None):
            self.leaned_on.append(turn)
            return turn.plan
        self.assumed |= needed
        return plans[0].id if plans and needed else None

    def _count(self) -> int | None:
        for word in self.words:
            follows = self._before(word, False) in (
                "top",
                "worst",
                "first",
                "the",
                "our",
                "me",
                "name",
                "suggest",
                "which",
            )
            if follows and 1 < COUNTS.get(word.mask, 0) <= (
                10 if "each" in self.tool.args.model_fields else 50
            ):
                return COUNTS[word.mask] if self._take([word]) else None
        return None

    def _rest(self, name: str) -> str | None:
        """The words after the argument's cue, as typed. A tool that only reads may take all."""
        cues = self._says(self.tool.words.after.get(name, ""))
        rest = self.words[cues[0].stop :] if cues else [] if self.tool.writes else self.words
        rest = rest[1:] if rest and rest[0].mask in PUNCTUATION else rest
        if not self._take(rest):
            return None
        return self.text[rest[0].start : rest[-1].start + len(rest[-1].text)].strip(' "')
