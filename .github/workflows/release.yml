name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: write

jobs:
  image:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        major: [13, 14, 15, 16, 17, 18, 19]
    env:
      MAJOR: ${{ matrix.major }}
    steps:
      - uses: actions/checkout@v4
      - run: docker build --build-arg PG_MAJOR="$MAJOR" -t "timeid:$MAJOR" .
      - run: docker save "timeid:$MAJOR" | gzip >"timeid-image-$MAJOR.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.major }}
          path: timeid-image-*.tar.gz

  packages:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      DEB_BUILD_OPTIONS: nocheck
      PG_SUPPORTED_VERSIONS: installed
    steps:
      - name: Install the compiler, and the headers of each PostgreSQL
        run: |
          apt-get update
          apt-get install -y build-essential ca-certificates debhelper git gnupg libboost-dev \
            libssl-dev postgresql-common
          /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          seq -f postgresql-server-dev-%g 13 19 | xargs apt-get install -y postgresql-server-dev-all
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*' && make dist
      - run: pg_buildext updatecontrol
      - run: dpkg-buildpackage -b --no-sign --build-profiles=nocheck && mv ../*.deb .
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            *.deb
            timeid-*.zip
            portable/timeid.sql

  publish:
    needs: [image, packages]
    runs-on: ubuntu-latest
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
      - run: find . -type f -exec gh release create "$GITHUB_REF_NAME" --draft {} +
