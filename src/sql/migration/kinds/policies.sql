-- Policies are replayed, on whichever table they are. Row security itself stays on throughout.

CREATE FUNCTION _timeid.policy_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT replay.*
    FROM _timeid.dependents_in(m, 'pg_policy') d JOIN pg_policy USING (oid),
         format('POLICY %I ON %s', polname, polrelid::regclass) policy,
         _timeid.replayed(m, d, polrelid, 'DROP ' || policy, concat(
             'CREATE ', policy, CASE WHEN NOT polpermissive THEN ' AS RESTRICTIVE' END, ' FOR ',
             CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'
                         WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
             ' TO ', (SELECT string_agg(_timeid.role_name(role), ', ') FROM unnest(polroles) role),
             ' USING (' || pg_get_expr(polqual, polrelid) || ')',
             ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'), NULL) replay
$$;
COMMENT ON FUNCTION _timeid.policy_actions IS 'Internal: a kind';

