"""Which paths earn no knowledge: lock files, and vendored and generated code."""

import re
from collections.abc import Iterable, Mapping

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore import GitIgnorePatternError

from keystone_graph.errors import KeystoneError
from keystone_graph.paths import folder_of

_LOCK_FILE = re.compile(
    r"(?:^|/)(?:[^/]*[.-]lock(?:\.json|\.ya?ml|b|file)?|go\.(?:work\.)?sum|npm-shrinkwrap\.json"
    r"|Package\.resolved|\.terraform\.lock\.hcl)$"
)
_BY_DEFAULT = {
    "linguist-vendored": re.compile(
        r"(?:^|/)(?:_?vendor(?:ed|s)?|(?:third|3rd)[-_]?party|node_modules|bower_components"
        r"|Pods|\.yarn)/",
        re.IGNORECASE,
    ),
    "linguist-generated": re.compile(
        r"(?:^|/)(?:__generated__|generated|__snapshots__)/"
        r"|(?:\.min\.(?:js|css)|\.(?:js|css)\.map|\.pb\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?"
        r"|[._]generated\.\w+)$"
    ),
}
_ATTRIBUTE_LINE = re.compile(r'\s*(?:"([^"]+)"|([^\s#]\S*))\s+(.*)')
_GLOB_PART = re.compile(r"\*\*/|/\*\*|\*|\?|\[[^\]\[\\]+\]|\\.|.")


class Uncounted:
    def __init__(self, attribute_files: Mapping[str, str], ignore: Iterable[str] = ()) -> None:
        """`attribute_files` holds the text of each .gitattributes by its path."""
        try:
            self._ignored = GitIgnoreSpec.from_lines(ignore)
        except GitIgnorePatternError as error:
            raise KeystoneError(f"Mend `ignore` in keystone.toml: {error}") from None
        self._marks: dict[str, list[tuple[re.Pattern[str], bool]]] = {
            key: [] for key in _BY_DEFAULT
        }
        # A deeper file, and a later line, overrule.
        for path in sorted(attribute_files, key=lambda path: path.count("/")):
            for line in attribute_files[path].splitlines():
                self._read_line(folder_of(path), line)

    def __contains__(self, path: str) -> bool:
        if _LOCK_FILE.search(path) or (len(self._ignored) and self._ignored.match_file(path)):
            return True
        for attribute, marks in self._marks.items():
            said = next((on for pattern, on in marks if pattern.fullmatch(path)), None)
            if _BY_DEFAULT[attribute].search(path) if said is None else said:
                return True
        return False

    def _read_line(self, folder: str, line: str) -> None:
        if not (entry := _ATTRIBUTE_LINE.match(line)):
            return
        for word in entry[3].lower().split():
            attribute, _, value = word.lstrip("-!").partition("=")
            if attribute in self._marks and (pattern := _compile(folder, entry[1] or entry[2])):
                self._marks[attribute].insert(
                    0, (pattern, word[0] not in "-!" and value != "false")
                )


def _compile(folder: str, glob: str) -> re.Pattern[str] | None:
    """Unlike in .gitignore, a pattern that matches a folder does not match what is in it."""
    wildcards = {"**/": "(?:.*/)?", "/**": "/.*", "*": "[^/]*", "?": "[^/]"}

    def translate(part: str) -> str:
        if part.startswith("[") and len(part) > 1:
            return part.replace("[!", "[^")
        return wildcards.get(part) or re.escape(part[-1])

    anywhere = "" if "/" in glob else wildcards["**/"]
    glob = glob.lstrip("/").replace("/**/", "/\0")
    body = "".join(
        wildcards["**/"] if part == "\0" else translate(part) for part in _GLOB_PART.findall(glob)
    )
    try:
        return re.compile(re.escape(f"{folder}/" if folder else "") + anywhere + body, re.DOTALL)
    except re.error:
        return None
