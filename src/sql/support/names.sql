-- Names for the statements that we write.

CREATE FUNCTION _timeid.role_name(role oid) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END $$;
COMMENT ON FUNCTION _timeid.role_name IS 'Internal: a grantee, as GRANT takes it';

CREATE FUNCTION _timeid.clip(full_name text, bytes integer) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    WHILE octet_length(full_name) > bytes LOOP
        full_name := left(full_name, -1);
    END LOOP;
    RETURN full_name;
END
$$;
COMMENT ON FUNCTION _timeid.clip(text, integer) IS
    'Internal: as many whole characters as fit in so many bytes';

CREATE FUNCTION _timeid.digest(message text) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT left(encode(sha256(convert_to(message, getdatabaseencoding())), 'hex'), 16) $$;
COMMENT ON FUNCTION _timeid.digest(text) IS 'Internal: a short hash';

CREATE FUNCTION _timeid.name_in_schema_of(rel regclass, object_name text) RETURNS text
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (SELECT format('%s.%I', relnamespace::regnamespace, object_name) FROM pg_class
            WHERE oid = rel);
END
$$;
COMMENT ON FUNCTION _timeid.name_in_schema_of IS
    'Internal: a name qualified with the schema of a table';

CREATE FUNCTION _timeid.quote(body text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    n integer := 1;
BEGIN
    WHILE strpos(body || '$', format('$q%s$', n)) > 0 LOOP
        n := n + 1;
    END LOOP;
    RETURN format('$q%1$s$%2$s$q%1$s$', n, body);
END
$$;
COMMENT ON FUNCTION _timeid.quote IS
    'Internal: a readable string literal, in dollar quotes that the text cannot end';

CREATE FUNCTION _timeid.any_of(names text[]) RETURNS text
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT string_agg(DISTINCT regexp_replace(name, '[][\\^$.|?*+(){}]', '\\\&', 'g'), '|')
    FROM unnest(names) name
$$;
COMMENT ON FUNCTION _timeid.any_of IS 'Internal: a regular expression for just these texts';

