find_package(doctest REQUIRED)
file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(kernel_tests ${test_sources})
target_link_libraries(kernel_tests PRIVATE algorithms doctest::doctest)
target_compile_definitions(kernel_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# The plain loops need only be right, and this compiles them in a third of the time.
target_compile_options(kernel_tests PRIVATE -Og)
