"""Logging that holds no credential, whichever library writes the line."""

import logging

from relay.secrets import MASK, masked
from sayonce.settings import Settings


class _Redacting(logging.Formatter):
    def __init__(self, secrets: list[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        line = super().format(record)
        for secret in self._secrets:
            line = line.replace(secret, MASK)
        return masked(line)


def start_logging(settings: Settings) -> None:
    known = (
        settings.telegram.token,
        settings.discord.token,
        settings.feishu.app_secret,
        settings.model.api_key,
        settings.model.fallback_api_key,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting([secret.get_secret_value() for secret in known if len(secret) >= 8]))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
