#include <atomic>
#include <stdexcept>
#include <string>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include "kernels/kernels.hpp"

namespace fastdigits {

extern const Kernels portable_kernels, avx2_kernels, avx512_vnni_kernels, neon_kernels,
    neon_dotprod_kernels;

std::vector<const Kernels*> available_kernels() {
  std::vector<const Kernels*> tables{&portable_kernels};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    tables.push_back(&avx2_kernels);
  }
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    tables.push_back(&avx512_vnni_kernels);
  }
#elif defined(__aarch64__)
  tables.push_back(&neon_kernels);
#if defined(__linux__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) tables.push_back(&neon_dotprod_kernels);
#elif defined(__ARM_FEATURE_DOTPROD)
  tables.push_back(&neon_dotprod_kernels);
#endif
#endif
  return tables;
}

namespace {

std::atomic<const Kernels*>& selection() {
  static std::atomic<const Kernels*> table{available_kernels().back()};
  return table;
}

}  // namespace

const Kernels& active_kernels() { return *selection(); }

void select_kernels(std::string_view name) {
  std::string choices;
  for (const Kernels* table : available_kernels()) {
    if (name == table->name) {
      selection() = table;
      return;
    }
    choices += (choices.empty() ? "" : ", ") + std::string(table->name);
  }
  throw std::invalid_argument("FASTDIGITS_ISA is '" + std::string(name) +
                              "', but this machine runs only: " + choices);
}

}  // namespace fastdigits
