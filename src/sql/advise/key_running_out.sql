-- A counter that is past half of what its sequence, its column or a link to that can hold.

CREATE FUNCTION _timeid.narrowest_limit(rel regclass, attnum smallint) RETURNS bigint
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT min(CASE _timeid.base_type(atttypid)
        WHEN 'smallint'::regtype THEN 32767 WHEN 'integer'::regtype THEN 2147483647 END)
    FROM (SELECT rel, attnum
          UNION ALL
          SELECT conrelid, link
          FROM pg_depend JOIN pg_constraint ON (classid, objid) = (pg_constraint.tableoid, oid),
               unnest(conkey, confkey) pairs (link, target)
          WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, attnum)
              AND (confrelid, target) = (rel, attnum)) columns (attrelid, attnum)
    JOIN pg_attribute USING (attrelid, attnum)
$$;
COMMENT ON FUNCTION _timeid.narrowest_limit IS 'Internal: of a column and its links; NULL if wide';

CREATE FUNCTION _timeid.counters()
    RETURNS TABLE (rel regclass, name name, sequence regclass, share numeric, is_narrow boolean)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT attrelid::regclass, attname, sequence,
           direction * _timeid.last_value(sequence)::numeric / least(own_limit, column_limit),
           coalesce(column_limit <= own_limit, false)
    FROM pg_attribute JOIN pg_class ON oid = attrelid,
    _timeid.sequences_of(attrelid, attnum) JOIN pg_sequence ON seqrelid = sequence,
    sign(seqincrement::numeric) direction,
    abs(CASE WHEN seqincrement > 0 THEN seqmax ELSE seqmin END::numeric) own_limit,
    _timeid.narrowest_limit(attrelid, attnum) column_limit
    WHERE (atthasdef OR attidentity <> '') AND attinhcount = 0 AND relpersistence <> 't'
        AND tie <> 'owned' AND CASE WHEN seqincrement > 0 THEN seqmax > 0 ELSE seqmin < 0 END
        AND (NOT seqcycle OR column_limit < own_limit - 1)
$$;
COMMENT ON FUNCTION _timeid.counters IS 'Internal: how much of its range each has used';

CREATE FUNCTION _timeid.advise_on_key_running_out()
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rel, name, finding, advice
    FROM _timeid.counters(), _timeid.probed(
        share > 0.5, sequence, name, 'key running out',
        format('It has used %s%% of its range. ', round(100 * share)) || CASE WHEN is_narrow
            THEN format('To make it and its foreign keys bigint, online, run: '
                        'CALL %s.timeid_widen(%L, %L)',
                        _timeid.extension_schema(), rel, name)
            ELSE format('Lift the limit with ALTER SEQUENCE %s AS bigint NO MAXVALUE NO MINVALUE.',
                        sequence) END)
$$;
COMMENT ON FUNCTION _timeid.advise_on_key_running_out IS 'Internal: a finding';
