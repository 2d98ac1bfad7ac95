# The README's test command, with compiler warnings as errors.
export CMAKE_ARGS=-DCMAKE_COMPILE_WARNING_AS_ERROR=ON SKBUILD_BUILD_DIR=build/pip
pip install ".[test]" && pytest
