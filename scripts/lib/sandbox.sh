# shellcheck shell=bash
# A throwaway folder with a private copy of PostgreSQL, so that the machine's own is never touched.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# After a plain su, root lacks the folders of runuser and of what apt calls.
PATH=$PATH:/usr/sbin:/sbin

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# shellcheck source=scripts/lib/packages.sh
source "$repo/scripts/lib/packages.sh"

# Runs a command, and shows its output only if it fails.
quietly() {
    "$@" >"$sandbox/quiet.log" 2>&1 || {
        cat "$sandbox/quiet.log" >&2
        die "failed: $*"
    }
}

# PostgreSQL refuses to run as root.
as_server_user() {
    if ((EUID == 0)); then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

remove_sandbox() {
    trap '' INT TERM HUP
    local pid_file pid
    while IFS= read -r pid_file; do
        pid=$(head -1 "$pid_file" 2>/dev/null) || continue
        # A file left by a crash may name a process id that has since been reused.
        [[ $(readlink "/proc/$pid/cwd" || echo "${pid_file%/*}") == "${pid_file%/*}" ]] || continue
        kill -QUIT "$pid" 2>/dev/null || continue
        for _ in {1..100}; do
            [[ -e $pid_file ]] || break
            sleep 0.05
        done
    done < <(find "$sandbox" -name postmaster.pid)
    rm -rf "$sandbox"
}

create_sandbox() {
    # Not TMPDIR: the server's user must reach it, and a socket's path must be short.
    sandbox=$(mktemp -d /tmp/timeid.XXXXXX)
    trap remove_sandbox EXIT
    trap 'exit 130' INT
    trap 'exit 143' TERM HUP
    umask 022
    chmod 755 "$sandbox"
    # None of the caller's connection settings may lead us to another server.
    local variable
    for variable in "${!PG@}"; do
        [[ $variable == PG_CONFIG ]] || unset "$variable"
    done
}

# With sources and lists of its own, so that the machine's packages stay as they are.
private_apt() {
    "$1" -o Dir::State="$sandbox/apt" -o Dir::Cache="$sandbox/apt" -o Dir::State::status=/dev/null \
        -o Dir::Etc::sourcelist="$sandbox/apt/sources.list" -o Dir::Etc::sourceparts=/dev/null "${@:2}"
}

# use_debian_suites deb|deb-src SUITE...: points private_apt at them, in the machine's own archive.
use_debian_suites() {
    local archive suite
    update_apt >&2
    # shellcheck disable=SC2016 # apt's own placeholder
    archive=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [[ -n $archive ]] || return
    mkdir -p "$sandbox/apt/lists/partial"
    for suite in "${@:2}"; do
        echo "$1 $archive $suite main"
    done >"$sandbox/apt/sources.list"
    private_apt apt-get update -qq >&2
}

major_of() {
    "$1" --version | grep -oE '[0-9]+' | sed -n 1p
}

# copy_server PG_CONFIG ROOT: a server finds its folders relative to its executable, so a copy under
# ROOT reads extensions from ROOT. Sets $bindir.
copy_server() {
    local pg_config=$1 root=$2 folder program original
    for folder in "$("$pg_config" --pkglibdir)" "$("$pg_config" --sharedir)"; do
        mkdir -p "$root$folder"
        cp -RP "$folder/." "$root$folder"
        find "$root$folder" -maxdepth 2 -name 'timeid*' -delete
    done
    original=$("$pg_config" --bindir)
    bindir=$root$original
    mkdir -p "$bindir"
    for program in postgres initdb psql pgbench vacuumdb pg_{config,ctl,dump,dumpall,restore} \
        pg_{basebackup,upgrade,controldata,resetwal}; do
        [[ ! -e $original/$program ]] || cp "$original/$program" "$bindir"
    done

    # Conda's builds do not: their prefix is written into them on installation, with NULs to spare.
    if [[ $("$bindir/pg_config" --sharedir) != "$root"/* ]]; then
        ROOT=$root PREFIX=${original%/bin} perl -0777 -pi -e '
            my $room = "\0" x length $ENV{ROOT};
            s{(\Q$ENV{PREFIX}\E/[^\0]*\0)$room}{$ENV{ROOT}$1}g' "$bindir"/*
    fi
}

# pgxs PG_CONFIG FOLDER ARGUMENTS...: some builds keep their compiler beside pg_config.
pgxs() {
    local pg_config=$1 folder=$2
    shift 2
    PATH=$PATH:$("$pg_config" --bindir) make -C "$folder" -j"$(nproc)" PG_CONFIG="$pg_config" "$@"
}

# build_timeid PG_CONFIG BUILD_FOLDER DESTDIR SOURCES
build_timeid() {
    echo "Building timeid for $("$1" --version)"
    # From a copy: make cannot cope with spaces in a path, nor with objects of another version.
    mkdir "$2"
    cp -R "$4"/{Makefile,META.json,timeid.control,src,sql,expected} "$2"
    quietly pgxs "$1" "$2" clean
    quietly pgxs "$1" "$2" install DESTDIR="$3"
}

# install_timeid PG_CONFIG NAME: builds in $sandbox/NAME/build, and installs into a copy of the
# server in $sandbox/NAME. Sets $bindir.
install_timeid() {
    copy_server "$1" "$sandbox/$2"
    build_timeid "$1" "$sandbox/$2/build" "$sandbox/$2" "$repo"
}

# start_server SETTING...: starts $bindir's server on a private socket, and points libpq at it. The
# data stays from one start to the next.
start_server() {
    local folder=$sandbox/server
    if [[ ! -d $folder ]]; then
        mkdir -m 700 "$folder"
        ((EUID != 0)) || chown nobody "$folder"
        quietly as_server_user "$bindir/initdb" -D "$folder/data" -U postgres -A trust -E UTF8 \
            --no-locale --no-sync
    fi
    printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$folder'" "$@" \
        >>"$folder/data/postgresql.conf"
    quietly as_server_user "$bindir/pg_ctl" -D "$folder/data" -l "$folder/log" start
    export PGHOST=$folder PGUSER=postgres PGDATABASE=postgres
}

stop_server() {
    quietly as_server_user "$bindir/pg_ctl" -D "$sandbox/server/data" stop
}

run_sql() {
    "$bindir/psql" -X -q -v ON_ERROR_STOP=1 "$@"
}
