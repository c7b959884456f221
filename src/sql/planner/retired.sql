-- Only the library of 0.2.0 calls these. Connections keep it until they close.

CREATE FUNCTION _timeid.is_in_key_range(id uuid) RETURNS boolean
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_is_uuidv7';
COMMENT ON FUNCTION _timeid.is_in_key_range(uuid) IS 'Internal: for the library of 0.2.0';

CREATE FUNCTION _timeid.is_in_key_range(id bigint) RETURNS boolean
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_any_bigint';
COMMENT ON FUNCTION _timeid.is_in_key_range(bigint) IS 'Internal: for the library of 0.2.0';

CREATE FUNCTION _timeid.key_range_support(internal) RETURNS internal
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_key_range_support';
COMMENT ON FUNCTION _timeid.key_range_support IS 'Internal: for the library of 0.2.0';

ALTER FUNCTION _timeid.is_in_key_range(uuid) SUPPORT _timeid.key_range_support;
ALTER FUNCTION _timeid.is_in_key_range(bigint) SUPPORT _timeid.key_range_support;
