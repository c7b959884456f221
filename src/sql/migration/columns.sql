-- What there is to move: a column, and the links that hold its values.

-- Each partition or child of a table has its own entry.
CREATE TYPE _timeid.linked_column AS (
    rel regclass,
    attnum smallint,
    name name,
    type regtype,         -- under any domains
    is_key boolean,       -- the column that was asked for
    is_declared boolean,  -- named in links, and so perhaps polymorphic
    is_top boolean,       -- not inherited
    is_moved boolean,     -- false if it has the new type already, and keeps its values
    stays_text boolean    -- holds the text of uuid keys, and perhaps other ids too
);
COMMENT ON TYPE _timeid.linked_column IS 'Internal: a key, or a link to it';

CREATE TYPE _timeid.migration AS (
    tbl regclass,
    scheme text,           -- or 'widen'
    time_column smallint,
    time_zone text,
    new_type regtype,
    keeps_values boolean,  -- the same numbers, in a wider type
    derives_keys boolean,  -- new values, from a time and the old ones
    key _timeid.linked_column,
    lookup_type regtype,   -- holds and compares the old values of the key and of every link
    columns _timeid.linked_column[]
);
COMMENT ON TYPE _timeid.migration IS 'Internal: the columns of a migration, and what they become';

CREATE FUNCTION _timeid.linked_columns(m _timeid.migration, request jsonb)
    RETURNS _timeid.linked_column[] LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE key (rel, attnum) AS (
        SELECT m.tbl::oid, (request ->> 'column')::smallint
    ), declared (rel, attnum) AS (
        SELECT (link ->> 0)::oid, (link ->> 1)::smallint
        FROM jsonb_array_elements(request -> 'links') link
    ), linked AS (
        (TABLE key UNION TABLE declared)
        UNION
        SELECT next.* FROM linked, LATERAL (
            SELECT conrelid, link
            FROM pg_depend JOIN pg_constraint ON (classid, objid) = (pg_constraint.tableoid, oid),
                 unnest(conkey, confkey) pairs (link, target)
            WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, attnum)
                AND contype = 'f' AND (confrelid, target) = (rel, attnum)
            UNION ALL
            -- A column has one type in a whole tree, even if only one partition has the foreign key.
            SELECT attrelid, pg_attribute.attnum
            FROM (SELECT inhrelid FROM pg_inherits WHERE inhparent = rel
                  UNION ALL
                  SELECT inhparent FROM pg_inherits WHERE inhrelid = rel) parents_and_children (oid)
            JOIN pg_attribute ON attrelid = parents_and_children.oid AND attname = (
                SELECT attname FROM pg_attribute own
                WHERE (own.attrelid, own.attnum) = (rel, linked.attnum))
        ) next
    ), described AS (
        SELECT rel, linked.attnum, attname, type, (rel, linked.attnum) IN (TABLE key) AS is_key,
               (rel, linked.attnum) IN (TABLE declared), attinhcount = 0,
               m.derives_keys OR type <> m.new_type,
               m.derives_keys AND _timeid.is_text(type) AND (
                   SELECT _timeid.base_type(own.atttypid) = m.new_type FROM key
                   JOIN pg_attribute own ON (own.attrelid, own.attnum) = (key.rel, key.attnum))
        FROM linked
        JOIN pg_attribute ON (attrelid, pg_attribute.attnum) = (rel, linked.attnum)
            AND NOT attisdropped,
        _timeid.base_type(atttypid) type
    )
    SELECT array_agg(ROW(described.*)::_timeid.linked_column
                     ORDER BY is_key DESC, rel <> m.tbl, rel, attnum)
    FROM described
$$;
COMMENT ON FUNCTION _timeid.linked_columns IS 'Internal: the key, and then all that leads to it';

CREATE FUNCTION _timeid.find_columns(tbl regclass, request jsonb) RETURNS _timeid.migration
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    m _timeid.migration;
BEGIN
    m.tbl := tbl;
    m.scheme := request ->> 'scheme';
    m.time_column := request ->> 'time_column';
    m.time_zone := request ->> 'time_zone';
    m.keeps_values := m.scheme IN ('widen', 'snowflake');
    m.derives_keys := starts_with(m.scheme, 'uuidv7');
    m.new_type := CASE WHEN m.keeps_values THEN 'bigint' ELSE 'uuid' END;
    m.columns := _timeid.linked_columns(m, request);
    m.key := m.columns[1];
    IF (m.key).is_key IS NOT TRUE THEN
        PERFORM _timeid.refuse_step(format('the column of %s that was to move is gone', tbl));
    END IF;
    m.lookup_type := CASE WHEN _timeid.is_integer((m.key).type) THEN 'bigint'
                          WHEN (m.key).type = 'varchar'::regtype THEN 'text' ELSE (m.key).type END;
    RETURN m;
END
$$;
COMMENT ON FUNCTION _timeid.find_columns IS 'Internal: the migration that a request asks for';

CREATE FUNCTION _timeid.is_integer(type regtype) RETURNS boolean
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT type = ANY ('{smallint, integer, bigint}'::regtype[]) $$;
COMMENT ON FUNCTION _timeid.is_integer IS 'Internal: of any width';

CREATE FUNCTION _timeid.is_text(type regtype) RETURNS boolean
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT type = ANY ('{text, varchar, bpchar}'::regtype[]) $$;
COMMENT ON FUNCTION _timeid.is_text IS 'Internal: of any length';

CREATE FUNCTION _timeid.moved(m _timeid.migration) RETURNS SETOF _timeid.linked_column
    LANGUAGE sql IMMUTABLE ROWS 10 SET search_path = pg_catalog, pg_temp
    AS $$ SELECT * FROM unnest(m.columns) WHERE is_moved $$;
COMMENT ON FUNCTION _timeid.moved IS 'Internal: the columns that change';

CREATE FUNCTION _timeid.moved_tables(m _timeid.migration) RETURNS regclass[]
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT ARRAY(SELECT rel FROM _timeid.moved(m) GROUP BY rel ORDER BY rel <> m.tbl, rel) $$;
COMMENT ON FUNCTION _timeid.moved_tables IS 'Internal: the tables that have one';

CREATE FUNCTION _timeid.old_key_name(m _timeid.migration) RETURNS name
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT (_timeid.clip((m.key).name, 59) || '_old')::name WHERE m.derives_keys $$;
COMMENT ON FUNCTION _timeid.old_key_name IS 'Internal: what the old key is called, if it is kept';

