#include "sample/dropout.hpp"

#include <bit>
#include <numeric>
#include <stdexcept>

namespace tokkit {

DropoutMerger::DropoutMerger(std::span<const Rule> rules, bool retries)
    : slots_(std::bit_ceil(2 * rules.size() + 2)), retries_(retries) {
  for (const Rule& rule : rules) slots_[slot_of(rule.left, rule.right)] = rule;
}

std::size_t DropoutMerger::slot_of(Id left, Id right) const {
  std::uint64_t hash = (std::uint64_t{left} << 32 | right) * 0x9E3779B97F4A7C15;
  for (hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93 >> 32;; ++hash) {
    const std::size_t slot = hash & (slots_.size() - 1);
    const Rule& rule = slots_[slot];
    if (rule.merged == kNoId || (rule.left == left && rule.right == right)) return slot;
  }
}

void DropoutMerger::merge(std::vector<Id>& symbols, double dropout, Random& random, Space& space,
                          Pace& pace) const {
  if (symbols.size() >= kNoId) throw std::length_error("The word is too long.");
  const auto size = static_cast<std::uint32_t>(symbols.size());
  auto &following = space.following, &preceding = space.preceding;
  auto &queue = space.queue, &dropped = space.dropped;
  following.resize(size);
  preceding.resize(size + 1);
  std::iota(following.begin(), following.end(), 1);
  std::iota(preceding.begin(), preceding.end(), kNoId);
  queue.clear();
  dropped.clear();

  const auto push = [&](Candidate candidate) {
    queue.push_back(candidate);
    std::push_heap(queue.begin(), queue.end(), std::greater());
  };
  const auto offer = [&](std::uint32_t at) {
    if (at >= size || following[at] >= size) return;
    const Rule& rule = slots_[slot_of(symbols[at], symbols[following[at]])];
    if (rule.merged != kNoId) push({std::uint64_t{rule.rank} << 32 | at, &rule});
  };
  for (std::uint32_t at = 0; at < size; ++at) offer(at);

  while (!queue.empty()) {
    pace.step(8);
    std::pop_heap(queue.begin(), queue.end(), std::greater());
    const Candidate best = queue.back();
    queue.pop_back();
    const auto at = static_cast<std::uint32_t>(best.order);
    const std::uint32_t next = following[at];
    if (symbols[at] != best.rule->left || next >= size || symbols[next] != best.rule->right)
      continue;
    if (random.next() < dropout) {
      if (retries_) dropped.push_back(best);
      continue;
    }
    symbols[at] = best.rule->merged;
    symbols[next] = kNoId;
    following[at] = following[next];
    preceding[following[at]] = at;
    for (const Candidate candidate : dropped) push(candidate);
    dropped.clear();
    offer(preceding[at]);
    offer(at);
  }
  std::erase(symbols, kNoId);
}

}  // namespace tokkit
