-- The private schema, which keeps our state and internals from the tools that manage the user's.

DO $$
BEGIN
    -- Rails writes create_schema "_timeid" into schema.rb. Its creator must not stay its owner.
    DROP SCHEMA IF EXISTS _timeid;
    EXECUTE format('CREATE SCHEMA _timeid AUTHORIZATION %I', pg_get_userbyid(10));
EXCEPTION WHEN dependent_objects_still_exist THEN
    RAISE duplicate_schema USING
        MESSAGE = 'schema "_timeid" already exists and is not empty',
        HINT = 'timeid needs that name for a schema of its own. Rename yours.';
END
$$;
COMMENT ON SCHEMA _timeid IS 'Internal: the state and the helpers of the timeid extension';

