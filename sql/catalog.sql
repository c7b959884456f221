\pset format unaligned
\pset tuples_only on

CREATE TEMP VIEW members AS
SELECT classid, objid FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'timeid');
CREATE TEMP VIEW functions AS
SELECT pg_proc.*, pronamespace <> '_timeid'::regnamespace AS is_public,
       format('%s(%s)', proname, oidvectortypes(proargtypes)) COLLATE "C" AS signature
FROM pg_proc JOIN members ON classid = 'pg_proc'::regclass AND objid = oid;

-- Nothing lacks a comment. (Row types are members only in some versions.)
SELECT pg_describe_object(classid, objid, 0) FROM members
WHERE classid <> 'pg_type'::regclass AND obj_description(objid, classid::regclass::name) IS NULL;

-- Every function is IMMUTABLE PARALLEL SAFE, but for these.
SELECT signature, provolatile, proparallel FROM functions
WHERE (provolatile, proparallel) <> ('i', 's') AND is_public ORDER BY 1;

-- A NULL argument gives NULL, but for these.
SELECT signature FROM functions WHERE pronargs > 0 AND NOT proisstrict AND is_public ORDER BY 1;

-- The catalog lets everyone call every function, and these then ask for a grant.
SELECT signature FROM functions WHERE NOT has_function_privilege('public', oid, 'EXECUTE');
SELECT signature FROM functions WHERE oid IN (SELECT _timeid.guarded_functions()) ORDER BY 1;

-- None runs with more rights than its caller.
SELECT signature FROM functions WHERE prosecdef;

-- The user's schema has these relations, and no internal function.
SELECT relname, relkind FROM pg_class JOIN members ON classid = 'pg_class'::regclass AND objid = oid
WHERE relnamespace <> '_timeid'::regnamespace ORDER BY 1;
SELECT signature FROM functions WHERE is_public = (obj_description(oid, 'pg_proc') ~ '^Internal');

-- Every function written in SQL fixes its search_path, but for these, whose source says why.
SELECT signature FROM functions
WHERE prolang <> (SELECT oid FROM pg_language WHERE lanname = 'c')
    AND ('search_path=pg_catalog, pg_temp' = ANY (proconfig)) IS NOT TRUE
ORDER BY 1;
