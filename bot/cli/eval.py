"""`keystone eval`."""

import json
import statistics
import sys
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import JsonOption, OrgOption, open_keystone
from keystone_graph.base.dates import day_of, format_date
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import printable

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from bot.assistant.evaluation.cases import Expected
    from bot.assistant.evaluation.improve import Improvement
    from bot.assistant.evaluation.score import EvaluationReport
    from keystone_graph.base.results import Call
    from keystone_graph.memory.feedback import Ratings
    from keystone_graph.memory.prompt_versions import PromptVersion


def eval(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="Questions, as JSON Lines. By default, askers' corrections."
        ),
    ] = None,
    org: OrgOption = None,
    router: Annotated[
        bool, typer.Option("--router", help="Score the router, even with a model set.")
    ] = False,
    improve: Annotated[
        bool,
        typer.Option(
            "--improve", help="Have the model propose a prompt, and adopt it if it proves better."
        ),
    ] = False,
    rollback: Annotated[
        bool, typer.Option("--rollback", help="Go back to the prompt before the one in force.")
    ] = False,
    versions: Annotated[
        bool, typer.Option("--versions", help="List the prompt's versions, and askers' ratings.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Score the router or the configured model on questions, or improve the model's prompt."""
    from bot.assistant.evaluation import improve as prompts
    from bot.assistant.evaluation.cases import corrected_cases, read_cases
    from bot.assistant.evaluation.score import evaluate
    from keystone_graph.memory.feedback import ratings
    from keystone_graph.memory.prompt_versions import prompt_versions

    if router + improve + rollback + versions > 1:
        raise KeystoneError("Give only one of --router, --improve, --rollback and --versions.")
    if files and (rollback or versions):
        raise KeystoneError("--rollback and --versions take no file. Leave it out.")
    cases = [case for path in files or () for case in read_cases(path)]
    with open_keystone() as keystone:
        chosen = keystone.org(org)
        if rollback:
            number = prompts.take_back(keystone, chosen).number
            _show(as_json, {"version": number}, [f"Rolled back. Version {number} is in force."])
        elif versions:
            kept, rated = prompt_versions(chosen), ratings(chosen)
            data = {
                "versions": [one.model_dump() for one in kept],
                "ratings": [one.model_dump() for one in rated],
            }
            _show(as_json, data, _version_lines(kept, rated))
        elif improve:
            cases += corrected_cases(chosen)
            done = prompts.improve(keystone, chosen, cases, partial(print, file=sys.stderr))
            _show(as_json, done.model_dump(mode="json"), _improvement_lines(done))
        elif cases := cases or corrected_cases(chosen):
            report = evaluate(keystone, chosen, cases, router)
            _show(as_json, report.model_dump(mode="json"), _lines(report))
        else:
            raise KeystoneError("No asker has kept a correction yet. Name a file of questions.")


def _show(as_json: bool, data: object, lines: "Iterable[str]") -> None:
    if as_json:
        print(json.dumps(data, indent=2))
        return
    encoding = sys.stdout.encoding or "utf-8"
    print(printable("\n".join(lines)).encode(encoding, "replace").decode(encoding))


def _lines(report: "EvaluationReport") -> "Iterator[str]":
    for one in report.questions:
        if not one.is_right:
            dropped = "; its answer failed its check" if one.grounded is False else ""
            yield f"{one.place}: {one.question}"
            yield f"  expected {_calls(one.expected) or 'a refusal'}"
            yield f"  got      {_calls(one.calls) or 'no call'} ({one.outcome}{dropped})"
    yield f"Model: {report.model}; prompt hash: {report.prompt_hash}; organisation: {report.org}"
    for label, figure in (
        ("Right tools", report.right_tools),
        ("Right tools and arguments", report.right_tools_and_arguments),
        ("Right outcome", report.right_outcome),
        ("Grounded leads", report.grounded),
    ):
        if figure.of:
            yield f"{label}: {figure.right} of {figure.of} ({figure.right / figure.of:.1%})"
    if report.model != "router":
        yield f"Tokens: {report.tokens:,}; answered by the router instead: {report.fell_back}"
    median = statistics.median(one.milliseconds for one in report.questions)
    yield f"Median time, tools included: {median:.0f} ms"


def _improvement_lines(done: "Improvement") -> "Iterator[str]":
    if done.guidance:
        yield "Proposed:"
        yield indent(done.guidance, "  ")
    yield from (f"Guard broken: {question}" for question in done.broken_guards)
    if done.adopted:
        yield f"Adopted as version {done.version}: {done.reason}."
        yield "To go back: keystone eval --rollback"
    else:
        yield f"Version {done.version} stays in force: {done.reason}."


def _version_lines(kept: "Sequence[PromptVersion]", rated: "Sequence[Ratings]") -> "Iterator[str]":
    in_force = [one for one in kept if not one.rolled_back][-1]
    for one in kept:
        state = " (in force)" if one is in_force else " (rolled back)" * one.rolled_back
        origin = f"{format_date(day_of(one.at))}; {one.score}" if one.number else "as shipped"
        yield f"Version {one.number}{state}: {origin}"
        yield from indent(one.guidance, "  ").splitlines()
    yield from (f"Answers by {one.source}: {one.up} rated up, {one.down} down" for one in rated)


def _calls(calls: "Sequence[Call | Expected]") -> str:
    return ", ".join(f"{one.tool} {json.dumps(one.args, ensure_ascii=False)}" for one in calls)
