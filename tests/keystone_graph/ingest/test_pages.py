from functools import partial

import pytest

from keystone_graph.base.settings import DAY
from keystone_graph.connectors import api as transport
from keystone_graph.connectors.pages.records import MAX_CHARACTERS, Writer
from keystone_graph.ingest import pages as cache
from keystone_graph.ingest.pages import cached_pages, pages_revision, refresh_pages, source_health
from tests.support.page_service import ADA, BO, ROBOT, Comment, User, uuid_of
from tests.support.page_sources import SERVICES, SITE, name_of, org_reading
from tests.support.service import TOKEN

AS_ADA, AS_BO = Writer(ADA.name, ADA.email), Writer(BO.name, BO.email)


def only_in(*names):
    return pytest.mark.parametrize("service", names, indirect=True)


@pytest.fixture(params=SERVICES)
def service(request):
    with SERVICES[request.param]() as started:
        yield started


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(transport, "sleep", slept.append)
    return slept


@pytest.fixture
def make_org(service, tmp_path, clock):
    def make(places=None, **env):
        table = None if places is None else {name_of(service): places}
        return org_reading(tmp_path, clock, [service], table, **env)

    return make


@pytest.fixture
def org(make_org):
    return make_org()


@pytest.fixture
def add(service):
    return partial(service.add, service.places[0])


def synced(org):
    assert [one.error for one in refresh_pages(org) if one.error] == []
    return {page.title: page for page in cached_pages(org)}


def on_disk(org):
    return b"".join(path.read_bytes() for path in org.folder.glob("pages/*"))


def test_every_service_gives_the_same_record(service, org, add):
    said = [Comment("One."), Comment("Deployed.", ROBOT), Comment("Two.", ADA), Comment("Three.")]
    made = add("Retries", "Retry twice.", comments=said, assignee=BO)
    made.edit("Retry three times.")
    page = synced(org)["Retries"]
    assert page.text == "Retry three times.\n\nOne.\n\nTwo.\n\nThree."
    assert [one.writer for one in page.comments] == [AS_BO, AS_ADA, AS_BO]
    assert page.source == f"{type(service).__name__} {made.place}"
    assert (page.at, page.audience, page.cut) == (made.updated.timestamp(), ("everyone",), False)
    assert (
        page.url
        == {
            "confluence": f"{SITE}/wiki/spaces/ENG/pages/101",
            "notion": f"https://www.notion.so/{uuid_of(101).replace('-', '')}",
            "jira": f"{SITE}/browse/PAY-101",
            "linear": "https://linear.app/acme/issue/WEB-101",
        }[name_of(service)]
    )
    facts = (page.kind, page.key, page.open, page.assignee, page.writer, page.editors)
    if name_of(service) in ("jira", "linear"):
        assert facts == ("ticket", f"{made.place}-101", True, AS_BO, AS_ADA, (AS_BO,))
    else:
        assert facts == ("page", None, None, None, AS_BO, (AS_ADA,))


def test_all_of_a_named_place_is_read_and_nothing_else(service, org, add):
    for number in range(5):
        add(f"Page {number}")
    service.add(service.places[1], "Salaries", "Confidential.")
    assert sorted(synced(org)) == [f"Page {number}" for number in range(5)]
    assert not any("Salaries" in str(request.reply) for request in service.requests)


def test_only_what_changed_is_read_again(service, org, add):
    add("Kept", "Untouched words.")
    changed = add("Changed", "Before.")
    synced(org)
    revision = pages_revision(org)
    service.requests.clear()
    synced(org)
    assert pages_revision(org) == revision
    changed.edit("After.")
    assert {page.text for page in synced(org).values()} == {"Untouched words.", "After."}
    assert pages_revision(org) != revision
    assert not any("Untouched words" in str(request.reply) for request in service.requests)


def test_what_is_deleted_or_moved_away_leaves_the_disk(service, org, add):
    deleted, moved, _ = add("Deleted", "Quince."), add("Moved", "Medlar."), add("Kept", "Pear.")
    synced(org)
    assert b"Quince" in on_disk(org)
    deleted.deleted, moved.place = True, service.places[1]
    assert list(synced(org)) == ["Kept"]
    assert b"Quince" not in on_disk(org)
    assert b"Medlar" not in on_disk(org)


@only_in("jira")
def test_the_settings_hold_before_the_next_sync(org, make_org, add):
    add("Retries", "Quince.")
    synced(org)
    narrowed, without = make_org({"PAY": "planners"}), make_org({})
    assert [page.audience for page in cached_pages(narrowed)] == [("planners",)]
    assert pages_revision(narrowed) != pages_revision(org)
    assert (list(cached_pages(without)), pages_revision(without)) == ([], "")
    assert (refresh_pages(without), on_disk(org)) == ([], b"")


@only_in("jira")
def test_a_page_that_left_a_failing_source_has_its_new_audience(service, make_org, add, clock):
    org, ticket = make_org({"PAY": "everyone", "SEC": "planners"}), add("Breach")
    synced(org)
    ticket.place, clock.now = "SEC", clock.now + 60
    service.fail(403, on="/project/PAY")
    refresh_pages(org)
    assert [(page.source, page.audience) for page in cached_pages(org)] == [
        ("Jira SEC", ("planners",))
    ]


@pytest.mark.parametrize("fault", [500, 404, "drop", "html", "throttle"])
def test_a_list_that_breaks_off_deletes_nothing(service, org, add, clock, fault):
    for number in range(3):
        add(f"Page {number}")
    before, revision, then = synced(org), pages_revision(org), clock.now
    clock.now += 60
    service.fail(fault, 99, on="'at2'")
    (health,) = refresh_pages(org)
    assert (health.stale, health.read_at, health.pages) == (True, then, 3)
    assert health.error
    assert ({one.title: one for one in cached_pages(org)}, pages_revision(org)) == (
        before,
        revision,
    )
    service.recover()
    assert not refresh_pages(org)[0].stale


def test_a_wrong_token_is_named_and_deletes_nothing(service, org, make_org, add):
    add("Retries")
    synced(org)
    setting = next(name for name, value in service.env.items() if value == TOKEN)
    for token in ("expired", None, "two\nlines"):
        (health,) = refresh_pages(make_org(**{setting: token}))
        assert setting.upper() in health.error
        assert health.pages == 1


def test_throttling_is_waited_out(service, org, add, waits):
    add("Retries")
    service.fail("throttle", 2, after=1)
    assert list(synced(org)) == ["Retries"]
    assert len(waits) == 2
    assert waits == [7, 7] or name_of(service) == "linear"  # which names a time of day


def test_one_failing_source_stops_no_other(tmp_path, clock):
    with SERVICES["confluence"]() as confluence, SERVICES["jira"]() as jira:
        jira.add("PAY", "Retries")
        confluence.fail(503, 99)
        org = org_reading(tmp_path, clock, [confluence, jira])
        health = [(one.source, one.stale, one.pages) for one in refresh_pages(org)]
    assert health == [("Confluence ENG", True, 0), ("Jira PAY", False, 1)]
    clock.now += 3 * DAY
    assert source_health(org)[1].stale


@only_in("notion")
def test_an_interrupted_read_goes_on_where_it_stopped(service, org, add):
    add("First", "Quince.")
    add("Second")
    service.fail(500, 3, on="/markdown", after=1)
    assert refresh_pages(org)[0].pages == 1
    service.requests.clear()
    assert len(synced(org)) == 2
    assert not any("Quince" in str(request.reply) for request in service.requests)


@only_in("confluence")
def test_comments_that_change_no_version_arrive_in_turn(org, add, clock, monkeypatch):
    monkeypatch.setattr(cache, "REREADS", 1)
    made = [add("First"), add("Second")]
    synced(org)
    for one in made:
        one.comments += [Comment("Why?"), Comment("So.", reply=True), Comment("Hm.", inline=True)]
    clock.now += DAY
    assert [page.text for page in synced(org).values()] == ["Why?\n\nSo.\n\nHm.", ""]
    assert [len(page.comments) for page in synced(org).values()] == [3, 3]


@only_in("notion")
def test_a_second_edit_in_the_same_minute_is_not_missed(org, add, clock):
    made = add("Draft", "Half")
    clock.now = made.updated.timestamp() + 20
    synced(org)
    made.text = "Whole."
    assert synced(org)["Draft"].text == "Whole."


@only_in("confluence", "notion")
def test_the_comment_of_a_deleted_account_is_kept(org, add):
    add("Retries", comments=[Comment("It timed out.", User(99, "Gone", None))])
    (comment,) = synced(org)["Retries"].comments
    assert (comment.text, comment.writer) == ("It timed out.", None)


def test_text_is_cut_and_cleaned(org, add):
    add("Long", "word " * 12_000, comments=[Comment("Beyond the limit.")])
    add("Odd\x1b\n title", f"Ask ada@acme.example for ghp_{'a' * 36}\u202e.")
    pages = synced(org)
    assert (len(pages["Long"].text), pages["Long"].cut) == (MAX_CHARACTERS, True)
    assert pages["Odd title"].text == "Ask ada for [secret]."


@only_in("confluence", "jira")
def test_what_only_some_may_view_is_left_out(org, add):
    add("Open")
    board = add("Board")
    assert len(synced(org)) == 2
    board.restricted = True
    assert list(synced(org)) == ["Open"]


@only_in("confluence")
def test_a_restriction_holds_for_the_pages_below(org, add):
    add("Grandchild", parent=add("Child", parent=add("Board", restricted=True)))
    add("Guide", parent=add("Home"))
    assert sorted(synced(org)) == ["Guide", "Home"]


@only_in("jira")
def test_a_comment_for_one_role_is_left_out(org, add):
    hidden = [Comment("For admins.", restricted=True), Comment("For agents.", internal=True)]
    add("Few", comments=hidden)
    add("Many", comments=[*hidden, Comment("For all.")])
    assert [page.text for page in synced(org).values()] == ["", "For all."]


@only_in("jira")
def test_a_ticket_for_some_roles_is_left_out_with_its_subtasks(org, add):
    ticket, epic = add("Breach"), add("Audit", type="epic")
    add("Subtask", parent=ticket)
    add("Story", parent=epic)
    assert len(synced(org)) == 4
    ticket.roles = epic.roles = ["10002"]
    assert list(synced(org)) == ["Story"]


@only_in("jira")
def test_what_an_earlier_release_kept_goes_even_if_the_read_breaks_off(
    service, org, add, monkeypatch
):
    ticket = add("Outage", comments=[Comment("Quince.")])
    with monkeypatch.context() as earlier:
        earlier.setattr(cache, "PARSER_VERSION", 0)
        synced(org)
    ticket.comments[0].internal = True
    service.fail(403, on="bulkfetch")
    assert refresh_pages(org)[0].error
    assert b"Quince" not in on_disk(org)
    assert synced(org)["Outage"].text == ""


@only_in("confluence")
@pytest.mark.parametrize("searches_ancestors", [True, False])
def test_what_the_search_does_not_tell_is_asked_or_counted(service, org, add, searches_ancestors):
    service.searches_ancestors = searches_ancestors
    add("Below an app's row", parent=add("Diagram", type="ac:vendor:diagram"))
    add("New", indexed=False, parent=add("Folder", type="folder", indexed=False))
    add("New and closed", indexed=False, restricted=True)
    add("Old, in a closed folder", parent=add("HR", type="folder", indexed=False, restricted=True))
    assert list(synced(org)) == ["New"]
    ((says, _),) = source_health(org)[0].warnings()
    assert "has 1 page left out" in says


@only_in("confluence")
def test_people_and_statuses_stay_in_their_sentence(org, add):
    people = [f'<ac:link><ri:user ri:account-id="557058:{n}"/></ac:link>' for n in (2, 3, 99)]
    status = """<ac:structured-macro ac:name="status"><ac:parameter ac:name="colour">Red
    </ac:parameter><ac:parameter ac:name="title">BLOCKED</ac:parameter></ac:structured-macro>"""
    add("Keys", raw=f"<p>Ask {', '.join(people)} while it is {status}.</p>")
    assert synced(org)["Keys"].text == "Ask Bo Chen, Automation, someone while it is BLOCKED."


@only_in("notion")
def test_mentions_stay_and_text_from_another_page_goes(org, add):
    runbook = uuid_of(add("Runbook").number).replace("-", "")
    elsewhere = f"https://www.notion.so/{'f' * 32}"
    lines = [
        f'<mention-user url="user://{uuid_of(BO.number)}"/> and '
        '<mention-user url="x">Cy</mention-user>',
        f'<synced_block_reference url="{elsewhere}#1">',
        "\tSalaries.",
        "</synced_block_reference>",
        '<synced_block url="https://www.notion.so/own#2">',
        f'\tSee <mention-page url="https://www.notion.so/{runbook}"/>, '
        f'<mention-page url="{elsewhere}"/>',
        "</synced_block>",
        "<table_of_contents/>",
        'From <mention-date start="2024-03-01" startTime="09:00" end="2024-03-05"/>.',
    ]
    add("Keys", raw="\n".join(lines))
    assert synced(org)["Keys"].text.split("\n\n") == [
        "Bo Chen and Cy",
        f"See Runbook, {elsewhere}",
        "From 2024-03-01 09:00 to 2024-03-05.",
    ]


@only_in("confluence", "jira")
def test_a_token_with_scopes_goes_through_the_gateway(service, make_org, add):
    service.prefix = f"/ex/{name_of(service)}/cloud-id"
    for number in range(3):
        add(f"Page {number}")
    pages = synced(make_org(atlassian_url=f"{SITE}/wiki/home"))
    assert [page.url.startswith(SITE) and "home" not in page.url for page in pages.values()] == [
        True
    ] * 3


@only_in("jira", "linear")
def test_closed_tickets_are_read(org, add):
    add("Done", closed=True)
    assert synced(org)["Done"].open is False


@only_in("linear")
def test_a_tickets_pull_requests_are_in_its_text(org, add):
    add("Retries", "Twice.", links=["https://github.com/acme/shop/pull/7"])
    assert synced(org)["Retries"].text == "Twice.\n\nhttps://github.com/acme/shop/pull/7"


@only_in("notion")
def test_a_database_is_read_past_the_limit_of_one_query(service, org, add):
    service.most_rows = 3
    for number in range(7):
        add(f"Page {number}")
    assert len(synced(org)) == 7


@only_in("notion")
def test_an_integration_that_may_read_only_content(service, org, add):
    service.lacks = {"Read comments", "Read user information"}
    add("Retries", "Twice.", comments=[Comment("Why?")])
    page = synced(org)["Retries"]
    assert (page.text, page.writer) == ("Twice.", None)


@only_in("linear")
def test_a_damaged_cache_is_read_anew(org, add):
    add("Retries")
    before = synced(org)
    for path in org.folder.glob("pages/*"):
        path.write_bytes(path.read_bytes()[:9])
    assert (list(cached_pages(org)), source_health(org)[0].stale) == ([], True)
    assert synced(org) == before


@only_in("linear")
def test_an_address_with_a_password_is_refused(service, make_org):
    org = make_org(linear_api_url=service.url.replace("://", "://me:hunter2@"))
    assert refresh_pages(org)[0].error == (
        "Set LINEAR_API_URL to an https address with no password in it."
    )
    assert service.requests == []
