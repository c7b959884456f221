-- Advice on keys and defaults, one finding to a file. Nothing here waits for a user's table: that
-- rules out pg_get_expr on it, pg_relation_size and pg_partition_tree.

CREATE FUNCTION @extschema@.timeid_advise()
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    columns constant _timeid.table_column[] := _timeid.table_columns();
BEGIN
    RETURN QUERY SELECT * FROM (
        SELECT * FROM _timeid.advise_on_base62(columns)
        UNION SELECT * FROM _timeid.advise_on_built_in(columns)
        UNION SELECT * FROM _timeid.advise_on_citus()
        UNION SELECT * FROM _timeid.advise_on_clock_resetters()
        UNION SELECT * FROM _timeid.advise_on_counter_in_partition(columns)
        UNION SELECT * FROM _timeid.advise_on_default_partition(columns)
        UNION SELECT * FROM _timeid.advise_on_fence()
        UNION SELECT * FROM _timeid.advise_on_future_ids(columns)
        UNION SELECT * FROM _timeid.advise_on_key_running_out()
        UNION SELECT * FROM _timeid.advise_on_link_running_out()
        UNION SELECT * FROM _timeid.advise_on_narrow_column(columns)
        UNION SELECT * FROM _timeid.advise_on_partitions_running_out(columns)
        UNION SELECT * FROM _timeid.advise_on_random_key(columns)
        UNION SELECT * FROM _timeid.advise_on_retention_held_back()
        UNION SELECT * FROM _timeid.advise_on_secret(columns)
        UNION SELECT * FROM _timeid.advise_on_unfinished_plan()
        UNION SELECT * FROM _timeid.advise_on_worker_id(columns)
    ) report
    ORDER BY report.relation::text, report.column_name, report.finding, report.advice;
END
$$;
COMMENT ON FUNCTION @extschema@.timeid_advise() IS
    'What is slow or unsafe about the keys and defaults of this database, and what to do about it';

