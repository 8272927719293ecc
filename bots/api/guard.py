"""The API's middleware and request parsing: token, size limit, validation and error responses."""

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

from relay.base import UNEXPECTED, Language, Text, UsageError, UserError, listed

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


def error_middleware(language: Language) -> Middleware:
    def error_response(status: int, reason: Text) -> web.Response:
        challenge = {"WWW-Authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else None
        return json_response({"error": reason[language]}, status=status, headers=challenge)

    @web.middleware
    async def handle_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except HttpError as error:
            return error_response(error.status, error.text)
        except UsageError as error:
            return error_response(HTTPStatus.BAD_REQUEST, error.text)
        except UserError as error:
            return error_response(HTTPStatus.SERVICE_UNAVAILABLE, error.text)
        except web.HTTPRequestEntityTooLarge as error:
            return error_response(error.status, _TOO_LARGE)
        except (web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
            return error_response(error.status, _NO_ROUTE)
        except Exception:
            log.exception("A request to the HTTP API failed")
            return error_response(HTTPStatus.INTERNAL_SERVER_ERROR, UNEXPECTED)

    return handle_errors


def token_protected_app(token: Callable[[], str], *routes: web.RouteDef) -> web.Application:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        expected, offered = token().encode(), given.strip().encode(errors="replace")
        if not (expected and scheme.lower() == "bearer" and hmac.compare_digest(offered, expected)):
            raise HttpError(HTTPStatus.UNAUTHORIZED, _NO_TOKEN)
        return await handler(request)

    app = web.Application(middlewares=[check])
    app.add_routes(routes)
    return app


async def parse_request(request: web.Request, schema: type[Body]) -> Body:
    """Validates a GET's query, or else the JSON body. An error never repeats a value, which may be a token."""
    try:
        if request.method in ("GET", "HEAD"):
            return schema.model_validate(dict(request.query))
        return schema.model_validate_json(await request.read())
    except ValidationError as error:
        faults = listed(f"{'.'.join(map(str, one['loc']))[:40] or 'body'}: {one['msg']}" for one in error.errors())
        reason = Text(f"The request is wrong. {faults.en}.", f"请求有误。{faults.zh}。")
    except web.RequestPayloadError:
        reason = Text("The body is not encoded as its headers say.", "请求体的编码与请求头不符。")
    raise HttpError(HTTPStatus.BAD_REQUEST, reason)
