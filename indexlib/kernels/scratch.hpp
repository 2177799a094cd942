// Memory for what a kernel holds only while it runs. A search makes and drops dozens of cursors,
// which are too large for malloc's quick path.
#pragma once

#include <vector>

#include "bytes.hpp"

namespace freshdex {

// Hands out one block piece by piece, and starts again whenever all the pieces have come back.
class Arena {
 public:
  static Arena& of_this_thread() {
    static thread_local auto arena = std::make_unique<Arena>();
    return *arena;
  }

  void* allocate(size_t size) {
    size = (size + kAlignment - 1) / kAlignment * kAlignment;
    if (size >= sizeof bytes_ - used_) return ::operator new(size);
    ++pieces_;
    return bytes_ + std::exchange(used_, used_ + size);
  }

  void deallocate(void* piece) {
    if (std::uintptr_t(piece) - std::uintptr_t(bytes_) >= sizeof bytes_)
      return ::operator delete(piece);
    if (!--pieces_) used_ = 0;
  }

 private:
  static constexpr size_t kAlignment = 16;
  alignas(kAlignment) u8 bytes_[1 << 18];
  size_t used_ = 0, pieces_ = 0;
};

template <class T>
struct ArenaAllocator {
  using value_type = T;
  ArenaAllocator() = default;
  template <class Other>
  ArenaAllocator(ArenaAllocator<Other>) {}

  T* allocate(size_t count) {
    return static_cast<T*>(Arena::of_this_thread().allocate(count * sizeof(T)));
  }
  void deallocate(T* items, size_t) { Arena::of_this_thread().deallocate(items); }
  bool operator==(ArenaAllocator) const { return true; }
  bool operator!=(ArenaAllocator) const { return false; }
};

// It must end on the thread that made it.
template <class T>
using Scratch = std::vector<T, ArenaAllocator<T>>;

}  // namespace freshdex
