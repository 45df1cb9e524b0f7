"""The site and the credentials that Confluence and Jira share."""

import base64
from urllib.parse import urlsplit

from pydantic import SecretStr

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.page_settings import PageCredentials
from keystone_graph.connectors.api import Api, checked_token
from keystone_graph.connectors.http import checked_url


def atlassian_site(credentials: PageCredentials) -> str:
    """People paste whichever page of the site they have open."""
    parts = urlsplit(checked_url(credentials.atlassian_url, "ATLASSIAN_URL"))
    return f"{parts.scheme}://{parts.netloc}"


def atlassian_api(
    service: str, credentials: PageCredentials, token: SecretStr | None, api_url: str | None
) -> Api:
    site, setting = atlassian_site(credentials), service.upper()
    if not credentials.atlassian_email:
        raise KeystoneError("Set ATLASSIAN_EMAIL to the address of the token's account.")
    pair = f"{credentials.atlassian_email}:{checked_token(token, f'{setting}_TOKEN')}"
    headers = {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    url = checked_url(api_url or site, f"{setting}_API_URL")
    return Api(service, url, f"{setting}_TOKEN (with ATLASSIAN_EMAIL)", headers)
