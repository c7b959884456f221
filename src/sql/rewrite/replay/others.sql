-- The kinds of dependent that take one statement to drop, and little more to make.

CREATE FUNCTION _timeid.policy_sql(p pg_policy) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT concat(
        format('CREATE POLICY %I ON %s', p.polname, p.polrelid::regclass),
        CASE WHEN NOT p.polpermissive THEN ' AS RESTRICTIVE' END, ' FOR ',
        CASE p.polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'
                      WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
        ' TO ', (SELECT string_agg(_timeid.role_name(role), ', ') FROM unnest(p.polroles) role),
        ' USING (' || pg_get_expr(p.polqual, p.polrelid) || ')',
        ' WITH CHECK (' || pg_get_expr(p.polwithcheck, p.polrelid) || ')')
$$;
COMMENT ON FUNCTION _timeid.policy_sql IS 'Internal: the statement that makes a policy';

CREATE FUNCTION _timeid.published_part_sql(member oid) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF current_setting('server_version_num')::integer < 150000 THEN
        RETURN NULL;
    END IF;
    RETURN (
        SELECT concat(
            (SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')'
             FROM pg_attribute WHERE attrelid = prrelid AND attnum = ANY (prattrs)),
            ' WHERE (' || pg_get_expr(prqual, prrelid) || ')')
        FROM pg_publication_rel WHERE oid = member);
END
$$;
COMMENT ON FUNCTION _timeid.published_part_sql IS
    'Internal: which columns and rows a publication sends';

CREATE FUNCTION _timeid.other_actions(dependents _timeid.dependent[]) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    -- Row security itself stays on throughout.
    SELECT replay
    FROM _timeid.dependents_in(dependents, 'pg_policy') JOIN pg_policy p USING (oid),
    _timeid.replayed(description, depth, polrelid,
        format('DROP POLICY %I ON %s', polname, polrelid::regclass), _timeid.policy_sql(p)) replay
    UNION ALL
    -- A partition's trigger comes and goes with its parent's.
    SELECT replay
    FROM _timeid.dependents_in(dependents, 'pg_trigger') JOIN pg_trigger USING (oid),
    _timeid.replayed(description, depth, tgrelid,
        CASE tgparentid WHEN 0 THEN format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) END,
        CASE tgparentid WHEN 0 THEN pg_get_triggerdef(oid) END,
        ARRAY[CASE WHEN tgenabled <> 'O' OR tgparentid <> 0
                   THEN _timeid.firing_sql(tgrelid, 'TRIGGER', tgname, tgenabled) END]) replay
    UNION ALL
    SELECT replay
    FROM _timeid.dependents_in(dependents, 'pg_rewrite') JOIN pg_rewrite USING (oid),
    _timeid.replayed(description, depth, ev_class,
        format('DROP RULE %I ON %s', rulename, ev_class::regclass), pg_get_ruledef(oid),
        ARRAY[CASE WHEN ev_enabled <> 'O'
                   THEN _timeid.firing_sql(ev_class, 'RULE', rulename, ev_enabled) END]) replay
    UNION ALL
    -- It has a BEGIN ATOMIC body, or takes or returns the rows of a view that is replayed.
    SELECT replay
    FROM _timeid.dependents_in(dependents, 'pg_proc') JOIN pg_proc USING (oid),
    _timeid.replayed(description, depth, NULL,
        format('DROP ROUTINE %s', oid::regprocedure), pg_get_functiondef(oid),
        _timeid.ownership_sql('ROUTINE', oid::regprocedure::text, proowner, proacl)) replay
    WHERE prokind <> 'a'
    UNION ALL
    SELECT replay
    FROM _timeid.dependents_in(dependents, 'pg_statistic_ext') JOIN pg_statistic_ext USING (oid),
    format('STATISTICS %s.%I', stxnamespace::regnamespace, stxname) object,
    _timeid.replayed(description, depth, stxrelid, 'DROP ' || object, pg_get_statisticsobjdef(oid),
        ARRAY['ALTER ' || object || ' SET STATISTICS ' || nullif(stxstattarget, -1),
              format('ALTER %s OWNER TO %s', object, stxowner::regrole)]) replay
    UNION ALL
    SELECT replay
    FROM _timeid.dependents_in(dependents, 'pg_attrdef') JOIN pg_attrdef USING (oid)
    JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) AND attgenerated = '',
    format('ALTER TABLE ONLY %s ALTER COLUMN %I ', adrelid::regclass, attname) alter_column,
    _timeid.replayed(description, depth, adrelid, alter_column || 'DROP DEFAULT',
        alter_column || 'SET DEFAULT ' || pg_get_expr(adbin, adrelid)) replay
    UNION ALL
    -- Within the swap's one transaction, so that the stream has no gap.
    SELECT replay
    FROM _timeid.dependents_in(dependents, 'pg_publication_rel') d
    JOIN pg_publication_rel USING (oid) JOIN pg_publication ON pg_publication.oid = prpubid,
    _timeid.replayed(description, depth, prrelid,
        format('ALTER PUBLICATION %I DROP TABLE ONLY %s', pubname, prrelid::regclass),
        format('ALTER PUBLICATION %I ADD TABLE ONLY %s%s', pubname, prrelid::regclass,
               _timeid.published_part_sql(d.oid))) replay
$$;
COMMENT ON FUNCTION _timeid.other_actions IS
    'Internal: replays policies, triggers, rules, functions, statistics, defaults and publications';

CREATE FUNCTION _timeid.analyze_actions(rels regclass[]) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.new_action('afterwards', format('analyze %s', rel), ARRAY[rel::text, 'ANALYZE'])
    FROM unnest(rels) rel
    WHERE rel IN (SELECT stxrelid FROM pg_statistic_ext)
        OR rel IN (SELECT inhparent FROM pg_inherits) AND rel NOT IN (SELECT inhrelid
                                                                      FROM pg_inherits)
$$;
COMMENT ON FUNCTION _timeid.analyze_actions IS
    'Internal: for the statistics that a copy does not bring';

