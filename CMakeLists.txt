# Builds the same module as the Makefile, and the core's tests and micro-benchmarks.
cmake_minimum_required(VERSION 3.19)

file(READ META.json meta)
string(JSON version GET "${meta}" version)
project(timeid VERSION ${version} LANGUAGES C CXX)

option(TIMEID_MODULE "Build the PostgreSQL module" ON)
option(TIMEID_TESTS "Build the unit tests (needs GoogleTest)" OFF)
option(TIMEID_BENCHMARKS "Build the micro-benchmarks (needs Google Benchmark)" OFF)
option(TIMEID_FUZZER "Build the fuzzer (needs clang; see scripts/fuzz)" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT APPLE)
    add_compile_options(-fno-semantic-interposition -fno-plt)
endif()

find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/multiprecision/cpp_int.hpp REQUIRED)

# The server's headers are not on this target's include path, so it cannot use them.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/core/*.cpp src/bridge/*.cpp)
add_library(timeid_core STATIC ${core_sources})
target_include_directories(timeid_core PUBLIC src)
target_include_directories(timeid_core SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(timeid_core PUBLIC OpenSSL::Crypto)

if(TIMEID_MODULE)
    find_program(PG_CONFIG NAMES $ENV{PG_CONFIG} pg_config REQUIRED)
    foreach(folder includedir-server pkglibdir sharedir)
        execute_process(COMMAND ${PG_CONFIG} --${folder} OUTPUT_VARIABLE pg_${folder}
                        OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    endforeach()
    execute_process(COMMAND ${PG_CONFIG} --includedir OUTPUT_VARIABLE pg_includedir
                    OUTPUT_STRIP_TRAILING_WHITESPACE)

    file(GLOB_RECURSE pg_sources CONFIGURE_DEPENDS src/pg/*.c)
    add_library(timeid MODULE ${pg_sources})
    set_target_properties(timeid PROPERTIES PREFIX "")
    target_include_directories(timeid SYSTEM PRIVATE ${pg_includedir-server} ${pg_includedir})
    # PostgreSQL's headers count on these.
    target_compile_definitions(timeid PRIVATE _GNU_SOURCE)
    target_compile_options(timeid PRIVATE -fno-strict-aliasing -fwrapv)
    target_link_libraries(timeid PRIVATE timeid_core Threads::Threads)
    if(APPLE)
        target_link_options(timeid PRIVATE LINKER:-undefined,dynamic_lookup)
        # PostgreSQL looks for .dylib from 16 on.
        execute_process(COMMAND ${PG_CONFIG} --version OUTPUT_VARIABLE pg_version)
        if(NOT pg_version MATCHES "^PostgreSQL 1[345]")
            set_target_properties(timeid PROPERTIES SUFFIX .dylib)
        endif()
    else()
        target_link_options(timeid PRIVATE
                            LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/exports.map)
    endif()

    file(GLOB_RECURSE sql_sources CONFIGURE_DEPENDS src/sql/*)
    file(GLOB releases RELATIVE ${PROJECT_SOURCE_DIR}/src/sql/update src/sql/update/[0-9]*)
    foreach(release "" ${releases})
        string(JOIN -- script timeid ${release} ${PROJECT_VERSION}.sql)
        add_custom_command(OUTPUT ${script} DEPENDS ${sql_sources} VERBATIM
                           COMMAND sh ${PROJECT_SOURCE_DIR}/src/sql/assemble.sh ${release} > ${script})
        list(APPEND scripts ${PROJECT_BINARY_DIR}/${script})
    endforeach()
    add_custom_target(timeid_sql ALL DEPENDS ${scripts})

    install(TARGETS timeid DESTINATION ${pg_pkglibdir})
    install(FILES timeid.control ${scripts} DESTINATION ${pg_sharedir}/extension)
endif()

if(TIMEID_TESTS)
    enable_testing()
    add_subdirectory(test/unit)
endif()

if(TIMEID_BENCHMARKS)
    find_package(benchmark REQUIRED)
    add_executable(micro_benchmarks bench/micro.cpp)
    target_link_libraries(micro_benchmarks PRIVATE timeid_core benchmark::benchmark_main)
endif()

if(TIMEID_FUZZER)
    add_executable(fuzzer test/fuzz/fuzzer.cpp)
    target_link_libraries(fuzzer PRIVATE timeid_core -fsanitize=fuzzer)
endif()
