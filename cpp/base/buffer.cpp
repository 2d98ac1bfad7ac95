#include "base/buffer.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <new>

#include "base/matrix.hpp"

namespace fastdigits {

void* allocate_aligned(size_t count, size_t element_size) {
  constexpr size_t cache_line = 64;
  constexpr size_t huge_page = size_t{2} << 20;
  if (count > PTRDIFF_MAX / element_size) throw std::bad_alloc();
  const size_t bytes = std::max<size_t>(count * element_size, 1);
  const size_t alignment = bytes >= huge_page ? huge_page : cache_line;
  void* memory = std::aligned_alloc(alignment, round_up(bytes, alignment));
  if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  // Faulting a large buffer in by 4 KiB pages costs more than filling it.
  if (alignment == huge_page) madvise(memory, round_up(bytes, alignment), MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace fastdigits
