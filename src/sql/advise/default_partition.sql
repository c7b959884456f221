-- Rows of the last week that have found no partition but the default one.

CREATE FUNCTION _timeid.advise_on_default_partition(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH defaults AS MATERIALIZED (
        SELECT parent, name, key_type, attrelid, attnum
        FROM _timeid.tables_partitioned_by_time(columns)
        JOIN pg_attribute ON (attrelid, attname) = (_timeid.default_partition(parent), name))
    SELECT parent, name, finding, advice
    FROM defaults, (SELECT now() - interval '7 days', now() + interval '1 day') week (since, until),
    _timeid.probed(
        CASE key_type WHEN 'uuid'::regtype
            THEN _timeid.has_key_between(
                attrelid, attnum, _timeid.first_uuid_from(since), _timeid.first_uuid_from(until))
            ELSE _timeid.has_key_between(
                attrelid, attnum, _timeid.first_snowflake_from(since),
                _timeid.last_snowflake_before(until)) END,
        attrelid, name, 'current rows in the default partition', format(
            'Retention does not reach them, and no partition can be made for their time. Move '
            'them with %s.timeid_drain_default_partition().', _timeid.extension_schema()))
$$;
COMMENT ON FUNCTION _timeid.advise_on_default_partition IS 'Internal: a finding';

