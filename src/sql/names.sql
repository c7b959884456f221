-- Fitting a name into an identifier's 63 bytes.

CREATE FUNCTION @extschema@._timeid_clip(full_name text, bytes integer) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT left(full_name, max(length)) FROM generate_series(0, bytes) length
    WHERE octet_length(left(full_name, length)) <= bytes
$$;
COMMENT ON FUNCTION @extschema@._timeid_clip(text, integer) IS
    'Internal: as many whole characters as fit in so many bytes';

CREATE FUNCTION @extschema@._timeid_digest(message text) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT left(encode(sha256(convert_to(message, getdatabaseencoding())), 'hex'), 16) $$;
COMMENT ON FUNCTION @extschema@._timeid_digest(text) IS 'Internal: a short hash';

