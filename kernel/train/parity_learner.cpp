#include "train/parity_learner.hpp"

#include <algorithm>
#include <chrono>
#include <functional>

namespace tokkit::train {
namespace {

constexpr std::chrono::milliseconds kTurn{50};

}  // namespace

// No pair is too rare to keep: another group may choose it.
ParityLearner::Body::Body(const WordTable& words, const Alphabet& alphabet, const Poll& poll)
    : table(words, alphabet, 1, {}, poll) {
  for (const Symbol& symbol : table.symbols()) {
    shared_id.push_back(static_cast<SymbolId>(shared_id.size()));
    tokens += symbol.uses;
  }
  start_tokens = tokens;
  index_fresh();
}

Count ParityLearner::Body::count(SymbolId left, SymbolId right) const {
  const PairId id = pairs.get(left, right);
  return id == kNoPair ? 0 : table.pair(id).count;
}

bool ParityLearner::Body::merge(SymbolId left, SymbolId right, SymbolId made) {
  if (count(left, right) == 0) return false;
  table.merge(pairs.get(left, right), {});
  shared_id.push_back(made);
  tokens -= table.symbols().back().uses;
  index_fresh();
  return true;
}

void ParityLearner::Body::index_fresh() {
  for (const PairId id : table.fresh()) {
    pairs(shared_id[table.pair(id).left], shared_id[table.pair(id).right]) = id;
  }
}

Count ParityLearner::Queue::count(SymbolId left, SymbolId right) const {
  Count count = 0;
  for (const Body& body : bodies) count += body.count(left, right);
  return count;
}

ParityLearner::ParityLearner(Tables groups, Tables parallel, const Alphabet& alphabet,
                             ParityRules rules, const Poll& poll)
    : rules_(std::move(rules)), is_spent_(groups.size()), turns_(groups.size()) {
  rules_.min_frequency = std::max<Count>(rules_.min_frequency, 1);
  for (const Symbol& symbol : alphabet.symbols) texts_.push_back(symbol.text);
  groups_.reserve(groups.size());
  parallel_.reserve(parallel.size());
  for (const WordTable* words : groups) groups_.emplace_back(*words, alphabet, poll);
  for (const WordTable* words : parallel) parallel_.emplace_back(*words, alphabet, poll);
  global_.bodies = groups_;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    queues_.push_back({global_.bodies.subspan(group, 1), {}});
    offer_fresh(group);
  }
}

std::vector<ParityLearner::Merge> ParityLearner::learn(std::size_t most) {
  std::vector<Merge> merges;
  const auto deadline = std::chrono::steady_clock::now() + kTurn;
  while (merges.size() < most && (merges.empty() || std::chrono::steady_clock::now() < deadline)) {
    const std::optional<Entry> best = next_pair();
    if (!best) break;
    const auto [count, left, right] = *best;
    merges.emplace_back(left, right, count, static_cast<double>(count));
    const auto made = static_cast<SymbolId>(texts_.size());
    texts_.push_back(texts_[left] + texts_[right]);
    ++made_;
    for (Body& body : parallel_) body.merge(left, right, made);
    // All merge before any offers, since the global queue counts a pair in every group.
    std::vector<std::size_t> changed;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      if (groups_[group].merge(left, right, made)) changed.push_back(group);
    }
    for (const std::size_t group : changed) offer_fresh(group);
  }
  return merges;
}

std::vector<Count> ParityLearner::uses() const {
  std::vector<Count> uses(texts_.size());
  for (const Body& body : groups_) {
    for (std::size_t own = 0; own < body.shared_id.size(); ++own) {
      uses[body.shared_id[own]] += body.table.symbols()[own].uses;
    }
  }
  return uses;
}

std::optional<ParityLearner::Entry> ParityLearner::next_pair() {
  if (made_ < rules_.global_merges) return pop_best(global_);
  while (const std::optional<std::size_t> group = take_turn()) {
    if (const std::optional<Entry> best = pop_best(queues_[*group])) return best;
    is_spent_[*group] = true;
  }
  return std::nullopt;
}

double ParityLearner::need(std::size_t group) const {
  if (!parallel_.empty()) return static_cast<double>(parallel_[group].tokens);
  const Body& body = groups_[group];
  const double rate = static_cast<double>(body.start_tokens) / static_cast<double>(body.tokens);
  return -rate / rules_.ratios[group];
}

std::optional<std::size_t> ParityLearner::take_turn() {
  const double most_share = rules_.alpha / static_cast<double>(groups_.size());
  auto claim = [&](std::size_t group) {
    const bool has_room =
        rules_.window_size == 0 ||
        static_cast<double>(turns_[group]) / static_cast<double>(rules_.window_size) <= most_share;
    return std::pair(has_room, need(group));
  };
  std::optional<std::size_t> chosen;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (!is_spent_[group] && (!chosen || claim(group) > claim(*chosen))) chosen = group;
  }
  if (!chosen) return chosen;
  window_.push_back(*chosen);
  ++turns_[*chosen];
  if (window_.size() > rules_.window_size) {
    --turns_[window_.front()];
    window_.pop_front();
  }
  return chosen;
}

bool ParityLearner::is_worse(const Entry& a, const Entry& b) const {
  if (a.count != b.count) return a.count < b.count;
  if (!rules_.ties_by_text) return std::tie(a.left, a.right) > std::tie(b.left, b.right);
  return a.left != b.left ? texts_[a.left] < texts_[b.left] : texts_[a.right] < texts_[b.right];
}

void ParityLearner::offer(Queue& queue, SymbolId left, SymbolId right) {
  const Count count = queue.count(left, right);
  if (count < rules_.min_frequency) return;
  queue.heap.push_back({count, left, right});
  std::ranges::push_heap(queue.heap, std::bind_front(&ParityLearner::is_worse, this));
}

void ParityLearner::offer_fresh(std::size_t group) {
  const Body& body = groups_[group];
  for (const PairId id : body.table.fresh()) {
    const PairTable::Pair pair = body.table.pair(id);
    const SymbolId left = body.shared_id[pair.left], right = body.shared_id[pair.right];
    offer(queues_[group], left, right);
    if (made_ < rules_.global_merges) offer(global_, left, right);
  }
}

// A pair only loses count once it is made, so the first entry that is up to date is the best.
std::optional<ParityLearner::Entry> ParityLearner::pop_best(Queue& queue) {
  while (!queue.heap.empty()) {
    std::ranges::pop_heap(queue.heap, std::bind_front(&ParityLearner::is_worse, this));
    const Entry best = queue.heap.back();
    queue.heap.pop_back();
    if (queue.count(best.left, best.right) != best.count) {
      offer(queue, best.left, best.right);
    } else if (!rules_.reserved.contains(texts_[best.left] + texts_[best.right])) {
      return best;
    }
  }
  return std::nullopt;
}

}  // namespace tokkit::train
