# Clang: with OpenMP through the C++ tests, then without it, as on macOS, through the Python tests.
export CXX=clang++
configure clang -DFASTDIGITS_OPENMP=ON
compile clang kernel_tests
build/ci/clang/tests/cpp/kernel_tests

configure clang -DFASTDIGITS_OPENMP=OFF
use_extension clang
python -c "import fastdigits; assert fastdigits.info()['threads'] == 1"
test_extension
