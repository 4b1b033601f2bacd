// What one thread reuses from text to text, so that it need not allocate.
#pragma once
#include <memory>
#include <vector>

#include "support/pace.hpp"
#include "text/text.hpp"

namespace tokkit {

// Lends objects in stack order: stages nest, and each holds its own while the next one runs.
template <class T>
class Lender {
 public:
  class Loan {
   public:
    explicit Loan(Lender& lender) : lender_(lender), item_(*lender.items_[lender.lent_++]) {}
    Loan(const Loan&) = delete;
    // What one stage needed for a huge word must not add to what the next one needs.
    ~Loan() { item_.release_if_huge(), --lender_.lent_; }
    T& operator*() const { return item_; }
    T* operator->() const { return &item_; }

   private:
    Lender& lender_;
    T& item_;
  };

  // The object may hold whatever its last user left.
  Loan borrow() {
    if (lent_ == items_.size()) [[unlikely]]
      items_.push_back(std::make_unique<T>());
    return Loan(*this);
  }

 private:
  std::vector<std::unique_ptr<T>> items_;
  std::size_t lent_ = 0;
};

struct Scratch {
  Lender<Buffer> buffers;
  Lender<Array<Range>> ranges;
  Lender<Array<std::uint16_t>> short_numbers;
  Lender<Array<std::uint32_t>> numbers;
  Lender<Array<std::uint64_t>> wide_numbers;
  Lender<Array<double>> scores;
  Pace pace;
};

}  // namespace tokkit
