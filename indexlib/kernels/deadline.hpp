// The deadline of the query that this thread is running; query/deadline.py sets it.
//
// Every loop whose length a query can choose calls `spend`, itself or by decoding a block. Past the
// deadline that throws OutOfTime, so that a half-made result is never returned or cached.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <exception>

namespace freshdex {

struct OutOfTime : std::exception {};

class Deadline {
 public:
  // Infinite `seconds` mean no deadline.
  void set(double seconds) {
    ends_at_ = std::isinf(seconds) ? seconds : now() + seconds;
    steps_left_ = kStepsBetweenChecks;
  }

  bool is_set() const { return ends_at_ != INFINITY; }
  double seconds_left() const { return is_set() ? ends_at_ - now() : INFINITY; }

  void spend(size_t steps) {
    if ((steps_left_ -= int64_t(steps)) < 0) check();
  }

 private:
  // Reading the clock costs a fraction of one step.
  static constexpr int64_t kStepsBetweenChecks = 64;

  static double now() {
    auto since_epoch = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(since_epoch).count();
  }

  __attribute__((noinline)) void check() {
    steps_left_ = is_set() ? kStepsBetweenChecks : INT64_MAX;
    if (seconds_left() <= 0) throw OutOfTime();
  }

  double ends_at_ = INFINITY;
  int64_t steps_left_ = 0;
};

inline thread_local Deadline deadline;

// A step is about the work of decoding one block of postings.
inline void spend(size_t steps = 1) { deadline.spend(steps); }

// While it lives, the deadline is a share of the time that was left.
class DeadlineShare {
 public:
  explicit DeadlineShare(double share) : whole_(deadline) {
    if (deadline.is_set()) deadline.set(share * deadline.seconds_left());
  }
  DeadlineShare(const DeadlineShare&) = delete;
  ~DeadlineShare() { deadline = whole_; }

 private:
  Deadline whole_;
};

}  // namespace freshdex
