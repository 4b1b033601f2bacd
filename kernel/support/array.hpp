// A growable array for hot loops, which write through a raw pointer and then say how far they got.
#pragma once
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "support/memory.hpp"

namespace tokkit {

// Unlike std::vector it never fills new room, and a large one grows without being copied.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;
  Array(Array&& other) noexcept { swap(other); }
  Array& operator=(Array&& other) noexcept {
    swap(other);
    return *this;
  }

  // The end, with room for `count` more items after it. Follow with `end_at`.
  T* room(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]] {
      block_.grow(std::max({size_ + count, capacity_ * 2, std::size_t{64}}) * sizeof(T));
      capacity_ = block_.size() / sizeof(T);
    }
    return end();
  }
  void end_at(const T* end) { size_ = static_cast<std::size_t>(end - data()); }

  void push(T item) {
    *room(1) = item;
    ++size_;
  }
  void append(const T* items, std::size_t count) {
    if (count) std::memcpy(room(count), items, count * sizeof(T));
    size_ += count;
  }
  // New items are left as they are.
  void resize(std::size_t size) {
    if (size > size_) room(size - size_);
    size_ = size;
  }
  void clear() { size_ = 0; }
  // For when the items are no longer needed. Room of a usual size is kept for the next use.
  void release_if_huge() {
    if (capacity_ > kHugeBytes / sizeof(T)) [[unlikely]]
      *this = Array();
  }

  T* data() const { return static_cast<T*>(block_.data()); }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& back() const { return data()[size_ - 1]; }
  T& operator[](std::size_t at) const { return data()[at]; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  static constexpr std::size_t kHugeBytes = 16 << 20;

  void swap(Array& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  Block block_;
  std::size_t size_ = 0, capacity_ = 0;
};

}  // namespace tokkit
