"""Feishu's settings and set-up steps."""

import json

from pydantic import SecretStr

from bots.common.definition import PlatformDefinition, PlatformSettings
from relay.base import Text
from relay.base.setting_types import Secret


class FeishuSettings(PlatformSettings):
    app_id: str = ""
    """Of the [Feishu app](feishu.md)."""
    app_secret: Secret = SecretStr("")
    """Of the same app."""


def _scopes() -> Text:
    from bots.feishu.checkup import SCOPES  # With it comes the SDK.

    scopes = json.dumps({"scopes": {"tenant": SCOPES, "user": []}})
    return Text(
        f"Feishu's scopes, for Batch import under Permissions & Scopes:\n{scopes}",
        f"飞书所需的权限，可在「权限管理」里「批量导入」：\n{scopes}",
    )


DEFINITION = PlatformDefinition(
    title=Text("Feishu", "飞书"),
    settings=FeishuSettings,
    credentials=("app_id", "app_secret"),
    adapter="bots.feishu.adapter:FeishuAdapter",
    steps=Text(
        "1. At open.feishu.cn/app (Lark: open.larksuite.com/app), create a custom app and add the Bot feature.\n"
        "2. Import the scopes below.\n"
        "3. Under Version Management & Release, publish a version.\n"
        "4. The App ID and App Secret are under Credentials & Basic Info.",
        "1. 在 open.feishu.cn/app（Lark：open.larksuite.com/app）创建企业自建应用，并添加「机器人」能力。\n"
        "2. 导入下面的权限。\n"
        "3. 在「版本管理与发布」里发布一个版本。\n"
        "4. App ID 和 App Secret 在「凭证与基础信息」页。",
    ),
    openclaw_key="appId",
    permissions=_scopes,
    steps_once_connected=Text(
        "\nFeishu saves this only while sayonce is connected. Under Events & Callbacks, choose the persistent "
        "connection on both tabs. Add the event im.message.receive_v1 and the callback card.action.trigger. Then "
        "publish a new version of the app: until you do, the bot hears nothing.",
        "\n下面的设置只有在 sayonce 保持连接时才能保存。在「事件与回调」的两个页签里都选「长连接」，添加事件 "
        "im.message.receive_v1 和回调 card.action.trigger，然后发布一个新版本；不发布的话机器人收不到消息。",
    ),
    aliases={"飞书": {}, "飛書": {}, "lark": {"api_base": "https://open.larksuite.com"}},
)
