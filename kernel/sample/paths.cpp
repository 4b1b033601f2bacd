#include "sample/paths.hpp"

#include <cmath>

namespace tokkit {

std::span<const PathDrawer::Step> PathDrawer::draw(Text word, double alpha, Random& random,
                                                   Space& space, Pace& pace) const {
  auto &edges = space.edges, &path = space.path;
  auto &weights = space.weights, &totals = space.totals, &sums = space.sums;
  auto& points = space.points;
  points.clear();
  for (const Byte* at = word.data; at < word.end();) points.push_back(next_char(at));
  const std::size_t size = points.size();
  edges.clear();
  weights.clear();
  totals.assign(size + 1, 0);
  sums.resize(size);
  // The edges from `start` run from last_edges[start + 1] up to last_edges[start].
  space.last_edges.assign(size + 1, 0);

  for (std::size_t start = size; start-- > 0;) {
    pace.step(16);
    const std::size_t first = edges.size();
    CharTrie::Cursor cursor;
    for (std::size_t end = start + 1; end <= size; ++end) {
      const CharTrie::Node* node = trie_.step(cursor, points[end - 1]);
      if (!node) break;
      if (node->id != kNoId) edges.push_back({node->id, end});
    }
    if (edges.size() == first || edges[first].end != start + 1) edges.push_back({kNoId, start + 1});
    for (const Step edge : std::span(edges).subspan(first)) {
      const double score = edge.id == kNoId ? unknown_score_ : scores_[edge.id];
      weights.push_back(alpha * score + totals[edge.end]);
    }
    const auto own = std::span(weights).subspan(first);
    const double most = *std::max_element(own.begin(), own.end());
    double sum = 0;
    for (double& weight : own) sum += weight = weight == most ? 1 : std::exp(weight - most);
    sums[start] = sum;
    totals[start] = own.size() == 1 ? most : most + std::log(sum);
    space.last_edges[start] = edges.size();
  }

  path.clear();
  for (std::size_t start = 0; start < size; start = path.back().end) {
    std::size_t edge = space.last_edges[start + 1];
    double left = random.next() * sums[start];
    while (edge + 1 < space.last_edges[start] && (left -= weights[edge]) >= 0) ++edge;
    path.push_back(edges[edge]);
  }
  return path;
}

}  // namespace tokkit
