"""A memory for one question of an evaluation, which is then thrown away."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from keystone_graph.db.scratch import scratch_graph
from keystone_graph.memory.backup import SET_SALT
from keystone_graph.memory.feedback import CORRECTIONS, corrections
from keystone_graph.memory.migrations.run import READ_FORMAT, migrate
from keystone_graph.memory.org import Org
from keystone_graph.memory.prompt_versions import PROMPT_VERSIONS, PromptVersion


@contextmanager
def sandbox_of(org: Org, version: PromptVersion) -> Iterator[Org]:
    """The same facts and corrections, with this prompt and nothing else in memory."""
    with scratch_graph(org.facts) as memory:
        sandbox = replace(org)
        sandbox.memory = memory
        migrate(sandbox, memory, "An evaluation")
        memory.write(SET_SALT, salt=org.memory.read(READ_FORMAT)[0]["salt"])
        sandbox.store.put(PROMPT_VERSIONS, version.model_copy(update={"rolled_back": False}))
        sandbox.store.put(CORRECTIONS, *corrections(org))
        yield sandbox
