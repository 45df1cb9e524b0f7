"""The languages that are read. A new one is a module beside this file and a name below."""

from keystone_graph.base.paths import base_of
from keystone_graph.ingest.imports import c, csharp, go, javascript, jvm, python, ruby, rust
from keystone_graph.ingest.imports.model import Language

_ALL = (c, csharp, go, javascript, jvm, python, ruby, rust)
BY_KIND: dict[str, Language] = {
    kind: module.LANGUAGE for module in _ALL for kind in module.LANGUAGE.readers
}


def kind_of(path: str) -> str | None:
    """The file name or extension under which a reader is listed."""
    name = base_of(path)
    if name.startswith("tsconfig.") and name.endswith(".json"):
        return "tsconfig.json"
    kind = name if name in BY_KIND else name[name.rfind(".") :].lower()
    return kind if kind in BY_KIND else None
