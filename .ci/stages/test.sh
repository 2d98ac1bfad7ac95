# The README's test command, with compiler warnings as errors.
export CXXFLAGS=-Werror
pip install ".[test]" && pytest
