#!/bin/sh
# usage: assemble.sh [RELEASE]
# Prints the install script, or the script that updates from RELEASE. Both have the same functions.
set -eu
cd "$(dirname "$0")"
export LC_ALL=C

# shellcheck disable=SC2046,SC2086 # our file names have no spaces
declarations() {
    for feature in support snowflake ids planner rewrite partitions advise migration; do
        files=$(find "$feature" -name '*.sql' | sort)
        # Types must come before the functions that take them.
        cat $(grep -l '^CREATE TYPE' $files) $(grep -L '^CREATE TYPE' $files)
    done
}

# Prints a file, with each line "\i FILE" replaced by that file.
expand_includes() {
    awk '$1 == "\\i" { while ((getline line <$2) > 0) print line; next } { print }' "$1"
}

# by_hand RELEASE FILE: what that release, and each after it, needs to become the next one.
by_hand() {
    for folder in $(printf '%s\n' update/[0-9]* | sort -V | sed -n "\\|^update/$1\$|,\$p"); do
        [ ! -f "$folder/$2" ] || expand_includes "$folder/$2"
    done
}

cat install/header.sql
if [ $# = 0 ]; then
    cat install/private_schema.sql install/state.sql
    declarations
    cat install/internal_privileges.sql install/privileges.sql
else
    cat update/check_server.sql
    by_hand "$1" before.sql
    cat update/drop_internals.sql
    declarations | sed -E 's/^CREATE (FUNCTION|PROCEDURE|VIEW) /CREATE OR REPLACE \1 /'
    cat install/internal_privileges.sql
    by_hand "$1" after.sql
fi
