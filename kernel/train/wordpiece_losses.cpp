#include "train/wordpiece_losses.hpp"

#include <algorithm>

#include "support/parallel.hpp"
#include "text/char_trie.hpp"
#include "train/units.hpp"

namespace tokkit::train {
namespace {

constexpr std::size_t kWordsATask = 1 << 12;
constexpr std::uint32_t kStartsWord = 0, kContinuesWord = 1;  // the roots of the trie

// One for each thread, on cache lines of its own.
class alignas(128) Scorer {
 public:
  Scorer(const CharTrie& trie, std::size_t pieces, std::size_t max_word_length)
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
      if (step.piece == kNoId || step.end == at + 1) continue;
      const std::int64_t gained = 1 + tokens_from(step.shorter_end) - step.tokens;
      losses.lost[step.piece] += gained * static_cast<std::int64_t>(count);
    }
  }

  Losses losses;

 private:
  // The longest match at a place, where the next longest ends, and the tokens from here on.
  struct Step {
    Id piece = kNoId;
    std::size_t end = 0, shorter_end = 0;
    std::int64_t tokens = 0;
  };

  std::int64_t tokens_from(std::size_t start) {
    if (start == units_.size()) return 0;
    Step& step = steps_[start];
    if (step.tokens != 0) return step.tokens;
    step.end = start + 1;
    CharTrie::Cursor cursor(start == 0 ? kStartsWord : kContinuesWord);
    for (std::size_t at = start; at < units_.size(); ++at) {
      const CharTrie::Node* node = trie_.step(cursor, units_[at]);
      if (!node) break;
      if (node->id != kNoId) step = {node->id, at + 1, step.end};
    }
    return step.tokens = 1 + tokens_from(step.end);
  }

  const CharTrie& trie_;
  std::size_t max_word_length_;
  std::vector<char32_t> units_;
  std::vector<Step> steps_;
};

}  // namespace

Losses wordpiece_losses(const WordTable& words, const std::vector<std::string>& pieces,
                        const std::string& prefix, std::size_t max_word_length, std::size_t threads,
                        const Poll& poll) {
  std::vector<CharTrie::Key> keys;
  for (Id piece = 0; piece < pieces.size(); ++piece) {
    const std::string_view text = pieces[piece];
    const bool continues = text.starts_with(prefix);
    keys.push_back({text.substr(continues ? prefix.size() : 0), piece,
                    continues ? kContinuesWord : kStartsWord});
  }
  const CharTrie trie(keys);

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
