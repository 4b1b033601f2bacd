// Raw memory. On Linux a large block uses huge pages, as page faults would cost more than encoding.
#pragma once
#include <cstddef>
#include <utility>

namespace tokkit {

class Block {
 public:
  Block() = default;
  Block(Block&& other) noexcept { *this = std::move(other); }
  Block& operator=(Block&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Block();

  static Block zeroed(std::size_t size);
  // Makes the block at least `size` bytes long, keeping what it holds.
  void grow(std::size_t size);

  void* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace tokkit
