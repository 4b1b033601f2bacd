// Threads that live for one call, so none is ever lost in a fork.
#pragma once
#include <cstddef>
#include <functional>

#include "support/pace.hpp"

namespace tokkit {

// `worker` is below `threads`, and no two tasks run at once with the same one. A long task calls
// `poll` now and then, which throws once its result is no longer wanted.
using Task = std::function<void(std::size_t task, std::size_t worker, const Poll& poll)>;

// Runs the tasks 0 to count - 1, started in order. The calling thread is worker 0, and it alone
// calls `poll`. If tasks throw, the error of the lowest one is thrown here.
void run_tasks(std::size_t count, std::size_t threads, const Poll& poll, const Task& task);

}  // namespace tokkit
