# A cross build has no packaged GoogleTest for its target, so it names the sources instead.
set(GTEST_SOURCE_DIR "" CACHE PATH "Build GoogleTest from here instead of finding it")
if(GTEST_SOURCE_DIR)
    add_subdirectory(${GTEST_SOURCE_DIR} gtest EXCLUDE_FROM_ALL)
    set(gtest gtest_main)
else()
    find_package(GTest REQUIRED)
    set(gtest GTest::gtest_main)
endif()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests ${test_sources})
option(TIMEID_UNITY_TESTS "Compile the tests as one file, which parses GoogleTest only once" ON)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ${TIMEID_UNITY_TESTS} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(unit_tests PRIVATE .)
target_link_libraries(unit_tests PRIVATE timeid_core ${gtest} Threads::Threads)
target_compile_definitions(unit_tests PRIVATE
                           TIMEID_FUZZ_CORPUS="${PROJECT_SOURCE_DIR}/test/fuzz/corpus.hex"
                           TIMEID_VECTORS="${PROJECT_SOURCE_DIR}/../shared/vectors")
add_test(NAME unit_tests COMMAND unit_tests)
