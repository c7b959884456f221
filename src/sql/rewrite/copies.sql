-- The statements for what a rewrite adds: copies, logs, the view between them, and the trigger.

CREATE FUNCTION _timeid.mark_transient(added regclass, source regclass) RETURNS void
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_mark_transient';
COMMENT ON FUNCTION _timeid.mark_transient IS 'Internal: keeps a new table out of logical decoding';

CREATE FUNCTION _timeid.hash_images(VARIADIC "any") RETURNS integer
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_hash_images';
COMMENT ON FUNCTION _timeid.hash_images IS 'Internal: a hash of the bytes of any values';

CREATE FUNCTION _timeid.capture_change() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'timeid_capture_change';
COMMENT ON FUNCTION _timeid.capture_change IS
    'Internal: passes a change on to the log or the copies';

CREATE FUNCTION _timeid.private_table_sql(added text, owner regrole, source oid) RETURNS text[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.ownership_sql('TABLE', added, owner, NULL)
        || format('SELECT _timeid.mark_transient(%L, %s::oid)', added, source)
$$;
COMMENT ON FUNCTION _timeid.private_table_sql IS 'Internal: hides a table from all but its owner';

CREATE FUNCTION _timeid.copy_columns_sql(target regclass, OUT definitions text, OUT changes text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT
        string_agg(concat(
            quote_ident(attname), ' ',
            -- A dropped column keeps its place, with any type that is stored alike.
            CASE WHEN attisdropped THEN (
                SELECT format_type(min(oid), NULL) FROM pg_type
                WHERE (typlen, typalign, typtype) = (attlen, attalign, 'b'))
            ELSE concat(format_type(atttypid, atttypmod),
                        ' COLLATE ' || nullif(attcollation, 0)::regcollation,
                        CASE WHEN _timeid.is_never_null(a) THEN ' NOT NULL' END) END
        ), ', ' ORDER BY attnum),
        string_agg(CASE WHEN attisdropped THEN format('DROP COLUMN %I', attname) ELSE nullif(concat_ws(', ',
            (SELECT alter_column || 'SET STORAGE ' || CASE attstorage
                 WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN'
                     ELSE 'EXTENDED' END
             FROM pg_type WHERE oid = atttypid AND typstorage <> attstorage),
            alter_column || 'SET COMPRESSION ' ||
                CASE to_jsonb(a) ->> 'attcompression' WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
            alter_column || 'SET STATISTICS ' || nullif(attstattarget, -1),
            alter_column || _timeid.column_options_sql(attoptions)), '') END, ', ')
    FROM pg_attribute a, format('ALTER COLUMN %I ', attname) alter_column
    WHERE attrelid = target AND attnum > 0
$$;
COMMENT ON FUNCTION _timeid.copy_columns_sql IS
    'Internal: clauses for columns that are stored the same';

-- The index by which a changed row is found is named for the copy, with "_key" added.
CREATE FUNCTION _timeid.copy_indexes_sql(target regclass, copy text) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH indexes AS (
        SELECT indexrelid, indisunique, indisprimary, reltablespace,
               substr(definition, length(format('CREATE %sINDEX %I ON %s ',
                   CASE WHEN indisunique THEN 'UNIQUE ' END, relname, target)) + 1) AS definition,
               indisunique AND indpred IS NULL AND indexprs IS NULL AND NOT indisexclusion
                   AND relam = (SELECT oid FROM pg_am WHERE amname = 'btree')
                   AND NOT EXISTS (
                       SELECT FROM pg_attribute a
                       WHERE attrelid = target AND NOT _timeid.is_never_null(a)
                           AND attnum = ANY (indkey[:indnkeyatts - 1])) AS is_key
        FROM pg_index JOIN pg_class ON oid = indexrelid, pg_get_indexdef(indexrelid) definition
        WHERE indrelid = target
    ), numbered AS (
        SELECT *, row_number() OVER (ORDER BY is_key DESC, indisprimary DESC, indexrelid) AS number
        FROM indexes
    )
    SELECT format('CREATE %sINDEX %I ON %s %s%s', CASE WHEN indisunique THEN 'UNIQUE ' END,
                  name, _timeid.name_in_schema_of(target, copy), definition,
                  (SELECT format('; ALTER INDEX %s SET TABLESPACE %I',
                                 _timeid.name_in_schema_of(target, name), spcname)
                   FROM pg_tablespace WHERE oid = reltablespace))
    FROM numbered,
         concat(copy, CASE WHEN is_key AND number = 1 THEN '_key' ELSE '_i' || number END) name
    UNION ALL
    SELECT format('CREATE INDEX %I ON %s (_timeid.hash_images(%s))', copy || '_key',
                  _timeid.name_in_schema_of(target, copy), string_agg(quote_ident(attname), ', '))
    FROM (SELECT attname FROM pg_attribute
          WHERE attrelid = target AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
          ORDER BY attlen < 0, attnum LIMIT 32) hashed
    HAVING NOT EXISTS (SELECT FROM indexes WHERE is_key)
$$;
COMMENT ON FUNCTION _timeid.copy_indexes_sql IS 'Internal: statements for the indexes of a copy';

CREATE FUNCTION _timeid.copy_sql(target regclass, copy text, source oid) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_to_string(
        ARRAY[format('CREATE %sTABLE %s (%s)%s', CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END,
                     qualified, definitions, _timeid.storage_sql(target)),
              format('ALTER TABLE %s ', qualified) || changes]
        || _timeid.private_table_sql(qualified, relowner, source)
        || ARRAY(SELECT _timeid.copy_indexes_sql(target, copy)), E';\n') || E';\n'
    FROM pg_class, _timeid.copy_columns_sql(target),
        _timeid.name_in_schema_of(target, copy) qualified
    WHERE oid = target
$$;
COMMENT ON FUNCTION _timeid.copy_sql IS
    'Internal: a script for an empty table of the target''s form';

CREATE FUNCTION _timeid.log_sql(source regclass, log text) RETURNS text[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CREATE %sTABLE %s (sign smallint, %s)',
                  (SELECT 'UNLOGGED ' FROM pg_class WHERE oid = source AND relpersistence = 'u'),
                  log,
                  string_agg(format('%s %s', name, format_type(atttypid, atttypmod)), ', '
                             ORDER BY attnum))
        || _timeid.private_table_sql(log,
                                     (SELECT relowner FROM pg_class WHERE oid = source), source)
    FROM _timeid.log_columns(source) JOIN pg_attribute USING (attnum) WHERE attrelid = source
$$;
COMMENT ON FUNCTION _timeid.log_sql IS 'Internal: statements for one of a table''s two logs';

CREATE FUNCTION _timeid.mapping_sql(prefix text, copied _timeid.copied_table, owner regrole)
    RETURNS text[] LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CREATE VIEW %s AS SELECT %s, (%L::oid[])[%s] AS copy FROM %s t', view,
                  (SELECT string_agg(format('%s AS c%s', expression, place), ', ' ORDER BY place)
                   FROM unnest(copied.columns) WITH ORDINALITY e (expression, place)),
                  _timeid.added_for(prefix, 'copy', copied.source)::oid[],
                  coalesce(copied.routing, '1'),
                  (_timeid.added_for(prefix, 'log', copied.source))[1])
        || _timeid.private_table_sql(view, owner, copied.source)
    FROM _timeid.name_in_schema_of(copied.source,
                                   _timeid.added_name(prefix, 'rows', copied.source, 1)) view
$$;
COMMENT ON FUNCTION _timeid.mapping_sql IS
    'Internal: statements for the view of what a row becomes';

CREATE FUNCTION _timeid.capture_sql(prefix text, source regclass, mode text) RETURNS text[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[
        format('DROP TRIGGER IF EXISTS %I ON %s', prefix, source),
        format('CREATE TRIGGER %I AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW '
               'EXECUTE FUNCTION _timeid.capture_change(%L, %L, %L, %L, %L)', prefix, source,
               logs[1]::oid, logs[2]::oid, (_timeid.added_for(prefix, 'rows', source))[1]::oid,
               _timeid.search_path_for(ARRAY[source]), mode),
        format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', source, prefix)]
    FROM _timeid.added_for(prefix, 'log', source) logs
$$;
COMMENT ON FUNCTION _timeid.capture_sql IS
    'Internal: statements for the trigger, to ''log'' or to ''follow''';

CREATE PROCEDURE _timeid.run_ddl(VARIADIC statements text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
    SET standard_conforming_strings = on SET default_tablespace = ''
    SET default_table_access_method = heap
    AS $$ BEGIN EXECUTE concat(array_to_string(statements, ';')); END $$;
COMMENT ON PROCEDURE _timeid.run_ddl IS
    'Internal: runs statements whatever the session''s settings';

