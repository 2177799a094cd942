// Releases the GIL around a query's kernel.
#pragma once

#include <Python.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace freshdex {

// A thread that finds the GIL taken goes to sleep, and waking it takes longer than a whole query.
// So one that comes back from a kernel first gives the last thread to come back a moment to reach
// its own next kernel. This only shortens waits: the GIL still decides who runs.
class KernelCall {
 public:
  KernelCall() : state_(PyEval_SaveThread()) { turn_ends_ = Clock::time_point(); }
  KernelCall(const KernelCall&) = delete;

  ~KernelCall() {
    for (Clock::time_point now = Clock::now(), limit = now + kTurn; now < limit;
         now = Clock::now()) {
      Clock::time_point ends = turn_ends_;
      if (ends <= now && turn_ends_.compare_exchange_strong(ends, now + kTurn)) break;
      std::this_thread::yield();
    }
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {  // Python is exiting, and ends its daemon threads by unwinding them
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::microseconds kTurn{200};
  static inline std::atomic<Clock::time_point> turn_ends_{};

  PyThreadState* state_;
};

}  // namespace freshdex
