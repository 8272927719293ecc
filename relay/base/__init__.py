"""What every layer needs. The light, common names are imported from here; the rest from their own modules."""

from relay.base.address import API, HOOK, OPENCLAW, TERMINAL, WEB_CHAT, Chat
from relay.base.clock import Clock, system_clock
from relay.base.errors import UNEXPECTED, UsageError, UserError
from relay.base.locks import is_locked, locked
from relay.base.patterns import any_of, compiled
from relay.base.text import (
    Language,
    Text,
    counted,
    encodable,
    format_cause,
    format_causes,
    half_width,
    listed,
    shortened,
    utf16_length,
)
