# shellcheck shell=bash
# Runs test suites and adds up their results. Source sandbox.sh first.

# Each release, and its commit.
# shellcheck disable=SC2034 # for the scripts that source this
releases=(0.1.0:8764dec 0.2.0:a44a0e3 0.3.0:7c722b3)

passed=0 failed=0 skipped=0

# tally STATUS REPORT: counts a JUnit report. A suite that failed without saying so counts as one.
tally() {
    local counts=(0 0 0)
    if [[ -s $2 ]]; then
        read -ra counts < <("${python:?}" "${repo:?}/scripts/lib/junit_counts.py" "$2")
    fi
    if (($1 != 0 && counts[1] == 0)); then counts[1]=1; fi
    ((passed += counts[0], failed += counts[1], skipped += counts[2])) || true
    rm -f "$2"
}

# run_unit_tests NAME CMAKE_OPTION...: the build stays in build/NAME, to be quick the next time.
run_unit_tests() {
    local build=${repo:?}/build/$1 report=${sandbox:?}/unit.xml status=0
    echo "== Unit tests ($1)"
    [[ -w $repo && (! -e $repo/build || -w $repo/build) ]] || build=$sandbox/$1
    shift
    quietly cmake -S "$repo" -B "$build" -DTIMEID_MODULE=OFF -DTIMEID_TESTS=ON "$@"
    quietly cmake --build "$build" -j"$(nproc)"
    # shellcheck disable=SC2086 # an emulator comes with its arguments
    ${UNIT_TEST_RUNNER:-} "$build/test/unit/unit_tests" --gtest_brief=1 \
        --gtest_output="xml:$report" || status=$?
    tally "$status" "$report"
}

# run_regress PG_CONFIG BUILD_FOLDER MAKE_ARGUMENT...: against the server that libpq is pointed at.
run_regress() {
    local log=${sandbox:?}/regress.log status=0 good bad
    echo "== pg_regress"
    pgxs "$1" "$2" -s installcheck "${@:3}" >"$log" 2>&1 || status=$?
    good=$(grep -cE '^ok |\.\.\. ok ' "$log") || true
    bad=$(grep -cE '^not ok |\.\.\. FAILED ' "$log") || true
    if ((status != 0)); then
        cat "$log" "$2/regression.diffs" || true
        ((bad > 0)) || bad=1
    fi
    echo "$good ok, $bad not ok"
    ((passed += good, failed += bad)) || true
}

# run_pytest ARGUMENT...: servers come from $bindir.
run_pytest() {
    local report=${sandbox:?}/pytest.xml status=0
    echo "== pytest $*"
    # Twice the cores, because these tests mostly wait for clocks and servers.
    (cd "${repo:?}" && TIMEID_BINDIR=${bindir:-} TIMEID_SANDBOX=$sandbox "${python:?}" -B -m pytest \
        -n "$(($(nproc) < 4 ? 2 * $(nproc) : 8))" --junitxml="$report" \
        --basetemp="$sandbox/pytest" "$@") || status=$?
    tally "$status" "$report"
}

# count COMMAND...: for one that is a single check, or that ends with totals of its own.
count() {
    local log=${sandbox:?}/count.log status good=1 bad=0
    # Not behind ||, which would switch off set -e within the command.
    set +e
    (set -e; "$@") 2>&1 | tee "$log"
    status=$?
    set -e
    if [[ $(tail -1 "$log") =~ ^([0-9]+)\ passed,\ ([0-9]+)\ failed$ ]]; then
        good=${BASH_REMATCH[1]} bad=${BASH_REMATCH[2]}
        ((status == 0 || bad > 0)) || bad=1
        if [[ $(tail -2 "$log") =~ ^([0-9]+)\ skipped ]]; then
            ((skipped += BASH_REMATCH[1]))
        fi
    elif ((status != 0)); then
        echo "FAILED: $*"
        good=0 bad=1
    fi
    ((passed += good, failed += bad)) || true
}

need_test_packages() {
    need cmake command -v cmake
    need libgtest-dev has_header gtest/gtest.h
    need faketime command -v faketime
    need_python pytest
    need_python pytest-xdist xdist
    need_python pytest-timeout pytest_timeout
    need_python psycopg
    need_python numpy
}

report_totals() {
    local totals="$passed passed, $failed failed"
    ((skipped == 0)) || echo "$skipped skipped; each reason is above"
    echo "$totals"
    ((failed == 0))
}
