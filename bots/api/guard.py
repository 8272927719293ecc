"""What every request goes through: its token, its size, its JSON, and a reason when it is refused."""

import hmac
import json
import logging
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from pydantic import BaseModel, ValidationError

from relay.base.errors import UNEXPECTED, UserError
from relay.base.text import Language, Text, listed

MAX_BODY_BYTES = 1024 * 1024

_NO_TOKEN = Text(
    "The token is missing or wrong. Send `Authorization: Bearer TOKEN`, with the token in sayonce's api-token file.",
    "缺少令牌或令牌不对。请发送 `Authorization: Bearer 令牌`，令牌在 sayonce 目录的 api-token 文件里。",
)
_TOO_LARGE = Text("The body is over the 1 MB limit.", "请求体超过了 1 MB 的上限。")
_NO_ROUTE = Text("There is no such route. docs/api.md lists them.", "没有这个接口，请查看 docs/api.md。")

log = logging.getLogger(__name__)
Body = TypeVar("Body", bound=BaseModel)
json_response = partial(web.json_response, dumps=partial(json.dumps, ensure_ascii=False))


class HttpError(UserError):
    def __init__(self, status: HTTPStatus, text: Text) -> None:
        super().__init__(text)
        self.status = status


def with_reasons(language: Language) -> Middleware:
    def refusal(status: int, reason: Text) -> web.Response:
        challenge = {"WWW-Authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else None
        return json_response({"error": reason[language]}, status=status, headers=challenge)

    @web.middleware
    async def explain(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except HttpError as refused:
            return refusal(refused.status, refused.text)
        except UserError as problem:
            return refusal(HTTPStatus.SERVICE_UNAVAILABLE, problem.text)
        except web.HTTPRequestEntityTooLarge as error:
            return refusal(error.status, _TOO_LARGE)
        except (web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
            return refusal(error.status, _NO_ROUTE)
        except Exception:
            log.exception("A request to the HTTP API failed")
            return refusal(HTTPStatus.INTERNAL_SERVER_ERROR, UNEXPECTED)

    return explain


def behind_token(token: Callable[[], str], *routes: web.RouteDef) -> web.Application:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        wanted, offered = token().encode(), given.strip().encode(errors="replace")
        if not (wanted and scheme.lower() == "bearer" and hmac.compare_digest(offered, wanted)):
            raise HttpError(HTTPStatus.UNAUTHORIZED, _NO_TOKEN)
        return await handler(request)

    app = web.Application(middlewares=[check])
    app.add_routes(routes)
    return app


async def body_of(request: web.Request, shape: type[Body]) -> Body:
    try:
        return shape.model_validate_json(await request.read())
    except ValidationError as error:
        raise _bad_request(error) from None
    except web.RequestPayloadError:
        unreadable = Text("The body is not encoded as its headers say.", "请求体的编码与请求头不符。")
        raise HttpError(HTTPStatus.BAD_REQUEST, unreadable) from None


def query_of(request: web.Request, shape: type[Body]) -> Body:
    try:
        return shape.model_validate(dict(request.query))
    except ValidationError as error:
        raise _bad_request(error) from None


def _bad_request(error: ValidationError) -> HttpError:
    """Never repeats a value, which may be a token."""
    faults = listed(f"{'.'.join(map(str, one['loc']))[:40] or 'body'}: {one['msg']}" for one in error.errors())
    return HttpError(HTTPStatus.BAD_REQUEST, Text(f"The request is wrong. {faults.en}.", f"请求有误。{faults.zh}。"))
