"""Every failure as `{"error": message, "code": code}` with a fitting status."""

from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from earmark import errors

STATUS_OF_CODE = {
    errors.InputError.code: 422,
    errors.AudioError.code: 422,
    errors.EnrolmentError.code: 422,
    errors.LimitError.code: 413,
    errors.NotFoundError.code: 404,
    errors.CalibrationError.code: 409,
    errors.StoreError.code: 503,
    errors.ModelError.code: 503,
    "unauthorized": 401,
    "forbidden": 403,
    "foreign_host": 403,
    "foreign_origin": 403,
    "idle": 408,
    "unfinished": 409,
    "busy": 429,
    "abandoned": 499,  # which only the metrics see
    "internal": 500,
    "stopping": 503,
}
_HEADERS_OF_CODE = {"unauthorized": {"WWW-Authenticate": "Bearer"}, "busy": {"Retry-After": "1"}}


class Refused(HTTPException):
    """The service's own refusal. FastAPI lets only an HTTPException out of the parsing of a body."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(STATUS_OF_CODE[code], message)
        self.code = code

    def __str__(self) -> str:
        return self.detail


def body_of(error: errors.EarmarkError | Refused) -> dict[str, object]:
    body: dict[str, object] = {"error": str(error).encode(errors="replace").decode(), "code": error.code}
    refused = error.refused if isinstance(error, errors.EarmarkError) else ()
    return body | {"refused": [each.to_dict() for each in refused]} if refused else body


def response_to(error: errors.EarmarkError | Refused) -> JSONResponse:
    return JSONResponse(body_of(error), STATUS_OF_CODE.get(error.code, 422), _HEADERS_OF_CODE.get(error.code))


def explain_invalid(problems: list[dict]) -> errors.InputError:
    """Names the fields but never repeats their values, which may be audio."""
    causes = (f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg']}" for each in problems)
    return errors.InputError("; ".join(causes))


def handle_failures(app: FastAPI) -> None:
    @app.exception_handler(errors.EarmarkError)
    @app.exception_handler(Refused)
    async def known(request: Request, error: errors.EarmarkError | Refused) -> JSONResponse:
        return response_to(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return response_to(explain_invalid(list(error.errors())))

    @app.exception_handler(HTTPException)
    async def from_the_framework(request: Request, error: HTTPException) -> JSONResponse:
        body = {"error": error.detail, "code": HTTPStatus(error.status_code).name.lower()}
        return JSONResponse(body, error.status_code, error.headers)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> JSONResponse:
        return response_to(Refused("internal", "the service failed; its log says where"))
