-- UUIDv7. The names are qualified above all because PostgreSQL 18 has a uuidv7() of its own.

CREATE FUNCTION @extschema@.uuidv7() RETURNS uuid
    LANGUAGE c VOLATILE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7';
COMMENT ON FUNCTION @extschema@.uuidv7() IS
    'A new UUIDv7, greater than the last one of this connection';

CREATE FUNCTION @extschema@.uuidv7(shift interval) RETURNS uuid
    LANGUAGE c VOLATILE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_shifted';
COMMENT ON FUNCTION @extschema@.uuidv7(interval) IS
    'A new UUIDv7 with its time shifted';

CREATE FUNCTION @extschema@.gen_random_uuid_v7() RETURNS uuid
    LANGUAGE c VOLATILE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7';
COMMENT ON FUNCTION @extschema@.gen_random_uuid_v7() IS
    'A new UUIDv7, under a name that no built-in function hides';

CREATE FUNCTION @extschema@.uuidv7_next() RETURNS uuid
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_next';
COMMENT ON FUNCTION @extschema@.uuidv7_next() IS
    'A new UUIDv7, greater than the last one that this function gave to any connection';

CREATE FUNCTION @extschema@.uuidv7_horizon() RETURNS uuid
    LANGUAGE c STABLE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_horizon';
COMMENT ON FUNCTION @extschema@.uuidv7_horizon() IS
    'Every row with a smaller uuidv7_next() that will ever commit is visible to this statement';

CREATE FUNCTION @extschema@.uuidv7_at(t timestamptz) RETURNS uuid
    LANGUAGE c VOLATILE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_at';
COMMENT ON FUNCTION @extschema@.uuidv7_at(timestamptz) IS
    'A new random UUIDv7 with the given time';

CREATE FUNCTION @extschema@.uuidv7_derive(t timestamptz, key text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_derive';
COMMENT ON FUNCTION @extschema@.uuidv7_derive(timestamptz, text) IS
    'A reproducible UUIDv7 from a time and the SHA-256 of a key';

CREATE FUNCTION @extschema@.uuidv7_min(t timestamptz) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_min';
COMMENT ON FUNCTION @extschema@.uuidv7_min(timestamptz) IS
    'The least UUIDv7 of a millisecond';

CREATE FUNCTION @extschema@.uuidv7_max(t timestamptz) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_max';
COMMENT ON FUNCTION @extschema@.uuidv7_max(timestamptz) IS
    'The greatest UUIDv7 of a millisecond';

CREATE FUNCTION @extschema@.is_uuidv7(id uuid) RETURNS boolean
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_is_uuidv7';
COMMENT ON FUNCTION @extschema@.is_uuidv7(uuid) IS
    'Whether a UUID is of version 7';

CREATE FUNCTION @extschema@.is_uuidv7(id uuid, max_ahead interval) RETURNS boolean
    LANGUAGE c VOLATILE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_is_uuidv7_within';
COMMENT ON FUNCTION @extschema@.is_uuidv7(uuid, interval) IS
    'Whether a UUID is of version 7, and no further ahead of the clock than max_ahead';

