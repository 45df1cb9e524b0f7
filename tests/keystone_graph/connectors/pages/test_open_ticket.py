from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from markdown_it import MarkdownIt

from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.connectors import api as transport
from keystone_graph.connectors.jira import writer as jira_writer
from keystone_graph.connectors.pages.services import open_ticket
from keystone_graph.ingest.pages import refresh_pages
from tests.support.page_sources import SERVICES, name_of, org_reading

CREATING = {"jira": "POST /rest/api/3/issue ", "linear": "issueCreate"}


@pytest.fixture(params=CREATING)
def service(request, monkeypatch):
    monkeypatch.setattr(transport, "sleep", lambda seconds: None)
    with SERVICES[request.param]() as started:
        yield started


@pytest.fixture
def org(service, tmp_path, clock):
    allowed, other = service.places
    places = {allowed: {"audience": "everyone", "write": True}, other: "everyone"}
    return org_reading(tmp_path, clock, [service], {name_of(service): places})


@pytest.fixture
def open_in(service, org):
    def run(key="acme:plan-1:task-1", title="Pair on billing", body="With Bo.", place=0):
        (chosen,) = (p for p in org.page_settings.places() if p.key == service.places[place])
        return open_ticket(chosen, org.page_credentials, key, title, body)

    return run


def test_one_ticket_for_each_key(service, open_in):
    url = open_in()
    assert url.endswith(f"/{service.places[0]}-101")
    service.documents[0].closed = True
    assert open_in(title="Reworded") == url
    assert open_in("acme:plan-1:task-2") != url
    assert len(service.documents) == 2
    assert not any("plan-1" in str(request) for request in service.requests)


def test_only_where_the_settings_allow(service, open_in):
    with pytest.raises(Refused, match="write = true"):
        open_in(place=1)
    assert service.requests == []


def test_a_lost_answer_opens_no_second_ticket(service, open_in):
    service.fail("lost", on=CREATING[name_of(service)])
    for _ in range(2):
        with suppress(KeystoneError):
            open_in()
    service.documents[0].indexed = True
    assert open_in().endswith("-101")
    assert len(service.documents) == 1


def test_presses_at_the_same_time_open_one_ticket(service, open_in):
    with ThreadPoolExecutor(4) as pool:
        for _ in range(4):
            pool.submit(open_in)
    service.documents[0].indexed = True
    assert open_in().endswith("-101")
    assert len(service.documents) == 1


def test_a_refusal_can_be_tried_again_at_once(service, open_in):
    service.fail(400, on=CREATING[name_of(service)])
    with pytest.raises(KeystoneError, match="Injected failure"):
        open_in()
    service.fail("throttle", on=CREATING[name_of(service)])
    assert open_in().endswith("-101")


@pytest.mark.parametrize("service", ["jira"], indirect=True)
def test_a_request_that_never_arrived_is_sent_once_search_has_caught_up(
    service, open_in, monkeypatch
):
    service.fail("drop", on=CREATING["jira"])
    for _ in range(2):
        with pytest.raises(KeystoneError, match="Try again in 10 minutes"):
            open_in()
    monkeypatch.setattr(jira_writer, "SEARCH_LAG_SECONDS", 0)
    assert open_in().endswith("-101")


def test_text_stays_text(service, open_in):
    lines = ["# @ada ![x](https://a.example/x.png)", "<b>[~accountid:1]</b> **now**"]
    open_in(title="Two\nlines " + "x" * 300, body="\n\n".join(lines))
    (made,) = service.documents
    assert made.title == ("Two lines " + "x" * 300)[:254] + "…"
    if name_of(service) == "jira":
        shown = [paragraph["content"] for paragraph in made.raw["content"]]
        assert shown == [[{"type": "text", "text": line}] for line in lines]
    else:
        runs = [run for token in MarkdownIt().parse(made.text) for run in token.children or ()]
        assert {run.type for run in runs} == {"text"}
        assert [run.content.replace("\u2060", "") for run in runs[:-1]] == lines


def test_a_plans_tickets_are_not_read_back(service, org, open_in):
    open_in()
    service.documents[0].indexed = True
    assert [(one.pages, one.error) for one in refresh_pages(org)] == [(0, None)] * 2
