"""The one way that mien calls a recruitment service."""

import http.client
import urllib.error
import urllib.request
from collections.abc import Mapping

from mien_io.errors import MienError
from study_server.study import Study

TIMEOUT_SECONDS = 30
LARGEST_REPLY = 20_000_000


class NoReply(MienError):
    """The request may or may not have been carried out."""


def call(
    study: Study, url: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
) -> tuple[int, bytes]:
    """The reply's status and body. It is a POST where there is a body, and is never retried."""
    if study.simulated:
        raise MienError(f"{study.folder} is a rehearsal, and calls no outside service.")
    request = urllib.request.Request(url, body)
    for name, value in (headers or {}).items():
        request.add_unredirected_header(name, value)  # a token must not follow a redirect
    try:
        try:
            reply = urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS)
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            return reply.status, reply.read(LARGEST_REPLY)
    except (OSError, http.client.HTTPException) as error:
        raise NoReply(
            f"No reply from {request.host} ({getattr(error, 'reason', error)}). "
            "It is safe to run the command again."
        ) from error
