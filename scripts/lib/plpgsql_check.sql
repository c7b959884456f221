-- Prints what plpgsql_check finds in the routines that :routines names.
CREATE EXTENSION timeid;
CREATE EXTENSION plpgsql_check;

SELECT format('%s, line %s: %s', proname, lineno, message)
FROM pg_proc JOIN pg_language ON pg_language.oid = prolang,
     plpgsql_check_function_tb(pg_proc.oid, fatal_errors => false)
WHERE proname = ANY (:'routines') AND lanname = 'plpgsql' AND prorettype <> 'trigger'::regtype;
