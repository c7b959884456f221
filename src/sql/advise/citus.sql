-- A stored worker id, which Citus gives to every node.

CREATE FUNCTION _timeid.advise_on_citus()
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT NULL::regclass, NULL::name, 'worker id copied by Citus', format(
        'Citus copies this setting to every node, so their ids can collide. Give each node its '
        'own worker id in postgresql.conf, and then run: ALTER %s RESET timeid.worker_id', target)
    FROM _timeid.stored_worker_ids() target
    WHERE EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')
$$;
COMMENT ON FUNCTION _timeid.advise_on_citus IS 'Internal: a finding';

