// Splitters. Python twins: stages/splitters.py.
#pragma once
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "text/char_classes.hpp"
#include "text/finder.hpp"

namespace tokkit {

// Words travel in blocks: one virtual call serves many, and a long text needs no list of them all.
using Words = std::span<const Range>;
inline constexpr std::size_t kBlockWords = 256;

class WordSink {
 public:
  // At most kBlockWords, none empty. `text` lasts only for the call.
  virtual void take_words(Text text, Words words) = 0;

 protected:
  ~WordSink() = default;
};

// Immutable, so threads may share one.
class Splitter {
 public:
  virtual ~Splitter() = default;
  // Hands the parts of each word to `sink`, in order.
  virtual void split(Text text, Words words, WordSink& sink, Scratch& scratch) const = 0;
};

using SplitterPtr = std::shared_ptr<Splitter>;

// Gathers words into blocks. Call `flush` at the end.
class WordWriter {
 public:
  WordWriter(Text text, WordSink& sink, Pace& pace) : text_(text), sink_(sink), pace_(pace) {}

  // An empty word is dropped.
  void add(std::size_t begin, std::size_t end) {
    block_[count_] = {begin, end};
    count_ += begin < end;
    if (count_ == kBlockWords) [[unlikely]]
      flush();
  }

  // Room for `count` words, up to kBlockWords. Follow with `added`.
  Range* room(std::size_t count) {
    if (count_ + count >= kBlockWords) flush();
    return block_ + count_;
  }
  void added(std::size_t count) { count_ += count; }

  void flush() {
    if (!count_) return;
    pace_.step(block_[count_ - 1].end - block_[0].begin);
    sink_.take_words(text_, {block_, std::exchange(count_, 0)});
  }

 private:
  Text text_;
  WordSink& sink_;
  Pace& pace_;
  std::size_t count_ = 0;
  Range block_[kBlockWords];
};

// How the patterns of one family differ. engine/native/scanners.py has those of each pattern.
struct ScanOptions {
  bool single_digits;  // else up to three together
  bool contractions;   // 's, 'll and the like
  bool slashes;        // they go with the line ends after symbols
  bool last_spaces;    // those at the end of the text stay together, line ends or not
};

// `family` is "gpt2", "plain", "cased" or "deepseek". split/matchers.hpp has the order of `sets`.
SplitterPtr make_scanner(const std::string& family, const std::vector<CharSet>& sets,
                         ScanOptions options);

// Any splitters that look only at two neighbouring characters, fused. A character's class has a bit
// for each of up to four `sets`. Bit c of `dropped` drops class c, and bit c of `joins[b]` keeps
// class c in the word of a class b before it.
SplitterPtr make_class_splitter(const std::vector<CharSet>& sets, unsigned dropped,
                                const std::vector<unsigned>& joins);

// Bit 2 * previous + next of `joins` says whether the two stay together, where 1 is a delimiter.
SplitterPtr make_split(FinderPtr finder, unsigned joins, bool drops_delimiters, bool invert);

enum class Prefixed { kAlways, kFirst, kNever };
// With `keeps_runs`, no cut falls between two markers.
SplitterPtr make_metaspace(std::string marker, Prefixed prefixed, bool cuts, bool keeps_runs);
SplitterPtr make_fixed_length(std::size_t length);
SplitterPtr make_byte_level();

}  // namespace tokkit
