#include "split/automaton.hpp"

#include <numeric>

#include "split/transitions.hpp"
#include "text/byte_masks.hpp"

namespace tokkit {
namespace {

// An ASCII character is its own input, which saves a look-up. Others come after kEdge, by symbol.
constexpr State kEdge = 0x80;  // the end of a word

struct Automaton {
  explicit Automaton(const AutomatonTables& tables)
      : symbols(symbols_of(tables)),
        backward(tables.backward, inputs(tables.backward.at(0).size())),
        forward(tables.forward, first_numbers(tables.backward.size())),
        starting(tables.starting),
        ending(tables.ending) {}

  static CharClasses symbols_of(const AutomatonTables& tables) {
    CharClasses symbols;
    for (std::size_t at = 0; at < tables.starts.size(); ++at) {
      const char32_t end = at + 1 < tables.starts.size() ? tables.starts[at + 1] : kCodePoints;
      if (tables.symbols.at(at) >= tables.backward.at(0).size() || end <= tables.starts[at]) {
        throw std::invalid_argument("bad alphabet");
      }
      symbols.add(tables.starts[at], end - 1, tables.symbols[at]);
    }
    return symbols;
  }

  static std::vector<std::size_t> first_numbers(std::size_t count) {
    std::vector<std::size_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  std::vector<std::size_t> inputs(std::size_t symbol_count) const {
    std::vector<std::size_t> columns(symbols.data(), symbols.data() + kEdge);
    columns.push_back(symbol_count);
    for (const std::size_t symbol : first_numbers(symbol_count)) columns.push_back(symbol);
    return columns;
  }

  CharClasses symbols;
  Transitions backward, forward;
  StateRange starting, ending;
};

// For text in which the sizes of characters are hard to predict. It reads four bytes.
char32_t char_without_branch(const Byte* at) {
  static constexpr Byte kLeadBits[] = {0x7F, 0, 0x1F, 0x0F, 0x07}, kUnused[] = {18, 0, 12, 6, 0};
  const int ones = std::countl_one(*at);
  const char32_t rest = (at[1] & 0x3F) << 12 | (at[2] & 0x3F) << 6 | (at[3] & 0x3F);
  return ((*at & kLeadBits[ones]) << 18 | rest) >> kUnused[ones];
}

// Takes a stretch of text at a time: many short words together, or a part of a long one.
template <class Masks>
class Search {
 public:
  Search(const Automaton& automaton, Text text, Array<Range>& spans, Scratch& scratch)
      : automaton_(automaton),
        text_(text),
        spans_(spans),
        scratch_(scratch),
        memory_(scratch.short_numbers.borrow()) {
    memory_->resize(3 * kRoom);
    inputs_ = memory_->data(), ahead_ = inputs_ + kRoom, offsets_ = ahead_ + kRoom;
  }

  // Appends the spans of the words. It calls `drain`, which may take them away, now and then.
  template <class Drain>
  void run(Words words, Drain drain) {
    for (auto word = words.begin(); word != words.end(); drain()) {
      if (word->end - word->begin > kStretch) {
        run_long(*word++, drain);
        continue;
      }
      for (begin(word->begin); word != words.end() && word->end - base_ <= kStretch; ++word) {
        read(*word);
        read_edge(word->end);
      }
      look_ahead(0);
      find_spans();
    }
  }

 private:
  static constexpr std::size_t kStretch = 4096;
  // With an edge for each word, and room to work on 64 at a time.
  static constexpr std::size_t kRoom = kStretch + kBlockWords + 96;

  // A first walk keeps only the state between stretches, so memory stays small.
  template <class Drain>
  void run_long(Range word, Drain drain) {
    const std::size_t count = (word.end - word.begin + kStretch - 1) / kStretch;
    const auto read_part = [&](std::size_t index) {
      const auto bound = [&](std::size_t at) {
        while (at < word.end && is_continuation(text_.data[at])) ++at;
        return std::min(at, word.end);
      };
      begin(bound(word.begin + index * kStretch));
      read({base_, bound(word.begin + (index + 1) * kStretch)});
      if (index + 1 == count) read_edge(word.end);
    };
    std::vector<State> after(count);
    for (std::size_t index = count - 1; index; --index) {
      read_part(index);
      after[index - 1] = look_ahead(after[index]);
    }
    for (std::size_t index = 0; index < count; ++index, drain()) {
      read_part(index);
      look_ahead(after[index]);
      find_spans();
    }
  }

  void begin(std::size_t base) { base_ = base, count_ = 0; }

  void read(Range range) {
    const Byte* const symbols = automaton_.symbols.data();
    State* __restrict inputs = inputs_ + count_, * __restrict offsets = offsets_ + count_;
    for (std::size_t at = range.begin, size; at < range.end; at += size) {
      const Byte* __restrict const bytes = text_.data + at;
      const State offset = static_cast<State>(at - base_);
      const Mask valid = low_bits(range.end - at);
      for (State i = 0; i < 64; ++i) inputs[i] = bytes[i], offsets[i] = offset + i;
      const Mask high = Masks::between(bytes, 0x80, 0xFF) & valid;
      const int ascii = std::countr_zero(high | ~valid);
      inputs += ascii, offsets += ascii;
      size = 64;
      if (!high) continue;
      // After a stray character, such as a curly quote, it is quicker to copy ASCII again.
      if (std::popcount(high) <= 9) size = ascii + 1;
      Mask leads = ~Masks::between(bytes, 0x80, 0xBF) & valid & low_bits(size) & ~low_bits(ascii);
      for (; leads; leads &= leads - 1) {
        const int index = std::countr_zero(leads);
        *inputs++ = kEdge + 1 + symbols[char_without_branch(bytes + index)];
        *offsets++ = static_cast<State>(offset + index);
      }
      if (size < 64) size = ascii + char_size(bytes[ascii]);
    }
    count_ = inputs - inputs_;
  }

  void read_edge(std::size_t at) {
    inputs_[count_] = kEdge;
    offsets_[count_++] = static_cast<State>(at - base_);
  }

  State look_ahead(State after) {
    scratch_.pace.step(count_);
    return automaton_.backward.walk<-1>(inputs_ + count_ - 1, ahead_ + count_ - 1, count_, after);
  }

  void find_spans() {
    State* const states = inputs_;
    state_ = automaton_.forward.walk<1>(ahead_, states, count_, state_);
    Range* const first = spans_.room(count_ + 10);
    first->begin = open_;
    Range *started = first + is_open_, *ended = first;
    for (std::size_t at = 0; at < count_; at += 64) {
      const Mask valid = low_bits(count_ - at);
      started = write<&Range::begin>(among(states + at, automaton_.starting) & valid, at, started);
      ended = write<&Range::end>(among(states + at, automaton_.ending) & valid, at, ended);
    }
    is_open_ = started != ended, open_ = ended->begin;
    spans_.end_at(ended);
  }

  static Mask among(const State* states, StateRange range) {
    Byte hits[64];
    const State size = range.second - range.first;
    for (int i = 0; i < 64; ++i) hits[i] = State(states[i] - range.first) < size;
    return Masks::between(hits, 1, 1);
  }

  // Eight at a time, past the last if need be: the loop's length is then easier to predict.
  template <std::size_t Range::* kSide>
  Range* write(Mask places, std::size_t at, Range* out) const {
    Range* const end = out + std::popcount(places);
    const State* const offsets = offsets_ + at;
    for (const std::size_t base = base_; out < end; out += 8) {
      for (int i = 0; i < 8; ++i, places &= places - 1) {
        out[i].*kSide = base + offsets[std::countr_zero(places)];
      }
    }
    return end;
  }

  const Automaton& automaton_;
  Text text_;
  Array<Range>& spans_;
  Scratch& scratch_;
  Lender<Array<State>>::Loan memory_;
  // For each character of the stretch. Offsets count from `base_`.
  State *inputs_, *ahead_, *offsets_;
  std::size_t base_ = 0, count_ = 0;
  // What one stretch leaves to the next: the forward state, and the start of an unfinished span.
  State state_ = 0;
  bool is_open_ = false;
  std::size_t open_ = 0;
};

class AutomatonFinder final : public Finder {
 public:
  explicit AutomatonFinder(const AutomatonTables& tables) : automaton_(tables) {}

  void find_all(Text text, const TakeMatches& take, Scratch& scratch) const override {
    const Range whole{0, text.size};
    const auto matches = scratch.ranges.borrow();
    matches->clear();
    with_masks([&]<class Masks>(Masks) {
      Search<Masks>(automaton_, text, *matches, scratch).run({&whole, 1}, [&] {
        take(*matches);
        matches->clear();
      });
    });
  }

 private:
  Automaton automaton_;
};

class AutomatonSplitter final : public Splitter {
 public:
  explicit AutomatonSplitter(const AutomatonTables& tables)
      : automaton_(tables), needed_(tables.needed) {}

  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    if (words.empty()) return;
    const auto spans = scratch.ranges.borrow();
    spans->clear();
    with_masks([&]<class Masks>(Masks) {
      if (!may_cut<Masks>(text.slice(words.front().begin, words.back().end))) {
        return sink.take_words(text, words);
      }
      Search<Masks>(automaton_, text, *spans, scratch).run(words, [&] {
        for (std::size_t at = 0; at < spans->size(); at += kBlockWords) {
          sink.take_words(text, {spans->data() + at, std::min(kBlockWords, spans->size() - at)});
        }
        spans->clear();
      });
    });
  }

 private:
  template <class Masks>
  bool may_cut(Text text) const {
    for (std::size_t at = 0; at < text.size; at += 64) {
      const Mask found = Masks::between(text.data + at, needed_.first, needed_.second);
      if (found & low_bits(text.size - at)) return true;
    }
    return false;
  }

  Automaton automaton_;
  std::pair<Byte, Byte> needed_;
};

}  // namespace

FinderPtr make_automaton_finder(const AutomatonTables& tables) {
  return std::make_shared<AutomatonFinder>(tables);
}

SplitterPtr make_automaton_splitter(const AutomatonTables& tables) {
  return std::make_shared<AutomatonSplitter>(tables);
}

}  // namespace tokkit
