// One table of an automaton, and the walk over it.
#pragma once
#include "split/automaton.hpp"
#include "support/simd.hpp"

namespace tokkit {

class Transitions {
 public:
  // Input i takes the column `columns[i]` of `table`. A column past its last leads to state 0.
  Transitions(const StateTable& table, const std::vector<std::size_t>& columns)
      : states_(table.size()) {
    for (const std::size_t column : columns) {
      for (const auto& row : table) {
        next_.push_back(column < row.size() ? row[column] : 0);
        if (next_.back() >= states_) throw std::invalid_argument("no such state");
      }
    }
  }

  // Writes the state after each input, and returns the last. kStep is -1 to walk to the left.
  //
  // Each look-up waits for the one before, so four parts are walked at once, three from a guessed
  // state. Each is then walked again from the true state until the two agree, which is mostly at
  // once, and at worst never: twice the work.
  template <int kStep>
  TOKKIT_NOINLINE State walk(const State* inputs, State* out, std::ptrdiff_t count,
                             std::size_t state) const {
    const State* const table = next_.data();
    const std::size_t stride = states_;
    const auto next = [&](std::size_t from, std::ptrdiff_t at) -> std::size_t {
      const State* column = table + inputs[kStep * at] * stride;
#ifdef __GNUC__
      asm("" : "+r"(column));  // or the addition is moved to after the wait
#endif
      return column[from];
    };
    const std::ptrdiff_t part = count < kLeastToShare ? 0 : count / 4;
    if (part) {
      std::size_t second = 0, third = 0, fourth = 0;
      for (std::ptrdiff_t at = 0; at < part; ++at) {
        state = next(state, at), second = next(second, at + part);
        third = next(third, at + 2 * part), fourth = next(fourth, at + 3 * part);
        out[kStep * at] = state, out[kStep * (at + part)] = second;
        out[kStep * (at + 2 * part)] = third, out[kStep * (at + 3 * part)] = fourth;
      }
      for (std::ptrdiff_t begin = part; begin < 4 * part; begin += part) {
        for (std::ptrdiff_t at = begin; at < begin + part; ++at) {
          state = next(state, at);
          if (std::exchange(out[kStep * at], state) == state && at >= begin + kAlwaysAgain) break;
        }
        state = out[kStep * (begin + part - 1)];
      }
    }
    for (std::ptrdiff_t at = 4 * part; at < count; ++at) out[kStep * at] = state = next(state, at);
    return static_cast<State>(state);
  }

 private:
  static constexpr std::ptrdiff_t kLeastToShare = 32;
  // Most guesses are put right by then, so the loop's length is easy to predict.
  static constexpr std::ptrdiff_t kAlwaysAgain = 3;

  std::size_t states_;
  std::vector<State> next_;  // [input][state]
};

}  // namespace tokkit
