-- Base62. Each type has its own name, because overloads would make untyped arguments ambiguous.

CREATE FUNCTION @extschema@.base62_encode(n bigint, min_width integer DEFAULT 7) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_base62_encode';
COMMENT ON FUNCTION @extschema@.base62_encode(bigint, integer) IS
    'The base62 code of a number, padded with zeros to min_width';

CREATE FUNCTION @extschema@.base62_decode(code text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_base62_decode';
COMMENT ON FUNCTION @extschema@.base62_decode(text) IS
    'The number behind a base62 code';

CREATE FUNCTION @extschema@.base62_try_decode(code text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_base62_try_decode';
COMMENT ON FUNCTION @extschema@.base62_try_decode(text) IS
    'The number behind a base62 code, or NULL if there is none';

CREATE FUNCTION @extschema@.base62_encode_uuid(id uuid) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_base62_encode_uuid';
COMMENT ON FUNCTION @extschema@.base62_encode_uuid(uuid) IS
    'The 22-character base62 code of a UUID';

CREATE FUNCTION @extschema@.base62_decode_uuid(code text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_base62_decode_uuid';
COMMENT ON FUNCTION @extschema@.base62_decode_uuid(text) IS
    'The UUID behind a base62 code, padded or not';

CREATE FUNCTION @extschema@.base62_encode_numeric(n numeric) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_base62_encode_numeric';
COMMENT ON FUNCTION @extschema@.base62_encode_numeric(numeric) IS
    'The unpadded base62 code of a whole number';

CREATE FUNCTION @extschema@.base62_decode_numeric(code text) RETURNS numeric
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_base62_decode_numeric';
COMMENT ON FUNCTION @extschema@.base62_decode_numeric(text) IS
    'The whole number behind a base62 code';

CREATE FUNCTION @extschema@.base62_encode_bytea(data bytea) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_base62_encode_bytea';
COMMENT ON FUNCTION @extschema@.base62_encode_bytea(bytea) IS
    'The base62 code of big-endian bytes, with a 0 for each leading zero byte';

CREATE FUNCTION @extschema@.base62_decode_bytea(code text) RETURNS bytea
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_base62_decode_bytea';
COMMENT ON FUNCTION @extschema@.base62_decode_bytea(text) IS
    'The bytes behind a base62 code';

CREATE FUNCTION @extschema@.base62_try_decode_uuid(code text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_base62_try_decode_uuid';
COMMENT ON FUNCTION @extschema@.base62_try_decode_uuid(text) IS
    'The UUID behind a base62 code, or NULL if there is none';

