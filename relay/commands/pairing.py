"""/pair, which makes the sender an owner, and the refusal that other non-owners get."""

from relay.base import Text
from relay.commands.command import Answer, Command, Request
from relay.messaging.chat_names import format_platform, name_and_id
from relay.messaging.owners import MAX_ATTEMPTS_PER_HOUR, Owners


def refuse(request: Request) -> Answer:
    """A stranger is told a few times an hour at most, so that nobody can make us flood a chat."""
    context, message = request.context, request.message
    if Owners(request.db, context.options).count_attempt(message, "refusal", context.now()) > MAX_ATTEMPTS_PER_HOUR:
        return None
    return request.reply(
        Text(
            "Only my owner can do that. If that is you, run `sayonce pair` where I am installed and send me "
            f"/pair CODE. Your id is {message.sender_id}.",
            "只有主人才能使用我。如果你就是，请在安装我的机器上运行 `sayonce pair`，再发给我：/pair 配对码。"
            f"你的 id 是 {message.sender_id}。",
        )
    )


def _pair(request: Request) -> Answer:
    context, message = request.context, request.message
    owners = Owners(request.db, context.options)
    if owners.includes(message):
        owners.pair(request.argument, message, context.now())  # Others may have seen the code, so spend it.
        return request.reply(Text("You are already paired.", "你已经配对过了。"))
    tries = owners.count_attempt(message, "pair", context.now())
    if tries > MAX_ATTEMPTS_PER_HOUR:
        locked_out = Text("Too many wrong codes. Try again in an hour.", "配对码错误次数太多，请一小时后再试。")
        return request.reply(locked_out) if tries == MAX_ATTEMPTS_PER_HOUR + 1 else None
    earlier_owners = owners.private_chats()
    if not owners.pair(request.argument, message, context.now()):
        return request.reply(
            Text(
                "That code is wrong, used or expired. `sayonce pair` prints a new one.",
                "配对码不对、已用过或已过期。运行 `sayonce pair` 可获取新的。",
            )
        )
    who, platform = name_and_id(message), format_platform(message.chat)
    news = Text(
        f"{who} has paired on {platform.en} and can now make rules.",
        f"{platform.zh} 用户 {who} 已配对，现在可以制定规则。",
    )
    context.notifier.tell(request.db, earlier_owners, f"paired:{message.chat}:{message.id}", request.reply(news))
    return request.reply(
        Text(
            "✓ Paired. Give a rule with /remember TEXT, and send /brief here wherever you want the morning briefing.",
            "✓ 配对成功。发「记住：内容」添加规则；想在哪里收每日简报，就在那里对我说「简报 这里」。",
        )
    )


PAIR = Command(
    "pair",
    ("配对", "配對"),
    Text("CODE", "配对码"),
    Text("Become an owner", "成为主人"),
    _pair,
    bare=r"[0-9a-z]{5}[ -]?[0-9a-z]{5}",
    for_strangers=True,
)
