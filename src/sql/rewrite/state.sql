-- How far a rewrite has come. Each plan has a schema, pg_timeid_ and the OID of its table, with
-- tables of these four types. Only the C code reads or writes them, and it knows the columns' order.

CREATE TYPE _timeid.plan_state AS (
    tbl regclass,
    request jsonb,
    scheme text,
    key_column smallint,
    time_column smallint,
    time_zone text,
    salt text,
    search_path text,
    fingerprint text,
    started timestamptz,
    phase "char",      -- logging, following, ready or swapped
    last_change xid8,  -- to the copies, by anyone but a writer
    is_compared boolean,
    afterwards jsonb,  -- from the swap on: the steps that remain
    stops_pg_upgrade regproc
);
COMMENT ON TYPE _timeid.plan_state IS 'Internal: how far a rewrite has come';

CREATE TYPE _timeid.copy_state AS (
    source regclass,
    conversions text,
    bounds bytea,
    source_file oid,
    copies regclass[],
    filled text,  -- the files of the copies, once they are filled
    indexed text  -- the files of the source's indexes, when those of the copies were built
);
COMMENT ON TYPE _timeid.copy_state IS 'Internal: how far the copies of one table have come';

CREATE TYPE _timeid.logged_change AS (source oid, sign smallint, image bytea);
COMMENT ON TYPE _timeid.logged_change IS 'Internal: a row that was added or removed';

CREATE TYPE _timeid.key_note AS (key text COLLATE "C", "time" timestamptz, kind "char");
COMMENT ON TYPE _timeid.key_note IS 'Internal: what is known of an old key, apart from its row';

CREATE FUNCTION _timeid.read_state(tbl regclass) RETURNS _timeid.plan_state
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'timeid_read_state';
COMMENT ON FUNCTION _timeid.read_state IS 'Internal: NULL if no rewrite of the table is under way';

CREATE FUNCTION _timeid.read_copied_tables(tbl regclass) RETURNS SETOF _timeid.copy_state
    LANGUAGE c STABLE STRICT ROWS 10 AS 'MODULE_PATHNAME', 'timeid_read_copied_tables';
COMMENT ON FUNCTION _timeid.read_copied_tables IS 'Internal: the tables of its plan';

CREATE FUNCTION _timeid.plan_schema(tbl regclass) RETURNS regnamespace
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT to_regnamespace('pg_timeid_' || tbl::oid) $$;
COMMENT ON FUNCTION _timeid.plan_schema IS 'Internal: NULL if the table has no plan';

CREATE FUNCTION _timeid.captured_tables(OUT source regclass, OUT plan_schema regnamespace,
                                        OUT trigger_version text)
    RETURNS SETOF record LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    -- xmin tells of a trigger that was disabled for a while.
    SELECT tgrelid::regclass, refobjid::regnamespace, concat_ws(' ', t.oid, t.xmin, tgenabled)
    FROM pg_namespace
    JOIN pg_depend ON (refclassid, refobjid) = (pg_namespace.tableoid, pg_namespace.oid)
    JOIN pg_trigger t ON (t.tableoid, t.oid) = (classid, objid)
    WHERE starts_with(nspname, 'pg_timeid_')
$$;
COMMENT ON FUNCTION _timeid.captured_tables IS 'Internal: those that have the trigger of any plan';

CREATE FUNCTION _timeid.refuse_step(reason text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = reason, HINT = 'Repeat the call, or ask for the plan again and run that.';
END
$$;
COMMENT ON FUNCTION _timeid.refuse_step IS 'Internal: raises an error for a step out of turn';

CREATE FUNCTION _timeid.note_change() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'timeid_note_change';
COMMENT ON FUNCTION _timeid.note_change IS 'Internal: has a change passed on at the commit';

CREATE FUNCTION _timeid.guard_private_table() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'timeid_guard_private_table';
COMMENT ON FUNCTION _timeid.guard_private_table IS 'Internal: has the copies compared again';

CREATE FUNCTION _timeid.hash_row(record) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_hash_row';
COMMENT ON FUNCTION _timeid.hash_row IS 'Internal: a hash of the bytes of any row';
