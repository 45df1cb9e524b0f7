"""Which paths earn no knowledge: lock files, and vendored and generated code."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache

from keystone_graph.base.errors import KeystoneError
from keystone_graph.ingest.git.attributes import Attributes

_LOCK_FILE = re.compile(
    r".*[.-]lock(?:\.json|\.ya?ml|b|file)?|go\.(?:work\.)?sum|npm-shrinkwrap\.json"
    r"|Package\.resolved|\.terraform\.lock\.hcl"
)
_GENERATED_FILE = re.compile(
    r".*(?:\.min\.(?:js|css)|\.(?:js|css)\.map|\.pb\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?"
    r"|[._]generated\.\w+|\.gen\.(?:go|ts)|\.pb\.\w+\.go|_pb\.(?:js|d\.ts|rb)|\.[Dd]esigner\.cs"
    r"|\.g\.(?:cs|dart)|\.freezed\.dart)|zz_generated[._].*"
)
_VENDORED_FOLDER = re.compile(
    r"(?:^|/)(?:(?i:_vendor|_?vendored|(?:third|3rd)[-_]?party)|node_modules|bower_components|Pods"
    r"|\.yarn|site-packages)(?:/|$)"
    # A plain "vendor" deeper down is a team's own package unless it is a list of libraries.
    r"|(?:^|(?:^|/)(?:assets|static|public|js|scripts|deps|lib)/)(?i:vendors?)(?:/|$)|/(?i:vendor)/"
)
_NAMESPACE = re.compile(r"/(?:java|kotlin|scala)/.*|(?:^|/)(?:com|org|net|io)/.*")
_GENERATED_FOLDER = re.compile(r"(?:^|/)(?:__generated__|generated|__snapshots__)(?:/|$)")
_LONGEST_PATH = 1024  # macOS checks out no longer one, and some patterns are quadratic in it
_VENDORED, _GENERATED = "linguist-vendored", "linguist-generated"


class ExcludedPaths:
    def __init__(
        self,
        attribute_files: Mapping[str, str],
        ignore: Sequence[str] = (),
        generated: Collection[str] = (),
    ) -> None:
        """`attribute_files` has each .gitattributes by its path. `generated` say so themselves."""
        self._generated = set(generated)
        self._is_ignored = _matcher(ignore) if ignore else None
        self._attributes = Attributes(attribute_files)

    def __contains__(self, path: str) -> bool:
        return self._is_never_ours(path) or self._marked(_VENDORED, path, False)

    def only_marked_vendored(self, path: str) -> str | None:
        """The pattern that marks it, if nothing else excludes it. Teams mark their own code too."""
        rule = self._attributes.rule(_VENDORED, path)
        return (
            rule.folder + rule.glob if rule and rule.on and not self._is_never_ours(path) else None
        )

    def _is_never_ours(self, path: str) -> bool:
        if len(path) > _LONGEST_PATH:
            return True
        folder, _, name = path.rpartition("/")
        is_lock, named_generated = _by_name(name)
        if is_lock or (self._is_ignored and self._is_ignored(path)):
            return True
        vendored, generated = _by_folder(folder)
        return (vendored and self._marked(_VENDORED, path, True)) or self._marked(
            _GENERATED, path, generated or named_generated or path in self._generated
        )

    def _marked(self, attribute: str, path: str, default: bool) -> bool:
        value = self._attributes.value(attribute, path)
        return default if value is None else value


def _matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore import GitIgnorePatternError

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except GitIgnorePatternError as error:
        raise KeystoneError(f"Fix `ignore` in keystone.toml: {error}") from None


# Names and folders repeat far more often than paths.
@lru_cache(maxsize=65_536)
def _by_name(name: str) -> tuple[bool, bool]:
    return bool(_LOCK_FILE.fullmatch(name)), bool(_GENERATED_FILE.fullmatch(name))


@lru_cache(maxsize=65_536)
def _by_folder(folder: str) -> tuple[bool, bool]:
    return bool(_VENDORED_FOLDER.search(_NAMESPACE.sub("", folder))), bool(
        _GENERATED_FOLDER.search(folder)
    )
