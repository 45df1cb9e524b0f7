"""Where each forge looks for CODEOWNERS, and by whose rules a file is read."""

from keystone_graph.base.web_urls import GITEA, GITHUB, GITLAB
from keystone_graph.connectors.codeowners import gitea, gitlab, rules
from keystone_graph.connectors.codeowners.gitlab import Section

LOCATIONS = {
    GITHUB: (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
    GITLAB: ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"),
    GITEA: ("CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS", ".forgejo/CODEOWNERS"),
}
USUAL_LOCATION = {
    GITHUB: ".github/CODEOWNERS",
    GITLAB: ".gitlab/CODEOWNERS",
    GITEA: ".gitea/CODEOWNERS",
}


def sections_of(text: str, dialect: str) -> list[Section]:
    """Each has its say on a path. On GitHub the whole file is one, and on Gitea each line."""
    if dialect == GITHUB:
        return [Section(0, rules.parse(text))]
    return gitlab.parse_sections(text) if dialect == GITLAB else gitea.parse_sections(text)


def is_owner(text: str, dialect: str) -> bool:
    """Off GitHub, a login may have dots."""
    return bool((rules.OWNER if dialect == GITHUB else gitlab.OWNER).fullmatch(text))
