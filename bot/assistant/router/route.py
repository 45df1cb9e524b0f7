"""From a message to the calls that answer it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.assistant.conversations import Turn, turn_of
from bot.assistant.reading.consent import dictated
from bot.assistant.reading.groups import UnclearPlace, with_groups, with_teams
from bot.assistant.reading.mentions import Word, masks_of, read_words
from bot.assistant.reading.vocabulary import DAY, PERSON, UNKNOWN, vocabulary
from bot.assistant.router.classifier import AGAIN, HELP, OFF_SUBJECT, RATING, classifier, features
from bot.assistant.router.clauses import asks, questions_in, without_scene
from bot.assistant.router.qualifiers import one_at_a_time, unhonoured
from bot.assistant.router.readings import FAIR, POOR, ParsedQuestion, Verdict, read_as
from keystone_graph.analysis.context import Context
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call
from keystone_graph.tools.catalog.calls import call_tool, catalog
from keystone_graph.tools.catalog.declaration import Slot, Tool

SURE = 0.6  # the least share of the probability on which to answer rather than offer
CERTAIN = 0.98  # from here up, a sentence with no word unexplained needs none of the cues
TAUGHT = 2  # outweighs any probability, and excuses the words that the router does not know
SURE_TO_WRITE = 0.8
LEAST_EVIDENCE = 0.28  # readings that fit worse than this together are not taken for likely
WORTH_OFFERING = 0.02
WORTH_ASKING_BACK = 0.7
ALIKE = 0.6  # the share of their features that a question and a taught sentence must have in common
READINGS_WEIGHED = 8
MOST_QUESTIONS = 4
MOST_CHOICES = 3
MOST_UNREAD = 3  # words that it does not know; with more, the question is likely about them

__all__ = ["ParsedQuestion", "Taught", "route"]

Taught = Sequence[tuple[str, Call]]
_VERDICTS: dict[str, Verdict] = {HELP: "help", RATING: "rating", OFF_SUBJECT: "off_subject"}
_ACTED_ON = ("run", "confirm")


def route(
    context: Context, text: str, earlier: Sequence[Turn] = (), taught: Taught = ()
) -> ParsedQuestion:
    """`taught` are the organisation's own examples, each a sentence with the call that it meant."""
    for tool in catalog().values():
        if found := dictated(tool, text):
            before, said = found
            (name,) = (one for one in tool.args.model_fields if tool.slot(one) is Slot.TEXT)
            kept = ParsedQuestion("run", [Call(tool=tool.name, args={name: said})])
            if before:
                first = _Reader(context, before, taught).read(earlier)
                return _joined([(before, first), (said, kept)])
            # "Note that Ada leaves on Friday" may be meant as a mark.
            inner = _Reader(context, said, taught).read(earlier)
            if inner.verdict == "run" and any(map(_writes, inner.calls)):
                return replace(inner, verdict="confirm", others=kept.calls)
            return replace(kept, others=list(filter(_writes, inner.calls)))
    return _Reader(context, text, taught).read(earlier)


@dataclass
class _Reader:
    context: Context
    text: str
    taught: Taught

    def read(self, earlier: Sequence[Turn]) -> ParsedQuestion:
        words = self._grouped(read_words(self.context, self.text), earlier)
        if not masks_of(words):
            return ParsedQuestion("off_subject")
        questions = questions_in(words)
        parsed = self._read_each(questions, earlier)
        # In "should billing be critical? how thin are we there" only the whole has the subject.
        is_adrift = (
            parsed.left_out and _has_subject(words) and not any(one.args for one in parsed.calls)
        )
        if len(questions) > 1 and (is_adrift or parsed.verdict not in _ACTED_ON):
            whole = self._read_one(words, earlier)
            # "Compare Ada and Ben" is a rating only until the rest says in what.
            parsed = whole if parsed.verdict != "rating" or whole.cannot else parsed
        elif parsed.verdict in _ACTED_ON and questions[1:] and unhonoured(parsed, words):
            parsed = self._read_one(words, earlier)
        unread, left_out = (
            len(" ".join(part).split()) for part in (parsed.unread, parsed.left_out)
        )
        is_mostly_unread = unread > MOST_UNREAD or left_out > len(masks_of(words)) / 2
        if parsed.verdict == "run" and is_mostly_unread:
            return replace(parsed, verdict="unsure", calls=parsed.calls[:MOST_CHOICES])
        return parsed

    def _grouped(self, words: list[Word], earlier: Sequence[Turn]) -> list[Word]:
        with suppress(UnclearPlace):  # the description stays unexplained, and is asked about
            words = with_groups(self.context, words, earlier)
        return with_teams(words)

    def _read_each(self, questions: list[list[Word]], earlier: Sequence[Turn]) -> ParsedQuestion:
        """Each sees those before it. In "what breaks and who covers if Ada goes", after it."""
        turns, readings = list(earlier), []
        for at, words in enumerate(questions):
            typed = self.text[words[0].start : words[-1].start + len(words[-1].text)]
            later = [word for question in questions[at + 1 :] for word in question]
            if not _has_subject(words) and "if" in masks_of(later):
                words = words + later[[word.mask for word in later].index("if") :]
            words = self._grouped(words, turns) if at else words
            parsed = (
                self._read_one(words, turns) if at < MOST_QUESTIONS else ParsedQuestion("unsure")
            )
            readings.append((typed, parsed))
            if parsed.verdict in _ACTED_ON and later:
                turn = self._as_turn(parsed.calls, later)
                turns.append(turn.model_copy(update={"private": parsed.follows_private}))
        return _joined(readings)

    def _as_turn(self, calls: list[Call], later: list[Word]) -> Turn:
        """In "who owns billing, and what if they leave?" only the answer says who "they" are."""
        points_back = {PERSON, "it", "those", "these", "that", "one"} & set(masks_of(later))
        if points_back and not _has_subject(later) and not any(map(_writes, calls)):
            with suppress(KeystoneError):  # it is raised again when the call is made for its card
                results = [call_tool(self.context, call) for call in calls]
                return turn_of(self.context, "", results, private=False)
        return Turn(calls=calls)

    def _read_one(self, words: list[Word], earlier: Sequence[Turn]) -> ParsedQuestion:
        """Where no call can hold all that is asked, it offers what can be answered."""
        parsed = self._likeliest(words, earlier)
        found = parsed.verdict in _ACTED_ON and unhonoured(parsed, words)
        if not found:
            return parsed
        kind, start = found
        calls = one_at_a_time(parsed.calls[0]) if kind == "comparison" else parsed.calls
        if kind == "exclusion":
            calls = self._likeliest(words[:start], earlier).calls[:1] if start else []
            if instead := calls and _writes(calls[0]) and catalog()[calls[0].tool].words.instead:
                calls = [Call(tool=instead, args=calls[0].args)]
        return replace(parsed, verdict="unsure", calls=calls[:MOST_CHOICES], others=[], cannot=kind)

    def _likeliest(self, words: list[Word], earlier: Sequence[Turn]) -> ParsedQuestion:
        """The likeliest intent that accounts for the words."""
        ranked = sorted(self._chances(words, earlier).items(), key=lambda one: -one[1])[
            :READINGS_WEIGHED
        ]
        options: dict[str, ParsedQuestion] = {}
        for intent, chance in ranked:
            if option := self._option(intent, words, earlier):
                is_plain = chance > CERTAIN and not (option.left_out or option.unread)
                option.confidence = chance * max(
                    option.confidence, FAIR * (is_plain or chance == TAUGHT)
                )
                key = repr(option.calls or option.verdict)
                if options.setdefault(key, option) is not option:
                    options[key].confidence += option.confidence
            elif intent in catalog() and chance > WORTH_ASKING_BACK and not _has_subject(words):
                return ParsedQuestion("incomplete", [Call(tool=intent)], chance)
        total = max(sum(one.confidence for one in options.values()), LEAST_EVIDENCE)
        best, *rest = (
            *sorted(options.values(), key=lambda one: -one.confidence),
            ParsedQuestion("off_subject", confidence=0),
        )
        rest = [
            one for one in rest if len(one.calls) == 1 and one.confidence > WORTH_OFFERING * total
        ]
        best.confidence /= total
        # The card that asks before a change is an offer already.
        if best.calls and best.confidence < SURE * (FAIR if any(map(_writes, best.calls)) else 1):
            if not (_has_subject(words) or asks(words)):
                return ParsedQuestion("off_subject", confidence=best.confidence)
            offered = [best, *rest][:MOST_CHOICES]
            private = any(one.follows_private for one in offered)
            calls = [one.calls[0] for one in offered]
            return ParsedQuestion("unsure", calls, best.confidence, follows_private=private)
        if any(map(_writes, best.calls)) and best.confidence < SURE_TO_WRITE:
            best.verdict = "confirm"
        best.others = [one.calls[0] for one in rest if one.follows_private <= best.follows_private]
        if best.verdict == "confirm" and len(best.calls) == 1 and not _has_subject(words):
            best.others[:0] = self._about_others(best, words, earlier)
        return best

    def _about_others(
        self, best: ParsedQuestion, words: list[Word], earlier: Sequence[Turn]
    ) -> list[Call]:
        """ "His last day moved" may be about someone further back in the thread."""
        tool = catalog()[best.calls[0].tool]
        ends = range(len(earlier) - 1, 0, -1)
        found = (read_as(self.context, tool, self.text, words, earlier[:end]) for end in ends)
        return [one.calls[0] for one in found if one and one.calls != best.calls]

    def _option(
        self, intent: str, words: list[Word], earlier: Sequence[Turn]
    ) -> ParsedQuestion | None:
        if intent in _VERDICTS:
            is_ours = _has_subject(words) and not vocabulary().find(
                masks_of(words), "@untracked @elsewhere @rate"
            )
            concepts = vocabulary().concepts_in(masks_of(words))
            is_about_code = "knows" in concepts and UNKNOWN in masks_of(words)
            is_unlikely = {HELP: earlier or concepts, RATING: is_about_code}.get(intent)
            fit = POOR if is_unlikely else 1
            return ParsedQuestion(_VERDICTS[intent], confidence=fit * (FAIR if is_ours else 1))
        if intent == AGAIN:
            # "What about Ben?" repeats the last question.
            last = earlier[-1].calls if earlier else []
            tools = [(catalog()[call.tool], call) for call in last if call.tool in catalog()]
            again = [
                read_as(self.context, tool, self.text, words, earlier, call) for tool, call in tools
            ]
            return _joined([("", one) for one in again if one]) if any(again) else None
        tool = catalog()[intent]
        for sentence, call in self.taught:
            if (
                call.tool == intent
                and sentence.casefold() == self.text.casefold()
                and _has_subject(words)
            ):
                return ParsedQuestion("confirm" if tool.writes else "run", [call])
        first = read_as(self.context, tool, self.text, words, earlier)
        if tool.words.instead and (first is None or first.left_out):
            other: Tool = catalog()[tool.words.instead]
            second = read_as(self.context, other, self.text, words, earlier)
            if second and (first is None or len(second.left_out) < len(first.left_out)):
                return replace(second, confidence=max(second.confidence, FAIR * tool.writes))
        return first

    def _chances(self, words: list[Word], earlier: Sequence[Turn]) -> dict[str, float]:
        """Scene-setting can drown a short question, so the question also has a vote of its own."""
        model = classifier(self.context.org.home)
        masks = masks_of(words)
        if earlier and earlier[-1].plan and "plan" not in masks:
            masks = ["plan" if mask == "it" else mask for mask in masks]  # "how is it going?"
        chances = model.rank(masks)
        if bare := without_scene(words):
            alone = model.rank(masks_of(bare))
            chances = {intent: one**0.35 * alone[intent] ** 0.65 for intent, one in chances.items()}
        total = sum(chances.values())
        chances = {intent: one / total for intent, one in chances.items()}
        if meant := taught_tool(self.context, words, self.taught):
            chances = {intent: one * POOR**2 for intent, one in chances.items()} | {meant: TAUGHT}
        return chances


def taught_tool(context: Context, words: Sequence[Word], taught: Taught) -> str | None:
    """The tool of the taught sentence most like these words, names apart. The later wins."""

    def traits(sentence: Sequence[Word]) -> set[str]:
        masks = masks_of(sentence)
        return {
            *features(masks),
            *(
                f"{mask} {n}"
                for mask in masks
                if not vocabulary().is_known(mask) and mask[0] != "{"
                for n in range(4)
            ),
        }

    asked, best, meant = traits(words) if taught else set(), ALIKE, None
    for sentence, call in taught:
        other = traits(with_teams(read_words(context, sentence)))
        if (likeness := len(asked & other) / len(asked | other)) >= best and call.tool in catalog():
            best, meant = likeness, call.tool
    return meant


def _joined(readings: list[tuple[str, ParsedQuestion]]) -> ParsedQuestion:
    """A message's questions as one. Those that were not understood are named as left out."""
    sure = [one for _, one in readings if one.verdict in _ACTED_ON]
    # A condition in one question may be meant for another, so that none can be answered.
    refusal = next((one for _, one in readings if one.verdict == "rating" or one.cannot), None)
    if refusal or not sure or len(readings) == 1:
        return refusal or readings[0][1]
    calls = list({repr(call): call for one in sure for call in one.calls}.values())
    changed = [call.tool for call in calls if _writes(call)]
    waits = any(one.verdict == "confirm" for one in sure) or len(set(changed)) < len(changed)
    values = repr(calls).lower()
    return ParsedQuestion(
        "confirm" if waits else "run",
        calls,
        min(one.confidence for one in sure),
        guesses=list(dict.fromkeys(word for one in sure for word in one.guesses)),
        left_out=[text for one in sure for text in one.left_out if text.lower() not in values]
        + [typed for typed, one in readings if one.verdict not in _ACTED_ON],
        unread=[text for one in sure for text in one.unread],
        others=[
            call
            for _, one in readings
            for call in (one.calls if one.verdict == "unsure" else one.others)
            if not one.follows_private
        ],
        follows_private=any(one.follows_private for one in sure),
    )


def _writes(call: Call) -> bool:
    return catalog()[call.tool].writes


def _has_subject(words: Sequence[Word]) -> bool:
    return any(word.values and word.mask != DAY for word in words)
