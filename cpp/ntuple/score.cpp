#include <algorithm>

#include "base/parallel.hpp"
#include "ntuple/addresser.hpp"

namespace fastdigits::ntuple {
namespace {

// A task takes all its samples through one group of tables before the next, so that the rows they
// share are fetched once and the group's addresses stay in the first-level cache.
constexpr size_t group_tuples = 32;

size_t samples_per_task(size_t samples, size_t batch_bytes, const Tables<const int16_t>& tables) {
  const size_t batches = std::min({
      (size_t{1} << 19) / batch_bytes,                                     // that fit in cache
      (size_t{1} << 25) / (tuple_batch * tables.tuples * tables.classes),  // that end soon
      samples / (4 * thread_count() * tuple_batch),                        // that share out well
  });
  return std::max<size_t>(batches, 1) * tuple_batch;
}

// Replaces addresses[tuple - first][lane] with slots.
void find_slots(const Tables<const int16_t>& tables, size_t first, size_t count, size_t lanes,
                uint32_t* addresses) {
  for (size_t tuple = first; tuple < first + count; ++tuple, addresses += tuple_batch) {
    const std::span batch(addresses, lanes);
    for (const uint32_t address : batch) tables.prefetch(tuple, tables.key_of(address));
    for (uint32_t& address : batch) address = tables.find(tuple, tables.key_of(address));
  }
}

// A table votes for each class whose counter is above a level. The level starts at 0 and rises
// until one class has the most votes, or until rising would leave no votes at all.
void count_bleached_votes(const SelectedRows& rows, std::span<int32_t> votes) {
  for (int level = 0;; checkpoint()) {
    int lowest = INT16_MAX;  // of the counters that vote
    int highest = 0;
    std::ranges::fill(votes, 0);
    for (size_t i = 0; i < rows.tables; ++i) {
      const int16_t* row =
          rows.counters + i * rows.table_size + rows.slots[i * rows.slot_stride] * rows.classes;
      for (size_t label = 0; label < votes.size(); ++label) {
        const int counter = row[label];
        votes[label] += counter > level ? 1 : 0;
        lowest = std::min(lowest, counter > level ? counter : INT16_MAX);
        highest = std::max(highest, counter);
      }
    }
    if (lowest >= highest || std::ranges::count(votes, std::ranges::max(votes)) == 1) return;
    level = lowest;
  }
}

template <class T>
void score_on(MatrixView<const T> samples, const Tuples& tuples,
              const Tables<const int16_t>& tables, bool bleach, MatrixView<int32_t> scores) {
  const NTupleKernels& kernels = active_kernels().ntuple;
  const Addresser addresser(samples, tuples, kernels);
  const size_t batch_size = addresser.batch_size();
  const size_t task_size = samples_per_task(samples.rows, batch_size * sizeof(T), tables);
  const size_t group = bleach ? tables.tuples : group_tuples;
  PerWorker<Buffer<T>> batches([&] { return Buffer<T>(task_size / tuple_batch * batch_size); });
  PerWorker<Buffer<uint32_t>> addresses([&] { return Buffer<uint32_t>(group * tuple_batch); });

  parallel_for(samples.rows, task_size, [&](Block task) {
    uint32_t* slots = addresses[task].data();
    std::fill_n(scores.row(task.first), task.count * scores.columns, 0);
    for (size_t tuple = 0; tuple < tables.tuples; tuple += group) {
      const size_t count = std::min(group, tables.tuples - tuple);
      T* batch = batches[task].data();
      for (size_t first = task.first; first < task.end(); first += tuple_batch) {
        const size_t lanes = std::min(tuple_batch, task.end() - first);
        if (tuple == 0) addresser.load([&](size_t lane) { return first + lane; }, lanes, batch);
        addresser.address(batch, tuple, count, slots);
        if (tables.hashed()) find_slots(tables, tuple, count, lanes, slots);
        for (size_t lane = 0; lane < lanes; ++lane) {
          const SelectedRows rows = tables.select(tuple, count, slots + lane, tuple_batch);
          if (bleach) {
            count_bleached_votes(rows, {scores.row(first + lane), scores.columns});
          } else {
            kernels.add_rows(rows, scores.row(first + lane));
          }
        }
        batch += batch_size;
      }
    }
  });
}

}  // namespace

void score(const Samples& samples, const Tuples& tuples, const Tables<const int16_t>& tables,
           bool bleach, MatrixView<int32_t> scores) {
  std::visit([&](auto view) { score_on(view, tuples, tables, bleach, scores); }, samples);
}

}  // namespace fastdigits::ntuple
