#include "train/wordpiece_losses.hpp"

#include <algorithm>

#include "support/parallel.hpp"
#include "train/pair_map.hpp"
#include "train/units.hpp"

namespace tokkit::train {
namespace {

constexpr std::size_t kWordsATask = 1 << 12;
constexpr std::uint32_t kNoPiece = UINT32_MAX;

// Node 0 starts a word and node 1 continues one. Neither is a child, so 0 also means "none".
struct Trie {
  PairMap children;
  std::vector<std::uint32_t> piece_at{kNoPiece, kNoPiece};

  void add(std::string_view text, std::uint32_t node, std::uint32_t piece) {
    for_each_unit(text, false, [&](char32_t unit, Place) {
      std::uint32_t& child = children(node, unit);
      if (child == 0) {
        child = static_cast<std::uint32_t>(piece_at.size());
        piece_at.push_back(kNoPiece);
      }
      node = child;
    });
    piece_at[node] = piece;
  }
};

// One for each thread, on cache lines of its own.
class alignas(128) Scorer {
 public:
  Scorer(const Trie& trie, std::size_t pieces, std::size_t max_word_length)
      : trie_(trie), max_word_length_(max_word_length) {
    losses.lost.resize(pieces);
  }

  void add(std::string_view word, Count count) {
    units_.clear();
    for_each_unit(word, false, [&](char32_t unit, Place) {
      if (units_.size() <= max_word_length_) units_.push_back(unit);
    });
    if (units_.size() > max_word_length_) {
      losses.tokens += count;
      return;
    }
    steps_.assign(units_.size(), Step{});
    losses.tokens += count * tokens_from(0);
    for (std::size_t at = 0; at < units_.size(); at = steps_[at].end) {
      const Step step = steps_[at];
      if (step.piece == kNoPiece || step.end == at + 1) continue;
      const std::int64_t gained = 1 + tokens_from(step.shorter_end) - step.tokens;
      losses.lost[step.piece] += gained * static_cast<std::int64_t>(count);
    }
  }

  Losses losses;

 private:
  // The longest match at a place, where the next longest ends, and the tokens from here on.
  struct Step {
    std::uint32_t piece = kNoPiece;
    std::size_t end = 0, shorter_end = 0;
    std::int64_t tokens = 0;
  };

  std::int64_t tokens_from(std::size_t start) {
    if (start == units_.size()) return 0;
    Step& step = steps_[start];
    if (step.tokens != 0) return step.tokens;
    step.end = start + 1;
    std::uint32_t node = start == 0 ? 0 : 1;
    for (std::size_t at = start; at < units_.size(); ++at) {
      if ((node = trie_.children.get(node, units_[at])) == 0) break;
      if (trie_.piece_at[node] != kNoPiece) step = {trie_.piece_at[node], at + 1, step.end};
    }
    return step.tokens = 1 + tokens_from(step.end);
  }

  const Trie& trie_;
  std::size_t max_word_length_;
  std::vector<char32_t> units_;
  std::vector<Step> steps_;
};

}  // namespace

Losses wordpiece_losses(const WordTable& words, const std::vector<std::string>& pieces,
                        const std::string& prefix, std::size_t max_word_length, std::size_t threads,
                        const Poll& poll) {
  Trie trie;
  for (std::uint32_t piece = 0; piece < pieces.size(); ++piece) {
    const std::string_view text = pieces[piece];
    const bool continues = text.starts_with(prefix);
    trie.add(text.substr(continues ? prefix.size() : 0), continues, piece);
  }

  const std::size_t tasks = (words.size() + kWordsATask - 1) / kWordsATask;
  threads = std::max<std::size_t>(1, std::min(threads, tasks));
  std::vector<Scorer> scorers(threads, Scorer(trie, pieces.size(), max_word_length));
  run_tasks(tasks, threads, poll, [&](std::size_t task, std::size_t worker, const Poll& check) {
    check();
    const std::size_t end = std::min((task + 1) * kWordsATask, words.size());
    for (std::size_t index = task * kWordsATask; index < end; ++index) {
      scorers[worker].add(words.word(index), words.count(index));
    }
  });
  Losses total{std::vector<std::int64_t>(pieces.size())};
  for (const Scorer& scorer : scorers) {
    total.tokens += scorer.losses.tokens;
    for (std::size_t i = 0; i < pieces.size(); ++i) total.lost[i] += scorer.losses.lost[i];
  }
  return total;
}

}  // namespace tokkit::train
