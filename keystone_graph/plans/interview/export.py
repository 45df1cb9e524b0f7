"""The pages made of some answers, and the pull requests that would put them in the repositories."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import Field

from keystone_graph.analysis.answers import Answer, as_answers
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module, Repo
from keystone_graph.analysis.summaries import Sentence, summaries_of
from keystone_graph.base.results import Model
from keystone_graph.base.text import code_of
from keystone_graph.connectors.forges.markdown import plain
from keystone_graph.memory.plan_store import open_once
from keystone_graph.memory.plans import Plan
from keystone_graph.memory.questions import Question, record_pull
from keystone_graph.plans.drafts.prepare import forge_holding, why_not_writable
from keystone_graph.plans.interview.pages import added_to, page_of, path_of

PULL_TITLE = "Add questions and answers to the docs"


class Page(Model):
    module: str
    path: str
    answers: list[str]
    summary: list[Sentence]
    markdown: str


class DocsPull(Model):
    repo: str
    ready: list[str]
    """Answers that are approved, and in no pull request yet."""
    opened: list[str] = Field(default_factory=list)
    """The addresses of earlier ones."""
    blocked: str | None
    code: str
    """Stands for all that would be posted."""


@dataclass
class Export:
    context: Context
    plan: Plan | None
    questions: Sequence[Question]

    def __post_init__(self) -> None:
        answered = [question for question in self.questions if question.answer]
        self.held_back = [one for one in answered if one.is_withheld]
        self._open = {one.id: one for one in answered if one not in self.held_back}
        self._by_module: dict[str, list[Answer]] = {}
        self.homeless = []
        for answer in as_answers(self.context, list(self._open.values())):
            if answer.modules:
                self._by_module.setdefault(answer.modules[0], []).append(answer)
            else:
                self.homeless.append(self._open.pop(answer.id))

    @property
    def unapproved(self) -> list[Question]:
        return [one for one in self._open.values() if not one.approved]

    def pages(self) -> list[Page]:
        pages = []
        for module in self._modules():
            answers = self._by_module[module.id]
            summary = next((one for one in summaries_of(answers) if one.module == module.id), None)
            page = Page(
                module=module.id,
                path=path_of(module),
                answers=[answer.id for answer in answers],
                summary=summary.sentences if summary else [],
                markdown=page_of(module, answers, summary),
            )
            pages.append(page)
        return pages

    def pulls(self) -> list[DocsPull]:
        return [self.pull(repo) for repo in dict.fromkeys(one.repo for one in self._modules())]

    def pull(self, repo: str) -> DocsPull:
        ready = self._ready(repo)
        texts = [page_of(module, answers) for module, answers in ready]
        here = (one for at in self._modules() if at.repo == repo for one in self._by_module[at.id])
        return DocsPull(
            repo=repo,
            ready=[answer.id for _, answers in ready for answer in answers],
            opened=sorted({url for one in here if (url := self._open[one.id].pull)}),
            blocked=self._blocked(self.context.directory.repos[repo]),
            code=code_of(repr(texts)),
        )

    def open(self, repo: str) -> str:
        """The same answers make the same key, so a retry finds the pull request that it made."""
        from keystone_graph.connectors.forges.forge import for_writing

        org, plan, ready = self.context.org, self.plan, self._ready(repo)
        hosted = forge_holding(self.context.snapshot, self.context.directory.repos[repo])
        assert plan
        assert hosted
        going = [self._open[answer.id] for _, answers in ready for answer in answers]
        editions = ",".join(sorted(f"{one.id}@{one.answered_at}" for one in going))
        key = f"{org.name}/{plan.id}/{plan.began}/{repo}/docs/{editions}"
        edits = {
            path_of(module): partial(added_to, module=module, answers=answers)
            for module, answers in ready
        }
        body = "Each writer has approved their words for the repository.\n\n" + "\n".join(
            f"- {plain(path)}" for path in edits
        )
        writer = for_writing(hosted.credentials)
        post = partial(writer.open_pull, hosted.name, key, edits, PULL_TITLE, body)
        writers = sorted({one.holder for one in going})
        url = open_once(org, plan, key, self.context.caller.id, writers, post)
        for question in going:
            record_pull(org.store, question, url)
        return url

    def _modules(self) -> list[Module]:
        modules = map(self.context.directory.modules.__getitem__, self._by_module)
        return sorted(modules, key=lambda one: one.order)

    def _ready(self, repo: str) -> list[tuple[Module, list[Answer]]]:
        going = {id_ for id_, one in self._open.items() if one.approved and not one.pull}
        return [
            (module, answers)
            for module in self._modules()
            if module.repo == repo
            and (answers := [one for one in self._by_module[module.id] if one.id in going])
        ]

    def _blocked(self, repo: Repo) -> str | None:
        is_adopted = self.plan and self.plan.state == "adopted"
        unplanned = None if is_adopted else "A pull request needs an adopted plan."
        return why_not_writable(self.context.snapshot, repo) or unplanned
