"""A report or a summary as one web page, with no script and nothing to fetch."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.cards import report_words as words
from bot.cards.card import File
from bot.cards.markup import STATUS_WORDS
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, fold, listing, printable
from keystone_graph.reports.report import Report

_templates = Environment(
    loader=PackageLoader("bot.cards", "."),
    autoescape=True,  # so that no name can become markup
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"date": format_date, "counted": count, "listing": listing}
_templates.filters |= {"percent": "{:.0%}".format, "number": "{:,}".format}


def report_page(report: Report) -> File:
    title, day = f"Knowledge risk in {words.subject(report)}", report.trend[-1].day
    name = "-".join(["report", *re.findall("[a-z0-9]+", fold(report.scope or "")[:60]), str(day)])
    return web_page(
        "report_page.html", name, title, report=report, words=words, status_words=STATUS_WORDS
    )


def web_page(template: str, name: str, title: str, **values: object) -> File:
    page = _templates.get_template(template).render(title=title, **values)
    return File(f"{name}.html", printable(page).encode(), title)
