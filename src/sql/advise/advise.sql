-- Advice on keys and defaults. Nothing here locks a user's table, so it never waits for one: that
-- rules out pg_get_expr, pg_relation_size and pg_partition_tree.

-- pg_depend would not do: it leaves out built-in functions.
CREATE FUNCTION _timeid.kinds_called(expression pg_node_tree) RETURNS text[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(array_agg(CASE
        WHEN built_in AND proname = 'uuidv7' THEN 'built-in uuidv7'
        WHEN ours AND proname = 'snowflake_next' THEN 'snowflake'
        WHEN proname ~ '^(uuidv7(_at)?|gen_random_uuid_v7|uuid_generate_v(7|1|1mc))$'
            THEN 'time-ordered uuid'
        WHEN proname IN ('gen_random_uuid', 'uuidv4', 'uuid_generate_v4') THEN 'random uuid'
        WHEN proname ~ '^(random|random_token|gen_random_bytes|short_code_encode)$'
            OR ours AND proname ~ '_mask$' THEN 'scrambler'
        WHEN ours AND proname ~ '^base62_encode' THEN 'base62'
        WHEN NOT (ours OR built_in) THEN 'unknown'
        ELSE 'other' END), '{}')
    FROM regexp_matches(expression::text, ':funcid ([0-9]+)', 'g') funcid
    JOIN pg_proc ON oid = funcid[1]::oid,
    LATERAL (SELECT pronamespace = 'pg_catalog'::regnamespace AND probin IS NULL,
                    probin IS NOT DISTINCT FROM 'MODULE_PATHNAME') origin (built_in, ours)
$$;
COMMENT ON FUNCTION _timeid.kinds_called(pg_node_tree) IS
    'Internal: the kinds of function that a stored expression calls';

CREATE FUNCTION _timeid.named_like_secret(column_name name) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT words ~ ('(token|secret|password|passcode|_(nonce|salt|otp)'
                    '|_(api|access|session|private|licen[cs]e)_?key'
                    '|_(reset|verification|confirmation|activation|invite|recovery|auth)_?code)s?_')
        -- A token's id is no secret, and some tokens are meant to be in order.
        AND words !~ '_(id|uuid|ref|number|seq|version|at)_$'
        AND words !~ '_(fencing|idempotency|concurrency|sync|page)_'
    FROM regexp_replace(column_name, '([a-z])([A-Z])', E'\\1_\\2', 'g') parted,
         regexp_replace('_' || lower(parted) || '_', '[^a-z]+', '_', 'g') words
$$;
COMMENT ON FUNCTION _timeid.named_like_secret(name) IS
    'Internal: whether a column name suggests a value that must not be guessed';

-- Trying it is the one test that holds for every provider, locale and version.
CREATE FUNCTION _timeid.missorts_base62(candidate regcollation) RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    missorts boolean;
BEGIN
    -- The last two differ where a collation reads digits as numbers.
    EXECUTE format('SELECT array_agg(code ORDER BY code COLLATE %s) <> $1 FROM unnest($1) code',
                   candidate)
        INTO missorts USING '{0,9,A,B,Z,a,b,z,z10,z9A}'::text[];
    RETURN missorts;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION _timeid.missorts_base62(regcollation) IS
    'Internal: whether a collation orders base62 codes unlike their values; NULL if out of reach';

CREATE FUNCTION _timeid.key_statistics(
    tbl regclass, key name, OUT row_count bigint, OUT scattered boolean)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE tree (oid) AS (
        SELECT tbl::oid
        UNION ALL
        SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid
        WHERE (SELECT relispartition FROM pg_class WHERE pg_class.oid = inhrelid)
    ), members AS (
        SELECT pg_class.oid, nspname, relname, relkind, reltuples
        FROM tree JOIN pg_class USING (oid) JOIN pg_namespace ON pg_namespace.oid = relnamespace
    )
    SELECT (SELECT sum(CASE WHEN reltuples > 0 THEN reltuples::bigint
                            ELSE pg_stat_get_live_tuples(oid) END)::bigint
            FROM members WHERE relkind = 'r'),
           -- Not by the version digit: a ULID has none, and nor has a hash. Unix milliseconds
           -- begin with 0 until the year 2527.
           avg((digit <> '0')::integer) > 0.5 AND nullif(count(DISTINCT digit), 0) >= 8
    FROM members,
         unnest((SELECT histogram_bounds::text::text[] FROM pg_stats
                 WHERE (schemaname, tablename, attname) = (nspname, relname, key)
                 ORDER BY inherited LIMIT 1)) bound,
         left(bound, 1) digit
$$;
COMMENT ON FUNCTION _timeid.key_statistics(regclass, name) IS
    'Internal: a table''s estimated rows, and whether its UUIDs are random, if that is known';

CREATE FUNCTION @extschema@.timeid_advise()
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    large CONSTANT integer := 100000;
    home CONSTANT text := _timeid.home();
    time_ordered CONSTANT text[] := '{built-in uuidv7, time-ordered uuid, snowflake}';
    -- A function that we do not know may well be a mask.
    unordered CONSTANT text[] := '{random uuid, scrambler, unknown}';
    stored_workers text[];
    worker_advice text;
    hint text;
BEGIN
    -- What the ALTER command that stored each of them names.
    SELECT array_agg(CASE
        WHEN setrole = 0 AND setdatabase = 0 THEN 'ROLE ALL'
        WHEN setrole = 0 THEN format('DATABASE %I', datname)
        WHEN setdatabase = 0 THEN format('ROLE %s', setrole::regrole)
        ELSE format('ROLE %s IN DATABASE %I', setrole::regrole, datname) END)
    INTO stored_workers
    FROM pg_db_role_setting LEFT JOIN pg_database ON oid = setdatabase, unnest(setconfig) item
    WHERE lower(split_part(item, '=', 1)) = 'timeid.worker_id'
        AND (setdatabase = 0 OR datname = current_database());

    BEGIN
        -- The role that writes may have a worker id that the caller lacks.
        IF (_timeid.snowflake_config()).source = 'default' AND stored_workers IS NULL THEN
            worker_advice := 'Every server without one is worker 0, and their ids can collide. '
                'Set timeid.worker_id in postgresql.conf to a number that no other server has, '
                'and reload.';
        END IF;
    EXCEPTION WHEN object_not_in_prerequisite_state THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        worker_advice := format('snowflake_next() fails: %s. %s', SQLERRM, hint);
    END;

    RETURN QUERY
    WITH columns AS MATERIALIZED (
        SELECT attrelid::regclass AS tbl, attnum, attname, attcollation, relispartition,
               format_type(atttypid, atttypmod) AS type,
               CASE WHEN coalesce(adbin, typdefaultbin) IS NULL THEN '{}'
                    ELSE _timeid.kinds_called(coalesce(adbin, typdefaultbin))
               END AS calls
        FROM pg_class
        JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
        JOIN pg_type ON pg_type.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE relkind IN ('r', 'p') AND NOT pg_is_other_temp_schema(relnamespace)
            AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
    ), uuid_keys AS MATERIALIZED (
        SELECT columns.*
        FROM columns
        JOIN pg_index ON indrelid = tbl AND indkey[0] = attnum AND indisprimary
        JOIN pg_opclass ON pg_opclass.oid = indclass[0] AND opcintype = 'uuid'::regtype
        -- A key that partitions inherit is reported once, for their parent.
        WHERE NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)
            -- What leads a composite key is usually a tenant, whose rows stay together.
            AND (indnkeyatts = 1 OR 'random uuid' = ANY (calls))
            AND NOT calls && time_ordered
            AND NOT _timeid.named_like_secret(attname)
            -- A key that is copied from another table changes with that table's.
            AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = tbl AND contype = 'f'
                                AND confrelid <> conrelid AND conkey = ARRAY[attnum])
    ), defaults AS MATERIALIZED (
        SELECT * FROM columns
        WHERE NOT relispartition AND (calls <> '{}' OR attname ILIKE '%base62%')
    )
    SELECT * FROM (
        SELECT tbl, attname, 'random UUID key', format(
            'With about %s rows, each insert lands on another page of the index. Unless the key '
            'must hide its time, move it to UUIDv7 with %s.timeid_migration_plan(), or make '
            '%2$s.gen_random_uuid_v7() the default for new rows.', row_count, home)
        FROM uuid_keys, _timeid.key_statistics(tbl, attname)
        WHERE row_count >= large AND coalesce(scattered, 'random uuid' = ANY (calls))
        UNION ALL
        SELECT tbl, attname, 'time-ordered secret', format(
            'The value shows when it was made, and helps to guess its neighbours. Use '
            '%s.random_token() in a text column, or gen_random_uuid() in a uuid column, and '
            'replace the values already given out.', home)
        FROM defaults
        WHERE calls && time_ordered AND NOT calls && unordered
            AND _timeid.named_like_secret(attname)
        UNION ALL
        SELECT tbl, attname, 'missorted base62', format(
            'Under this collation, codes do not sort like their values. This locks the table while '
            'it rebuilds the column''s indexes: ALTER TABLE %s ALTER COLUMN %I TYPE %s COLLATE "C"',
            tbl, attname, type)
        FROM defaults
        WHERE CASE WHEN attcollation <> 0 AND NOT calls && unordered
                       AND ('base62' = ANY (calls) OR attname ILIKE '%base62%')
                   THEN _timeid.missorts_base62(attcollation::regcollation) END
        UNION ALL
        SELECT tbl, attname, 'built-in uuidv7()', format(
            'PostgreSQL''s own uuidv7() is slower. Call %s.gen_random_uuid_v7() in the default '
            'instead, or %1$s.uuidv7(shift) for a shifted time. Stored ids stay valid.', home)
        FROM defaults WHERE 'built-in uuidv7' = ANY (calls)
        UNION ALL
        SELECT tbl, attname, 'no worker id', worker_advice
        FROM defaults WHERE 'snowflake' = ANY (calls) AND worker_advice IS NOT NULL
        UNION ALL
        SELECT NULL, NULL, 'worker id copied by Citus', format(
            'Citus copies this setting to every node, so their ids can collide. Give each node its '
            'own worker id in postgresql.conf, and then run: ALTER %s RESET timeid.worker_id',
            target)
        FROM unnest(stored_workers) target
        WHERE EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')
        UNION ALL
        SELECT * FROM _timeid.advise_on_fence()
        UNION ALL
        SELECT * FROM _timeid.advise_on_key_running_out()
        UNION ALL
        SELECT * FROM _timeid.advise_on_clock_resetters()
    ) report (tbl, attname, label, remedy)
    ORDER BY tbl::text, attname, label, remedy;
END
$$;
COMMENT ON FUNCTION @extschema@.timeid_advise() IS
    'What is slow or unsafe about the keys and defaults of this database, and what to do about it';
