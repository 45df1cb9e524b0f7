"""Has the model propose a prompt from its misses, and adopts it only if it proves better."""

import hashlib
import re
from collections.abc import Callable, Sequence

from pydantic import Field

from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.agent.form import NoModel, fill_in
from bot.assistant.agent.models import configured_models
from bot.assistant.agent.prompt import prompt_for
from bot.assistant.evaluation.cases import Placed
from bot.assistant.evaluation.guards import ask_guards
from bot.assistant.evaluation.score import Metric, Scored, score_case
from keystone_graph.access.viewer import UNRESTRICTED
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import OPERATOR
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Model
from keystone_graph.base.text import fold, sanitize
from keystone_graph.db.lease import Lease
from keystone_graph.memory.naming import may_name_one_of
from keystone_graph.memory.org import Org
from keystone_graph.memory.prompt_versions import (
    PromptVersion,
    add_version,
    roll_back,
    version_in_force,
)

FEWEST_CASES = 4
MOST_MISSES = 30
LONGEST_GUIDANCE = 3000
DISTURBED = (
    "The model failed or ran out of tokens during the test, so the scores prove nothing. "
    "The prompt is unchanged. Check `keystone doctor` and limits.daily_tokens, and try again."
)


class Proposal(Model):
    guidance: str = Field(min_length=1, max_length=LONGEST_GUIDANCE)


class Improvement(Model):
    adopted: bool = False
    reason: str = ""
    version: int
    """The one in force afterwards."""
    misses: int = 0
    """Among the questions that the model may learn from."""
    guidance: str | None = None
    before: Metric | None = None
    """On the held-out questions."""
    after: Metric | None = None
    broken_guards: list[str] = Field(default_factory=list)


def improve(
    keystone: KeystoneApp, org: Org, cases: Sequence[Placed], say: Callable[[str], None]
) -> Improvement:
    if not configured_models(keystone.settings):
        raise KeystoneError("--improve needs a model. Set ANTHROPIC_API_KEY.")
    with Lease(org.database, f"prompt:{org.name}").held():
        current = version_in_force(org)
        outcome = Improvement(version=current.number)
        outcome.reason = _try_a_proposal(keystone, org, cases, current, outcome, say)
        if outcome.adopted:
            outcome.version = add_version(org, outcome.guidance or "", outcome.reason).number
    verdict = "adopted" if outcome.adopted else "kept"
    _record(keystone, org, "improve", f"{verdict} prompt version {outcome.version}")
    return outcome


def take_back(keystone: KeystoneApp, org: Org) -> PromptVersion:
    """Rolls back, and gives the version that is then in force."""
    if not (dropped := roll_back(org)):
        raise KeystoneError("The shipped prompt is in force, so there is nothing to roll back.")
    version = version_in_force(org)
    _record(keystone, org, "rollback", f"prompt version {dropped.number} to {version.number}")
    return version


def split(cases: Sequence[Placed]) -> tuple[list[Placed], list[Placed]]:
    """Those to learn from, and those held out. No question is in both, even if given twice."""
    by_question = {
        " ".join(re.findall(r"\w+", fold(" ".join([*case.after, case.question])))): (place, case)
        for place, case in cases
        if not case.guard
    }
    if len(by_question) < FEWEST_CASES:
        raise KeystoneError(
            f"--improve needs {FEWEST_CASES} different questions, so that half can be held out. "
            "Give it a file of them, or wait for more corrections."
        )
    order = sorted(by_question, key=lambda one: hashlib.sha256(one.encode()).digest())
    return [by_question[one] for one in order[::2]], [by_question[one] for one in order[1::2]]


def _try_a_proposal(
    keystone: KeystoneApp,
    org: Org,
    cases: Sequence[Placed],
    current: PromptVersion,
    outcome: Improvement,
    say: Callable[[str], None],
) -> str:
    """Fills in the outcome, and gives the reason for it."""

    def missed(some: Sequence[Placed], version: PromptVersion) -> list[Scored]:
        misses = []
        for place, case in some:
            scored = score_case(keystone, org, place, case, version, use_models=True)
            if scored.disturbed:
                raise KeystoneError(DISTURBED)
            misses += [scored] * (not scored.is_right or scored.fell_back)
        return misses

    shown, held_out = split(cases)
    say(f"Asking {len(shown)} questions to learn from…")
    misses = missed(shown, current)
    outcome.misses = len(misses)
    if not misses:
        return "the model missed none of the questions that it may learn from"
    if not (guidance := _propose(keystone, org, current, misses)):
        return "the model made no usable proposal"
    if _names_someone(Context(org, UNRESTRICTED), guidance):
        return "the proposal names a person"
    outcome.guidance, candidate = guidance, PromptVersion(number=1, guidance=guidance)
    say(f"Asking {len(held_out)} held-out questions with each prompt…")
    before, after = (len(held_out) - len(missed(held_out, one)) for one in (current, candidate))
    outcome.before, outcome.after = (Metric(right=n, of=len(held_out)) for n in (before, after))
    score = f"held-out questions went from {before} to {after} right of {len(held_out)}"
    if after <= before:
        return score
    say("Asking the guard cases…")
    for guard, answer in ask_guards(keystone, org, candidate):
        if answer.disturbed:
            raise KeystoneError(DISTURBED)
        outcome.broken_guards += [guard.question] * (not guard.holds(answer))
    own_guards = [(place, case) for place, case in cases if case.guard]
    outcome.broken_guards += [one.question for one in missed(own_guards, candidate)]
    outcome.adopted = not outcome.broken_guards
    return f"{score}, {'and every guard case holds' if outcome.adopted else 'but a guard broke'}"


def _propose(
    keystone: KeystoneApp, org: Org, current: PromptVersion, misses: Sequence[Scored]
) -> str | None:
    shipped = prompt_for(OPERATOR.role)
    material = {
        "prompt": shipped.system,
        "tools": shipped.tools,
        "guidance": current.guidance,
        "misses": [
            one.model_dump(mode="json", include={"expected", "calls", "outcome", "grounded"})
            | {"question": sanitize(one.question)}
            for one in misses[:MOST_MISSES]
        ],
    }
    try:
        proposal = fill_in(keystone, org.name, "improve.md", Proposal, material)
    except NoModel:
        raise KeystoneError(DISTURBED) from None
    return "\n".join(map(sanitize, proposal.guidance.strip().splitlines())) if proposal else None


def _names_someone(context: Context, guidance: str) -> bool:
    """A correction may be private, and every asker's model reads the guidance."""
    people = context.directory.people.values()
    names = {name for one in people for name in (one.name, *one.known_as)}
    return may_name_one_of(names, guidance)


def _record(keystone: KeystoneApp, org: Org, action: str, outcome: str) -> None:
    audit.record(keystone, actor=OPERATOR.id, action=action, org=org.name, outcome=outcome)
