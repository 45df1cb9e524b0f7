"""A stand-in for Confluence Cloud; see page_service.py."""

import html
import re
from urllib.parse import urlencode

from tests.support.page_service import USERS, PageService
from tests.support.service import TOKEN, Refusal, found, iso, only


class Confluence(PageService):
    routes = (
        ("GET /wiki/api/v2/spaces", "spaces"),
        ("GET /wiki/api/v2/pages", "pages"),
        (r"GET /wiki/api/v2/pages/(\d+)/versions", "versions"),
        (r"GET /wiki/api/v2/pages/(\d+)/(footer|inline)-comments", "comments"),
        (r"GET /wiki/api/v2/(?:footer|inline)-comments/(\d+)(\d{3})/children", "replies"),
        ("POST /wiki/api/v2/users-bulk", "users"),
        ("GET /wiki/rest/api/content/search", "search"),
        (r"GET /wiki/api/v2/pages/(\d+)/ancestors", "ancestors"),
        (r"GET /wiki/rest/api/content/(\d+)/restriction/byOperation/read", "restriction"),
    )
    scopes = (
        ("read:space:confluence", ["spaces"]),
        ("read:page:confluence", ["pages", "versions"]),
        ("read:comment:confluence", ["comments", "replies"]),
        ("read:user:confluence", ["users"]),
        ("read:content-details:confluence", ["search", "restriction"]),
        ("read:content.metadata:confluence", ["ancestors"]),
    )
    searches_ancestors = True  # the field is optional

    @property
    def env(self):
        return {"confluence_token": TOKEN, "confluence_api_url": self.url + self.prefix}

    def spaces(self, request):
        keys = [key for key in self.places if key in request.query["keys"].split(",")]
        return self._list(request, [{"id": self._space(key), "key": key} for key in keys], "keys")

    def pages(self, request):
        ids, wanted = request.query.get("id"), request.query.get("status", "current")
        pages = [
            {
                "id": str(one.number),
                "status": "current",
                "title": one.title,
                "spaceId": self._space(one.place),
                "authorId": _account(one.writers[0]),
                "version": _version(one, len(one.writers), one.writers[-1]),
                "body": _body(request, one.text, one.raw),
                "_links": {"webui": f"/spaces/{one.place}/pages/{one.number}"},
            }
            for one in self.live()
            if request.query.get("space-id") in (None, self._space(one.place))
            and (not ids or str(one.number) in ids.split(","))
            and wanted == "current"
            and one.type == "page"
        ]
        return self._list(request, pages, "id", "space-id", "status", "body-format")

    def versions(self, request, number):
        page = self._page(number)
        return self._list(request, [_version(page, *one) for one in enumerate(page.writers, 1)])

    def comments(self, request, number, kind):
        inline = kind == "inline"
        return self._comments(request, number, lambda one: not one.reply and one.inline == inline)

    def replies(self, request, number, index):
        return self._comments(request, number, lambda one: one.reply and index == "000")

    def users(self, request):
        only(request.body, "accountIds")
        if not 1 <= len(request.body["accountIds"]) <= 250:
            raise Refusal(400, "Between 1 and 250 accounts")
        results = [
            {"accountId": _account(user), "displayName": user.name, "email": user.email or ""}
            | {"accountType": "app" if user.bot else "atlassian"}
            for user in USERS
            if _account(user) in request.body["accountIds"]
        ]
        return {"results": results}

    def search(self, request):
        cql = re.fullmatch(r'space = "([^"]+)" and type not in \([a-z, ]+\)', request.query["cql"])
        if not cql:
            raise Refusal(400, "Could not parse cql")
        expand, results = request.query.get("expand", "").split(","), []
        for one in filter(lambda one: one.indexed, self.live(cql[1])):
            results.append(result := {"id": str(one.number), "type": one.type})
            if ":" not in one.type:  # an app's own type has no more than that
                result["restrictions"] = {"read": _read(one, expand, "restrictions.read.")}
                if "ancestors" in expand and self.searches_ancestors:
                    result["ancestors"] = _above(one)
        return self._list(request, results, "cql", "expand")

    def ancestors(self, request, number):
        only(request.query, "limit")
        return {"results": _above(self._page(number))}

    def restriction(self, request, number):
        only(request.query, "expand")
        page = found(one for one in [self._page(number)] if ":" not in one.type)
        return _read(page, request.query.get("expand", "").split(","))

    def _comments(self, request, number, wanted):
        page = self._page(number)
        comments = [
            {
                "id": f"{number}{index:03}",
                "version": _version(page, 1, one.by),
                "body": _body(request, one.text),
            }
            for index, one in enumerate(page.comments)
            if wanted(one)
        ]
        return self._list(request, comments, "body-format")

    def _list(self, request, items, *parameters):
        only(request.query, "cursor", "limit", *parameters)
        if int(request.query.get("limit", 25)) > 250:
            raise Refusal(400, "The limit is 250")
        results, cursor = self.slice(items, request.query.get("cursor"))
        if not cursor:
            return {"results": results, "_links": {}}
        query = urlencode(request.query | {"cursor": cursor})
        link = f"{request.path.removeprefix(self.prefix)}?{query}"
        return (
            200,
            {"results": results, "_links": {"next": link}},
            {"Link": f'<{link}>; rel="next"'},
        )

    def _page(self, number):
        return found(one for one in self.live() if one.number == int(number))

    def _space(self, key):
        return str(9000 + self.places.index(key))


def _account(user):
    return f"557058:{user.number}"


def _version(page, number, by):
    return {"number": number, "authorId": _account(by), "createdAt": iso(page.updated)}


def _body(request, text, raw=None):
    storage = {"representation": "storage", "value": raw or f"<p>{html.escape(text)}</p>"}
    return {"storage": storage} if request.query.get("body-format") == "storage" else {}


def _read(page, expand, path=""):
    held = {"user": [], "group": [{"name": "board"}] if page.restricted else []}
    shown = {
        kind: {"results": held[kind]} for kind in held if f"{path}restrictions.{kind}" in expand
    }
    return {"operation": "read", "restrictions": shown}


def _above(page):
    return [*_above(page.parent), {"id": str(page.parent.number)}] if page.parent else []
