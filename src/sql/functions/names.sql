-- Names for the statements that we write.

CREATE FUNCTION _timeid.role_name(role oid) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END $$;
COMMENT ON FUNCTION _timeid.role_name IS 'Internal: a grantee, as GRANT takes it';

CREATE FUNCTION _timeid.clip(full_name text, bytes integer) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT left(full_name, max(length)) FROM generate_series(0, bytes) length
    WHERE octet_length(left(full_name, length)) <= bytes
$$;
COMMENT ON FUNCTION _timeid.clip(text, integer) IS
    'Internal: as many whole characters as fit in so many bytes';

CREATE FUNCTION _timeid.digest(message text) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT left(encode(sha256(convert_to(message, getdatabaseencoding())), 'hex'), 16) $$;
COMMENT ON FUNCTION _timeid.digest(text) IS 'Internal: a short hash';

