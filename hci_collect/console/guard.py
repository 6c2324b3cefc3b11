"""Lets in only the page that was opened with this start's token."""

import secrets
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from hci_collect.common.errors import UserError

HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
POLICY = (
    "default-src 'none'; img-src 'self' data: blob:; style-src 'unsafe-inline'; connect-src 'self'; "
    "frame-ancestors 'none'; script-src 'nonce-{}'"
)


def guard(token: str, nonce: str, port: int) -> Any:
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        is_ours = host in hosts and request.headers.get("Origin", f"http://{host}") == f"http://{host}"
        response: web.StreamResponse
        if not is_ours or not secrets.compare_digest(
            request.query.get("token", "").encode(errors="replace"), token.encode()
        ):
            response = web.Response(
                status=403, text="Open the whole address that hci-collect console printed."
            )
        else:
            try:
                response = await handler(request)
            except UserError as error:
                response = web.json_response({"error": str(error)}, status=400)
            except (KeyError, TypeError, ValueError, OSError) as error:
                response = web.json_response(
                    {"error": f"This request failed ({type(error).__name__}). Reload the page."}, status=400
                )
        response.headers.update(HEADERS | {"Content-Security-Policy": POLICY.format(nonce)})
        return response

    return check
