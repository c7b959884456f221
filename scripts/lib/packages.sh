# shellcheck shell=bash
# Finds out what is missing, names it, and installs it where apt can.

missing_packages=()
apt_is_updated=false

# need PACKAGE PROBE...: PACKAGE is missing if the probe command fails.
need() {
    local package=$1
    shift
    "$@" >/dev/null 2>&1 || missing_packages+=("$package")
}

has_header() {
    echo "#include <$1>" | c++ -x c++ -std=c++20 -E -
}

# Debian's Python packages belong to the system's interpreter, not to one earlier on the PATH.
python=${PYTHON:-/usr/bin/python3}

need_python() {
    need "python3-$1" "$python" -c "import ${2:-$1}"
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_install() {
    command -v apt-get >/dev/null && { ((EUID == 0)) || command -v sudo >/dev/null; }
}

update_apt() {
    $apt_is_updated || as_root apt-get update -qq || echo "Going on with apt's old lists." >&2
    apt_is_updated=true
}

install_missing() {
    ((${#missing_packages[@]} > 0)) || return 0
    echo "Missing packages: ${missing_packages[*]}"
    if ! can_install; then
        die "install them (these are Debian's names), and run this again"
    fi
    update_apt
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing_packages[@]}" >/dev/null ||
        die "could not install them"
    missing_packages=()
}

# The major version to install when pg_config has no server: one already here, else apt's default.
default_major() {
    local major
    major=$(find /usr/lib/postgresql -path '*/bin/postgres' 2>/dev/null | cut -d/ -f5 | sort -n | tail -1)
    if [[ -z $major ]] && can_install; then
        update_apt >&2
        major=$(apt-cache depends postgresql | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')
    fi
    echo "${major:-N}"
}

# The headers of the installed server's own minor version, if apt has them: a module built with
# later ones may use what that server lacks.
headers_package() {
    local package=postgresql-server-dev-$1 version
    version=$(dpkg-query -W -f '${Version}' "postgresql-$1" 2>/dev/null) || true
    if [[ -n $version ]] && can_install; then
        update_apt >&2
        [[ $(apt-cache madison "$package") != *" $version "* ]] || package+="=$version"
    fi
    echo "$package"
}

has_server() {
    [[ -x $("$1" --bindir)/postgres && -f $("$1" --includedir-server)/postgres.h ]]
}

# What a build needs. Sets PG_CONFIG, to be used once install_missing has run.
need_toolchain() {
    need g++ command -v c++
    need make command -v make
    need libboost-dev has_header boost/version.hpp
    need libssl-dev has_header openssl/evp.h

    if [[ -n ${PG_CONFIG:-} ]]; then
        has_server "$PG_CONFIG" || die "PG_CONFIG=$PG_CONFIG has no server, or no server headers"
    elif has_server pg_config 2>/dev/null; then
        PG_CONFIG=pg_config
    else
        local major
        major=$(default_major)
        PG_CONFIG=/usr/lib/postgresql/$major/bin/pg_config
        need "postgresql-$major" test -x "/usr/lib/postgresql/$major/bin/postgres"
        [[ -f /usr/include/postgresql/$major/server/postgres.h ]] ||
            missing_packages+=("$(headers_package "$major")")
    fi
}
