"""The manual's nginx configuration, in real nginx, with a stand-in for the sign-on service."""

import os
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.private_site import (
    BOARD,
    KEYS,
    WIKI,
    make_folder,
    private_rows,
    public_rows,
    write_config,
)
from tests.support.serving import eventually, fetch, running

MANUAL = Path(__file__).parents[3] / "docs" / "access.md"
GROUPS = {"ann": "sales,staff", "bob": ""}
FORGED = {"X-Forwarded-User": "eve", "X-Forwarded-Groups": "board", "X_Forwarded_Groups": "board"}


class SignOn(BaseHTTPRequestHandler):
    """Answers as oauth2-proxy does with --set-xauthrequest."""

    def do_GET(self):
        user = self.headers.get("Cookie", "").removeprefix("session=")
        self.send_response(200 if self.path != "/oauth2/auth" else 202 if user in GROUPS else 401)
        self.send_header("X-Auth-Request-User", user)
        if GROUPS.get(user):
            self.send_header("X-Auth-Request-Groups", GROUPS[user])
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def nginx(folder, locations):
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "nginx is not installed; scripts/test installs it"
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;"
        + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        + f"server {{ listen {address};\n{locations} }} }}"
    )
    process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        eventually((folder / "nginx.pid").exists)  # written once it listens
        yield f"http://{address}"
    finally:
        process.terminate()
        process.wait()


def test_readers_behind_nginx(tmp_path):
    data = make_folder(tmp_path / "data", *public_rows(), *private_rows())
    write_config(data, "[proxy]\n")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), SignOn) as sign_on,
        running("serve", "--data", data) as server,
    ):
        threading.Thread(target=sign_on.serve_forever, args=[0.02], daemon=True).start()
        locations = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.S)[1]
        locations = locations.replace("http://127.0.0.1:8000", server.url)
        locations = locations.replace("127.0.0.1:4180", f"127.0.0.1:{sign_on.server_port}")
        with nginx(tmp_path, locations) as url:

            def found(path, headers):
                reply = fetch(f"{url}{path}", headers=headers, q="secretword OR secretplan")
                return {hit["id"] for hit in reply.json["hits"]}

            ann, bob = {"Cookie": "session=ann"}, {"Cookie": "session=bob"}
            assert fetch(url + "/", headers=FORGED).status == 403
            assert found("/api/search", ann) == found("/api/search", ann | FORGED) == {WIKI}
            assert found("/api/search", bob | FORGED) == found("/keyed/api/search", FORGED) == set()
            key = {"Authorization": f"Bearer {KEYS['board']}"}
            assert found("/keyed/api/search", key) == {WIKI, BOARD}
            assert "Signed in as <bdi>ann</bdi>" in fetch(url + "/", headers=ann).text
            assert fetch(url + "/status", headers=ann).status == 401
        sign_on.shutdown()
