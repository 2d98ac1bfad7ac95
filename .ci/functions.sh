# What the stages share. Each named build lives in build/ci/NAME.

# configure NAME [CMake options]
configure() {
  cmake -S . -B "build/ci/$1" -G Ninja --log-level=WARNING -Wno-unused-cli \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DFASTDIGITS_TESTS=ON \
    -DSKBUILD_PROJECT_VERSION=0.1.0 -DPython_EXECUTABLE="$(command -v python)" \
    -Dpybind11_DIR="$(python -m pybind11 --cmakedir)" "${@:2}"
}

# compile NAME TARGET...
compile() {
  ninja -C "build/ci/$1" -j "$(nproc)" -k 0 --quiet "${@:2}"
}

# Builds the package, and makes Python import it in place of the installed one.
use_extension() {
  compile "$1" _core
  export PYTHONPATH=$PWD/build/ci/$1/site
  rm -rf "$PYTHONPATH"
  mkdir "$PYTHONPATH"
  cp -r python/fastdigits "$PYTHONPATH"
  cp "build/ci/$1"/_core.*.so "$PYTHONPATH/fastdigits"
}

# The Python tests of the compiled code, without the full data sets or caps on memory.
test_extension() {
  FASTDIGITS_DATA= OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 pytest --quiet -r fE \
    --numprocesses "$(nproc)" -m "not memory" --ignore=tests/cli \
    --ignore=tests/datasets/test_{downloads,idx,pictures,sources,tables}.py \
    --ignore=tests/test_{augmentation,baselines,distributed,docs,plots,process,read_digits}.py
}
