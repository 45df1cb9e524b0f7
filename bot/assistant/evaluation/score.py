"""Asks each case's question the way a person would, in a memory that is then thrown away."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.app import KeystoneApp
from bot.assistant.agent.models import configured_models
from bot.assistant.agent.prompt import prompt_for
from bot.assistant.assistant import Assistant, Reply, Request
from bot.assistant.evaluation.cases import EvaluationCase, Expected, Placed
from bot.assistant.evaluation.compare import same_arguments, same_tools
from bot.assistant.evaluation.sandbox import sandbox_of
from bot.assistant.router.classifier import fingerprint
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import OPERATOR
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.base.results import Call, Model, Result
from keystone_graph.memory.org import Org
from keystone_graph.memory.prompt_versions import PromptVersion, version_in_force
from keystone_graph.tools.catalog.calls import call_tool

THREAD = "eval"


class Scored(Model):
    place: str
    question: str
    expected: list[Expected]
    calls: list[Call]
    outcome: str
    mode: str
    right_tools: bool
    right_arguments: bool
    right_outcome: bool | None
    grounded: bool | None
    tokens: int
    milliseconds: float
    fell_back: bool = False
    """It was put to the model, and the router answered."""
    disturbed: bool = False
    """The model could not be asked to the end, for an outage or a limit."""

    @property
    def is_right(self) -> bool:
        return self.right_arguments and False not in (self.right_outcome, self.grounded)


class Metric(Model):
    right: int
    of: int


class EvaluationReport(Model):
    org: str
    model: str
    prompt_hash: str
    """For the router, the hash of its examples, words and classifier."""
    prompt_version: int
    right_tools: Metric
    right_tools_and_arguments: Metric
    right_outcome: Metric
    grounded: Metric
    fell_back: int
    """Questions that were meant for the model and that the router answered."""
    tokens: int
    questions: list[Scored]


def evaluate(
    keystone: KeystoneApp, org: Org, cases: Sequence[Placed], router: bool
) -> EvaluationReport:
    models = [] if router else configured_models(keystone.settings)
    version = version_in_force(org)
    scored = [
        score_case(keystone, org, place, case, version, bool(models)) for place, case in cases
    ]

    def figure(verdicts: Iterator[bool | None]) -> Metric:
        counted = [one for one in verdicts if one is not None]
        return Metric(right=sum(counted), of=len(counted))

    return EvaluationReport(
        org=org.name,
        model=models[0].model if models else "router",
        prompt_hash=prompt_for(OPERATOR.role, version, org.models_read_code).hash
        if models
        else fingerprint(),
        prompt_version=version.number,
        right_tools=figure(one.right_tools for one in scored),
        right_tools_and_arguments=figure(one.right_arguments for one in scored),
        right_outcome=figure(one.right_outcome for one in scored),
        grounded=figure(one.grounded for one in scored),
        fell_back=sum(one.mode == "router" for one in scored) if models else 0,
        tokens=sum(one.tokens for one in scored),
        questions=scored,
    )


@dataclass
class _Recorder:
    """Keeps the calls that were tried, since a right call can still end in an error."""

    tried: list[Call]

    def __call__(self, context: Context, call: Call) -> Result:
        self.tried.append(call)
        return call_tool(context, call)


def score_case(
    keystone: KeystoneApp,
    org: Org,
    place: str,
    case: EvaluationCase,
    version: PromptVersion,
    use_models: bool,
) -> Scored:
    recorder = _Recorder([])
    assistant = Assistant(keystone, use_models=use_models, run=recorder)
    with sandbox_of(org, version) as sandbox:
        context = Context(sandbox, TERMINAL)
        context.directory  # noqa: B018  (an organisation that is not synced ends the run)
        for question in case.after:
            _ask(assistant, sandbox, question)
        recorder.tried.clear()
        start = time.perf_counter()
        reply = _ask(assistant, sandbox, case.question)
        elapsed = time.perf_counter() - start
        outcome = reply.outcome if reply else "error"
        calls = _picked(reply) if reply else recorder.tried
        fair = bool(case.tools) or outcome == "declined"
        return Scored(
            place=place,
            question=case.question,
            expected=case.tools,
            calls=calls,
            outcome=outcome,
            mode=reply.mode if reply else "none",
            right_tools=fair and same_tools(case.tools, calls),
            right_arguments=fair and same_arguments(context, case.tools, calls),
            right_outcome=outcome == case.outcome if case.outcome else None,
            grounded=reply.grounded if reply else None,
            tokens=reply.usage.tokens if reply else 0,
            milliseconds=round(elapsed * 1000, 1),
            fell_back=bool(reply and reply.mode == "router" and reply.usage.failure),
            disturbed=bool(reply and reply.usage.disturbed),
        )


def _ask(assistant: Assistant, org: Org, question: str) -> Reply | None:
    try:
        return assistant.answer(Request(Context(org, TERMINAL), THREAD), question)
    except DatabaseDown:
        raise
    except KeystoneError:
        return None


def _picked(reply: Reply) -> list[Call]:
    """A call that only awaits its button was picked. A choice among several was not."""
    offered = [] if reply.outcome == "not_understood" else reply.offered
    return [*(result.call for result in reply.results), *offered]
