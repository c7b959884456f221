-- Draining the default partition. src/pg/partitions/drain.c moves the rows, and calls the rest.

CREATE FUNCTION _timeid.drain(parent regclass, step interval, until timestamptz, patience interval)
    RETURNS regclass[] LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'timeid_drain';
COMMENT ON FUNCTION _timeid.drain IS
    'Internal: into a batch of new partitions; NULL if there are no rows to move';

-- Each partition holds several locks and some memory.
CREATE FUNCTION _timeid.drain_batch() RETURNS integer
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS 'SELECT 200';
COMMENT ON FUNCTION _timeid.drain_batch IS 'Internal: the most partitions that one drain makes';

CREATE FUNCTION _timeid.check_can_drain(source regclass) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    reason constant text := (
        SELECT 'it is not an ordinary table' FROM pg_class LEFT JOIN pg_am ON pg_am.oid = relam
        WHERE pg_class.oid = source AND (relkind <> 'r' OR amname <> 'heap')
        UNION ALL
        SELECT 'row security hides rows from you' WHERE row_security_active(source)
        UNION ALL
        SELECT format('%s would lose its rows', pg_describe_object(tableoid, oid, 0))
        FROM pg_constraint WHERE (contype, confrelid, conparentid) = ('f', source, 0)
        UNION ALL
        SELECT CASE WHEN publication IS NULL THEN 'a subscription would look for its rows there'
                    ELSE format('the subscribers of publication %I would keep its rows there; '
                                'publish the parent with publish_via_partition_root', publication)
               END
        FROM _timeid.replication_of(ARRAY[source])
        UNION ALL
        SELECT 'a migration is copying it' FROM _timeid.captured_tables() t WHERE t.source = $1
        LIMIT 1);
BEGIN
    IF reason IS NOT NULL THEN
        RAISE feature_not_supported USING MESSAGE = format('cannot drain %s: %s', source, reason);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.check_can_drain IS 'Internal: raises an error if a move would be noticed';

-- As an insert would, a move checks the constraints that are NOT VALID.
CREATE FUNCTION _timeid.can_take_rows(parent regclass, range _timeid.key_range) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    source constant regclass := _timeid.default_partition(parent);
    key constant text :=
        format('%I::%s', _timeid.partition_key(parent), _timeid.partition_key_type(parent));
    rule record;
    stray text;
BEGIN
    FOR rule IN
        SELECT conname, coalesce(pg_get_expr(conbin, conrelid),
                                 format('%I IS DISTINCT FROM NULL', attname)) AS condition
        FROM pg_constraint LEFT JOIN pg_attribute ON (attrelid, attnum) = (conrelid, conkey[1])
        WHERE conrelid = parent AND contype IN ('c', 'n') AND NOT convalidated
            AND NOT to_jsonb(pg_constraint) @> '{"conenforced": false}'
    LOOP
        EXECUTE _timeid.query(
            'SELECT %1$s FROM ONLY %2$s WHERE %1$s >= %3$L AND %4$s AND NOT (%5$s) LIMIT 1',
            key, source, range.low,
            CASE range.high WHEN 'MAXVALUE' THEN 'true'
                 ELSE format('%s < %L', key, range.high) END, rule.condition)
            INTO stray;
        IF stray IS NOT NULL THEN
            RAISE WARNING check_violation USING
                MESSAGE = format('leaving the rows from %s in %s, since one breaks the constraint "%s"',
                                 range.starts, source, rule.conname),
                HINT = format('Correct or delete the row with the key %s.', stray);
            RETURN false;
        END IF;
    END LOOP;
    RETURN true;
END
$$;
COMMENT ON FUNCTION _timeid.can_take_rows IS 'Internal: or warns of a row that is in the way';

-- A new partition takes them for valid, though an old snapshot may see a row that breaks one.
CREATE FUNCTION _timeid.unproven_constraints(parent regclass, partitions regclass[]) RETURNS oid[]
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT own.oid FROM pg_constraint own JOIN pg_constraint parents
            ON own.conname = parents.conname OR own.conparentid = parents.oid
        WHERE own.conrelid = ANY (partitions) AND parents.conrelid = parent
            AND own.convalidated AND NOT parents.convalidated)
$$;
COMMENT ON FUNCTION _timeid.unproven_constraints IS 'Internal: those that are NOT VALID above';

CREATE FUNCTION _timeid.lock_for_drain(parent regclass, step interval, until timestamptz,
                                       patience interval)
    RETURNS _timeid.key_range[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
    SET lock_timeout = '15s'
AS $$
DECLARE
    batch constant integer := _timeid.drain_batch();
    key_type constant regtype := _timeid.partition_key_type(parent);
    key constant name := _timeid.partition_key(parent);
    source regclass;
    present timestamptz;
    ranges _timeid.key_range[];
BEGIN
    PERFORM _timeid.check_step(step), _timeid.lock_partitions(parent);
    source := _timeid.default_partition(parent);
    IF source IS NULL THEN
        RETURN NULL;
    ELSIF row_security_active(source) OR (SELECT relkind <> 'r' FROM pg_class WHERE oid = source) THEN
        PERFORM _timeid.check_can_drain(source);
    END IF;

    SELECT _timeid.step_start(origin, step, _timeid.step_number(origin, step, now())) INTO present
    FROM _timeid.present_origin(parent, key_type, step) origin;
    ranges := ARRAY(
        SELECT range FROM (
            SELECT range FROM (
                SELECT * FROM _timeid.partitions_for_rows(
                    parent, source, key, key_type, step, present, until, batch)
                UNION ALL
                SELECT * FROM _timeid.partitions_for_rows(
                    parent, source, key, key_type, step, NULL, least(present, until), batch)
            ) found, LATERAL (SELECT (low, high, starts)::_timeid.key_range) r (range)
            WHERE _timeid.can_take_rows(parent, range) LIMIT batch
        ) chosen ORDER BY (range).starts, length((range).low), (range).low COLLATE "C");
    IF ranges = '{}' THEN
        RETURN NULL;
    END IF;

    PERFORM _timeid.check_can_drain(source);
    PERFORM _timeid.lock_out_clients(parent, '{}', patience);
    PERFORM _timeid.check_can_drain(source);
    RETURN ranges;
END
$$;
COMMENT ON FUNCTION _timeid.lock_for_drain IS
    'Internal: the partitions to make, with the present one among them; NULL for none';

CREATE FUNCTION _timeid.add_partitions(parent regclass, ranges _timeid.key_range[])
    RETURNS regclass[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parent_class constant pg_class := (SELECT pg_class FROM pg_class WHERE oid = parent);
    storage constant text := _timeid.partition_storage_sql(parent);
    range _timeid.key_range;
    child text;
    children regclass[] := '{}';
BEGIN
    FOREACH range IN ARRAY ranges LOOP
        child := _timeid.partition_name(parent_class, range.starts);
        PERFORM _timeid.add_partition(
            parent_class, storage, child, range.low, range.high, is_locked => true);
        children := children || child::regclass;
    END LOOP;
    RETURN children;
END
$$;
COMMENT ON FUNCTION _timeid.add_partitions IS 'Internal: under a lock on the parent';

