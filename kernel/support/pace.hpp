// Lets a long loop be interrupted.
#pragma once
#include <cstddef>
#include <functional>
#include <utility>

namespace tokkit {

// Throws to stop the work, as when the user has pressed Ctrl-C.
using Poll = std::function<void()>;

// Calls its poll once in about every millisecond of work. One thread owns it.
class Pace {
 public:
  static constexpr std::size_t kStride = 1 << 16;

  Pace() = default;
  explicit Pace(Poll poll) : poll_(std::move(poll)) {}

  // `work` is roughly the number of bytes just handled.
  void step(std::size_t work) {
    if ((done_ += work) < kStride) [[likely]]
      return;
    done_ = 0;
    if (poll_) poll_();
  }

 private:
  Poll poll_;
  std::size_t done_ = 0;
};

}  // namespace tokkit
