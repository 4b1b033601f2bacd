#include "support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace tokkit {
namespace {

struct Unwanted {};

class Crew {
 public:
  Crew(std::size_t count, const Poll& poll, const Task& task)
      : wanted_(count), poll_(poll), task_(task) {}

  void run(std::size_t threads) {
    std::vector<std::thread> helpers;
    helpers.reserve(threads);
    try {
      for (std::size_t worker = 1; worker < threads; ++worker) {
        helpers.emplace_back([this, worker] {
          work(worker);
          const std::lock_guard lock(mutex_);
          ++finished_;
          changed_.notify_one();
        });
      }
    } catch (const std::system_error&) {
      // The threads that did start share the work.
    }
    work(0);
    wait_for(helpers.size());
    for (std::thread& helper : helpers) helper.join();
    if (interruption_) std::rethrow_exception(interruption_);
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void work(std::size_t worker) {
    std::size_t task = 0;
    const Poll poll = [&] {
      if (worker == 0) listen();
      if (task >= wanted_) throw Unwanted{};
    };
    try {
      while ((task = next_++) < wanted_) {
        poll();
        task_(task, worker, poll);
      }
    } catch (const Unwanted&) {
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (task < wanted_) {
        wanted_ = task;
        error_ = std::current_exception();
      }
    }
  }

  void listen() {
    try {
      if (poll_ && !interruption_) poll_();
    } catch (...) {
      interruption_ = std::current_exception();
      const std::lock_guard lock(mutex_);
      wanted_ = 0;
    }
  }

  void wait_for(std::size_t helpers) {
    for (;; listen()) {
      std::unique_lock lock(mutex_);
      const auto all_finished = [&] { return finished_ == helpers; };
      if (changed_.wait_for(lock, std::chrono::milliseconds(20), all_finished)) return;
    }
  }

  std::atomic<std::size_t> next_ = 0, wanted_;
  const Poll& poll_;
  const Task& task_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t finished_ = 0;
  std::exception_ptr error_, interruption_;
};

}  // namespace

void run_tasks(std::size_t count, std::size_t threads, const Poll& poll, const Task& task) {
  Crew(count, poll, task).run(std::min(threads, count));
}

}  // namespace tokkit
