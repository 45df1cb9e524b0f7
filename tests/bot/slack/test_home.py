from bot.cards.card import call
from bot.cards.home import build_home
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.results import Named
from keystone_graph.tools.catalog.calls import call_tool
from keystone_graph.tools.treemap import Tile, Treemap
from tests.support.block_kit import check_options, check_view, pings


def pick(office, user, *people):
    options = [{"value": person} for person in people]
    office.do(office.slack.block_action(user, "home:leavers", selected_options=options))
    return office.home(user)


def test_picking_who_leaves_solves_the_wall_again_and_leads_to_a_plan(office, slack):
    office.open().do(slack.home_opened(office.pat))
    assert "matter most" in office.home(office.pat)
    assert "worse" not in office.home(office.pat)

    home = pick(office, office.pat, "ada")
    assert "If Ada Lovelace leaves: the largest gap is in shop:parser" in home
    assert "*shop* · 1 worse" in home
    assert "If Ada Lovelace and Ben Okafor leave" in pick(office, office.pat, "ada", "ben", "gone")

    pick(office, office.pat, "ada")
    assert not office.press(office.pat, "Start the handover").posts
    [plan] = office.form(office.pat).submit().posts
    assert plan["channel"] == slack.dm(office.pat).id
    assert "Messages tab" in office.home(office.pat)
    assert office.writes == 1

    for user in (office.pat, office.ann):
        office.do(slack.home_opened(user))
        assert "If Ada Lovelace leaves" not in office.home(user)
    plans = {
        user.name: office.home(user).partition("matter most")[0]
        for user in (office.pat, office.ann)
    }
    assert "Ada" in plans["pat"]
    assert "Ada" not in plans["ann"]


def test_the_picker_searches_names_logins_and_near_misses(office, slack):
    def search(text):
        answer = office.do(slack.block_suggestion(office.ann, "home:leavers", text)).ack.body
        check_options(answer)
        return [option["value"] for option in answer["options"]]

    office.open(limits={"questions_per_minute": 1})
    assert search("LOVE") == search("@ada") == search("lovelase") == ["ada"]
    assert search("lee sam") == ["sam1", "sam2"]
    assert (len(search("")), search("")[-1], search("zzz")) == (7, "olga", [])


def test_home_is_emptied_for_someone_who_lost_access(office, slack, clock):
    office.open().do(slack.home_opened(office.ann))
    office.ann.kind = "guest"
    clock.now += 61
    office.press(office.ann, "Keystones")
    assert "not open to guests" in office.home(office.ann)
    assert "Lovelace" not in office.home(office.ann)


def test_before_the_first_sync_home_says_what_to_do(office, slack):
    office.open(default_org="new").do(slack.home_opened(office.ann))
    assert "keystone sync" in office.home(office.ann)
    assert "what breaks" in office.command(office.ann, "help").text


def test_a_huge_wall_fits_and_says_what_it_left_out(world):
    overview, plans = (
        call_tool(Context(world, TERMINAL), call(one)) for one in ("overview", "list_plans")
    )
    tiles = [
        Tile(module=f"<!here>{n % 40}:m{n}", weight=1, status="healthy", after="orphaned")
        for n in range(4000)
    ]
    wall = Treemap(people=[Named(person="x" * 200, name="<!channel>" * 30)], tiles=tiles)
    view = build_home(overview, wall, None, plans, [*(f"org{n}" for n in range(150)), "acme"])
    check_view(view)
    assert pings(view) == []
    assert "30 more repositories not shown" in str(view)
    assert " +70" in str(view)


def test_a_press_that_fails_is_told_in_its_modal_and_home_stays(office):
    pick(office.open(), office.ann, "ada")
    assert not office.press(office.ann, "Start the handover").posts
    assert "for planners" in str(office.slack.modals[-1])
    assert "If Ada Lovelace leaves" in office.home(office.ann)
