// Counts the words of a stream of texts on several threads. Python twin: _count_in_python.
#pragma once
#include <atomic>
#include <span>
#include <vector>

#include "encode/pipeline.hpp"
#include "train/word_tally.hpp"

namespace tokkit::train {

// Each thread counts a run of texts alone, and the results are added in order. So words keep the
// order in which they were first seen, and only one table grows with the corpus.
class WordCounter {
 public:
  // `pipeline` must outlive the counter.
  WordCounter(const Pipeline& pipeline, bool byte_level, std::size_t threads);
  WordCounter(const WordCounter&) = delete;

  // 1 if a stage calls Python.
  [[nodiscard]] std::size_t threads() const { return tallies_.size(); }
  // How many characters a call of `add` should bring.
  [[nodiscard]] std::size_t batch_characters() const;
  // `repeats` is empty, or says how often each text counts. Returns the texts' size in UTF-8,
  // repeats included.
  Count add(std::span<const Input> texts, std::span<const Count> repeats, const Poll& poll);
  // How many added tokens were cut out of the texts. They are not among the words.
  [[nodiscard]] Count added_tokens() const { return added_tokens_; }
  // Ends the counting.
  [[nodiscard]] WordTable take();

 private:
  const Pipeline& pipeline_;
  std::vector<WordTally> tallies_;  // the first holds the total
  std::atomic<Count> added_tokens_ = 0;
};

}  // namespace tokkit::train
