"""A downloader middleware that moves its process's wall clock by $CLOCK_STEP at each answer."""

import os
import time


class SteppingClock:
    def __init__(self):
        self._offset, real = 0.0, time.time
        time.time = lambda: real() + self._offset

    def process_response(self, request, response):
        self._offset += float(os.environ["CLOCK_STEP"])
        return response
