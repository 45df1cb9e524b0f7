"""Which models may be asked, in order, and the daily budget of tokens that all replicas share."""

from dataclasses import dataclass, field

from bot.app import KeystoneApp
from bot.settings import Settings, secret_value
from keystone_graph.base.dates import day_of
from keystone_graph.base.settings import DAY
from keystone_graph.db.keys import Keys

HOSTED = "https://api.anthropic.com"


@dataclass(frozen=True)
class Endpoint:
    role: str  # "primary" or "backup"
    model: str
    url: str
    key: str = field(repr=False)
    workspace: str | None = None  # which a key for a whole organisation must name


def configured_models(settings: Settings) -> list[Endpoint]:
    """Each has a key and a server of its own, so that no key goes to the other's server."""
    env, agent, models = settings.env, settings.config.agent, []
    if key := secret_value(env.anthropic_api_key):
        url, workspace = env.anthropic_base_url, env.anthropic_workspace_id
        models.append(Endpoint("primary", agent.model, url or HOSTED, key, workspace))
    key, url = secret_value(env.keystone_backup_api_key), env.keystone_backup_base_url
    if key or url:
        model, workspace = agent.backup_model, env.keystone_backup_workspace_id
        models.append(Endpoint("backup", model, url or HOSTED, key or "none", workspace))
    return models


class Budget:
    """A call's worst case is set aside before it is made, so calls at once cannot overspend."""

    def __init__(self, keystone: KeystoneApp) -> None:
        self._keys = Keys(keystone.database)
        self._limit = keystone.config.limits.daily_tokens
        self._key = f"tokens:{day_of(keystone.clock())}"

    def reserve(self, tokens: int) -> bool:
        return self._keys.add(self._key, tokens, 2 * DAY, self._limit) is not None

    def settle(self, reserved: int, used: int) -> None:
        self._keys.add(self._key, used - reserved, 2 * DAY)

    def spent(self) -> int:
        return int(self._keys.get(self._key) or 0)
