"""The page's server: on loopback, behind a token, and for its own page alone."""

import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.serving import make_server

from ragpin.errors import UserError
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.layout import Project
from ragpin.report.html import page
from ragpin.review.queues import QUEUES, Decision, OutdatedError
from ragpin.review.session import Session

HOST = "127.0.0.1"
LARGEST_REQUEST = 20_000_000


def serve(
    project: Project, revision: str | None, port: int, announce: Callable[[str], None]
) -> None:
    """Pass the page's address to `announce`, and serve it until Ctrl-C."""
    session, token, turn = Session(project, revision), secrets.token_urlsafe(24), threading.Lock()
    session.runner.get().made(SNAPSHOT)  # bad input is reported before there is a page
    try:  # werkzeug would exit with 1 if it could not open the port itself
        listener = socket.create_server((HOST, port))
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise UserError(f"Port {port} cannot be used: {why}. Give another --port.") from None
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # or it logs each request
    app = _application(session, token, turn)
    with listener:  # the server takes a copy
        server = make_server(HOST, port, app, threaded=True, fd=listener.fileno())

    def warm_up() -> None:
        with turn:
            session.warm_up()

    announce(f"http://{HOST}:{server.port}/?token={token}")
    threading.Thread(target=warm_up, daemon=True).start()
    server.serve_forever()
    turn.acquire(timeout=5)  # after Ctrl-C, a decision that is being saved may finish


def _application(session: Session, token: str, turn: threading.Lock) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    nonce, queue = secrets.token_urlsafe(16), f"<any({', '.join(QUEUES)}):name>"

    def reply(work: Callable[[], object]) -> Response:
        try:
            with turn:
                result, status = work(), 200
        except (UserError, OSError, msgspec.DecodeError) as error:
            result = {"error": str(error), "outdated": isinstance(error, OutdatedError)}
            status = 409
        return Response(msgspec.json.encode(result), status, mimetype="application/json")

    @app.before_request
    def guard() -> None:
        """Another site can aim a browser at this port, or point its own name at this address."""
        port, host = request.environ["SERVER_PORT"], request.headers.get("Host")
        given = request.args.get("token") if request.path == "/" else request.headers.get("X-Token")
        if (
            host not in (f"{HOST}:{port}", f"localhost:{port}")
            or request.headers.get("Origin", f"http://{host}") != f"http://{host}"
            or not secrets.compare_digest((given or "").encode(), token.encode())
        ):
            abort(403)

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = (
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; "
            "connect-src 'self'; img-src data:; frame-ancestors 'none'"
        )
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    @app.get("/")
    def home() -> str:
        return page("review.html", Path(__file__).with_name("page"), nonce=nonce)

    @app.get(f"/api/{queue}")
    def listing(name: str) -> Response:
        return reply(lambda: session.listing(name))

    @app.post(f"/api/{queue}")
    def decide(name: str) -> Response:
        return reply(lambda: session.decide(name, msgspec.json.decode(request.data, type=Decision)))

    @app.post("/api/undo/<int:number>")
    def undo(number: int) -> Response:
        return reply(lambda: session.undo(number))

    @app.get("/api/search")
    def search() -> Response:
        return reply(lambda: session.search(request.args["query"]))

    @app.get("/api/document")
    def document() -> Response:
        start, end = (request.args.get(name, 0, int) for name in ("start", "end"))
        return reply(lambda: session.document(request.args["id"], start, end))

    return app
