"""All that a facts graph holds, with names in place of node ids, so that two graphs compare."""

import json
import shutil
import uuid

from keystone_graph.db.build_info import SET_BUILD, build_properties, read_build
from keystone_graph.db.query import Query
from keystone_graph.ingest.sync import sync

NODES = Query(
    "nodes", "", "MATCH (n) RETURN id(n) AS node, labels(n) AS labels, properties(n) AS own"
)
EDGES = Query(
    "edges",
    "",
    "MATCH (a)-[e]->(b) RETURN id(a) AS a, type(e) AS kind, id(b) AS b, properties(e) AS own",
)


def everything_in(graph):
    rows = [row for row in graph.read(NODES) if row["labels"] not in (["Build"], ["Reserved"])]
    names = {row["node"]: f"{row['own'].get('id')} {row['own'].get('at')}" for row in rows}

    def described(properties):
        own = dict(properties)
        for key in own.keys() & {"wrote", "read", "agent_changes"}:
            own[key] = [names[node] for node in own[key]]
        if isinstance(own.get("changes"), str):
            own["changes"] = [names[int(node)] for node in own["changes"].split(",")]
        if "change" in own:
            own["change"] = names[own["change"]]
        for key in own.keys() & {"work_log", "recent_log"}:
            own[key] = log = json.loads(own[key])
            log[1] = [names[node] if node >= 0 else None for node in log[1]]
        return json.dumps(own, sort_keys=True)

    nodes = {row["node"]: f"{row['labels']} {described(row['own'])}" for row in rows}
    edges = [
        f"{row['kind']} {described(row['own'])} from {nodes[row['a']]} to {nodes[row['b']]}"
        for row in graph.read(EDGES)
    ]
    unlike = {"inputs": True, "revision": True, "repos": {"__all__": {"read_at"}}}
    return [*sorted(nodes.values()), *sorted(edges), read_build(graph).model_dump(exclude=unlike)]


def give_new_revision(graph):
    """As a sync does when it writes rows."""
    build = read_build(graph).model_copy(update={"revision": uuid.uuid4().hex})
    graph.write(Query("", "", f"MATCH (b:Build) {SET_BUILD}"), **build_properties(build))


def assert_as_fresh(org):
    """That a machine with no caches builds the same graph of the same sources and marks."""
    live, kept = org.facts.name, org.folder.with_name("kept")
    stepped = everything_in(org.facts)
    org.folder.rename(kept)
    org.database.command("RENAME", live, "kept")
    sync(org, as_of=read_build(org.database.graph("kept")).pinned)
    fresh = everything_in(org.facts)
    shutil.rmtree(org.folder)
    kept.rename(org.folder)
    org.database.command("RENAME", "kept", live)
    assert stepped == fresh


def empty(database):
    """FLUSHALL purges Redis's allocator while FalkorDB's threads free memory, which can crash."""
    if keys := database.command("KEYS", "*"):
        database.command("DEL", *keys)
