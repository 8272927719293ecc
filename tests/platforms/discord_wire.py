"""How Discord validates and shows a message body, written apart from the adapter's rendering."""

import re

from tests.platforms.base import Sent

SUPPRESS_EMBEDS = 4
MENTIONS = {"everyone": r"@everyone|@here", "users": r"<@!?\d+>", "roles": r"<@&\d+>"}
SYNTAX = re.compile(
    r"\\(?P<escaped>[^0-9A-Za-z\s])"
    r"""|(?P<link>https?://[^\s<]+[^<.,:;"')\]\s])"""
    r"|(?P<mark>\*\*|__|~~|\|\||[*_`])(?P<styled>(?:\\.|[^\\])+?)(?P=mark)"
    r"|\[(?P<masked>[^\]]+)\]\(https?://[^)]+\)"
    r"|<(?:@[!&]?|#|t:|a?:\w+:)\d+>"
    r"|^ *(?:#{1,3}|-#|>|>>>|[-*]|\d+\.) ",
    re.MULTILINE,
)


def rendered(markdown):
    def shown(token):
        inner = token["styled"] or token["masked"]
        return rendered(inner) if inner else token["escaped"] or token["link"] or ""

    return SYNTAX.sub(shown, markdown)


def _units(text):
    return len(text.encode("utf-16-le")) // 2


def _buttons(body):
    return [button for row in body.get("components", []) for button in row["components"]]


def _embed_texts(body):
    for embed in body.get("embeds", []):
        yield embed.get("title", ""), 256
        yield embed.get("description", ""), 4096
        for field in embed.get("fields", []):
            yield field["name"], 256
            yield field["value"], 1024


def is_valid(body):
    rows, buttons, embedded = body.get("components", []), _buttons(body), list(_embed_texts(body))
    return (
        _units(body.get("content", "")) <= 2000
        and len(body.get("nonce", "")) <= 25
        and len(body.get("embeds", [])) <= 10
        and all(_units(text) <= limit for text, limit in embedded)
        and sum(_units(text) for text, _ in embedded) <= 6000
        and len(rows) <= 5
        and all(1 <= len(row["components"]) <= 5 for row in rows)
        and all(1 <= _units(button["label"]) <= 80 and 1 <= len(button["custom_id"]) <= 100 for button in buttons)
        and len({button["custom_id"] for button in buttons}) == len(buttons)
    )


def is_valid_command(command):
    if command["type"] == 3:
        return 1 <= len(command["name"]) <= 32 and not command.get("description")
    return all(
        re.fullmatch(r"[-\w]{1,32}", part["name"]) and 1 <= len(part["description"]) <= 100
        for part in (command, *command.get("options", []))
    )


def as_sent(body, chat, topic):
    content = body.get("content", "")
    embedded = [] if body.get("flags", 0) & SUPPRESS_EMBEDS else [text for text, _ in _embed_texts(body)]
    allowed = body.get("allowed_mentions", {"parse": list(MENTIONS), "replied_user": True})
    named = any(re.search(MENTIONS[kind], content) for kind in allowed.get("parse", []))
    return Sent(
        chat=chat,
        topic=topic,
        text="\n".join(rendered(part) for part in (content, *embedded) if part),
        buttons={button["label"]: button["custom_id"] for button in _buttons(body)},
        pings=named or bool("message_reference" in body and allowed.get("replied_user")),
        raw=body,
    )
