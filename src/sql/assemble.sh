#!/bin/sh
# usage: assemble.sh [RELEASE]
# Prints the install script, or the script that updates from RELEASE. Both have the same functions.
set -eu
cd "$(dirname "$0")"
export LC_ALL=C

declarations() {
    cat functions/*.sql partitions/*.sql advise/*.sql migration/*.sql migration/kinds/*.sql
}

cat schema/header.sql schema/private.sql schema/types.sql
if [ $# = 0 ]; then
    cat schema/state.sql
    declarations
    cat schema/privileges.sql
else
    cat "schema/$1/before.sql"
    declarations | sed -E 's/^CREATE (FUNCTION|PROCEDURE|VIEW) /CREATE OR REPLACE \1 /'
    cat schema/privileges.sql "schema/$1/after.sql"
fi
