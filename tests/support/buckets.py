"""A real S3 server on loopback: SeaweedFS where `weed` is on the PATH, else moto's.

with s3_server(folder) as server:
    monkeypatch.setenv("FRESHDEX_STORE_URL", server.new_bucket())
"""

import itertools
import json
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

from pyarrow.fs import S3FileSystem

HOST = "127.0.0.1"
KEY, SECRET = "test-key", "test-secret"


class S3Server:
    def __init__(self, port):
        self._endpoint = f"{HOST}:{port}"
        self._numbers = itertools.count()
        self.files = S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region="us-east-1",
            scheme="http",
            endpoint_override=self._endpoint,
            allow_bucket_creation=True,
        )

    def url(self, path):
        options = f"endpoint_override={self._endpoint}&scheme=http&region=us-east-1"
        return f"s3://{KEY}:{SECRET}@{path}?{options}"

    def new_bucket(self):
        """The FRESHDEX_STORE_URL of an empty store, credentials included."""
        return self.url(f"freshdex/store-{next(self._numbers)}")


@contextmanager
def s3_server(folder):
    with ExitStack() as probes:
        sockets = [probes.enter_context(socket.create_server((HOST, 0))) for _ in range(8)]
        port, *others = [probe.getsockname()[1] for probe in sockets]
    moto = [sys.executable, "-m", "moto.server", "-H", HOST, "-p", str(port)]
    command = _seaweed(folder, port, others) if shutil.which("weed") else moto
    log = folder / "s3.log"
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            server = S3Server(port)
            _wait_until_writable(server, process, log)
            yield server
        finally:
            process.kill()


def _seaweed(folder, port, others):
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    listeners = [
        f"{role}.port{kind}" for role in ("master", "volume", "filer") for kind in ("", ".grpc")
    ]
    ports = zip([*listeners, "s3.port.grpc"], others, strict=True)
    return [
        *("weed", "server", f"-dir={folder}", f"-ip={HOST}", f"-ip.bind={HOST}"),
        *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=16"),
        *("-s3", f"-s3.port={port}", "-s3.port.iceberg=0", f"-s3.config={folder}/s3.json"),
        *(f"-{option}={number}" for option, number in ports),
    ]


def _wait_until_writable(server, process, log):
    deadline = time.monotonic() + 90
    while True:
        try:
            server.files.create_dir("freshdex")
            with server.files.open_output_stream("freshdex/ready") as file:
                file.write(b"yes" * 1000)
            return
        except OSError as error:
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the S3 server did not start:\n{log.read_text()}") from error
            time.sleep(0.1)
