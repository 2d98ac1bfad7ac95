cmake_minimum_required(VERSION 3.20)
project(fastdigits LANGUAGES CXX)

option(FASTDIGITS_PYTHON "Build the Python extension" ON)
option(FASTDIGITS_OPENMP "Use OpenMP where the compiler has it" ON)
option(FASTDIGITS_TESTS "Build the C++ tests, which need doctest" OFF)
option(FASTDIGITS_EMULATE_AVX512 "For tests: run the AVX-512 kernels on AVX2, through SIMDe" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Link-time optimisation could move one instruction set's code into another's.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

include_directories(cpp)
# Without contraction, a sum rounds the same way on every instruction set. The other flags
# change no value: they let the compiler vectorise comparisons, square roots and marked loops.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-trapping-math -fno-math-errno
                    -fopenmp-simd)
# Marking a loop is a hint, so it is no fault if Clang leaves that loop as it is.
add_compile_options($<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)

file(GLOB algorithm_sources CONFIGURE_DEPENDS cpp/*/*.cpp)
list(FILTER algorithm_sources EXCLUDE REGEX "cpp/bindings/[^/]*$")
add_library(algorithms STATIC ${algorithm_sources})

# Compiles the loops once more, for the instruction set described by cpp/kernels/isa/<name>.hpp.
function(add_instruction_set name)
  add_library(isa_${name} OBJECT cpp/kernels/loops/table.cpp)
  target_compile_definitions(isa_${name} PRIVATE
    FASTDIGITS_ISA_HEADER="kernels/isa/${name}.hpp" FASTDIGITS_ISA_TABLE=${name}_kernels)
  target_compile_options(isa_${name} PRIVATE ${ARGN})
  target_sources(algorithms PRIVATE $<TARGET_OBJECTS:isa_${name}>)
endfunction()

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" TARGET_IS_X86_64)
check_cxx_symbol_exists(__aarch64__ "" TARGET_IS_AARCH64)
add_instruction_set(portable)
if(TARGET_IS_X86_64)
  add_instruction_set(avx2 -mavx2 -mfma)
  if(FASTDIGITS_EMULATE_AVX512)
    set(emulation -Wno-psabi -include ${PROJECT_SOURCE_DIR}/tests/cpp/emulated_avx512.hpp)
    add_instruction_set(avx512_vnni -mavx2 -mfma -O1 ${emulation})
    set_source_files_properties(cpp/kernels/dispatch.cpp PROPERTIES COMPILE_OPTIONS "${emulation}")
  else()
    add_instruction_set(avx512_vnni -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
  endif()
elseif(TARGET_IS_AARCH64)
  add_instruction_set(neon)
  add_instruction_set(neon_dotprod -march=armv8.2-a+dotprod)
endif()

find_package(Threads REQUIRED)
target_link_libraries(algorithms PUBLIC Threads::Threads)
if(FASTDIGITS_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(algorithms PRIVATE OpenMP::OpenMP_CXX)
  endif()
endif()

if(FASTDIGITS_PYTHON)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core ${binding_sources})
  target_link_libraries(_core PRIVATE algorithms)
  target_compile_definitions(_core PRIVATE FASTDIGITS_VERSION="${SKBUILD_PROJECT_VERSION}")
  install(TARGETS _core DESTINATION fastdigits)
endif()

if(FASTDIGITS_TESTS)
  add_subdirectory(tests/cpp)
endif()
