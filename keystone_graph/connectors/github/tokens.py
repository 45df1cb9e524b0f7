"""The token for a repository or its owner: the one given, or a GitHub App installation's."""

import time
from contextlib import closing
from pathlib import Path

from keystone_graph.base.dates import moment
from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.forges.credentials import Credentials
from keystone_graph.connectors.github.api import GitHubApi
from keystone_graph.connectors.http import NotFound

# A token that is handed to git must outlast the start of a clone.
_MARGIN_SECONDS = 600


class Tokens:
    def __init__(self, credentials: Credentials, timeout: float) -> None:
        self.credentials = credentials
        self.timeout = timeout
        self._issued: dict[str, tuple[str, float]] = {}

    def get(self, scope: str) -> str:
        """`scope` is `owner` or `owner/repo`."""
        if not self.credentials.is_app:
            return self._given()
        token, expires = self._issued.get(scope, ("", 0.0))
        if expires - time.time() < _MARGIN_SECONDS:
            token, _ = self._issued[scope] = self._issue(scope)
        return token

    def forget(self, scope: str) -> bool:
        """Whether there was an installation token, which a new one may now replace."""
        return self._issued.pop(scope, None) is not None

    def _given(self) -> str:
        token = (self.credentials.token or "").strip()
        if not token:
            raise KeystoneError(
                "GitHub needs credentials. Set GITHUB_TOKEN, "
                "or both GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY."
            )
        if not (token.isascii() and token.isprintable()) or " " in token:
            raise KeystoneError("GITHUB_TOKEN holds characters that no token has. Copy it again.")
        return token

    def _issue(self, scope: str) -> tuple[str, float]:
        signed = self._app_token()
        with closing(GitHubApi(self.credentials.api_url, self.timeout)) as app:
            for kind in ("repos",) if "/" in scope else ("orgs", "users"):
                try:
                    installation = app.send("GET", f"/{kind}/{scope}/installation", signed)
                except NotFound:
                    continue
                path = f"/app/installations/{installation['id']}/access_tokens"
                issued = app.send("POST", path, signed)
                return issued["token"], moment(issued["expires_at"])
        raise KeystoneError(
            f"The GitHub App is not installed on {scope}. Check the name, or install it there."
        )

    def _app_token(self) -> str:
        """GitHub takes one that lasts ten minutes at most, and advises a minute for clock drift."""
        import jwt

        key, now = str(self.credentials.private_key).strip(), int(time.time())
        claims = {"iss": str(self.credentials.app_id).strip(), "iat": now - 60, "exp": now + 540}
        try:
            pem = key if "-----BEGIN" in key else Path(key).expanduser().read_text("utf-8-sig")
            return jwt.encode(claims, pem.replace("\\n", "\n"), "RS256")
        except (jwt.PyJWTError, OSError, ValueError, TypeError, AttributeError, RuntimeError):
            raise KeystoneError(
                "GITHUB_APP_PRIVATE_KEY is not a private key. "
                "Give the text or the path of the App's .pem file."
            ) from None
