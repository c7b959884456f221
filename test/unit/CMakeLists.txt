# A cross build has no packaged GoogleTest for its target, so it names the sources instead.
set(GTEST_SOURCE_DIR "" CACHE PATH "Build GoogleTest from here instead of finding it")
if(GTEST_SOURCE_DIR)
    add_subdirectory(${GTEST_SOURCE_DIR} gtest EXCLUDE_FROM_ALL)
    set(gtest gtest_main)
else()
    find_package(GTest REQUIRED)
    set(gtest GTest::gtest_main)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests ${test_sources})
# One translation unit parses GoogleTest once, which more than halves the build.
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(unit_tests PRIVATE timeid_core ${gtest} Threads::Threads)
add_test(NAME unit_tests COMMAND unit_tests)
