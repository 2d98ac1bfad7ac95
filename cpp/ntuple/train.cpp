// Each update depends on those before it, so one thread learns from a run of samples while the
// others compute the addresses of the next run.
#include <algorithm>
#include <array>
#include <vector>

#include "base/parallel.hpp"
#include "ntuple/addresser.hpp"

namespace fastdigits::ntuple {
namespace {

class Learner {
 public:
  Learner(const Tables<int16_t>& tables, Rule rule, int64_t margin, const NTupleKernels& kernels)
      : tables_(tables),
        rule_(rule),
        margin_(margin),
        kernels_(kernels),
        found_(tables.tuples),
        scores_(tables.classes) {}

  // Takes the addresses of one sample, and of the one that follows.
  void learn(const uint32_t* addresses, const uint32_t* upcoming, size_t label) {
    const uint32_t* slots = tables_.hashed() ? find_slots(addresses, upcoming) : addresses;
    const auto [rival, lead] = rule_ == Rule::bleaching ? Contest{} : contest(slots, label);
    if (!needs_update(label, rival, lead)) return;
    ++updates_;

    const bool lower_rival = rule_ == Rule::margin && rival != label;
    for (size_t tuple = 0; tuple < tables_.tuples; ++tuple) {
      int16_t* row = tables_.row(tuple, slots[tuple]);
      if (row[label] < INT16_MAX) ++row[label];
      if (lower_rival && row[rival] > INT16_MIN) --row[rival];
    }
    for (size_t tuple = 0; tables_.hashed() && tuple < tables_.tuples; ++tuple) {
      tables_.keys[tuple * tables_.slots + slots[tuple]] = tables_.key_of(addresses[tuple]);
    }
  }

  size_t updates() const { return updates_; }

 private:
  struct Contest {
    size_t rival;  // the lowest of the best other classes; the label itself if there is no other
    int64_t lead;
  };

  const uint32_t* find_slots(const uint32_t* addresses, const uint32_t* upcoming) {
    for (size_t tuple = 0; tuple < tables_.tuples; ++tuple) {
      tables_.prefetch(tuple, tables_.key_of(upcoming[tuple]));
      found_[tuple] = tables_.find(tuple, tables_.key_of(addresses[tuple]));
    }
    return found_.data();
  }

  Contest contest(const uint32_t* slots, size_t label) {
    std::ranges::fill(scores_, 0);
    kernels_.add_rows(tables_.select(0, tables_.tuples, slots, 1), scores_.data());
    size_t rival = label;
    for (size_t other = 0; other < scores_.size(); ++other) {
      if (other != label && (rival == label || scores_[other] > scores_[rival])) rival = other;
    }
    return {rival, int64_t{scores_[label]} - scores_[rival]};
  }

  bool needs_update(size_t label, size_t rival, int64_t lead) const {
    if (rule_ == Rule::margin) return lead < margin_;
    if (rule_ == Rule::mistakes) return lead < 0 || (lead == 0 && rival < label);
    return true;
  }

  Tables<int16_t> tables_;
  Rule rule_;
  int64_t margin_;
  const NTupleKernels& kernels_;
  std::vector<uint32_t> found_;
  std::vector<int32_t> scores_;
  size_t updates_ = 0;
};

// Long enough to repay waking the threads; short enough to stay in cache and to notice Ctrl-C.
size_t run_length(const Tables<int16_t>& tables) {
  const size_t counters_per_sample = tables.tuples * std::max<size_t>(tables.classes, 16);
  return std::clamp<size_t>((size_t{1} << 24) / counters_per_sample, 1, 4096);
}

template <class T>
size_t train_on(MatrixView<const T> samples, std::span<const int64_t> labels,
                std::span<const int64_t> order, const Tuples& tuples, Rule rule, int64_t margin,
                const Tables<int16_t>& tables) {
  const NTupleKernels& kernels = active_kernels().ntuple;
  const Addresser addresser(samples, tuples, kernels);
  Learner learner(tables, rule, margin, kernels);
  const size_t width = tables.tuples;
  const size_t run = round_up(std::min(run_length(tables), order.size()), tuple_batch);
  Buffer<uint32_t> addresses(2 * run * width);  // [sample][tuple], for two runs in turn
  const auto addresses_of = [&](size_t i) { return addresses.data() + i % (2 * run) * width; };
  PerWorker<Buffer<T>> batches([&] { return Buffer<T>(addresser.batch_size()); });
  PerWorker<Buffer<uint32_t>> by_tuple([&] { return Buffer<uint32_t>(width * tuple_batch); });

  const auto address_batch = [&](size_t first, const Block& task) {
    addresser.load([&](size_t lane) { return static_cast<size_t>(order[first + lane]); },
                   order.size() - first, batches[task].data());
    addresser.address(batches[task].data(), 0, width, by_tuple[task].data());
    kernels.to_samples(by_tuple[task].data(), width, addresses_of(first));
  };
  const auto learn_run = [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) {
      const auto label = static_cast<size_t>(labels[static_cast<size_t>(order[i])]);
      learner.learn(addresses_of(i), addresses_of(std::min(i + 1, end - 1)), label);
    }
  };

  for (size_t learnt = 0, ready = 0; learnt < order.size();) {
    const size_t next = std::min(run, order.size() - ready);
    const size_t learning = learnt < ready ? 1 : 0;
    parallel_for(learning + divide_up(next, tuple_batch), 1, [&](Block task) {
      if (task.first < learning) return learn_run(learnt, ready);
      address_batch(ready + (task.first - learning) * tuple_batch, task);
    });
    learnt = ready;
    ready += next;
  }
  return learner.updates();
}

}  // namespace

size_t train(const Samples& samples, std::span<const int64_t> labels,
             std::span<const int64_t> order, const Tuples& tuples, Rule rule, int64_t margin,
             const Tables<int16_t>& tables) {
  return std::visit(
      [&](auto view) { return train_on(view, labels, order, tuples, rule, margin, tables); },
      samples);
}

void rehash(const Tables<const int16_t>& from, const Tables<int16_t>& to) {
  parallel_for(from.tuples, 1, [&](Block tuple) {
    for (size_t slot = 0; slot < from.slots; ++slot) {
      const uint32_t key = from.keys[tuple.first * from.slots + slot];
      if (key == 0) continue;
      const size_t target = to.find(tuple.first, key);
      to.keys[tuple.first * to.slots + target] = key;
      std::copy_n(from.row(tuple.first, slot), from.classes, to.row(tuple.first, target));
    }
  });
}

}  // namespace fastdigits::ntuple
