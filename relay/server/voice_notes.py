"""Fetches a committed voice note from its platform and has it transcribed. The audio is only ever in memory."""

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from relay.base import Text, UserError
from relay.base.model import Endpoint
from relay.base.transcription import transcribe
from relay.chat.adapter import Sender, TryAgain, VoiceSource
from relay.commands.voice import MAX_VOICE_MEGABYTES, NO_ENDPOINT, TOO_LONG

_DOWNLOAD_ATTEMPTS = 4  # Few, because the chat's later replies wait behind this one.
_NOT_HEARD = Text(
    "That voice note was not taken. Send it again, or type it: /remember TEXT",
    "这条语音没有收下。请重发，或打字发「记住：内容」。",
)


async def transcript_of(handle: str, adapter: Sender, endpoint: Endpoint | None) -> str:
    """Raises UserError with the answer for the owner."""
    if not (endpoint and isinstance(adapter, VoiceSource)):
        raise UserError(NO_ENDPOINT)
    retrying = AsyncRetrying(
        retry=retry_if_exception_type(TryAgain),
        wait=wait_exponential(multiplier=0.5),
        stop=stop_after_attempt(_DOWNLOAD_ATTEMPTS),
        reraise=True,
    )
    try:
        audio: bytes = await retrying(adapter.download_voice, handle)
        if len(audio) <= MAX_VOICE_MEGABYTES * 10**6:  # Feishu does not state a size.
            return await transcribe(endpoint, audio)
    except UserError as failure:
        raise UserError(Text.lines([failure.text, _NOT_HEARD])) from None
    raise UserError(TOO_LONG)
