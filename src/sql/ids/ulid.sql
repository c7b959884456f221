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

CREATE FUNCTION @extschema@.ulid_try_decode(code text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_ulid_try_decode';
COMMENT ON FUNCTION @extschema@.ulid_try_decode(text) IS
    'The UUID behind a ULID, or NULL if the text is not one';

CREATE FUNCTION @extschema@.typeid_try_decode(code text, prefix text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_typeid_try_decode';
COMMENT ON FUNCTION @extschema@.typeid_try_decode(text, text) IS
    'The UUID behind a TypeID, or NULL if the text is not one with the given prefix';

CREATE FUNCTION @extschema@.ulid_timestamp(code text) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_ulid_timestamp_text';
COMMENT ON FUNCTION @extschema@.ulid_timestamp(text) IS
    'The time of a ULID';

CREATE FUNCTION @extschema@.ulid_timestamp(id uuid) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_ulid_timestamp_uuid';
COMMENT ON FUNCTION @extschema@.ulid_timestamp(uuid) IS
    'The time of a ULID that is stored as a UUID';

