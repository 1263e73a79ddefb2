"""The raters' HTTP interface, as a browser uses it."""

import http.client
import json
import secrets
from typing import Any

from mien_io.errors import MienError


class TurnedAway(MienError):
    def __init__(self, status: int, reason: str, message: str):
        super().__init__(f"The server answered {status}: {message}")
        self.status, self.reason = status, reason


class RaterClient:
    """One rater of a study on this computer."""

    def __init__(self, port: int, query: str = ""):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.query, self.visit, self.token = query, secrets.token_urlsafe(18), ""

    def consent(self) -> None:
        reply = self._post(f"/api/consent{self.query}", {"visit": self.visit})
        self.token = reply["url"].rpartition("/")[2]

    def advance(self, replies: dict[str, str] | None = None) -> dict[str, Any]:
        return self._post(f"/api/s/{self.token}/advance", {"replies": replies})

    def answer(self, answers: list[dict[str, Any]]) -> None:
        self._post(f"/api/s/{self.token}/answers", {"answers": answers})

    def picture(self, name: str) -> bytes:
        return self._send("GET", f"/api/s/{self.token}/pictures/{name}")

    def end_page(self) -> str:
        return self._send("GET", f"/s/{self.token}").decode()

    def _post(self, path: str, body: dict[str, Any]) -> Any:
        return json.loads(self._send("POST", path, json.dumps(body).encode()) or b"null")

    def _send(self, method: str, path: str, body: bytes | None = None) -> bytes:
        try:
            self.connection.request(method, path, body, {"Content-Type": "application/json"})
            reply = self.connection.getresponse()
            content = reply.read()
        except BaseException:  # on Ctrl-C too, or the server would wait for the rest
            self.connection.close()
            raise
        if reply.status >= 400:
            is_json = reply.getheader("Content-Type") == "application/json"
            problem = json.loads(content) if is_json else {"error": "problem", "message": path}
            raise TurnedAway(reply.status, problem["error"], problem["message"])
        return content
