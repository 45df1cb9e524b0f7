"""A named Cypher statement. Values reach it as parameters, never as text.

Join texts with `string.join`. FalkorDB's `+` cuts a result of about 512 bytes short, and writes
past its buffer.
"""

from dataclasses import dataclass
from inspect import cleandoc


@dataclass(frozen=True)
class Query:
    name: str
    purpose: str
    cypher: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "cypher", cleandoc(self.cypher))

    @property
    def is_index(self) -> bool:
        return self.cypher.startswith("CREATE INDEX")
