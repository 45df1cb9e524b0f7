"""Tells bots and coding agents from people."""

import re

from keystone_graph.base.text import fold
from keystone_graph.ingest.git.message import Signature

# Matched whole, against the login if there is one and else against the name.
_KNOWN = re.compile(
    r"bors(?:-\w+)?|gpuci|gputester|dependabot(?:-preview| support)?|renovate|greenkeeper|mergify"
    r"|github[- ]actions?|github|web-flow|pre-commit-ci(?:-lite)?|jenkins|travis[- ]ci|codecov"
    r"|weblate|transifex|azure[- ]pipelines|coqbot(?:-app)?|ci|cargo audit|rustbot|pytorchmergebot"
    r"|(?:bitbucket|gitlab|gitea|forgejo)[- ](?:pipelines|ci|runner|actions)|gerrit code review"
    r"|.* build service(?: \(.*\))?|github-merge-queue"
)
# A tool's name among words that are no person's: Mend Renovate, Atlassian Bamboo, Jenkins CI.
_TOOL = re.compile(
    r"renovate|dependabot|bamboo|jenkins|teamcity|buildkite|circleci|zuul|concourse|crowdin|weblate"
    r"|transifex|lokalise|snyk|depfu|imgbot|goreleaser|fluxcd|argocd|copybara|semantic|release|ci"
)
_BESIDE_A_TOOL = re.compile(
    r"mend|whitesource|atlassian|jetbrains|hosted|self|github|gitlab|app|server|service|account"
    r"|user|builds?|builder|deploy|pipelines?|runner|system|please|auto|automated|cd"
)
# "bot" as a word of its own: Talbot and abbot are people.
_BOT_WORD = re.compile(r"\[bot\]|(?:^|[ _-])(?:ro)?bot(?:$|[ _-]\W|[ _-]account)|\bautomation\b")
_BOT_ADDRESS = re.compile(
    r".*\[bot\]@.*|(?:actions?|support)@github\.com|.*@bots\.bitbucket\.org"
    r"|(?:(?:project|group)_\d+_bot|service_account_)\w*@.*|.*@renovateapp\.com"
)

_AGENT = re.compile(
    r"(?:github )?copilot(?:-swe-agent|-pull-request-reviewer| autofix.*)?"
    r"|devin[- ]ai\b.*|(?:openai |chatgpt-)?codex(?:-connector)?|chatgpt|cursor ?(?:agent)?"
    r"|coderabbit(?:ai)?|google-labs-jules|google jules|aider(?: \(.*)?|openhands|opencode"
    r"|greptile(?:-apps)?|sourcery-ai|qodo-merge(?:-pro)?|amazon[- ]q(?:[- ]developer)?|windsurf"
    r"|gitlab[- ]?duo|duo developer|rovo ?dev|factory[- ]droid|(?:roo|kilo|augment) ?code"
    r"|gpt-engineer-app|lovable(?:-dev)?|sweep-ai|ellipsis-dev|cubic-dev-ai|codegen-sh|deepseek"
    r"|datadog-bits"
)
# A family of models, then a version or a tier: Gemini 3.1 Pro, GPT-5, Claude Opus.
_MODEL = re.compile(
    r"(?:(?:anthropic|google|openai|xai|meta)[ /-])?(?:"
    r"(?:claude|gemini|(?:chat)?gpt|codex|grok|qwen|deepseek|kimi|glm|llama|minimax|composer|opus"
    r"|sonnet|haiku|(?:mi|code|dev)stral)"
    r"(?:[ -][vkmr]?\d{1,2}\b|[ -]\do\b|\d\.\d|\d-coder|[ -](?:code[rx]?|cli|ai|opus|sonnet|haiku"
    r"|fable|mythos|pro|flash|assistant)\b))"
)
# Any product, then a tier after its version: Nimbus 2.5 Flash.
_NEW_MODEL = re.compile(r"[a-z]+[ -]v?\d+(?:\.\d+)?[ -](?:pro|flash|mini|turbo|coder|thinking)\b")
_CALLS_ITSELF_ONE = re.compile(
    r"\b(?:ai|llm|swe|code|coding)[ _-](?:agent|assistant|reviewer)\b|powered by ai|\w context\)"
)
# People are called so too, and it takes a second sign to make an agent of them.
_FIRST_NAME = re.compile(
    r"claude|devin|jules|gemini|cody|junie|kiro|amp|oz|cline|goose|droid|kimi|qwen|grok|warp|crush"
    r"|cascade|duo|manus|auggie"
)
_MAKERS = re.compile(
    r"(?:[\w-]+\.)*(?:(?:anthropic|openai|cursor|ampcode|augmentcode|deepseek|windsurf|replit)\.com"
    r"|(?:claude|cognition|devin|factory|opencode|mistral|moonshot|x|z|coderabbit)\.ai|aider\.chat"
    r"|(?:warp|all-hands|lovable|kiro|continue|v0)\.dev|cline\.bot)"
)
_AGENT_ADDRESS = re.compile(r"copilot@github\.com|junie@jetbrains\.com|gitlab-duo@.*")
_NOBODYS_MAILBOX = re.compile(r"(?:.*[._+-])?(?:no-?reply|bot|agent|assistant)|cursoragent")
_AGENT_SUFFIX = re.compile(r"(?:^|[ _-])agent$")
_RUNS_JOBS = re.compile(r"\b(?:build|ci|cd|deploy|release|jenkins|teamcity|bamboo|azure|test|sync)")
_WORD = re.compile(r"[^\W_]+")

JOB_CHANGES, JOB_PART = 50, 0.95
_HINTS_OF_A_JOB = ("skip", "auto", "(deps", "update ", "bump ")  # quicker than the pattern
_JOB_TITLE = re.compile(
    r"skip[ -]?ci\b|\[ci skip\]|^\[?auto(?:mat(?:ic|ed)|-?generated|-update)\b|\(deps(?:-dev)?\): "
    r"|^update (?:dependency|module) \S+ to v?\d|^bump \S+ from \S+ to ",
    re.IGNORECASE,
)


def is_bot(signature: Signature) -> bool:
    name, login = fold(signature.name), fold(signature.login)
    return bool(
        _KNOWN.fullmatch(login or name)
        or _is_named_after_a_tool(name or login)
        or _BOT_WORD.search(name)
        or (_BOT_WORD.search(login) and not _is_nickname(login, name))
        or _BOT_ADDRESS.fullmatch(fold(signature.email))
        or _is_named_after_its_job(name, fold(signature.email))
        or _is_called_agent(name, login, fold(signature.email))
        or is_coding_agent(signature)
    )


def is_a_jobs_title(title: str) -> bool:
    lowered = title.lower()
    return any(map(lowered.__contains__, _HINTS_OF_A_JOB)) and bool(_JOB_TITLE.search(title))


def is_a_job(changes: int, with_a_jobs_title: int) -> bool:
    """Whether all the changes of one author are what a scheduled job writes."""
    return changes >= JOB_CHANGES and changes - with_a_jobs_title <= int(changes * (1 - JOB_PART))


def _is_named_after_a_tool(name: str) -> bool:
    words = [word for word in _WORD.findall(name) if not _BESIDE_A_TOOL.fullmatch(word)]
    return bool(words) and all(map(_TOOL.fullmatch, words))


def _is_named_after_its_job(name: str, email: str) -> bool:
    """As `Acme Build <build@acme.com>` is."""
    mailbox = email.partition("@")[0]
    return mailbox in ("build", "builds", "ci", "deploy", "release") and name.endswith(
        f" {mailbox}"
    )


def is_coding_agent(signature: Signature) -> bool:
    """A bot that writes or reviews code, unlike one that bumps versions or merges."""
    name = fold(signature.name)
    login = fold(signature.login)
    email = fold(signature.email)
    is_app = "[bot]" in login + name
    name, login = name.removesuffix("[bot]").strip(), login.removesuffix("[bot]")
    handle = login or name
    # Under a person's login, a name is only what they chose to show.
    for called in {handle, name} if is_app else {handle}:
        if (
            _AGENT.fullmatch(called)
            or _CALLS_ITSELF_ONE.search(called)
            or ((_MODEL.match(called) or _NEW_MODEL.match(called)) and not _owns(name, login))
        ):
            return True
    mailbox, _, domain = email.partition("@")
    impersonal = _NOBODYS_MAILBOX.fullmatch(mailbox)
    if _FIRST_NAME.fullmatch(handle) and (is_app or impersonal):
        return True
    if handle == "claude" and (login or "." not in domain) and name in ("", handle):
        return True
    if _MAKERS.fullmatch(domain) and (impersonal or _is_product_mailbox(name, mailbox, domain)):
        return True
    return bool(_AGENT_ADDRESS.fullmatch(email)) or (
        _is_called_agent(name, login, email) and not _RUNS_JOBS.search(f"{handle} {mailbox}")
    )


def _owns(name: str, login: str) -> bool:
    """Whether a login that looks like a model, such as claude-3, has a person's name beside it."""
    return bool(login) and " " in name and not (_MODEL.match(name) or _NEW_MODEL.match(name))


def _is_product_mailbox(name: str, mailbox: str, domain: str) -> bool:
    """Amp writes from amp@ampcode.com. A Devin at devin@openai.com works there."""
    is_named_so = domain.startswith(mailbox) or (mailbox, domain) in (
        ("claude", "anthropic.com"),
        ("devin", "cognition.ai"),
    )
    return bool(_AGENT.fullmatch(mailbox)) or (is_named_so and name in ("", mailbox))


def _is_called_agent(name: str, login: str, email: str) -> bool:
    """`Oz <oz-agent@…>` is, having no name apart from that. `Sam Roy <secret-agent@…>` is not."""
    if "agent" not in name + login + email:
        return False
    mailbox = email.partition("@")[0]
    if any(_AGENT_SUFFIX.search(handle) for handle in (login, mailbox)):
        return set(_WORD.findall(name)) <= set(_WORD.findall(f"{login} {email}"))
    # Agent is a surname too, and its bearer's address is their own.
    return bool(_AGENT_SUFFIX.search(name)) and (
        " " not in name or mailbox in ("", "noreply", "no-reply", "bot")
    )


def _is_nickname(login: str, name: str) -> bool:
    """Jan Visser may call himself jan-bot. A bot's name is its whole login, or none of it."""
    words = name.split()
    return len(words) > 1 and login in (f"{words[0]}-bot", f"{words[0]}_bot")
