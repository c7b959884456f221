-- All that PostgreSQL would drop with the moved columns, or with their twins.

CREATE FUNCTION _timeid.dependents_of(rels oid[], attnums smallint[])
    RETURNS SETOF _timeid.dependent
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE found (catalog, oid, part, depth) AS (
        SELECT 'pg_class'::regclass::oid, rel, attnum::integer, 0
        FROM unnest(rels, attnums) columns (rel, attnum)
        UNION
        SELECT next.*, depth + 1
        FROM found, LATERAL (
            -- A view depends on things through its rule.
            SELECT CASE WHEN view IS NULL THEN classid ELSE 'pg_class'::regclass END,
                   coalesce(view, objid), objsubid
            FROM pg_depend, LATERAL (
                SELECT (SELECT ev_class FROM pg_rewrite
                        WHERE classid = tableoid AND oid = objid AND rulename = '_RETURN')) rule (view)
            WHERE (refclassid, refobjid) = (catalog, found.oid) AND part IN (0, refobjsubid)
                AND view IS DISTINCT FROM found.oid
                -- A serial's sequence is kept.
                AND NOT (deptype = 'a' AND classid = 'pg_class'::regclass
                         AND (SELECT relkind FROM pg_class WHERE oid = objid) = 'S')
        ) next
        -- Views and functions can be made to depend on each other in a circle.
        WHERE depth < 100
    )
    SELECT catalog::regclass, oid, part, max(depth), pg_describe_object(catalog, oid, part)
    FROM found
    -- Those that come and go with another.
    WHERE depth > 0 AND NOT CASE catalog::regclass
        WHEN 'pg_type'::regclass THEN
            (SELECT typrelid <> 0 OR typelem <> 0 AND typbasetype = 0 FROM pg_type WHERE oid = found.oid)
        WHEN 'pg_trigger'::regclass THEN (
            SELECT tgisinternal AND tgconstrindid <> 0 FROM pg_trigger WHERE oid = found.oid)
        WHEN 'pg_constraint'::regclass THEN (SELECT contype = 't' FROM pg_constraint WHERE oid = found.oid)
        WHEN 'pg_class'::regclass THEN (SELECT relkind = 'S' OR relnamespace = 'pg_toast'::regnamespace
                                        FROM pg_class WHERE oid = found.oid)
        ELSE false END
    GROUP BY catalog, oid, part
$$;
COMMENT ON FUNCTION _timeid.dependents_of IS 'Internal: what depends on some columns, at any remove';

CREATE FUNCTION _timeid.is_added(m _timeid.migration, d _timeid.dependent) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN m.recorded IS NOT NULL AND CASE d.catalog
        WHEN 'pg_class'::regclass THEN d.oid IS NOT DISTINCT FROM to_regclass(m.keys)
            OR (SELECT m.recorded ? ('index ' || relname) FROM pg_class WHERE oid = d.oid)
        WHEN 'pg_constraint'::regclass THEN (
            SELECT m.recorded ?| ARRAY['check ' || conname, 'column ' || conname]
            FROM pg_constraint WHERE oid = d.oid)
        ELSE false END;
END
$$;
COMMENT ON FUNCTION _timeid.is_added IS 'Internal: whether a dependent is in the manifest';

CREATE FUNCTION _timeid.with_dependents(INOUT m _timeid.migration)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    m.dependents := ARRAY(
        SELECT d
        FROM (SELECT array_agg(rel::oid), array_agg(attnum) FROM _timeid.moved(m)) moved (rels, attnums),
             _timeid.dependents_of(rels, attnums) d
        WHERE NOT _timeid.is_added(m, d));
END
$$;
COMMENT ON FUNCTION _timeid.with_dependents IS 'Internal: completes the model';

CREATE FUNCTION _timeid.dependents_in(m _timeid.migration, catalog regclass)
    RETURNS SETOF _timeid.dependent LANGUAGE sql IMMUTABLE ROWS 10 SET search_path = pg_catalog, pg_temp
    AS $$ SELECT * FROM unnest(m.dependents) d WHERE d.catalog = $2 AND part = 0 $$;
COMMENT ON FUNCTION _timeid.dependents_in IS 'Internal: the dependents of one catalog';

CREATE FUNCTION _timeid.users_of_twins(m _timeid.migration) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT string_agg(description, ', ' ORDER BY description)
    FROM (SELECT array_agg(attrelid), array_agg(attnum)
          FROM _timeid.records(m, 'column') JOIN pg_attribute ON (attrelid, attname) = (rel, name)
         ) twins (rels, attnums),
         _timeid.dependents_of(rels, attnums) d
    WHERE NOT _timeid.is_added(m, d)
$$;
COMMENT ON FUNCTION _timeid.users_of_twins IS
    'Internal: the objects of the user''s that have come to depend on an added column';

