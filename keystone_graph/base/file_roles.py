"""What a file is to its team, told from its path. A file of no known kind is source."""

import re
from functools import lru_cache
from typing import Literal

# config: manifests, build files and data. clutter: editor settings, wrappers, fonts, pictures.
FileRole = Literal["source", "script", "config", "prose", "clutter"]

_PACKAGE_MANIFEST = re.compile(
    r"package\.json|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(?:\.kts)?|pyproject\.toml|setup\.py"
    r"|composer\.json|mix\.exs|pubspec\.yaml|Package\.swift|build\.sbt|Chart\.yaml"
    r"|.+\.(?:(?:cs|fs|vb)proj|gemspec|cabal|tf)"
)
_BY_NAME: dict[FileRole, re.Pattern[str]] = {
    "clutter": re.compile(
        r"(?:gradlew|mvnw)(?:\.bat|\.cmd)?|py\.typed|\.(?!gitlab-ci|travis|drone).*"
        r"|(?:licen[sc]e|copying|notice|authors|contributors|codeowners|owners|maintainers)"
        r"(?:[-.](?:md|txt|rst|mit|apache|bsd|gpl|lesser|\d.*))?"
        r"|.+\.(?:png|jpe?g|gif|svg|ico|icns|webp|avif|bmp|tiff?|psd|pdf|woff2?|[ot]tf|eot|mp[34]"
        r"|wav|ogg|webm|mov|zip|gz|jar|bin|hex|vbt|iml|code-workspace|po|pot|mo|xlf|xliff|strings"
        r"|ai|eps|sketch|fig|xcf|drawio|excalidraw|snk|keystore|jks|dic|dll|exe|so|dylib|wasm|tgz)"
    ),
    "prose": re.compile(r"readme|changelog|changes|news|todo|.+\.(?:mdx?|markdown|rst|adoc|org)"),
    "config": re.compile(
        r"go\.(?:mod|work)|setup\.py|(?:nox|gulp|grunt)file\.\w+|_?_?version_?_?(?:\.py|\.rb)?"
        r"|(?:gnu)?makefile(?:\.\w+)?|(?:docker|container)file(?:\..+)?|(?:gem|rake|proc|just|pip"
        r"|pod)file|build(?:\.bazel)?|workspace|meson\.build|dune(?:-project)?|mix\.exs|manifest\.in"
        r"|package\.swift|(?:next|vite|vitest|jest|webpack|rollup|babel|eslint|prettier|tailwind"
        r"|postcss|playwright|karma|tsup|cypress|commitlint)[.\w-]*\.conf(?:ig)?[.\w]*\.[cm]?[jt]s"
        r"|.+\.(?:json[5cl]?|ya?ml|toml|ini|cfg|conf|properties|xml|plist|txt|csv|tsv|env|example"
        r"|gradle(?:\.kts)?|\w\wproj|sln|props|targets|gemspec|cabal|sbt|dockerfile|tfvars|resx"
        r"|slnx|nuspec|ruleset|runsettings|dotsettings|config|podspec|pbxproj|xcconfig|sample|dist"
        r"|wrap|webmanifest|snap|golden|ambr|api)"
        r"|(?:requirements|constraints)[\w.-]*\.in|versions?\.tf|config\.ru|proguard[\w-]*\.pro"
        r"|(?:flake|shell|default)\.nix"
        r"|(?:brew|danger|guard|vagrant)file|module-info\.java|(?:global)?assemblyinfo\.cs"
    ),
    "script": re.compile(r".+\.(?:sh|bash|zsh|ps1|bat|cmd|cake)|cake\.cs|magefile\.go"),
}
_CLUTTER_FOLDER = re.compile(
    r"(?:^|/)(?:\.(?!github|gitlab|circleci|buildkite|azure|ci/|ci$|forgejo|gitea|woodpecker)[^/]+"
    r"|gradle/wrapper|ISSUE_TEMPLATE|[^/]+\.xc(?:odeproj|workspace|assets)"
    r"|fonts?|webfonts|locales?|translations|po)(?:/|$)"
)
# Among an application's source, `database.config.ts` and `build.rs` are source too.
_TOOLING = re.compile(
    r"build\.rs|.+\.(?:config|setup)\.[cm]?[jt]s|(?:rollup|webpack|vitest|jest)\.[\w.-]+\.[cm]?[jt]s"
)
# What a framework's generator leaves behind: binstubs and error pages.
_SCAFFOLDING = re.compile(
    r"(?:^|/)(?:bin/(?:rails|rake|bundle|setup|dev|spring|yarn|rspec|rubocop|brakeman"
    r"|importmap|thrust|kamal|webpack(?:-dev-server)?|docker-entrypoint)|public/[45]\d\d[\w-]*\.html)$"
)
_SOURCE_FOLDER = re.compile(r"(?:^|/)(?:src|app|lib|source)(?:/|$)")
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:(?:tests?|__tests__|specs?|e2e|testdata|fixtures)(?:/|$)|test_)|\.Tests?(?:/|$)"
)
_TEST_NAME = re.compile(
    r"^(?:test_|conftest\.|tests?\.(?:rs|py)$)|(?:[._-](?:tests?|spec)|[a-z]Tests?)\.\w+$"
)
_SUPPORTING_FOLDER = re.compile(
    r"(?:^|/)(?:(?:[\w.-]+[._-])?(?:examples?|demos?|samples|playgrounds?|mocks|fakes|testutils?"
    r"|test[_-](?:utils?|helpers?|support)|__mocks__|mock|fake|fastlane|buildsrc|build[_-]?(?:logic"
    r"|tools|scripts)|cmake|xtask|storybook)|(?:examples?|(?:demo|sample)[_-]?apps?)(?:[._-][^/]*)?"
    r"|(?-i:\w+(?:Example|Demo|SampleApp)\w*)|(?:(?:db|alembic)[/_-]migrat\w+|[\w-]*migrations|alembic))"
    r"(?:/|$)|^(?:sample|build|dist|out|tools|tooling|hack|dev|devtools|git-?hooks)(?:/|$)",
    re.IGNORECASE,
)
_SCRIPTS_FOLDER = re.compile(r"(?:^|/)scripts?(?:/|$)")
_SUPPORTING_NAME = re.compile(
    r"(?:(?:mock|fake)[_-].*|.*[._-](?:mocks?|fakes?)|.*\.stories|mocks?|fakes?"
    r"|(?-i:(?:Mock|Fake)[A-Z]\w*))\.\w+|.*\.(?:cmake|mk|m4|bzl|am|ac|in|patch|diff)",
    re.IGNORECASE,
)
_GO_TEST_HELPERS = re.compile(r"(?:^|/)(?!(?:la|con|at|pro|back|speed)test)[a-z]{2,}test(?:/|$)")
_NAMESPACE = re.compile(r"(?<=/)(?:java|kotlin|scala)/.*|(?:^|(?<=/))(?:com|org)/.*")
_PROGRAM = re.compile(
    r".+\.(?:py|pyx|go|rs|[cm]?[jt]sx?|java|kt|scala|c|cc|cpp|cxx|h|hpp|cu|rb|php|cs|fs|swift|m|mm"
    r"|tf|lua|exs?|erl|hs|ml|dart|zig|pl|pm|r|jl|clj|vue|svelte|sol|sql)",
    re.IGNORECASE,
)


def role_of(path: str) -> FileRole:
    folder, _, name = path.rpartition("/")
    role = _role_by_name(name)
    # A package called "fonts" or "locale" can be real code.
    if _is_clutter_folder(folder) and not (is_program(name) and "/." not in f"/{folder}"):
        return "clutter"
    if folder.endswith(("bin", "public")) and _SCAFFOLDING.search(path):
        return "clutter"
    if role == "source" and _is_tooling(name) and not _SOURCE_FOLDER.search(folder):
        return "config"
    return role


def is_code(path: str) -> bool:
    """Source that is no test: what is worth asking about."""
    folder, _, name = path.rpartition("/")
    return role_of(path) in ("source", "script") and not (
        _is_test_folder(folder) or _is_test_name(name)
    )


def is_supporting(path: str) -> bool:
    """Code that is no part of the product: scripts, examples, fakes, migrations, a version."""
    folder, _, name = path.rpartition("/")
    return (
        _role_by_name(name) == "script"
        or "." not in name
        or (name.endswith(".go") and bool(_GO_TEST_HELPERS.search(folder)))
        or (name.lower().startswith("version.") and not folder.endswith("models"))
        or _is_supporting_folder(folder)
        or bool(_SUPPORTING_NAME.fullmatch(name))
    )


def without_namespace(folder: str) -> str:
    """com/example/app is a name, and no example."""
    return _NAMESPACE.sub("", folder)


def is_program(name: str) -> bool:
    """Source in a language that is known by its extension."""
    return _role_by_name(name) == "source" and bool(_PROGRAM.fullmatch(name))


def is_package_manifest(name: str) -> bool:
    """Whether a file of this name makes its folder a package, a service or a sub-project."""
    return bool(_PACKAGE_MANIFEST.fullmatch(name))


# Names and folders repeat far more often than paths.
@lru_cache(maxsize=65_536)
def _role_by_name(name: str) -> FileRole:
    lowered = name.lower()
    return next((role for role, rule in _BY_NAME.items() if rule.fullmatch(lowered)), "source")


@lru_cache(maxsize=65_536)
def _is_clutter_folder(folder: str) -> bool:
    return bool(_CLUTTER_FOLDER.search(folder))


@lru_cache(maxsize=65_536)
def _is_tooling(name: str) -> bool:
    return bool(_TOOLING.fullmatch(name))


@lru_cache(maxsize=65_536)
def _is_test_folder(folder: str) -> bool:
    return bool(_TEST_FOLDER.search(folder))


@lru_cache(maxsize=65_536)
def _is_test_name(name: str) -> bool:
    return bool(_TEST_NAME.search(name))


@lru_cache(maxsize=65_536)
def _is_supporting_folder(folder: str) -> bool:
    if _SCRIPTS_FOLDER.search(folder) and not _SOURCE_FOLDER.search(folder):
        return True
    return bool(_SUPPORTING_FOLDER.search(without_namespace(folder)))
