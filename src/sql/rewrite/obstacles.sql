-- Tables that cannot be rewritten, whatever for.

CREATE FUNCTION _timeid.table_obstacles(tbl regclass, rels regclass[]) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH captured AS MATERIALIZED (
        SELECT source FROM _timeid.captured_tables()
        WHERE plan_schema IS DISTINCT FROM _timeid.plan_schema(tbl)
    )
    SELECT _timeid.obstacle('table ' || class.oid::regclass, reason, remedy)
    FROM pg_class class, LATERAL (
        SELECT 'is temporary', 'Change it with ALTER TABLE, which holds up nobody else'
        WHERE relpersistence = 't'
        UNION ALL
        SELECT 'is a foreign, distributed or columnar table',
               'Detach it, or make it an ordinary local table, first'
        WHERE relkind <> 'p' AND relam <> (SELECT oid FROM pg_am WHERE amname = 'heap')
            -- Citus marks its tables with a trigger.
            OR EXISTS (SELECT FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
                       WHERE tgrelid = class.oid AND proname = 'citus_truncate_trigger')
        UNION ALL
        SELECT format('takes its columns from type %s', reloftype::regtype),
               'Run ALTER TABLE ... NOT OF first'
        WHERE reloftype <> 0
        UNION ALL
        SELECT format('has to be copied, and belongs to %s', relowner::regrole),
               'Run this as a member of that role'
        WHERE NOT pg_has_role(relowner, 'USAGE')
        UNION ALL
        SELECT 'has row security that hides rows from you', 'Run this as a role with BYPASSRLS'
        WHERE row_security_active(class.oid)
        UNION ALL
        SELECT format('has the invalid index %s', indexrelid::regclass),
               'Drop or reindex that first'
        FROM pg_index WHERE indrelid = class.oid AND NOT indisvalid AND relkind = 'r'
        UNION ALL
        SELECT 'is being copied for the plan of another table',
               'Find that in timeid_progress(), and finish or undo it first'
        FROM captured WHERE source = class.oid
        UNION ALL
        SELECT format('has the index %s, which takes a whole row', indexrelid::regclass),
               'Drop that, and create it again afterwards'
        FROM pg_index
        WHERE indrelid = class.oid AND num_nonnulls(indexprs, indpred) > 0
            AND 'a whole row' IN (SELECT _timeid.parts_of('pg_class', indexrelid))
    ) reasons (reason, remedy)
    WHERE class.oid = ANY (rels)
$$;
COMMENT ON FUNCTION _timeid.table_obstacles IS 'Internal: what keeps tables from being copied';

CREATE FUNCTION _timeid.row_type_obstacles(rels regclass[]) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    -- Those would keep the old columns, or read the new ones wrongly.
    SELECT _timeid.obstacle(
        'table ' || typrelid::regclass,
        'gives its row type to ' || pg_describe_object(users.classid, users.objid, users.objsubid),
        'Drop that, or give it another type, first')
    FROM pg_type
    JOIN pg_depend direct
        ON direct.refclassid = pg_type.tableoid AND direct.refobjid IN (pg_type.oid, typarray),
    LATERAL (
        SELECT direct.classid, direct.objid, direct.objsubid FROM pg_class
        WHERE (tableoid, oid) = (direct.classid, direct.objid) AND relkind <> 'v'
        UNION ALL
        SELECT classid, objid, objsubid FROM pg_proc
        JOIN pg_depend ON (refclassid, refobjid) = (pg_proc.tableoid, oid)
        WHERE (pg_proc.tableoid, oid, prorettype) = (direct.classid, direct.objid, pg_type.oid)
            AND classid = 'pg_rewrite'::regclass) users
    WHERE pg_type.oid IN (SELECT reltype FROM pg_class WHERE oid = ANY (rels))
$$;
COMMENT ON FUNCTION _timeid.row_type_obstacles IS
    'Internal: what stores or returns whole rows of tables';

CREATE FUNCTION _timeid.replication_of(rels regclass[])
    RETURNS TABLE (rel regclass, publication name, takes_new_tables boolean, is_via_root boolean)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT class.oid::regclass, pubname,
           NOT EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = pg_publication.oid),
               pubviaroot
    FROM pg_publication_tables
    JOIN pg_publication USING (pubname)
    JOIN pg_namespace ON nspname = schemaname
    JOIN pg_class class ON (relnamespace, relname) = (pg_namespace.oid, tablename)
    WHERE class.oid = ANY (rels)
    UNION ALL
    SELECT srrelid, NULL, false, false FROM pg_subscription_rel WHERE srrelid = ANY (rels)
$$;
COMMENT ON FUNCTION _timeid.replication_of IS
    'Internal: their publications; NULL for a subscription';

