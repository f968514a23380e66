"""Reads a page as its visitor does."""

import html
import json
import re
from urllib.parse import urlencode

from django.utils.html import strip_tags

from dashboard.trends.rollups import rebuild_stale


def visit(client, path, /, **query):
    """The response, once the rollups have caught up."""
    rebuild_stale()
    response = client.get(path, query)
    assert response.status_code == 200, path
    return response


def text_of(response):
    body = re.sub(r"<script.*?</script>", "", response.text, flags=re.DOTALL)
    return " ".join(html.unescape(strip_tags(body)).split())


def links_of(response):
    return [html.unescape(href) for href in re.findall(r'<a [^>]*href="([^"]*)"', response.text)]


def charts_of(response):
    return [json.loads(spec) for spec in re.findall(r'<script type="application/json">(.*?)</script>', response.text)]


def rows_of(client, path, /, **query):
    """Every row of a list, through all of its pages."""
    path += "&" if "?" in path else "?"
    rows, number = [], 1
    while True:
        page = client.get(f"{path}{urlencode({**query, 'page': number})}").context["page"]
        rows += page.rows
        if not page.has_next:
            return rows
        number += 1
