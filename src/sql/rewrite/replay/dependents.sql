-- What depends on the columns that change. It is dropped at the swap, and made again from
-- PostgreSQL's own text for it. Each file of this folder does that for some kinds of object.

CREATE FUNCTION _timeid.dependents_of(rels oid[], attnums smallint[])
    RETURNS SETOF _timeid.dependent
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE found (catalog, oid, part, depth) AS (
        SELECT 'pg_class'::regclass::oid, rel, attnum::integer, 0
        FROM unnest(rels, attnums) columns (rel, attnum)
        UNION
        SELECT next.*, depth + 1
        FROM found, LATERAL (
            -- A view depends on things through its rule.
            SELECT CASE WHEN view IS NULL THEN classid ELSE 'pg_class'::regclass END,
                   coalesce(view, objid), objsubid
            FROM pg_depend, LATERAL (
                SELECT (SELECT ev_class FROM pg_rewrite
                        WHERE classid = tableoid AND oid = objid
                            AND rulename = '_RETURN')) rule (view)
            WHERE (refclassid, refobjid) = (catalog, found.oid) AND part IN (0, refobjsubid)
                AND view IS DISTINCT FROM found.oid
                -- What a plan has added.
                AND NOT CASE classid::regclass
                    WHEN 'pg_trigger'::regclass THEN (
                        SELECT tgfoid = '_timeid.note_change'::regproc FROM pg_trigger
                        WHERE oid = objid)
                    WHEN 'pg_class'::regclass THEN (
                        SELECT starts_with(relnamespace::regnamespace::text, 'pg_timeid_')
                        FROM pg_class WHERE oid = objid)
                    ELSE false END
                -- A serial's sequence is kept.
                AND NOT (deptype = 'a' AND classid = 'pg_class'::regclass
                         AND (SELECT relkind FROM pg_class WHERE oid = objid) = 'S')
        ) next
        -- Views and functions can be made to depend on each other in a circle.
        WHERE depth < 100
    )
    SELECT catalog::regclass, oid, part, max(depth), pg_describe_object(catalog, oid, part)
    FROM found
    -- Those that come and go with another.
    WHERE depth > 0 AND NOT CASE catalog::regclass
        WHEN 'pg_type'::regclass THEN
            (SELECT typrelid <> 0 OR typelem <> 0 AND typbasetype = 0 FROM pg_type
             WHERE oid = found.oid)
        WHEN 'pg_trigger'::regclass THEN (
            SELECT tgisinternal AND tgconstrindid <> 0 FROM pg_trigger WHERE oid = found.oid)
        WHEN 'pg_constraint'::regclass
            THEN (SELECT contype = 't' FROM pg_constraint WHERE oid = found.oid)
        WHEN 'pg_class'::regclass
            THEN (SELECT relkind = 'S' OR relnamespace = 'pg_toast'::regnamespace
                                        FROM pg_class WHERE oid = found.oid)
        ELSE false END
    GROUP BY catalog, oid, part
$$;
COMMENT ON FUNCTION _timeid.dependents_of IS
    'Internal: what depends on some columns, at any remove; 0 stands for the whole table';

CREATE FUNCTION _timeid.dependents_in(dependents _timeid.dependent[], catalog regclass)
    RETURNS SETOF _timeid.dependent
    LANGUAGE sql IMMUTABLE ROWS 10 SET search_path = pg_catalog, pg_temp
    AS $$ SELECT * FROM unnest(dependents) d WHERE d.catalog = $2 AND part = 0 $$;
COMMENT ON FUNCTION _timeid.dependents_in IS 'Internal: the dependents of one catalog';

-- The definition is the first statement of its action, where a planner can look at it.
CREATE FUNCTION _timeid.replayed(object text, depth integer, rel regclass, removal text,
                                 definition text, finishing text[] DEFAULT NULL)
    RETURNS SETOF _timeid.action LANGUAGE plpgsql STABLE ROWS 2
        SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN NEXT _timeid.new_action('drop', object, ARRAY[removal], ARRAY[rel], -depth);
    RETURN NEXT _timeid.new_action(
        'create', object, rtrim(definition, E';\n') || finishing, rank => depth);
END
$$;
COMMENT ON FUNCTION _timeid.replayed IS 'Internal: the actions that replay one dependent';

CREATE FUNCTION _timeid.replay_actions(dependents _timeid.dependent[], emptied regclass[])
    RETURNS SETOF _timeid.action LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH actions AS MATERIALIZED (
        SELECT * FROM _timeid.index_actions(dependents, emptied)
        UNION ALL SELECT * FROM _timeid.check_actions(dependents, emptied)
        UNION ALL SELECT * FROM _timeid.foreign_key_actions(dependents, emptied)
        UNION ALL SELECT * FROM _timeid.view_actions(dependents)
        UNION ALL SELECT * FROM _timeid.other_actions(dependents)
    ), replayed AS MATERIALIZED (
        SELECT d.*, _timeid.operator_schemas(catalog, oid) AS schemas FROM unnest(dependents) d
        WHERE description IN (SELECT object FROM actions WHERE stage IN ('create', 'adopt'))
    )
    SELECT stage, rank, object, locks, statements, replayed.schemas
    FROM actions LEFT JOIN replayed ON (object, stage) = (description, 'create')
    UNION ALL
    SELECT (_timeid.new_action('annotate', description, statements)).*
    FROM replayed, _timeid.annotations_sql(catalog, oid, part) statements WHERE statements <> '{}'
    UNION ALL
    SELECT verification.* FROM replayed, _timeid.verification(catalog, oid) verification
    WHERE part = 0
    UNION ALL
    SELECT obstacle.*
    FROM (SELECT description FROM unnest(dependents) EXCEPT SELECT object FROM actions) unknown,
         _timeid.obstacle(description, 'depends on what changes, and cannot be carried over',
                          'Drop it first, and create it again afterwards') obstacle
$$;
COMMENT ON FUNCTION _timeid.replay_actions IS 'Internal: carries each over, or refuses it';

