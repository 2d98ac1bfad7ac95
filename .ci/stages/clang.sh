# Clang, and no OpenMP: how the package builds on macOS.
CXX=clang++ configure clang -DFASTDIGITS_OPENMP=OFF
use_extension clang
python -c "import fastdigits; assert fastdigits.info()['threads'] == 1"
test_extension
