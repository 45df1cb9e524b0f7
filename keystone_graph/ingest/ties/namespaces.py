"""What a repository takes from some account's namespace: code, actions and images."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from keystone_graph.base.results import TieKind
from keystone_graph.ingest.ties.leads import LONGEST_LINE, Lead, code_lines

_OWNER, _NAME = r"(?P<owner>[A-Za-z0-9][\w.-]{0,38})", r"(?P<name>[\w.-]{1,100})"
_HOST = r"(?<![\w.-])(?P<host>(?:[a-z0-9-]+\.)+[a-z]{2,}|[\d.]+(?=:\d))(?::\d+)?"
_ADDRESS = re.compile(rf"{_HOST}[/:]{_OWNER}/{_NAME}")
_RELATIVE = re.compile(rf"^url\s*=\s*\.\./\.\./{_OWNER}/{_NAME}")
_SHORTHAND = re.compile(  # of Bundler, Mix and Carthage; and of JitPack and Maven Central
    rf"(?:\bgithub\b[\"']?\s*(?::|=>|\s)\s*[\"']{_OWNER}/"
    rf"|\b(?:com|io)\.github\.(?P<group>[\w-]+)[\w.-]*:){_NAME}"
)
_MAVEN = re.compile(
    r"<dependency>\s*<groupId>(?:com|io)\.github\.(?P<owner>[\w-]+)[\w.-]*</groupId>"
    rf"\s*<artifactId>{_NAME}"
)
_PACKAGE = re.compile(rf"(?:github:|npm:@|@)?{_OWNER}/{_NAME}(?:[#@].*)?")
_PACKAGE_LISTS = re.compile(r"\w*[dD]ependencies|resolutions|overrides|require(?:-dev)?")
# In a manifest, these give credit or say where the package itself lives.
_ABOUT_ITSELF = re.compile(
    r"(?:module|(?:\w+\.)?[\"']?(?:homepage|home|repository|documentation|docs|source(?:[ _]?code)?"
    r"|(?:project_|download_)?urls?|bugs|bug tracker|issues?|tracker|changelog|funding|description"
    r"|authors?|maintainers?|contributors|readme|licen[sc]e|icon)[\"']?\s*[:=])",
    re.IGNORECASE,
)
_IS_A_SOURCE = re.compile(r"\bgit\b|\.git\b|\.package\(|\.(?:zip|tar\.gz|tgz|whl)\b|\brepo:", re.I)
_ACTION = re.compile(rf"\buses:\s*[\"']?(?:https?://{_HOST}/)?{_OWNER}/{_NAME}[\w./-]*@")
_INCLUDED = re.compile(rf"^(?:- )?project:\s*[\"']?{_OWNER}/{_NAME}[\"']?$")
_CHECKOUT = re.compile(rf"repository:\s*[\"']?{_OWNER}/{_NAME}[\"']?$")
_IMAGE = re.compile(
    r"(?:^FROM\s+(?:--\S+\s+)*|--from=|\b(?:image|container|repository):\s*[\"']?|docker://)"
    rf"(?:{_HOST}/)?{_OWNER}/{_NAME}",
    re.IGNORECASE,
)
_PUBLIC_REGISTRIES = ("", "docker.io", "ghcr.io", "quay.io", "registry.gitlab.com")
_RUN = re.compile(
    r"\b(?:git clone|go install|go run|pip3? install|cargo install|curl|wget)\b.*?"
    + _ADDRESS.pattern
)


def go_dependencies(text: str) -> Iterator[Lead]:
    """Of a replaced module, only what replaces it. An indirect one is another project's choice."""
    lines = [*code_lines(text.replace("// indirect", "indirect"))]
    replaced = {line.removeprefix("replace ").split()[0] for _, line in lines if "=>" in line}
    for number, line in lines:
        module = line.rpartition("=>")[2].removeprefix("require ").split()[:1]
        is_used = "=>" in line or not (replaced.intersection(module) or line.endswith("indirect"))
        if is_used and (found := _ADDRESS.match("".join(module))):
            yield _lead("dependency", number, found)


def dependencies(text: str) -> Iterator[Lead]:
    for number, line in code_lines(text):
        if not _ABOUT_ITSELF.match(line) or line.startswith("url:") or " @ git+" in line:
            addresses = [*_ADDRESS.finditer(line)] if _IS_A_SOURCE.search(line) else []
            for found in addresses or _SHORTHAND.finditer(line):
                yield _lead("dependency", number, found)


def json_dependencies(text: str) -> Iterator[Lead]:
    """Of npm and Composer: by a package's scope, or by where it is taken from."""
    named: list[str] = []
    manifest = json.loads(text)
    with suppress(TypeError, AttributeError):
        for key in filter(_PACKAGE_LISTS.fullmatch, manifest):
            listed = manifest[key] if isinstance(manifest[key], dict) else {}
            named += (
                word
                for name, source in listed.items()
                if isinstance(source, str)
                and not source.startswith(("workspace:", "file:", "link:"))
                for word in (source, name)
            )
        urls = (repository.get("url") for repository in manifest.get("repositories", ()))
        named += (url for url in urls if isinstance(url, str))
    for word in named:
        if found := _ADDRESS.search(word[:LONGEST_LINE]) or _PACKAGE.fullmatch(word):
            yield _lead("dependency", text.count("\n", 0, max(0, text.find(word))) + 1, found)


def terraform_modules(text: str) -> Iterator[Lead]:
    for number, line in code_lines(text):
        if re.match(r"source\s*=", line) and (found := _ADDRESS.search(line)):
            yield _lead("dependency", number, found)


def maven_dependencies(text: str) -> Iterator[Lead]:
    for found in _MAVEN.finditer(text):
        yield _lead("dependency", text.count("\n", 0, found.start("owner")) + 1, found)


def submodules(text: str) -> Iterator[Lead]:
    for number, line in code_lines(text):
        if line.startswith("url") and (found := _RELATIVE.match(line) or _ADDRESS.search(line)):
            yield _lead("submodule", number, found)


def actions(text: str) -> Iterator[Lead]:
    for number, line in code_lines(text):
        if found := _ACTION.search(line) or _INCLUDED.match(line):
            yield _lead("action", number, found)


def images(text: str) -> Iterator[Lead]:
    for number, line in code_lines(text):
        if (found := _IMAGE.search(line)) and (found["host"] or "") in _PUBLIC_REGISTRIES:
            yield _lead("image", number, found)._replace(host="")


def downloads(text: str) -> Iterator[Lead]:
    """What a job or a Dockerfile fetches as it runs."""
    for number, line in code_lines(text):
        if found := _RUN.search(line) or _CHECKOUT.match(line):
            yield _lead("dependency", number, found)


def _lead(kind: TieKind, line: int, found: re.Match[str]) -> Lead:
    host = (found.groupdict().get("host") or "").replace("raw.githubusercontent", "github")
    owner = found["owner"] or found["group"]
    return Lead(kind, line, f"{owner}/{found['name'].removesuffix('.git')}", (owner,), host)
