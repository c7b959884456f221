-- The bounds of range partitions on a UUIDv7 or Snowflake key, as keys and as times.

CREATE TYPE _timeid.key_range AS (low text, high text, starts timestamptz);
COMMENT ON TYPE _timeid.key_range IS 'Internal: the bounds of a partition, and its first time';

CREATE FUNCTION _timeid.packed_bounds(key_type regtype, ranges _timeid.key_range[]) RETURNS bytea
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(string_agg(
        CASE key_type WHEN 'uuid'::regtype THEN uuid_send(bound::uuid)
                      ELSE int8send(bound::bigint) END, '' ORDER BY r.ordinality, side), '')
    FROM unnest(ranges) WITH ORDINALITY r, unnest(ARRAY[low, high]) WITH ORDINALITY b (bound, side)
    WHERE bound <> 'MAXVALUE'
$$;
COMMENT ON FUNCTION _timeid.packed_bounds IS 'Internal: of rising ranges, in their binary form';

CREATE FUNCTION _timeid.bound_at(key_type regtype, t timestamptz) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF key_type = 'uuid'::regtype THEN
        RETURN _timeid.uuidv7_min(t);
    END IF;
    RETURN _timeid.snowflake_min(t);
END
$$;
COMMENT ON FUNCTION _timeid.bound_at(regtype, timestamptz) IS
    'Internal: the least key of a millisecond, as text';

-- A bound need not be an id: pg_partman's have the version digit 0. One before or at the end of a
-- millisecond's ids counts as that edge, so that no partition is made for the gap beside it.
CREATE FUNCTION _timeid.bound_time(key_type regtype, bound text) RETURNS timestamptz
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    t timestamptz;
    at_start boolean;
    at_end boolean;
BEGIN
    IF bound = 'MAXVALUE' THEN
        RETURN 'infinity';
    ELSIF bound = 'MINVALUE' OR bound LIKE '-%' THEN
        RETURN '-infinity';
    ELSIF key_type = 'uuid'::regtype THEN
        t := _timeid.extract_timestamp((left(bound, 14) || '7000-8000-000000000000')::uuid);
        at_start := bound::uuid <= _timeid.uuidv7_min(t);
        at_end := bound::uuid >= _timeid.uuidv7_max(t);
    ELSE
        t := _timeid.extract_timestamp(bound::bigint);
        at_start := bound::bigint = _timeid.snowflake_min(t);
        at_end := bound::bigint = _timeid.snowflake_max(t);
    END IF;
    RETURN t + CASE WHEN at_start THEN 0 WHEN at_end THEN 1 ELSE 0.5 END * interval '1 ms';
END
$$;
COMMENT ON FUNCTION _timeid.bound_time(regtype, text) IS
    'Internal: the time at which a partition bound divides ids, to half a millisecond';

CREATE FUNCTION _timeid.partition_ranges(parent regclass, key_type regtype)
    RETURNS TABLE (partition regclass, low text, high text, starts timestamptz, ends timestamptz)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT oid::regclass, bounds[1], bounds[2], _timeid.bound_time(key_type, bounds[1]),
           _timeid.bound_time(key_type, bounds[2])
    FROM pg_inherits JOIN pg_class ON oid = inhrelid,
         -- Given the partition's oid, pg_get_expr would lock it.
         regexp_matches(pg_get_expr(relpartbound, 0), '[(]''?([^'')]+)[^(]+[(]''?([^'')]+)') bounds
    WHERE inhparent = parent
$$;
COMMENT ON FUNCTION _timeid.partition_ranges(regclass, regtype) IS
    'Internal: the bounds of all but the default partition, as keys and as times';

CREATE FUNCTION _timeid.partition_key_type(parent regclass) RETURNS regtype
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key_type regtype;
BEGIN
    -- The operator class sees through domains.
    SELECT opcintype INTO key_type
    FROM pg_partitioned_table JOIN pg_opclass ON oid = partclass[0]
    WHERE partrelid = parent AND partstrat = 'r' AND partnatts = 1 AND partattrs[0] <> 0
        AND opcdefault AND opcintype IN ('uuid'::regtype, 'bigint'::regtype);
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is not partitioned by range on a single uuid or bigint column',
                             parent),
            DETAIL = coalesce('It is partitioned by ' || pg_get_partkeydef(parent) || '.',
                              'It is not a partitioned table.');
    END IF;
    RETURN key_type;
END
$$;
COMMENT ON FUNCTION _timeid.partition_key_type(regclass) IS
    'Internal: uuid or bigint, or an error if the table has no range key of either type';

CREATE FUNCTION _timeid.default_partition(parent regclass) RETURNS regclass
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = parent $$;
COMMENT ON FUNCTION _timeid.default_partition IS 'Internal: NULL if there is none';


CREATE FUNCTION _timeid.partition_key(parent regclass) RETURNS name
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT attname FROM pg_partitioned_table
    JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0]) WHERE partrelid = parent
$$;
COMMENT ON FUNCTION _timeid.partition_key IS 'Internal: its column';

-- No counter gets past 7 * 10^14, and timeid had issued no Snowflake by then.
CREATE FUNCTION _timeid.end_of_counters() RETURNS timestamptz
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT timestamptz '2024-01-02 00:00Z' $$;
COMMENT ON FUNCTION _timeid.end_of_counters IS
    'Internal: an earlier bigint is taken for a counter''s';
