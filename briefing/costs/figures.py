"""Formats tokens and money."""

from relay.agents.openclaw.usage import Usage
from relay.base import Text

_HALF_A_CENT = 0.005


def format_dollars(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= _HALF_A_CENT else "<$0.01"


def format_tokens(tokens: int) -> Text:
    english, chinese = (
        _scaled(tokens, {"B": 10**9, "M": 10**6, "K": 10**3}),
        _scaled(tokens, {" 亿": 10**8, " 万": 10**4}),
    )
    return Text(f"{english} tokens", f"{chinese} token")


def _scaled(number: int, units: dict[str, int]) -> str:
    name, size = next(((name, size) for name, size in units.items() if number >= size), ("", 1))
    return f"{number / size:.1f}".removesuffix(".0") + name


def format_cost(usage: Usage) -> Text:
    """The money, or else the tokens. OpenClaw says $0 for a model without a price, so that is never shown."""
    if not usage.dollars or (usage.unpriced_calls and usage.dollars < _HALF_A_CENT):
        return format_tokens(usage.tokens)
    amount = format_dollars(usage.dollars)
    return Text(f"at least {amount}", f"至少 {amount}") if usage.unpriced_calls else Text.verbatim(amount)


def format_usage(usage: Usage) -> Text:
    """The money and the tokens."""
    cost, tokens = format_cost(usage), format_tokens(usage.tokens)
    return tokens.then(Text(", no price", "，没有价格")) if cost == tokens else cost.then(tokens, " · ")
