"""A stand-in for Notion; see page_service.py. A place is a database's id."""

from tests.support.page_service import USERS, PageService, uuid_of
from tests.support.service import TOKEN, Refusal, found, iso, only


class Notion(PageService):
    routes = (
        (r"GET /v1/databases/([\w-]+)", "database"),
        (r"POST /v1/data_sources/([\w-]+)/query", "query"),
        (r"GET /v1/pages/([\w-]+)/markdown", "markdown"),
        ("GET /v1/comments", "comments"),
        (r"GET /v1/users/([\w-]+)", "user"),
    )
    most_rows = 10_000  # of one query
    scopes = (("Read comments", ["comments"]), ("Read user information", ["user"]))
    lacking_status = 403

    @property
    def env(self):
        return {"notion_token": TOKEN, "notion_api_url": self.url}

    def authenticate(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            raise Refusal(401, "API token is invalid.")
        if request.headers["Notion-Version"] != "2026-03-11":
            raise Refusal(400, "Notion-Version header failed validation")

    def database(self, request, id):
        place = found(one for one in self.places if one == id.replace("-", ""))
        source = {"id": self._source(place), "name": "Table"}
        return {"object": "database", "id": id, "in_trash": False, "data_sources": [source]}

    def query(self, request, source):
        only(request.body, "sorts", "filter", "page_size", "start_cursor")
        if request.body.get("page_size", 100) > 100 or None in request.body.values():
            raise Refusal(400, "body failed validation")
        place = found(one for one in self.places if self._source(one) == source)
        since = request.body.get("filter", {}).get("created_time", {}).get("on_or_after", "")
        rows = [_row(one) for one in self.live(place) if iso(one.created) >= since]
        answer = self._list(rows[: self.most_rows], request.body.get("start_cursor"))
        is_cut = len(rows) > self.most_rows and "start_cursor" not in request.body
        return answer | {"request_status": {"type": "incomplete" if is_cut else "complete"}}

    def markdown(self, request, id):
        only(request.query, "include_transcript")
        page = self._page(id)
        whole = {"truncated": False, "unknown_block_ids": []}
        return {"object": "page_markdown", "id": id, "markdown": page.raw or page.text, **whole}

    def comments(self, request):
        only(request.query, "block_id", "start_cursor", "page_size")
        page = self._page(request.query["block_id"])
        comments = [
            {
                "object": "comment",
                "created_by": _mention(one.by),
                "created_time": iso(page.updated),
                "rich_text": _runs(one.text),
            }
            for one in page.comments
        ]
        return self._list(comments, request.query.get("start_cursor"))

    def user(self, request, id):
        user = found(one for one in USERS if uuid_of(one.number) == id)
        kind = {"bot": {}} if user.bot else {"person": {"email": user.email}}
        return _mention(user) | {"name": user.name, "type": next(iter(kind))} | kind

    def _list(self, items, cursor):
        results, cursor = self.slice(items, cursor)
        return {
            "object": "list",
            "results": results,
            "has_more": bool(cursor),
            "next_cursor": cursor,
        }

    def _page(self, id):
        return found(one for one in self.live() if uuid_of(one.number) == id)

    def _source(self, place):
        return uuid_of(9000 + self.places.index(place))


def _mention(user):
    return {"object": "user", "id": uuid_of(user.number)}


def _runs(text):
    return [{"type": "text", "text": {"content": text}, "plain_text": text, "href": None}]


def _row(page):
    return {
        "object": "page",
        "id": uuid_of(page.number),
        "url": f"https://www.notion.so/{uuid_of(page.number).replace('-', '')}",
        "in_trash": False,
        "created_time": iso(page.created),
        "last_edited_time": iso(page.updated),
        "created_by": _mention(page.writers[0]),
        "last_edited_by": _mention(page.writers[-1]),
        "properties": {"Name": {"id": "title", "type": "title", "title": _runs(page.title)}},
    }
