"""A wiki behind a login form, with CSRF checks and sessions that a test can end."""

import html
import secrets
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, quote, urlsplit

from tests.support.web import Answer, Site, page, redirect, status

PASSWORD = "c0rrect horse&battery"


class Wiki(Site):
    """Serves `private` to whoever has logged in, and `pages` to all.

    `wall` is what a stranger gets: a status, "redirect", "form" or "notice". A session ends after
    `lifetime` answers. `secrets` has every cookie and token that was given out.
    """

    def __init__(self, wall="redirect", lifetime=10_000, method="post", count=6):
        super().__init__(otherwise=self._answer)
        self.wall, self.lifetime, self.method = wall, lifetime, method
        self.password = PASSWORD
        self.sessions, self.secrets = {}, []
        self.attempts = 0
        paths = [f"/wiki/{number}" for number in range(1, count)]
        self.private = {path: page(path) for path in paths} | {"/wiki/": page("Home", *paths)}

    def source(self, name, password="${WIKI_PASSWORD}", more=""):
        fields = f'{{ user = "robot", password = "{password}" }}'
        return (
            f'[[source]]\nname = "{name}"\nseeds = ["{self.url("/wiki/")}"]\n{more}\n'
            f'login = {{ url = "{self.url("/login")}", fields = {fields} }}\n'
        )

    def new_secret(self):
        self.secrets.append(secrets.token_hex(12))
        return self.secrets[-1]

    def start_session(self, location="/wiki/"):
        self.sessions[session := self.new_secret()] = self.lifetime
        return redirect(location, Set_Cookie=f"session={session}; Path=/; HttpOnly")

    def _answer(self, asked):
        url, cookies = urlsplit(asked.path), cookies_of(asked)
        if url.path == "/login":
            return self._form()
        if url.path == "/session":
            return self._log_in(asked, dict(parse_qsl(asked.body.decode() or url.query)))
        if url.path not in self.private:
            return status(404)
        if self.sessions.get(cookies.get("session"), 0) > 0:
            self.sessions[cookies["session"]] -= 1
            return self.private[url.path]
        if self.wall == "redirect":
            return redirect(f"/login?next={quote(asked.path)}")
        if self.wall == "notice":
            return page("Login required", "/login?returnto=here", text="Log in to view this page.")
        return self._form() if self.wall == "form" else status(self.wall)

    def _form(self):
        token = self.new_secret()
        markup = f"""<title>Wiki</title><form action="/search"><input name="q"></form>
            <form action="/session" method="{self.method}">
            <input type="hidden" name="csrf" value="{token}"><input name="user">
            <input type="password" name="password"><button name="go" value="1">Enter</button>"""
        return Answer(markup, headers={"Set-Cookie": f"csrf={token}; Path=/"})

    def _log_in(self, asked, fields):
        self.attempts += 1
        is_ours = asked.headers["Referer"].startswith(self.url()) and (
            self.method == "get" or asked.headers["Origin"] == self.origin
        )
        if not is_ours or fields.pop("csrf") != cookies_of(asked).get("csrf"):
            return status(403)
        if fields != {"user": "robot", "password": self.password, "go": "1"}:
            return self._form()
        return self.start_session(f"/wiki/?{urlsplit(asked.path).query}".rstrip("?"))


def cookies_of(asked):
    return {name: each.value for name, each in SimpleCookie(asked.headers["Cookie"] or "").items()}


def anchors(*links):
    """Links, each given as its target, its text and any more attributes."""
    return "".join(
        f'<a href="{html.escape(target)}" {" ".join(more)}>{text}</a>'
        for target, text, *more in links
    )
