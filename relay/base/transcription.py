"""The client for an OpenAI-compatible /audio/transcriptions endpoint."""

import asyncio

from pydantic import BaseModel, ValidationError

from relay.base.errors import UserError
from relay.base.model_http import Endpoint, proxy_for
from relay.base.text import Text
from relay.base.tls import certificate_fault, client_context

TIMEOUT_SECONDS = 120.0
_MAX_BODY_BYTES = 256_000

_BAD_KEY = Text("Check transcription.api_key.", "请检查 transcription.api_key。")
_BAD_ADDRESS = Text(
    "Check that it is running, and transcription.base_url and transcription.name.",
    "请确认它在运行，并检查 transcription.base_url 和 transcription.name。",
)
_BAD_REQUEST = Text(
    "See its log, and check transcription.name and that it reads Ogg/Opus (whisper.cpp needs --convert).",
    "请查看它的日志，检查 transcription.name，并确认它能读 Ogg/Opus（whisper.cpp 需要 --convert）。",
)
_BUSY = Text("Check its quota, or try again later.", "请检查它的额度，或稍后再试。")
_SLOW = Text("Choose a smaller model, or send a shorter note.", "请换小一点的模型，或发短一点的语音。")
_ADVICE_BY_STATUS = {401: _BAD_KEY, 403: _BAD_KEY, 402: _BUSY, 429: _BUSY} | dict.fromkeys(
    (400, 415, 422, 500), _BAD_REQUEST
)


class _Transcript(BaseModel):
    text: str


async def transcribe(endpoint: Endpoint, audio: bytes) -> str:
    """The words in an Ogg/Opus recording. Raises UserError, which quotes neither the server nor its address."""
    import aiohttp  # Slow to import.

    form = aiohttp.FormData({"model": endpoint.name, "response_format": "json"})
    form.add_field("file", audio, filename="voice.ogg", content_type="audio/ogg")
    body = b""
    try:
        url = endpoint.url_of("audio/transcriptions")
        tls = client_context() if url.scheme == "https" else True
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            aiohttp.ClientSession(headers=endpoint.headers, proxy=proxy_for(url)) as http,
            http.post(url, data=form, allow_redirects=False, ssl=tls) as response,
        ):
            if response.status != 200:
                raise _failure(f"HTTP {response.status}", _ADVICE_BY_STATUS.get(response.status, _BAD_ADDRESS))
            async for chunk in response.content.iter_any():
                if len(body := body + chunk) > _MAX_BODY_BYTES:
                    break
        return _Transcript.model_validate_json(body).text
    except TimeoutError:
        late = Text(f"no answer within {TIMEOUT_SECONDS:g} s", f"{TIMEOUT_SECONDS:g} 秒内没有应答")
        raise _failure(late, _SLOW) from None
    except ValidationError:  # whisper.cpp reports a file that it cannot read under HTTP 200.
        advice = _BAD_REQUEST if b'"error"' in body else _BAD_ADDRESS
        raise _failure(Text("its answer is no transcript", "应答不是转写结果"), advice) from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise _failure(type(error).__name__, certificate_fault(error) or _BAD_ADDRESS) from None


def _failure(cause: Text | str, advice: Text) -> UserError:
    cause = Text.verbatim(cause) if isinstance(cause, str) else cause
    return UserError(
        Text(
            f"The transcription server failed ({cause.en}). {advice.en}", f"语音转写服务出错（{cause.zh}）。{advice.zh}"
        )
    )
