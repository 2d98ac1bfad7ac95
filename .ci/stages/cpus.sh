# The kernels on other CPUs, under qemu. One architecture is cross-compiled, whichever this is not.
emulate() {
  qemu-"$1" -L "/usr/$1-linux-gnu" -cpu "$2" "${@:3}" 2> >(grep -v "TCG doesn't support" >&2)
}

# check ARCHITECTURE CPU EXPECTED_INSTRUCTION_SET
check() {
  echo "--- $2"
  emulate "$1" "$2" "build/ci/$1/tests/cpp/kernel_tests" "$3"
  [[ $1 == "$(uname -m)" ]] || return 0
  if emulate "$1" "$2" "$(command -v python)" -c "import numpy"; then
    answers=$(emulate "$1" "$2" "$(command -v python)" .ci/sample_answers.py)
    diff <(echo "$answers") <(python .ci/sample_answers.py)
  else
    echo "skipped the Python package: NumPy does not run on $2"
  fi
}

for architecture in x86_64 aarch64; do
  CXX=$architecture-linux-gnu-g++ configure $architecture -DFASTDIGITS_PYTHON=OFF
  compile $architecture kernel_tests
done
"build/ci/$(uname -m)/tests/cpp/kernel_tests"
check x86_64 Nehalem portable
check x86_64 Haswell avx2
check aarch64 cortex-a53 neon
check aarch64 neoverse-n1 neon_dotprod

echo "--- AVX-512, through SIMDe"
CXX=x86_64-linux-gnu-g++ configure simde -DFASTDIGITS_PYTHON=OFF -DFASTDIGITS_EMULATE_AVX512=ON
compile simde kernel_tests
emulate x86_64 Haswell build/ci/simde/tests/cpp/kernel_tests avx512_vnni
