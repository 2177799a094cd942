"""A worker process: converts one file after another, within a time and a memory limit."""

import contextlib
import json
import os
import resource
import signal
import sys
from pkgutil import resolve_name

from pipelines.convert.formats import run_converter
from pipelines.convert.messages import dump_document, receive, send
from pipelines.convert.options import ConvertOptions
from pipelines.document import Selectors, Source


def main() -> None:
    requests = sys.stdin.buffer
    # Whatever a library prints must not end up among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    options = ConvertOptions(**json.loads(receive(requests)) | {"in_worker": True})
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS refuses the limit, and so does any system whose own limit is lower.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (options.memory_mb << 20,) * 2)
    # Unhandled, the alarm ends the process even inside native code, and with no parent left.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    with contextlib.suppress(EOFError):
        while True:
            function, url, headers, selectors = json.loads(receive(requests))
            source = Source(url, receive(requests), headers, selectors and Selectors(*selectors))
            resolve_name(function)  # loading the converter isn't the file's time
            signal.setitimer(signal.ITIMER_REAL, options.timeout)
            answer = dump_document(run_converter(function, source, options))
            signal.setitimer(signal.ITIMER_REAL, 0)
            send(answers, answer)


if __name__ == "__main__":
    main()
