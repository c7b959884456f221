-- ULID and TypeID: two spellings of a UUID in Crockford's base32.

CREATE FUNCTION @extschema@.ulid_encode(id uuid) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_ulid_encode';
COMMENT ON FUNCTION @extschema@.ulid_encode(uuid) IS
    'A UUID written as a ULID';

CREATE FUNCTION @extschema@.ulid_decode(code text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_ulid_decode';
COMMENT ON FUNCTION @extschema@.ulid_decode(text) IS
    'The UUID behind a ULID in either letter case';

CREATE FUNCTION @extschema@.typeid_encode(prefix text, id uuid) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_typeid_encode';
COMMENT ON FUNCTION @extschema@.typeid_encode(text, uuid) IS
    'A UUID written as a TypeID';

CREATE FUNCTION @extschema@.typeid_decode(code text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_typeid_decode';
COMMENT ON FUNCTION @extschema@.typeid_decode(text) IS
    'The UUID behind a TypeID';

CREATE FUNCTION @extschema@.typeid_decode(code text, prefix text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
    AS 'MODULE_PATHNAME', 'timeid_typeid_decode_expecting';
COMMENT ON FUNCTION @extschema@.typeid_decode(text, text) IS
    'The UUID behind a TypeID, which must have the given prefix';

