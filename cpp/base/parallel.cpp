#include "base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#endif

#include "base/buffer.hpp"

namespace fastdigits {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto interrupt_interval = std::chrono::milliseconds(30);

std::atomic<size_t> cpu_quota{SIZE_MAX};
std::atomic<void (*)()> interrupt_check{nullptr};

// Unwinds a task after another one has failed.
struct Abandoned : std::exception {};

struct ThreadState {
  const std::atomic<bool>* loop_failed = nullptr;  // set while inside a parallel loop
  bool is_helper = false;
  Clock::time_point next_check;
};
thread_local ThreadState this_thread;

#ifdef _OPENMP
// A forked child inherits the pool's bookkeeping but not its threads, and would wait for ever.
[[maybe_unused]] const int fork_handler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
#endif

// The whole pool always starts: OpenMP would end and re-create threads for a smaller team.
void on_every_thread(const std::function<void(size_t)>& work) {
#ifdef _OPENMP
#pragma omp parallel num_threads(static_cast<int>(thread_count()))
  work(static_cast<size_t>(omp_get_thread_num()));
#else
  work(0);
#endif
}

// Only the calling thread can notice an interrupt, so it keeps looking while the others finish.
void watch_helpers(const std::atomic<size_t>& busy) {
  const Clock::time_point start = Clock::now();
  while (busy > 0) {
    checkpoint();
    if (Clock::now() - start < std::chrono::milliseconds(5)) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
}

// Adds numbered parts in order, however they arrive, and uses their memory again.
class OrderedTotals {
 public:
  OrderedTotals(size_t parts, size_t length) : totals_(length), waiting_(parts) {}

  Buffer<double> new_part() {
    std::unique_lock lock(mutex_);
    if (spare_.empty()) spare_.emplace_back(totals_.size());
    Buffer<double> part = std::move(spare_.back());
    spare_.pop_back();
    lock.unlock();
    part.fill(0);
    return part;
  }

  void add(size_t number, Buffer<double> part) {
    const std::scoped_lock lock(mutex_);
    waiting_[number] = std::move(part);
    for (; next_ < waiting_.size() && waiting_[next_].data() != nullptr; ++next_) {
      std::transform(totals_.begin(), totals_.end(), waiting_[next_].data(), totals_.begin(),
                     std::plus());
      spare_.push_back(std::move(waiting_[next_]));
    }
  }

  std::vector<double> take() { return std::move(totals_); }

 private:
  std::mutex mutex_;
  std::vector<double> totals_;
  std::vector<Buffer<double>> waiting_;
  std::vector<Buffer<double>> spare_;
  size_t next_ = 0;
};

}  // namespace

size_t thread_count() {
#ifdef _OPENMP
  static const int processors = omp_get_num_procs();
  const int requested = omp_get_max_threads();
  return std::min(static_cast<size_t>(requested),
                  requested == processors ? cpu_quota.load() : SIZE_MAX);
#else
  return 1;
#endif
}

void set_cpu_quota(size_t cpus) { cpu_quota = std::max<size_t>(cpus, 1); }

void work_alone() {
#ifdef _OPENMP
  omp_set_num_threads(1);
#endif
}

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void checkpoint() {
  ThreadState& state = this_thread;
  if (state.loop_failed != nullptr && *state.loop_failed) throw Abandoned();
  if (state.is_helper || Clock::now() < state.next_check) return;
  state.next_check = Clock::now() + interrupt_interval;
  if (auto* check = interrupt_check.load()) check();
}

void parallel_for(size_t size, size_t block_size, const std::function<void(Block)>& body) {
  block_size = std::max<size_t>(block_size, 1);
  std::atomic<size_t> next{0};
  const auto run_blocks = [&](size_t worker) {
    for (size_t first = 0; (first = next.fetch_add(block_size)) < size;) {
      checkpoint();
      body({first, std::min(block_size, size - first), worker});
    }
  };
  if (size <= block_size || this_thread.loop_failed != nullptr) return run_blocks(0);

  std::atomic<bool> failed{false};
  std::atomic<size_t> busy_helpers{0};
  std::exception_ptr failure;
  on_every_thread([&](size_t worker) {
    this_thread.loop_failed = &failed;
    this_thread.is_helper = worker != 0;
    if (worker != 0) ++busy_helpers;
    try {
      run_blocks(worker);
      if (worker == 0) watch_helpers(busy_helpers);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    if (worker != 0) --busy_helpers;
    this_thread.loop_failed = nullptr;
    this_thread.is_helper = false;
  });
  if (failure) std::rethrow_exception(failure);
}

std::vector<double> parallel_sum(size_t size, size_t block_size, size_t length,
                                 const std::function<void(Block, std::span<double>)>& body) {
  // Each stripe of blocks has its own totals. More stripes feed more threads, at a cost in memory.
  constexpr size_t most_stripes = 32;
  constexpr size_t most_totals = size_t{1} << 23;
  block_size = std::max<size_t>(block_size, 1);
  const size_t blocks = divide_up(size, block_size);
  const size_t stripes =
      std::min(blocks, std::clamp<size_t>(most_totals / (length + 1), 2, most_stripes));
  OrderedTotals totals(stripes, length);
  parallel_for(stripes, 1, [&](Block stripe) {
    Buffer<double> part = totals.new_part();
    const size_t end = blocks * stripe.end() / stripes;
    for (size_t block = blocks * stripe.first / stripes; block < end; ++block) {
      checkpoint();
      const size_t first = block * block_size;
      body({first, std::min(block_size, size - first), stripe.worker}, {part.data(), length});
    }
    totals.add(stripe.first, std::move(part));
  });
  return totals.take();
}

}  // namespace fastdigits
