\echo Use "CREATE EXTENSION timeid" or "ALTER EXTENSION timeid UPDATE" to load this file. \quit

-- Joined from src/sql by assemble.sh.
--
-- The extension is trusted: this runs as a superuser, in a schema that an ordinary role may have
-- filled beforehand, and may rename and refill later. So that schema is named only to declare things
-- in it. All code names pg_catalog and _timeid alone.
SET LOCAL search_path = pg_catalog, pg_temp;
-- As it is from 14 on: a function may call one that is declared after it.
SET LOCAL check_function_bodies = off;

