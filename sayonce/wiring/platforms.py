"""Builds the adapter for each platform that has credentials."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name

from bots.common.definition import PlatformSettings
from relay.base import Text
from relay.chat.adapter import Adapter, Misconfigured, Sender
from sayonce.config.settings import Settings, webhook_platform
from sayonce.registry import platforms


def all_builders(settings: Settings) -> dict[str, Callable[[], Sender]]:
    """The bots, and the send-only webhooks."""
    targets = settings.briefing.targets.values()
    webhook_platforms = filter(None, (webhook_platform(target.webhook.get_secret_value()) for target in targets))
    return {
        **adapter_builders(settings),
        **{platform: partial(_build_webhooks, platform, settings) for platform in webhook_platforms},
    }


def _build_webhooks(platform: str, settings: Settings) -> Sender:
    from bots.webhooks.feishu import FeishuWebhooks
    from bots.webhooks.hook import Hook
    from bots.webhooks.wecom import WeComWebhooks

    hooks = {
        name: Hook(target.webhook.get_secret_value(), target.secret.get_secret_value(), target.proxy)
        for name, target in settings.briefing.targets.items()
        if webhook_platform(target.webhook.get_secret_value()) == platform
    }
    return WeComWebhooks(hooks) if platform == WeComWebhooks.platform else FeishuWebhooks(hooks)


def adapter_builders(settings: Settings) -> dict[str, Callable[[], Adapter]]:
    return {
        platform: partial(build_adapter, platform, settings.platform(platform))
        for platform, definition in platforms().items()
        if any(settings.platform(platform).connection()[key] for key in definition.credentials)
    }


def build_adapter(platform: str, settings: PlatformSettings) -> Adapter:
    definition, connection = platforms()[platform], settings.connection()
    for key in definition.credentials:
        if not connection[key]:
            raise Misconfigured(
                Text(
                    f"`{platform}.{key}` is not set. Add it to config.toml, or run `sayonce init`.",
                    f"没有设置 `{platform}.{key}`。请写入 config.toml，或运行 `sayonce init`。",
                )
            )
    adapter: Adapter = resolve_name(definition.adapter)(**connection)
    return adapter
