"""Holds the reader's requests, and the stand-in's answers, against PagerDuty's own schema.

Usage: python -m tests.pagerduty_conformance openapiv3.json
The file is reference/REST/openapiv3.json in the repository PagerDuty/api-schema.
"""

import json
import re
import sys
from pathlib import Path

from jsonschema import Draft7Validator

from keystone_graph.connectors.pagerduty.reader import lacking_scopes, read_rotas
from keystone_graph.connectors.pagerduty.records import PagerDutyCredentials
from tests.support.pagerduty import PagerDuty
from tests.support.repos import END
from tests.support.service import TOKEN

# The schema's own description and examples have null here, for a layer that has no end.
UNDECLARED_NULL = "end"


def exchanges():
    with PagerDuty(ada="ada@acme.example", ben="ben@acme.example", cy="cy@acme.example") as service:
        service.add_schedule("Old", {"Weeks": ["ada", "ben"], "Was": ["cy"]}, ended=["Was"])
        service.add_schedule("New", {"Weeks": ["ada", None], "Was": ["cy"]}, v3=True, ended=["Was"])
        service.policies["Shop"] = [["Old", "New"], ["cy"]]
        credentials = PagerDutyCredentials(service.url, TOKEN)
        read_rotas(credentials, END.timestamp(), str)
        lacking_scopes(credentials)
        return service.requests


def faults_of(schema, request):
    def resolved(node):
        for key in node["$ref"].split("/")[1:] if "$ref" in node else ():
            node = (schema if "$ref" in node else node)[key]
        return node

    path = schema["paths"][re.sub(r"(?<=schedules/)\w+", "{id}", request.path)]
    known = [*map(resolved, [*path.get("parameters", ()), *path["get"]["parameters"]])]
    given = {*request.query, *request.headers}
    yield from (
        f"no parameter {name}" for name in request.query.keys() - {it["name"] for it in known}
    )
    needed = (it["name"] for it in known if it.get("required") and it["in"] != "path")
    yield from (f"{name} is required" for name in needed if name not in given)
    answer = resolved(path["get"]["responses"]["200"])["content"]["application/json"]["schema"]
    for error in Draft7Validator(answer | {"components": schema["components"]}).iter_errors(
        request.reply[1]
    ):
        may_be_null = error.schema.get("nullable") or UNDECLARED_NULL in error.absolute_path
        if not (error.instance is None and may_be_null):
            yield f"{error.json_path}: {error.message[:200]}"


def main(path):
    schema, requests = json.loads(Path(path).read_bytes()), exchanges()
    faults = [f"{one.path}: {fault}" for one in requests for fault in faults_of(schema, one)]
    spoiled = next(one for one in requests if one.path == "/v3/schedules/New")
    spoiled.query["depth"] = spoiled.reply[1]["schedule"]["type"] = "invented"
    if len([*faults_of(schema, spoiled)]) < 2:
        faults.append("the check let a spoiled request or answer pass")
    print(*faults or [f"{len(requests)} requests and their answers conform."], sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
