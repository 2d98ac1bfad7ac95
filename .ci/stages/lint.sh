# Style and types. mypy reads the dependencies that the test stage installs.
ruff check .
ruff format --check .
mypy
git ls-files -z '*.cpp' '*.hpp' '*.h' | xargs -0 clang-format --dry-run -Werror
