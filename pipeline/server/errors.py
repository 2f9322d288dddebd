"""Refusals, and the two shapes in which they are sent."""

from starlette.responses import JSONResponse

from dialoom.core.errors import DialoomError

OPENAI_PREFIX = "/v1/"


class RefusalError(DialoomError):
    def __init__(self, status: int, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code = status, code


def refusal_response(path: str, refusal: RefusalError) -> JSONResponse:
    """OpenAI's error object under its paths, and elsewhere the one line that --jsonl gives."""
    headers = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
    if not path.startswith(OPENAI_PREFIX):
        return JSONResponse({"error": str(refusal)}, refusal.status, headers)
    kind = "invalid_request_error" if refusal.status < 500 else "server_error"
    error = {"message": str(refusal), "type": kind, "param": None, "code": refusal.code}
    return JSONResponse({"error": error}, refusal.status, headers)
