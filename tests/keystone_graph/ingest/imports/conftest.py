import itertools

import pytest

from keystone_graph.ingest.git.git import Git
from keystone_graph.ingest.imports.link import link
from keystone_graph.ingest.repos.contents import scan_files
from tests.support.repos import Repo


@pytest.fixture
def graph_of(tmp_path):
    """Links real repositories, each given as a mapping of path to content."""
    numbers = itertools.count()

    def scanned(files):
        repo = Repo(tmp_path / str(next(numbers)))
        git = Git(repo.path)
        return scan_files(git, git.files(repo.commit("ada", files)))

    return lambda **repos: link({name: scanned(files) for name, files in repos.items()})


@pytest.fixture
def targets_of(graph_of):
    """For one file of the repository `app`: what each line imports, as `line repo:path`."""

    def targets(path, **repos):
        edges = [e for e in graph_of(**repos).edges if (e.repo, e.path) == ("app", path)]
        return [f"{e.line} {e.target_repo}:{e.target_path}" for e in edges]

    return targets
