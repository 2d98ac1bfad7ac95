// Kernels of the N-tuple classifier. Addresses are computed for a batch of samples at once, with
// one sample in each lane, so that a tuple's bit costs one vector comparison and no gather.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/element.hpp"

namespace fastdigits {

constexpr std::size_t tuple_batch = 64;

// A tuple of more bits than this has a hash of them for its address.
constexpr std::size_t exact_address_bits = 31;

// One bit of a tuple: it is on where the feature exceeds the threshold.
template <class T>
struct TupleBit {
  uint32_t feature;
  T threshold;
};

template <class T>
struct AddressKernels {
  // columns[feature][lane] = rows[lane][feature], for tuple_batch rows.
  void (*to_columns)(const T* const* rows, std::size_t features, T* columns);

  // addresses[tuple][lane] = the tuple's bits as a number, the first being the highest.
  void (*address)(const T* columns, const TupleBit<T>* bits, std::size_t tuples,
                  std::size_t tuple_size, uint32_t* addresses);
};

// One row of counters from each of several consecutive tables: what one sample selects.
struct SelectedRows {
  const int16_t* counters;  // [table][slot][class]
  std::size_t tables;
  std::size_t table_size;  // slots * classes
  std::size_t classes;
  const uint32_t* slots;
  std::size_t slot_stride;
};

struct NTupleKernels {
  AddressKernels<uint8_t> bytes;
  AddressKernels<float> floats;
  AddressKernels<double> doubles;

  // by_sample[lane][tuple] = addresses[tuple][lane]
  void (*to_samples)(const uint32_t* addresses, std::size_t tuples, uint32_t* by_sample);

  // Adds the rows to one score for each class.
  void (*add_rows)(const SelectedRows& rows, int32_t* scores);

  template <class T>
  const AddressKernels<T>& addressing() const {
    return for_element<T>(bytes, floats, doubles);
  }
};

}  // namespace fastdigits
