-- An integer key whose sequence is past half of what it, or a link to it, can hold.

CREATE FUNCTION _timeid.last_value(sequence regclass) RETURNS bigint
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'timeid_last_value';
COMMENT ON FUNCTION _timeid.last_value IS 'Internal: NULL where it would wait, or may not look';

CREATE FUNCTION _timeid.advise_on_key_running_out()
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH counted (rel, attnum, sequence) AS MATERIALIZED (
        SELECT adrelid, adnum, refobjid FROM pg_attrdef
        JOIN pg_depend ON (classid, objid, refclassid) = (pg_attrdef.tableoid, oid, 'pg_class'::regclass)
        UNION
        SELECT refobjid, refobjsubid, objid FROM pg_depend
        WHERE (classid, refclassid, deptype) = ('pg_class'::regclass, 'pg_class'::regclass, 'i')
    ), limits (type, greatest_value) AS (
        VALUES ('smallint'::regtype, 32767), ('integer', 2147483647)
    )
    SELECT rel::regclass, attname, 'key running out', format(
        'It has used %s%% of its range. Move it and its links to bigint, online, with '
        '%s.timeid_migration_plan(%L, NULL, ''snowflake'').',
        round(100.0 * used / capacity), _timeid.extension_schema(), rel::regclass)
    FROM counted
    JOIN pg_sequence ON seqrelid = sequence AND seqincrement > 0
    JOIN pg_class ON pg_class.oid = rel AND NOT relispartition AND relpersistence <> 't'
    JOIN pg_attribute ON (attrelid, pg_attribute.attnum) = (rel, counted.attnum)
    JOIN pg_constraint key ON (conrelid, contype, conkey) = (rel, 'p', ARRAY[counted.attnum::smallint]),
    LATERAL (
        SELECT least(seqmax, min(greatest_value)) FROM (
            SELECT atttypid
            UNION ALL
            SELECT link.atttypid FROM pg_depend
            JOIN pg_constraint fk ON (classid, objid) = (fk.tableoid, fk.oid) AND fk.contype = 'f'
            JOIN pg_attribute link ON (link.attrelid, link.attnum) = (fk.conrelid, fk.conkey[1])
            WHERE (refclassid, refobjid) = ('pg_class'::regclass, key.conindid)
        ) types (oid) JOIN limits ON type = _timeid.base_type(oid)) smallest (capacity),
    _timeid.last_value(seqrelid) used
    WHERE used > capacity / 2 AND capacity > 0
$$;
COMMENT ON FUNCTION _timeid.advise_on_key_running_out IS 'Internal: a finding';

