# An instruction set's object may define nothing for the linker but its table. Any other symbol
# could be handed to code that runs on a CPU without those instructions.

# check BUILD_TYPE ARCHITECTURE INSTRUCTION_SET...
check() {
  local name=symbols-$1-$2
  CXX=$2-linux-gnu-g++ configure "$name" -DFASTDIGITS_PYTHON=OFF -DCMAKE_BUILD_TYPE="$1"
  shift 2
  compile "$name" "${@/#/isa_}"
  for isa; do
    symbols=$(nm --defined-only --extern-only --demangle --just-symbols \
      "build/ci/$name/CMakeFiles/isa_$isa.dir/cpp/kernels/loops/table.cpp.o")
    echo "$name: $symbols"
    [[ $symbols == "fastdigits::${isa}_kernels" ]]
  done
}

for build_type in Release Debug; do
  check $build_type x86_64 portable avx2 avx512_vnni
  check $build_type aarch64 portable neon neon_dotprod
done
