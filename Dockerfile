# PostgreSQL with timeid. BASE is any Debian image that has that major version's packages.
ARG PG_MAJOR=19
ARG BASE=postgres:${PG_MAJOR}

FROM ${BASE} AS build
ARG PG_MAJOR
USER root
RUN apt-get update && apt-get install -y --no-install-recommends \
    g++ libboost-dev libkrb5-dev libssl-dev make "postgresql-server-dev-${PG_MAJOR}"
WORKDIR /timeid
COPY Makefile META.json timeid.control ./
COPY src src
RUN make -j"$(nproc)" install DESTDIR=/installed \
    PG_CONFIG="/usr/lib/postgresql/${PG_MAJOR}/bin/pg_config"

FROM ${BASE}
COPY --from=build /installed/ /
