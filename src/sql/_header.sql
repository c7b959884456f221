\echo Use "CREATE EXTENSION timeid" to load this file. \quit

-- The build joins the files of src/sql in name order.
--
-- The extension is trusted: this runs as a superuser, in a schema that an ordinary role may have
-- filled beforehand. So nothing is created with OR REPLACE, every name of ours is qualified, and
-- calls match their argument types exactly.

