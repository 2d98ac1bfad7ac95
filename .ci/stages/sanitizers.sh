# AddressSanitizer and UBSan, through the Python tests.
export CXXFLAGS="-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
# Instrumented code makes GCC warn about paths that cannot be taken.
configure sanitizers -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG= \
  -DCMAKE_COMPILE_WARNING_AS_ERROR=OFF
use_extension sanitizers

# Python is not built with the sanitizer, nor with the C++ library whose `throw` it intercepts.
LD_PRELOAD="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)" \
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 test_extension
