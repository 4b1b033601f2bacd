// A batch on several threads, gathered in order into one array.
#include <map>
#include <mutex>

#include "encode/encoder.hpp"
#include "support/parallel.hpp"

namespace tokkit {
namespace {

// Takes each task's ids as soon as those before it are in, while they are still in the CPU's cache.
class Gatherer {
 public:
  Gatherer(std::span<const std::size_t> tasks, Flat& flat) : tasks_(tasks), flat_(flat) {}

  // Returns an empty array to reuse.
  Array<Id> hand_in(std::size_t task, Array<Id> ids) {
    std::unique_lock lock(mutex_);
    waiting_[task] = std::move(ids);
    // While one thread copies, task `next_` is in no map, so the others go straight back to work.
    while (auto ready = waiting_.extract(next_)) {
      lock.unlock();
      append(ready.key(), ready.mapped());
      lock.lock();
      ++next_;
      if (spare_.size() < kSpares) spare_.push_back(std::move(ready.mapped()));
    }
    if (spare_.empty()) return {};
    Array<Id> spare = std::move(spare_.back());
    spare_.pop_back();
    spare.clear();
    return spare;
  }

 private:
  static constexpr std::size_t kSpares = 16;

  void append(std::size_t task, const Array<Id>& ids) {
    for (std::size_t row = tasks_[task]; row < tasks_[task + 1]; ++row) {
      flat_.starts[row] += static_cast<std::int64_t>(flat_.ids.size());
    }
    flat_.ids.append(ids.data(), ids.size());
  }

  std::span<const std::size_t> tasks_;
  Flat& flat_;
  std::mutex mutex_;
  std::size_t next_ = 0;
  std::map<std::size_t, Array<Id>> waiting_;
  std::vector<Array<Id>> spare_;
};

}  // namespace

Flat Encoder::encode_all(std::span<const Input> inputs, std::span<const std::size_t> tasks,
                         bool with_template, std::span<Worker* const> workers,
                         const Poll& poll) const {
  Flat flat;
  flat.starts.resize(inputs.size() + 1);
  Gatherer gatherer(tasks, flat);
  std::vector<Array<Id>> spare(workers.size());
  const auto encode_rows = [&](std::size_t task, Array<Id>& ids, Worker& worker) {
    const std::size_t first = tasks[task], count = tasks[task + 1] - first;
    encode(inputs.subspan(first, count), with_template, ids, &flat.starts[first], worker);
  };
  run_tasks(tasks.size() - 1, workers.size(), poll,
            [&](std::size_t task, std::size_t worker, const Poll& poll) {
              workers[worker]->scratch.pace = Pace(std::ref(poll));
              if (workers.size() == 1) return encode_rows(task, flat.ids, *workers[0]);
              Array<Id> ids = std::move(spare[worker]);
              encode_rows(task, ids, *workers[worker]);
              spare[worker] = gatherer.hand_in(task, std::move(ids));
            });
  std::size_t rows = 0;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!inputs[at].has_lead_in) flat.starts[rows++] = flat.starts[at];
  }
  flat.starts.resize(rows + 1);
  flat.starts.back() = static_cast<std::int64_t>(flat.ids.size());
  return flat;
}

}  // namespace tokkit
