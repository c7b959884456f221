-- Leases on worker ids, for applications that generate Snowflakes themselves.

-- A row appears when its id is first leased: rows made in advance would collide with the
-- publisher's when a subscription copies all tables.
CREATE TABLE @extschema@.snowflake_worker_leases (
    worker_id integer PRIMARY KEY,
    holder text NOT NULL,
    expires_at timestamptz NOT NULL
);
COMMENT ON TABLE @extschema@.snowflake_worker_leases IS 'The latest lease on each worker id';
GRANT SELECT ON @extschema@.snowflake_worker_leases TO PUBLIC;

CREATE FUNCTION @extschema@._timeid_server_workers() RETURNS SETOF integer
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH stored (database, role, name, value) AS (
        SELECT setdatabase, setrole, split_part(item, '=', 1), split_part(item, '=', 2)
        FROM pg_db_role_setting, unnest(setconfig) item
        UNION ALL
        SELECT 0::oid, 0::oid, name, setting FROM pg_file_settings WHERE applied
    ), numbers AS (
        SELECT database, role, lower(name) AS name,
               substring(value FROM '^\s*0*([0-9]{1,4})\s*$')::integer AS value
        FROM stored
    ), ranges (first, count) AS (
        SELECT worker_id, worker_count FROM @extschema@.snowflake_config()
        UNION ALL
        -- Each first id, with every count that some connection could have beside it.
        SELECT first.value, coalesce(count.value, 1)
        FROM numbers first
        LEFT JOIN numbers count ON count.name = 'timeid.worker_count'
            AND (count.database IN (0, first.database) OR first.database = 0)
            AND (count.role IN (0, first.role) OR first.role = 0)
        WHERE first.name = 'timeid.worker_id'
    )
    SELECT generate_series(first, first + count - 1) FROM ranges
$$;
COMMENT ON FUNCTION @extschema@._timeid_server_workers() IS
    'Internal: the worker ids of this connection, and of any other database or role';
REVOKE ALL ON FUNCTION @extschema@._timeid_server_workers() FROM PUBLIC;

CREATE FUNCTION @extschema@._timeid_begin_lease(holder text, ttl interval) RETURNS timestamptz
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    starts_at constant timestamptz := clock_timestamp();
BEGIN
    IF holder = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'holder must not be empty';
    ELSIF octet_length(holder) > 1024 THEN
        RAISE program_limit_exceeded USING MESSAGE = 'holder must not be longer than 1024 bytes';
    ELSIF NOT isfinite(ttl) THEN
        RAISE datetime_field_overflow USING MESSAGE = 'ttl must be finite';
    ELSIF starts_at + ttl <= starts_at THEN
        RAISE invalid_parameter_value USING MESSAGE = 'ttl must be greater than zero';
    END IF;

    -- A lease that a crash could take back would be given out twice.
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    RETURN starts_at + ttl;
END
$$;
COMMENT ON FUNCTION @extschema@._timeid_begin_lease(text, interval) IS
    'Internal: checks the terms of a lease, makes the transaction durable, and gives the expiry';
REVOKE ALL ON FUNCTION @extschema@._timeid_begin_lease(text, interval) FROM PUBLIC;

CREATE FUNCTION @extschema@.snowflake_worker_acquire(holder text, ttl interval) RETURNS integer
    LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    expiry constant timestamptz := @extschema@._timeid_begin_lease(holder, ttl);
    -- This also loads the library, which defines the setting below.
    server_workers constant integer[] := ARRAY(SELECT @extschema@._timeid_server_workers());
    -- The last holder's clock may have been this far ahead of the next one's.
    reusable_before constant timestamptz := clock_timestamp() - interval '1 ms' *
        (SELECT setting::integer FROM pg_settings WHERE name = 'timeid.max_clock_skew');
    leases constant regclass := '@extschema@.snowflake_worker_leases';
    candidate integer;
BEGIN
    -- From the top, because servers are usually numbered from the bottom.
    FOR candidate IN
        SELECT id FROM generate_series(0, 1023) id
        WHERE id <> ALL (server_workers) AND NOT EXISTS (
            SELECT FROM @extschema@.snowflake_worker_leases lease
            WHERE lease.worker_id = id AND lease.expires_at >= reusable_before)
        ORDER BY id DESC
    LOOP
        -- The primary key makes a lease exclusive. This only avoids waiting for another caller.
        CONTINUE WHEN NOT pg_try_advisory_xact_lock(leases::oid::integer, candidate);

        INSERT INTO @extschema@.snowflake_worker_leases AS lease VALUES (candidate, holder, expiry)
        ON CONFLICT (worker_id) DO UPDATE
            SET holder = excluded.holder, expires_at = excluded.expires_at
            WHERE lease.expires_at < reusable_before;
        IF FOUND THEN
            RETURN candidate;
        END IF;
    END LOOP;

    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'no worker id is free',
        DETAIL = 'Each is the server''s, is leased, or was leased within timeid.max_clock_skew.',
        HINT = 'See snowflake_worker_leases. Release a lease, or wait for one to expire.';
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_worker_acquire(text, interval) IS
    'Leases a worker id that neither the server nor another holder has';
REVOKE ALL ON FUNCTION @extschema@.snowflake_worker_acquire(text, interval) FROM PUBLIC;

CREATE FUNCTION @extschema@._timeid_check_worker_id(worker_id integer) RETURNS void
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF worker_id NOT BETWEEN 0 AND 1023 THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = format('worker_id out of range: %s', worker_id),
            DETAIL = 'It must be between 0 and 1023.';
    END IF;
END
$$;
COMMENT ON FUNCTION @extschema@._timeid_check_worker_id(integer) IS
    'Internal: raises an error for a number that is no worker id';

CREATE FUNCTION @extschema@.snowflake_worker_renew(worker_id integer, holder text, ttl interval)
    RETURNS timestamptz
    LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    expiry timestamptz := @extschema@._timeid_begin_lease(holder, ttl);
BEGIN
    PERFORM @extschema@._timeid_check_worker_id(worker_id);

    -- Never shorter: the holder may still be counting on the expiry it was told before.
    UPDATE @extschema@.snowflake_worker_leases lease
    SET expires_at = greatest(lease.expires_at, expiry)
    WHERE lease.worker_id = snowflake_worker_renew.worker_id
        AND lease.holder = snowflake_worker_renew.holder
        AND lease.expires_at > clock_timestamp()
        AND lease.worker_id NOT IN (SELECT @extschema@._timeid_server_workers())
    RETURNING lease.expires_at INTO expiry;

    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('"%s" holds no lease on worker id %s', holder, worker_id),
            DETAIL = 'It has expired or was released, or the id is another''s or now the server''s.',
            HINT = 'Stop generating with this worker id, and call snowflake_worker_acquire().';
    END IF;
    RETURN expiry;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_worker_renew(integer, text, interval) IS
    'Extends a lease that is still held, and returns its expiry';
REVOKE ALL ON FUNCTION @extschema@.snowflake_worker_renew(integer, text, interval) FROM PUBLIC;

CREATE FUNCTION @extschema@.snowflake_worker_release(worker_id integer, holder text)
    RETURNS boolean
    LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM @extschema@._timeid_check_worker_id(worker_id);

    -- The row stays, so that the id waits out the skew like one that expired.
    UPDATE @extschema@.snowflake_worker_leases lease
    SET expires_at = clock_timestamp()
    WHERE lease.worker_id = snowflake_worker_release.worker_id
        AND lease.holder = snowflake_worker_release.holder
        AND lease.expires_at > clock_timestamp();
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_worker_release(integer, text) IS
    'Ends a lease now; false if it was not held';
REVOKE ALL ON FUNCTION @extschema@.snowflake_worker_release(integer, text) FROM PUBLIC;

