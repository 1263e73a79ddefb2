"""Run a study on a production web server."""

import errno
import gc
import json
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mien_io.errors import MienError
from study_server.config import Server

if TYPE_CHECKING:
    from multiprocessing.connection import _ConnectionBase as PipeEnd

    from stimuli.pairs.plan import PairModel

ModelLoader = Callable[[], "PairModel"]
THREADS = 32  # answers that wait together share one flush of the disk
MOST_CONNECTIONS = 4096
IN_USE = "it is in use"
RUNNING_NAME = ".running-at.json"


def address_of(settings: Server) -> str:
    """Where raters and the researcher reach the study."""
    host = {"0.0.0.0": socket.gethostname(), "::": socket.gethostname()}.get(settings.host)
    host = host or (f"[{settings.host}]" if ":" in settings.host else settings.host)
    return settings.public_url.rstrip("/") or f"http://{host}:{settings.port}"


def running_at(folder: Path) -> tuple[str | None, int | None]:
    """The host and port of the study's running server, which need not be study.toml's."""
    try:
        host, port = json.loads((folder / RUNNING_NAME).read_bytes())
    except (FileNotFoundError, ValueError):
        return None, None
    return host, port


def is_being_served(folder: Path) -> bool:
    """A server that was killed leaves its note behind, so the port is asked too."""
    host, port = running_at(folder)
    return bool(host and port and _is_listening(Server(host=host, port=port)))


def check_port(settings: Server) -> None:
    """Granian would share a busy port with another mien, and raters would meet either study."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
        # macOS and Windows allow that beside a program that listens on all addresses.
        reason = IN_USE if _is_listening(settings) else ""
    except OSError as error:
        reason = IN_USE if error.errno == errno.EADDRINUSE else str(error.strerror)
        reason = reason.partition(" (while")[0]
    if reason:
        raise MienError(
            f"Cannot listen on {settings.host}, port {settings.port}: {reason}. "
            "Choose another --port or --host, or stop the program that uses it."
        )


class _PolledEvent(threading.Event):
    """On Windows, Ctrl-C cannot end a wait that has no time limit."""

    def wait(self, timeout: float | None = None) -> bool:
        while timeout is None and not super().wait(0.1):
            pass
        return super().wait(timeout)


def run_server(
    folder: Path,
    settings: Server,
    load_model: ModelLoader | None = None,
    on_ready: Callable[[], None] = lambda: None,
) -> None:
    """Serve until interrupted. Each worker process calls `load_model`, so it must pickle."""
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels

    class QuietlyStopped(Granian):  # type: ignore[valid-type, misc]
        def startup(self, *arguments: Any) -> None:
            """Workers are born ignoring Ctrl-C, or one that was still loading would crash."""
            self.main_loop_interrupt = _PolledEvent()
            self.on_startup(partial(signal.signal, signal.SIGINT, signal.SIG_IGN))
            super().startup(*arguments)
            signal.signal(signal.SIGINT, self.signal_handler_interrupt)

    server = QuietlyStopped(
        "mien",
        address=settings.host,
        port=settings.port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=settings.processes,
        blocking_threads=THREADS,
        backlog=MOST_CONNECTIONS,
        respawn_failed_workers=True,
        workers_kill_timeout=1,  # browsers send again what was not acknowledged
        log_level=LogLevels.error,
    )
    news, to_parent = multiprocessing.Pipe(duplex=False)
    failures: list[Exception] = []

    def stop_for(failure: Exception) -> None:
        failures.append(failure)
        server.signal_handler_interrupt()

    threading.Thread(target=_watch, args=(news, settings, on_ready, stop_for), daemon=True).start()
    # Granian's own loader would put the current folder, with any analysis.py, first on the path.
    loader = partial(
        _start_worker, partial(_load_app, folder.resolve(), settings, load_model), to_parent
    )
    running = folder / RUNNING_NAME
    with suppress(OSError):  # a full disk must not keep the server from starting
        running.write_text(json.dumps([settings.host, settings.port]), encoding="ascii")
    try:
        server.serve(target_loader=loader, wrap_loader=False)
    finally:
        running.unlink(missing_ok=True)
    if failures:
        raise failures[0]


def _is_listening(settings: Server) -> bool:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    try:
        socket.create_connection((host, settings.port), timeout=0.2).close()
    except OSError:
        return False
    return True


def _watch(
    news: "PipeEnd",
    settings: Server,
    on_ready: Callable[[], None],
    on_failure: Callable[[Exception], None],
) -> None:
    with suppress(EOFError, BrokenPipeError):  # the server has stopped
        if (failure := news.recv()) is None:
            while not _is_listening(settings):
                time.sleep(0.05)
            on_ready()
        while failure is None:  # other workers, and any that replaces one that died
            failure = news.recv()
        on_failure(failure)


def _start_worker(load_app: Callable[[], Callable], to_parent: "PipeEnd") -> Callable:
    """Tell the parent that the app has loaded (None), or what the user must mend."""
    follow_parent()
    try:
        app = load_app()
    except (MienError, ModuleNotFoundError, OSError) as error:
        to_parent.send(error)
        threading.Event().wait()  # the parent ends this process; one that left would be respawned
    to_parent.send(None)
    return app


def _load_app(folder: Path, settings: Server, load_model: ModelLoader | None) -> Callable:
    from study_server import quality
    from study_server.app import create_app
    from study_server.folder import open_study

    quality.retest([1, 2, 3], [1, 3, 2])  # loads its libraries now, not while raters wait
    study = open_study(folder, serving=True)
    study.listen_at(settings.host, settings.port)
    app = create_app(study, load_model() if load_model else None)

    gc.freeze()  # or each full collection would walk all that was imported, while raters wait

    def buffered(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        """Granian sends a list in one step, and anything else through a slower stream."""
        body = app(environ, start_response)
        if environ["PATH_INFO"].startswith("/dashboard"):  # some of these stream their progress
            return body
        try:
            return list(body)
        finally:
            getattr(body, "close", lambda: None)()

    return buffered


def follow_parent() -> None:
    """Leave Ctrl-C to the parent process, and end when it ends, even if it was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
