"""The text and the code that a drafted question is about, as its holder may read them."""

import re

from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.change_texts import change_texts
from keystone_graph.analysis.files import file_histories
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.text import redacted, shorten
from keystone_graph.ingest.repos.source_code import code_excerpt
from keystone_graph.memory.org import Org
from keystone_graph.memory.questions import Question

MOST_WRITTEN = 6000  # characters, over all its changes

_CHANGE = re.compile(r"[\w.+-]*[#@][0-9a-f]+\b|[\w.+-]+!\d+\b")
_LINE = re.compile(r"In .+?, line (\d+), you ")


def changes_cited(question: Question) -> list[str]:
    return [*dict.fromkeys(_CHANGE.findall(question.text))]


def sources_of(org: Org, question: Question) -> dict[str, str]:
    """What is `written` on the changes that it cites, and its `code` or the first one's `diff`."""
    snapshot = Snapshot(org, Viewer(Caller("", Role.ASKER, question.holder), Audience.PRIVATE))
    modules, cited = modules_of(snapshot, question), changes_cited(question)
    files = file_histories(snapshot, [one.id for one in modules])
    texts = change_texts(snapshot, (one for file in files for one in file.edits if one.id in cited))
    changes = [one for one in cited if one in texts]
    found: dict[str, str | None] = {
        "written": "\n\n".join(
            f"{one}:\n{shorten(redacted(texts[one].whole), MOST_WRITTEN // len(changes))}"
            for one in changes
            if texts[one].whole
        )
    }
    if org.models_read_code and modules:
        repo, paths = modules[0].repo, question.files
        if line := _LINE.match(question.text):
            found["code"] = code_excerpt(snapshot, repo, paths, line=int(line[1]))
        elif changes:
            found["diff"] = code_excerpt(snapshot, repo, paths, change=changes[0])
    return {name: text for name, text in found.items() if text}
