#include "model/lattice.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

namespace tokkit {
namespace {

// How many characters' pieces are looked up before any of them is scored.
constexpr std::size_t kStretch = 32;
constexpr std::size_t kDecoded = 4096;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

CharTrie index_pieces(const Pieces& pieces) {
  std::vector<CharTrie::Key> keys(pieces.size());
  for (Id id = 0; id < pieces.size(); ++id) keys[id] = {pieces[id], id};
  return CharTrie(keys);
}

}  // namespace

Lattice::Lattice(const Pieces& pieces, std::vector<double> scores, double unknown_score)
    : trie_(index_pieces(pieces)), largest_score_(std::abs(unknown_score)) {
  if (scores.size() != pieces.size()) throw std::invalid_argument("one score for each piece");
  entries_.room(pieces.size() + 1);
  for (Id id = 0; id < pieces.size(); ++id) {
    const std::size_t chars = count_chars(pieces[id]);
    entries_.push({scores[id], std::uint32_t(chars), std::uint32_t(pieces[id].size())});
    longest_ = std::max(longest_, chars);
    largest_score_ = std::max(largest_score_, std::abs(scores[id]));
  }
  entries_.push({unknown_score, 1, 0});
}

void Lattice::prepare(Text word) const {
  std::uint32_t points[kStretch];
  std::size_t size = 0;
  for (const Byte* at = word.data; at < word.end() && size < kStretch;)
    points[size++] = next_char(at);
  trie_.prefetch_paths({points, size});
}

// The tokens that begin in the first kStretch of `points`, in order: each one's start above its id.
void Lattice::find_edges(std::span<const std::uint32_t> points, Array<std::uint64_t>& edges,
                         Pace& pace) const {
  edges.clear();
  for (std::uint64_t start = 0; start < std::min(points.size(), kStretch); ++start) {
    std::uint64_t* out = edges.room(std::min(longest_, points.size()) + 1);
    CharTrie::Cursor cursor;
    std::size_t end = start + 1;
    const CharTrie::Node* node = trie_.step(cursor, points[start]);
    *out++ = start << 32 | (node ? node->id : kNoId);
    while (node && end < points.size() && CharTrie::may_lead_to(*node, points[end]) &&
           (node = trie_.step(cursor, points[end++]))) {
      prefetch(&entry(node->id));
      *out = start << 32 | node->id;
      out += node->id != kNoId;
    }
    edges.end_at(out);
    pace.step(end - start);
  }
}

Id Lattice::find(Text text) const {
  Id found = kNoId;
  const auto keep_whole = [&](Id id, const Byte* end) { found = end == text.end() ? id : found; };
  trie_.prefixes(text.data, text.end(), keep_whole);
  return found;
}

template <class Score, bool kMargin, class Step>
Lattice::Found Lattice::best_path(Score total, Text word, Array<Step>& path,
                                  Scratch& scratch) const {
  constexpr bool kKeepsIds = std::is_same_v<Step, Id>;
  constexpr Step kUnreached = static_cast<Step>(kNoId - 1);

  // A long word is decoded a few thousand characters at a time. `points` begins at `dropped`.
  const auto points = scratch.numbers.borrow();
  points->clear();
  const Byte* unread = word.data;
  std::size_t dropped = 0;
  const auto decode_from = [&](std::size_t start) {
    const std::size_t count = kDecoded + 2 * longest_;
    points->room(count);
    std::uint32_t* out = std::copy(&(*points)[start - dropped], points->end(), points->data());
    for (const auto* end = points->data() + count; out < end && unread < word.end();)
      *out++ = next_char(unread);
    points->end_at(out);
    dropped = start;
  };
  decode_from(0);
  const std::size_t size = points->size() + count_chars(word.view().substr(unread - word.data));

  // `last[end]` is the last token of the best path to there. Only the totals within one piece's
  // reach are needed at a time, so they lie in a ring.
  path.resize(size + 1);
  Step* const last = path.data();
  std::fill_n(last, size + 1, kUnreached);
  const std::size_t mask = std::bit_ceil(std::min(longest_, size) + 1) - 1;
  const auto score_array = scratch.scores.borrow();
  score_array->resize(mask + 1 + (kMargin ? size + 1 : 0));
  double *const totals = score_array->data(), *const margins = totals + mask + 1;
  std::fill_n(totals, mask + 1, -kInfinity);
  totals[0] = total;

  const auto edges = scratch.wide_numbers.borrow();
  for (std::size_t done = 0; done < size; done += kStretch) {
    if (unread < word.end() && done + kStretch + longest_ > dropped + points->size())
      decode_from(done);
    const auto ahead = std::span<const std::uint32_t>(*points).subspan(done - dropped);
    if (done) trie_.prefetch_paths(ahead.first(std::min(ahead.size(), kStretch)));
    find_edges(ahead, *edges, scratch.pace);
    for (const std::uint64_t edge : *edges) {
      const Id id = static_cast<Id>(edge);
      const std::size_t start = done + (edge >> 32), end = start + entry(id).chars;
      total = static_cast<Score>(totals[start & mask]);
      if (std::is_same_v<Score, float> && std::abs(total) > kRescaleAbove) [[unlikely]] {
        for (std::size_t at = 0; at <= mask; ++at)
          totals[at] = static_cast<Score>(totals[at]) - total;
        totals[start & mask] = total = 0;
      }
      const double sum = total + static_cast<Score>(entry(id).score), best = totals[end & mask];
      const bool is_first = last[end] == kUnreached, wins = is_first | (sum > best);
      if constexpr (kMargin) {
        margins[end] =
            is_first ? kInfinity : std::max(sum - best, std::min(margins[end], best - sum));
      }
      // Which path wins is unpredictable, so it is chosen by masks.
      const std::uint64_t keeps = std::uint64_t{wins} - 1, bits = std::bit_cast<std::uint64_t>(sum);
      totals[end & mask] =
          std::bit_cast<double>(bits ^ ((bits ^ std::bit_cast<std::uint64_t>(best)) & keeps));
      const Step step = static_cast<Step>(kKeepsIds ? id : end - start);
      last[end] = step ^ ((step ^ last[end]) & static_cast<Step>(keeps));
    }
  }

  // The path is written backwards over the part of `last` that has been read.
  double margin = kInfinity;
  Step* first = last + size + 1;
  for (std::size_t end = size; end;) {
    if constexpr (kMargin) margin = std::min(margin, margins[end]);
    const Step step = *--first = last[end];
    end -= kKeepsIds ? entry(step).chars : step;
  }
  path.end_at(std::copy(first, last + size + 1, last));
  return {totals[size & mask], margin};
}

template Lattice::Found Lattice::best_path<double, false>(double, Text, Array<Id>&, Scratch&) const;
template Lattice::Found Lattice::best_path<double, false>(double, Text, Array<Byte>&,
                                                          Scratch&) const;
template Lattice::Found Lattice::best_path<float, false>(float, Text, Array<Id>&, Scratch&) const;
template Lattice::Found Lattice::best_path<float, false>(float, Text, Array<Byte>&, Scratch&) const;

double Lattice::search_with_margin(Text word, Array<Id>& path, Scratch& scratch) const {
  prepare(word);
  return best_path<double, true>(0, word, path, scratch).margin;
}

}  // namespace tokkit
