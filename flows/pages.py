"""Links from Prefect's UI to reports. A link cannot send the UI's password, so it is signed with it."""

import hmac
import os
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

# In a sandbox, a page cannot read the password that the UI keeps in the browser.
_HEADERS = {
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads allow-modals",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def _signature(path: str, password: str) -> str:
    return hmac.new(password.encode(), os.fsencode(path), "sha256").hexdigest()


def link_to(page: Path) -> str:
    """Without a host, so that it works on another port and through a tunnel."""
    path = str(page.absolute())
    return f"/pages/{_signature(path, os.environ['PREFECT_API_AUTH_STRING'])}{quote(path)}"


def route(password: str) -> Route:
    def page(request: Request) -> Response:
        path, signature = f"/{request.path_params['path']}", request.path_params["signature"]
        if (
            hmac.compare_digest(signature.encode(), _signature(path, password).encode())
            and Path(path).is_file()
        ):
            return FileResponse(path, media_type="text/html", headers=_HEADERS)
        return PlainTextResponse("There is no such report. It was moved, or the password has changed.", 404)

    return Route("/pages/{signature}/{path:path}", page)
