"""/forget F12: removes a fact that was heard wrongly or no longer holds."""

import re

from relay.base import Text, UserError, half_width, listed
from relay.chat.reply import Reply
from relay.commands.command import Request
from relay.store.facts import Fact, Facts

_ID = r"[fF] ?([0-9]{1,9})(?![0-9])"
FACT_IDS = rf"(?:{_ID}[\s,、.。]*+(?:和|and )?)+"


def forget_facts(request: Request) -> Reply | None:
    """None unless the argument is nothing but facts' ids."""
    argument, store = half_width(request.argument), Facts(request.db)
    if not re.fullmatch(FACT_IDS, argument):
        return None
    named = [_active_fact(store, number) for number in dict.fromkeys(map(int, re.findall(_ID, argument)))]
    store.end(fact.number for fact in named)
    ids = listed([fact.id for fact in named], len(named))
    # Even a fact from one group may not be for another.
    quoted = [Text.verbatim(f'{fact.id} "{fact.text}"') for fact in named if request.message.private]
    done = Text(
        f"✓ {ids.en} will not be recalled again. /undo does not bring a fact back; tell an agent again instead.",
        f"✓ 不会再回忆起 {ids.zh}。「撤销」不能恢复事实；如有需要，请再对 Agent 说一次。",
    )
    return request.reply(Text.lines([done, *quoted]))


def _active_fact(store: Facts, number: int) -> Fact:
    if not (found := store.where(number=number, active=True)):
        raise UserError(
            Text(
                f"There is no fact F{number}. /recall shows each fact with its id.",
                f"没有 F{number} 这条事实。发「回忆 关键词」可看到事实的编号。",
            )
        )
    return found[0]
