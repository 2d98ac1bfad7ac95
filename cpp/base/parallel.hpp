// The only use of OpenMP: threads, fork safety, cancellation and exceptions.
//
// Callers cut work into tasks by the shape of the problem. Which thread runs a task must never
// change a result.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/matrix.hpp"

namespace fastdigits {

// OpenMP's setting; but while that is still at its default, no more than the CPU quota.
size_t thread_count();
void set_cpu_quota(size_t cpus);

// Makes the calling thread run all later loops by itself, as a thread of some other pool should.
void work_alone();

// `check` throws to cancel. It is called every few hundredths of a second during parallel work,
// on the thread that started the work.
void set_interrupt_check(void (*check)());

// Throws if the work has been cancelled. Tasks that may outlast about 50 ms call it as they go.
void checkpoint();

// Calls checkpoint() about once per million operations, for loops too tight to read the clock.
class Pacer {
 public:
  void add_work(size_t operations) {
    work_ += operations;
    if (work_ < (size_t{1} << 20)) return;
    work_ = 0;
    checkpoint();
  }

 private:
  size_t work_ = 0;
};

struct Block {
  size_t first;
  size_t count;
  size_t worker;  // below thread_count(); no two running blocks share one

  size_t end() const { return first + count; }
};

// Runs `body` on each block of [0, size), in any order. Rethrows the first exception.
// A single block, or a loop inside another, runs on the calling thread.
void parallel_for(size_t size, size_t block_size, const std::function<void(Block)>& body);

// Returns `length` totals, to which `body` adds the share of each block of [0, size).
// The order of additions depends on the three sizes alone, so threads never change the rounding.
std::vector<double> parallel_sum(size_t size, size_t block_size, size_t length,
                                 const std::function<void(Block, std::span<double>)>& body);

// Scratch space that each worker builds when it first needs it.
template <class T>
class PerWorker {
 public:
  explicit PerWorker(std::function<T()> make) : make_(std::move(make)), slots_(thread_count()) {}

  T& operator[](const Block& block) {
    std::optional<T>& value = slots_[block.worker].value;
    return value ? *value : value.emplace(make_());
  }

 private:
  struct alignas(64) Slot {
    std::optional<T> value;
  };
  std::function<T()> make_;
  std::vector<Slot> slots_;
};

}  // namespace fastdigits
