"""Browser sessions. Each is a file in the store, so all workers and front ends see a sign-out.

The cookie is random and says nothing by itself. A signed cookie couldn't be withdrawn, and forging
one would be a way to try guesses at the token without being slowed.
"""

import hmac
import json
import re
import secrets
import time

from indexlib.storage import open_store
from indexlib.storage.store import DataFolder, refuse_newer

FOLDER = "sessions"
FORMAT_VERSION = 1
SESSION_SECONDS = 12 * 3600

_COOKIE = re.compile(r"([0-9]{10})\.[0-9a-f]{64}")  # when it expires, and the secret


class Sessions:
    """The methods block. `key` goes into the files' names, so a new key ends all sessions."""

    def __init__(self, data: DataFolder, key: bytes) -> None:
        self._data = data
        self._key = key

    def start(self, user: str) -> str:
        """Returns the value for the cookie."""
        store, now = open_store(self._data), int(time.time())
        for name in store.list(FOLDER):
            if name < f"{FOLDER}/{now}":
                store.delete(name)
        cookie = f"{now + SESSION_SECONDS}.{secrets.token_hex(32)}"
        record = {"format": FORMAT_VERSION, "user": user}
        store.write(self._file_of(cookie), [json.dumps(record).encode()])
        return cookie

    def user(self, cookie: str) -> str | None:
        """Who signed in, or None if the session is unknown, has expired or was ended."""
        parts = _COOKIE.fullmatch(cookie)
        if not parts or int(parts[1]) <= time.time():
            return None
        try:
            record = json.loads(open_store(self._data).read(self._file_of(cookie)))
        except (FileNotFoundError, ValueError):
            return None
        refuse_newer("a session", record["format"], FORMAT_VERSION)
        return str(record["user"])

    def end(self, cookie: str) -> None:
        if self.user(cookie):
            open_store(self._data).delete(self._file_of(cookie))

    def _file_of(self, cookie: str) -> str:
        """The name is a keyed hash, so listing the folder reveals no cookie."""
        digest = hmac.new(self._key, cookie.encode(), "sha256").hexdigest()
        return f"{FOLDER}/{cookie.partition('.')[0]}-{digest}.json"
