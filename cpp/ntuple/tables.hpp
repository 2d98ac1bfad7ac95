// The counters of an N-tuple network: a table for each tuple, with a row of classes in each slot.
//
// Short tuples use the address as the slot. Long ones would leave nearly every slot unused, so
// their tables are hash tables. These store each address as a key, so two addresses never share
// a row. A search for an unseen address ends on an empty slot, whose counters are zero.
#pragma once

#include <type_traits>

#include "base/matrix.hpp"
#include "kernels/ntuple.hpp"

namespace fastdigits::ntuple {

// A view, which owns nothing. Counter is int16_t, or const int16_t to view read-only tables.
template <class Counter>
struct Tables {
  using Key = std::conditional_t<std::is_const_v<Counter>, const uint32_t, uint32_t>;

  Counter* counters;  // [tuple][slot][class]
  Key* keys;          // [tuple][slot], 0 where empty; null if the tables are not hashed
  size_t tuples;
  size_t slots;
  size_t classes;

  bool hashed() const { return keys != nullptr; }
  Counter* row(size_t tuple, size_t slot) const {
    return counters + (tuple * slots + slot) * classes;
  }

  static uint32_t key_of(uint32_t address) { return address | 1U << exact_address_bits; }

  // Where the search for a key starts.
  size_t home(uint32_t key) const {
    constexpr uint32_t golden = 0x9e3779b1;
    uint32_t hash = key * golden;
    hash = (hash ^ hash >> 15U) * golden;
    return static_cast<size_t>(uint64_t{hash} * slots >> 32U);
  }

  // The slot that holds the key, or the empty one where it belongs. Callers keep some slots empty.
  uint32_t find(size_t tuple, uint32_t key) const {
    const uint32_t* table = keys + tuple * slots;
    size_t slot = home(key);
    for (size_t tried = 0; tried < slots && table[slot] != key && table[slot] != 0; ++tried) {
      slot = slot + 1 < slots ? slot + 1 : 0;
    }
    return static_cast<uint32_t>(slot);
  }

  void prefetch(size_t tuple, uint32_t key) const {
    const size_t slot = home(key);
    __builtin_prefetch(keys + tuple * slots + slot);
    __builtin_prefetch(row(tuple, slot));
  }

  // The rows at chosen[0], chosen[stride], ... of `count` tables from `first` on.
  SelectedRows select(size_t first, size_t count, const uint32_t* chosen, size_t stride) const {
    return {row(first, 0), count, slots * classes, classes, chosen, stride};
  }
};

}  // namespace fastdigits::ntuple
