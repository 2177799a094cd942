// Releases the GIL while a kernel runs.
#pragma once

#include <Python.h>

#include <chrono>
#include <thread>

namespace freshdex {

// Like nb::gil_scoped_release, but safe in a daemon thread. An exiting Python ends such a thread by
// unwinding it when it asks for the GIL, which in nanobind's destructor aborts the process. Here
// the thread sleeps until the process has ended, as it does by itself from Python 3.14 on.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;

  ~GilRelease() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

 private:
  PyThreadState* state_;
};

}  // namespace freshdex
