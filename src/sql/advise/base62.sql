-- Base62 codes under a collation that loses their order.

-- Trying it is the one test that holds for every provider, locale and version.
CREATE FUNCTION _timeid.missorts_base62(candidate regcollation) RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    missorts boolean;
BEGIN
    -- The last two differ where a collation reads digits as numbers.
    EXECUTE _timeid.query(
        'SELECT array_agg(code ORDER BY code COLLATE %s) <> $1 FROM unnest($1) code',
        candidate)
        INTO missorts USING '{0,9,A,B,Z,a,b,z,z10,z9A}'::text[];
    RETURN missorts;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION _timeid.missorts_base62(regcollation) IS
    'Internal: whether a collation orders base62 codes unlike their values; NULL if out of reach';

CREATE FUNCTION _timeid.advise_on_base62(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rel, name, 'missorted base62', format(
        'Under this collation, codes do not sort like their values. This locks the table while '
        'it rebuilds the column''s indexes: ALTER TABLE %s ALTER COLUMN %I TYPE %s COLLATE "C"',
        rel, name, declared_type)
    FROM unnest(columns)
    WHERE CASE WHEN collation_oid <> 0 AND NOT (is_in_partition OR is_scrambled)
                   AND ('base62' = ANY (calls) OR name ILIKE '%base62%')
               THEN _timeid.missorts_base62(collation_oid::regcollation) END
$$;
COMMENT ON FUNCTION _timeid.advise_on_base62 IS 'Internal: a finding';

