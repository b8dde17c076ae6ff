"""The pages that annotators see. None shows an answer or a file's name, which would be a hint of its own."""

from collections.abc import Mapping
from datetime import timedelta
from urllib.parse import urlsplit

from flask import Flask, Response, abort, g, redirect, render_template, request, send_file, session
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.exceptions import HTTPException

from simdiv.collecting import dealing
from simdiv.collecting.annotators import MAX_NAME_LENGTH, annotator_numbered, enter_by_name, log_in, needs_login
from simdiv.collecting.audio import Clip
from simdiv.collecting.plan import Plan
from simdiv.collecting.server import MAX_REQUEST_BYTES, is_loopback
from simdiv.collecting.store import Store
from simdiv.core.errors import InputError

_OPEN_TO_ALL = ("entrance", "enter", "static")
_CLIP = f"/clips/<int(max={2**31}):clip>"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_SIGNED_OUT = "This page is out of date, so nothing was saved. Reload it, and sign in if you are asked to."


def annotation_app(store: Store, clips: Mapping[int, Clip]) -> Flask:
    plan, with_codes = Plan.stored(store), needs_login(store)
    app = _guarded_app(store, with_codes)
    app.jinja_env.globals.update(
        plan=plan,
        clip_count=len(clips),
        with_codes=with_codes,
        fewest_words=dealing.FEWEST_WORDS,
        longest_sentence=dealing.MAX_SENTENCE_LENGTH,
        longest_name=MAX_NAME_LENGTH,
    )

    def page(name: str, **values: object) -> str:
        hints, done = dealing.hints_for(plan, g.annotator), dealing.answer_count(store, g.annotator)
        return render_template(name, hints=hints, done=done, **values)

    @app.get("/")
    def entrance() -> ResponseReturnValue:
        return page("instructions.html") if g.annotator else render_template("entrance.html")

    @app.post("/")
    def enter() -> ResponseReturnValue:
        name = request.form["name"]
        try:
            if with_codes:
                number = log_in(store, name, request.form.get("code", ""), plan.block)
            else:
                number = enter_by_name(store, name, plan.block, is_new="new" in request.form)
        except InputError as error:
            return render_template("entrance.html", problem=str(error), name=name), 400
        session.clear()  # with it goes the token of any page that the last person left open
        session["annotator"], session.permanent = number, True
        return redirect("/", 303)

    @app.post("/leave")
    def leave() -> ResponseReturnValue:
        session.clear()
        return redirect("/", 303)

    @app.get("/work")
    def work() -> str:
        clip = dealing.deal(store, plan, g.annotator)
        return page("finished.html") if clip is None else page("clip.html", clip=clip)

    @app.get(_CLIP)
    def audio(clip: int) -> Response:
        if clip not in clips or not dealing.was_dealt(store, g.annotator, clip) or not clips[clip].path.is_file():
            abort(404)
        return send_file(clips[clip].path, clips[clip].media_type, download_name="clip")

    @app.post(_CLIP)
    def answer(clip: int) -> ResponseReturnValue:
        dealing.answer(store, plan, g.annotator, clip, request.form["sentence"], request.form.getlist("tags"))
        return "", 204

    @app.post(f"{_CLIP}/skip")
    def skip(clip: int) -> ResponseReturnValue:
        dealing.skip(store, g.annotator, clip)
        return "", 204

    return app


def _guarded_app(store: Store, with_codes: bool) -> Flask:
    """Sessions, and the checks that come before every page."""
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=store.setting("session_key"),
        SESSION_COOKIE_NAME=f"simdiv-{store.setting('id')}",  # all ports of a host share their cookies
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,  # or a slow reply could sign someone in again after they have left
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        WTF_CSRF_TIME_LIMIT=None,  # a page may stay open overnight
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
    )
    CSRFProtect(app)

    @app.before_request
    def identify() -> ResponseReturnValue | None:
        # Another site's page can reach loopback through a name of its own, and a proxy can pass strangers on.
        if not with_codes and not is_loopback(urlsplit(f"//{request.host}").hostname or ""):
            abort(403, "Without logins, this page answers only under the name localhost.")
        g.annotator = annotator_numbered(store, session.get("annotator"))
        if g.annotator or request.endpoint in _OPEN_TO_ALL:
            return None
        return redirect("/", 303) if request.endpoint == "work" else abort(403, _SIGNED_OUT)

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(InputError)
    @app.errorhandler(HTTPException)
    def explain(error: InputError | HTTPException) -> ResponseReturnValue:
        problem, status = (str(error), 400) if isinstance(error, InputError) else (error.description, error.code or 400)
        problem = _SIGNED_OUT if isinstance(error, CSRFError) else problem
        if request.accept_mimetypes.best == "application/json":
            return {"problem": problem}, status
        return render_template("problem.html", problem=problem), status

    return app
