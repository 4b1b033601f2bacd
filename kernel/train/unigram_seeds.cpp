#include "train/unigram_seeds.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "support/parallel.hpp"

namespace tokkit::unigram {
namespace {

// Seeds are taken from the first tier, and from the later ones only to reach `at_least`.
enum class Tier : std::uint8_t { kRepeated, kOnce, kPartOfLonger };

// A substring, as the run of sorted suffixes that start with it.
struct Candidate {
  Count frequency;
  std::uint32_t first, last;
  int cost;
  std::uint16_t length;
  Tier tier;

  auto code_point_order() const { return std::pair(first, length); }
  auto rank() const {
    return std::tuple(tier, -static_cast<double>(frequency) * (length - 1), first, length);
  }
};

void keep_best(std::vector<Candidate>& candidates, std::size_t size) {
  if (candidates.size() <= size) return;
  std::ranges::nth_element(candidates, candidates.begin() + size, {}, &Candidate::rank);
  candidates.resize(size);
}

struct Suffix {
  char32_t key;  // its character at the depth being sorted
  std::uint32_t position;
  Count count;
};

using Known = std::span<const KnownPiece>;

// Of pieces that share what comes before `at`, those with `character` there.
Known continuing(Known known, std::size_t at, char32_t character) {
  return std::ranges::equal_range(known, character + 1, {}, [at](const KnownPiece& piece) {
    return at < piece.text.size() ? piece.text[at] + 1 : 0;
  });
}

// Sorts the suffixes of one first character at a time, and notes the substrings it passes.
class Explorer {
 public:
  Explorer(const Corpus& corpus, const SeedRules& rules) : corpus_(corpus), rules_(rules) {}

  // `positions` begins at `first` in the order of all suffixes.
  void explore(std::span<std::uint32_t> positions, std::uint32_t first,
               std::span<const std::uint32_t> segment_at, const Poll& poll) {
    first_ = first;
    pace_ = Pace(poll);
    suffixes_.resize(positions.size());
    for (std::size_t i = 0; i < positions.size(); ++i, pace_.step(1)) {
      suffixes_[i] = {0, positions[i], corpus_.counts[segment_at[positions[i]]]};
    }
    descend(suffixes_, 1, rules_.known);
    std::ranges::transform(suffixes_, positions.begin(), &Suffix::position);
  }

  std::vector<Candidate> certain, repeated, spare;

 private:
  // All of `group` share their first `length` characters, and `known` all but the last of those.
  void descend(std::span<Suffix> group, std::uint32_t length, Known known) {
    const char32_t* text = corpus_.text.data();
    const char32_t before = text[group[0].position - 1];
    const char32_t* piece = &text[group[0].position];
    Count frequency = 0;
    bool same_before = before != kEnd;
    for (const Suffix& suffix : group) {
      frequency += suffix.count;
      same_before &= text[suffix.position - 1] == before;
    }
    for (;; ++length, pace_.step(group.size())) {
      if (!known.empty()) known = continuing(known, length - 1, piece[length - 1]);
      const int cost = !known.empty() && known[0].text.size() == length ? known[0].cost : kLearned;
      const bool can_grow = length < rules_.max_length;
      if (!can_grow && known.empty()) return note(group, length, frequency, cost, false);
      const char32_t after = piece[length];
      bool same_after = true;
      for (Suffix& suffix : group) {
        suffix.key = text[suffix.position + length];
        same_after &= suffix.key == after;
      }
      note(group, length, frequency, cost,
           can_grow && (same_before || (same_after && after != kEnd)));
      if (!same_after) return split(group, length, known);
      if (after == kEnd) return;
    }
  }

  // Three-way quicksort on the keys, then one character deeper for each run of equal keys.
  void split(std::span<Suffix> group, std::uint32_t length, Known known) {
    while (!group.empty()) {
      pace_.step(group.size());
      random_ = random_ * 6364136223846793005u + 1442695040888963407u;
      const char32_t pivot = group[(random_ >> 32) * group.size() >> 32].key;
      const std::size_t less = move_to_front(group, [=](char32_t key) { return key < pivot; });
      const std::size_t equal =
          move_to_front(group.subspan(less), [=](char32_t key) { return key == pivot; });
      if (pivot != kEnd) descend(group.subspan(less, equal), length + 1, known);
      auto smaller = group.first(less), larger = group.subspan(less + equal);
      if (smaller.size() > larger.size()) std::swap(smaller, larger);
      split(smaller, length, known);
      group = larger;
    }
  }

  // A partition with no branch on the keys, which the processor could not predict.
  static std::size_t move_to_front(std::span<Suffix> group, auto wanted) {
    std::size_t moved = 0;
    for (Suffix& suffix : group) {
      const bool goes = wanted(suffix.key);
      std::swap(suffix, group[moved]);
      moved += goes;
    }
    return moved;
  }

  void note(std::span<Suffix> group, std::uint32_t length, Count frequency, int cost,
            bool part_of_longer) {
    const Tier tier = part_of_longer  ? Tier::kPartOfLonger
                      : frequency > 1 ? Tier::kRepeated
                                      : Tier::kOnce;
    const auto first = first_ + static_cast<std::uint32_t>(group.data() - suffixes_.data());
    const auto last = first + static_cast<std::uint32_t>(group.size());
    const Candidate found{frequency, first, last, cost, static_cast<std::uint16_t>(length), tier};
    if (length == 1 || cost >= 0) return certain.push_back(found);
    if (cost == kReserved || length > rules_.max_length || frequency < rules_.min_frequency) return;
    if (tier != Tier::kRepeated && repeated.size() >= rules_.at_least) return;
    auto& list = tier == Tier::kRepeated ? repeated : spare;
    const std::size_t room = tier == Tier::kRepeated ? rules_.at_most : rules_.at_least;
    list.push_back(found);
    if (list.size() > room + room / 2) keep_best(list, room);
  }

  const Corpus& corpus_;
  const SeedRules& rules_;
  Pace pace_;
  std::vector<Suffix> suffixes_;
  std::uint32_t first_ = 0;
  std::uint64_t random_ = 0;
};

struct Buckets {
  std::vector<std::uint32_t> positions;  // sorted by their character
  std::vector<std::uint32_t> starts;     // of each character's run, and the end of the last
};

Buckets bucket_by_character(const Corpus& corpus, Pace& pace) {
  std::vector<std::uint32_t> next;
  for (const char32_t character : corpus.text) {
    if (character == kEnd) continue;
    if (character >= next.size()) next.resize(character + 1);
    ++next[character];
    pace.step(1);
  }
  Buckets buckets{{}, {0}};
  for (std::uint32_t& start : next) {
    const std::uint32_t size = std::exchange(start, buckets.starts.back());
    if (size) buckets.starts.push_back(start + size);
  }
  buckets.positions.resize(buckets.starts.back());
  for (std::uint32_t position = 0; position < corpus.text.size(); ++position, pace.step(1)) {
    if (corpus.text[position] != kEnd) buckets.positions[next[corpus.text[position]]++] = position;
  }
  return buckets;
}

std::vector<Candidate> choose(std::vector<Explorer> explorers, const SeedRules& rules,
                              const Poll& poll) {
  std::vector<Candidate> chosen;
  const auto take = [&](auto list, std::size_t room) {
    for (Explorer& explorer : explorers) {
      const auto found = std::exchange(explorer.*list, {});
      chosen.insert(chosen.end(), found.begin(), found.end());
      keep_best(chosen, room);
      poll();
    }
  };
  take(&Explorer::repeated, rules.at_most);
  if (chosen.size() < rules.at_least) take(&Explorer::spare, rules.at_least);
  take(&Explorer::certain, SIZE_MAX);
  std::ranges::sort(chosen, {}, &Candidate::code_point_order);
  return chosen;
}

}  // namespace

Seeds find_seeds(const Corpus& corpus, const SeedRules& rules, std::size_t threads,
                 const Poll& poll) {
  Pace pace(poll);
  Buckets buckets = bucket_by_character(corpus, pace);
  std::vector<std::uint32_t> segment_at(corpus.text.size());
  for (std::uint32_t segment = 0; segment < corpus.size(); ++segment, pace.step(8)) {
    std::fill_n(&segment_at[corpus.starts[segment]], corpus.length(segment), segment);
  }
  std::vector<Explorer> explorers(threads, Explorer(corpus, rules));
  run_tasks(buckets.starts.size() - 1, threads, poll,
            [&](std::size_t bucket, std::size_t worker, const Poll& task_poll) {
              const std::uint32_t first = buckets.starts[bucket], last = buckets.starts[bucket + 1];
              explorers[worker].explore(std::span(buckets.positions).subspan(first, last - first),
                                        first, segment_at, task_poll);
            });
  const std::vector<Candidate> chosen = choose(std::move(explorers), rules, poll);

  // The runs of suffixes nest, so one sweep finds the innermost run around each suffix.
  Seeds seeds{{{}, std::move(segment_at)}, {}};
  std::vector<Edge>& pieces = seeds.lattice.pieces;
  pieces.reserve(chosen.size());
  seeds.details.reserve(chosen.size());
  std::uint32_t innermost = kNoPiece;
  for (std::uint32_t at = 0; at < buckets.positions.size(); ++at, pace.step(1)) {
    const std::uint32_t position = buckets.positions[at];
    while (innermost != kNoPiece && chosen[innermost].last == at) {
      innermost = pieces[innermost].shorter;
    }
    for (std::size_t id = pieces.size(); id < chosen.size() && chosen[id].first == at; ++id) {
      pieces.push_back({innermost, chosen[id].length, 0});
      seeds.details.push_back({chosen[id].frequency, position, chosen[id].cost});
      innermost = static_cast<std::uint32_t>(id);
    }
    seeds.lattice.longest[position] = innermost;
  }
  return seeds;
}

}  // namespace tokkit::unigram
