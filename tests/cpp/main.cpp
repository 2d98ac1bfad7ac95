// Runs every test once on each instruction set that the CPU has. It needs no Python, so it can be
// cross-compiled and run under an emulator. Usage: kernel_tests [the set that must be the default]
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>

#include "kernels/kernels.hpp"

int main(int argc, char** argv) {
  using namespace fastdigits;
  const std::string_view chosen = active_kernels().name;
  if (argc > 1 && chosen != argv[1]) {
    std::cerr << "expected " << argv[1] << " to be chosen, not " << chosen << '\n';
    return 1;
  }
  for (const Kernels* table : available_kernels()) {
    select_kernels(table->name);
    std::cout << "instruction set: " << table->name << '\n';
    doctest::Context context;
    context.setOption("no-intro", true);
    context.setOption("abort-after", 10);
    if (context.run() != 0) return 1;
  }
}
