"""What sites show in place of their pages on a bad day. Each is an answer for `Site`."""

import uuid
from urllib.parse import quote

from tests.support.web import Answer, HangUp, page, prose, redirect, status

MENU = '<nav><a href="/">Home</a> <a href="/page/1">First</a></nav>'
LOGIN_FORM = (
    "<title>Acme</title><h1>Welcome</h1><form method=post><label>Name <input name=u></label>"
    "<input type=password name=p></form>"
)


def _challenge(asked):
    text = f"Checking your browser before you reach {asked.path}. Ray {uuid.uuid4().hex}"
    return page("One moment", text=text, head='<meta name="robots" content="noindex">')


def _paywall(asked):
    """Under the title that `tests.support.web.tree` gives the page."""
    title = f"page {asked.path.rpartition('/')[2] or 0}"
    return page(title, text="Please sign in to read this article.")


def _in_finnish(asked):
    text = f"Palaamme pian asiaan ja pahoittelemme häiriötä. Tunniste {uuid.uuid4().int}"
    return f"<title>Huoltokatko</title>{MENU}<main><p>{text}</p></main>"


WALLS = {
    "404": status(404),
    "410": status(410),
    "401": status(401),
    "403": status(403),
    "500": status(500),
    "204": Answer(status=204),
    "hang-up": HangUp(),
    "empty": Answer(""),
    "script shell": '<title>App</title><div id="app"></div><script src="/app.js"></script>',
    "maintenance": page("Maintenance", text="We will be back soon."),
    "foreign notice": _in_finnish,
    "default page": page("Welcome to the server", text="It works. Put your own files here."),
    "login form": LOGIN_FORM,
    "challenge": _challenge,
    "paywall": _paywall,
    "plain text": Answer("no healthy upstream", headers={"Content-Type": "text/plain"}),
    "302 to login": lambda asked: (
        LOGIN_FORM
        if asked.path.startswith("/login")
        else redirect(f"/login?next={quote(asked.path, safe='')}")
    ),
    "301 to a notice": lambda asked: (
        page("Huolto") if asked.path == "/huolto" else redirect("/huolto", 301)
    ),
    "302 to the front page": lambda asked: (
        page("Pian", text="Palaamme pian.") if asked.path == "/" else redirect("/")
    ),
    "meta refresh": lambda asked: (
        page("Huolto")
        if asked.path == "/huolto"
        else '<meta http-equiv="refresh" content="0; url=/huolto">'
    ),
    "index in front, 404 behind": lambda asked: (
        page("Index of /", "?C=N;O=D", text="Name Size") if asked.path[:2] in "/?" else status(404)
    ),
    "parked": lambda asked: page(
        "example.org", text=f"Related links: {prose('ads', 9)} {prose(uuid.uuid4(), 4)}"
    ),
    "notice in front, 404 behind": lambda asked: (
        page("Pian", text="Palaamme pian.") if asked.path == "/" else status(404)
    ),
}


def put_up(site, wall, but=("/robots.txt",)):
    """Show `wall` for all paths but these. Returns a function that takes it down again."""
    pages, otherwise = site.pages, site.otherwise
    site.pages = {path: pages.get(path, otherwise) for path in but}
    site.otherwise = wall

    def take_down():
        site.pages, site.otherwise = pages, otherwise

    return take_down
