# clang-tidy on cpp/, which reads the loops once for each of this architecture's instruction sets.
CXX=clang++ configure tidy -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_COMPILE_WARNING_AS_ERROR=OFF
git ls-files -z 'cpp/*.cpp' | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build/ci/tidy --quiet \
  --extra-arg="-idirafter$(clang++ -print-resource-dir)/include" # for omp.h
