"""Has a model that did not write an answer say which of its sentences the rows do not bear out."""

import json
from collections.abc import Sequence

from bot.assistant.agent.draft import Draft, result_of
from bot.assistant.agent.rows import Table
from keystone_graph.base.results import Model

PROMPT = "second_reading.md"


class Fault(Model):
    sentence: int
    why: str


class Reading(Model):
    faults: list[Fault]

    def named(self, draft: Draft) -> list[str]:
        texts = dict(enumerate((claim.text for claim in draft.claims), 1))
        return [f"“{texts.get(fault.sentence, '')}”: {fault.why}" for fault in self.faults]


def material_for(draft: Draft, tables: Sequence[Table], given: str) -> dict[str, object]:
    """The cited rows in full. The others are brief, and show whether "the largest" is true."""
    cited = set(map(result_of, draft.rows))
    return {
        "given": given,
        "results": [
            {"call": table.result.call.model_dump()}
            | json.loads(table.text(whole=draft.rows or None))
            for table in tables
            if table.id in cited or not cited
        ],
        "sentences": [
            {"sentence": number, "text": claim.text, "cites": claim.rows}
            for number, claim in enumerate(draft.claims, 1)
        ],
    }
