-- The core of timeid in plain SQL, for a server that cannot load the extension. A database's owner
-- runs it once, in one transaction. The functions go in the current schema, and replace none.
-- docs/portable.md says what it lacks.

CREATE SCHEMA _timeid_portable;
GRANT USAGE ON SCHEMA _timeid_portable TO PUBLIC;

-- A random one of the middle 512 worker ids. To give a database numbers of your own choice, run the
-- quoted statement with them, here or later.
DO $$ BEGIN
    EXECUTE format($create$
CREATE OR REPLACE FUNCTION _timeid_portable.identity(OUT region_id integer, OUT worker_id integer)
    LANGUAGE sql STABLE AS 'SELECT 0, %s'
    $create$, 256 + ('x' || left(gen_random_uuid()::text, 3))::bit(9)::integer);
END $$;

-- The last Snowflake: milliseconds since 2024 << 10 | sequence.
CREATE SEQUENCE _timeid_portable.counter;

-- Helpers. The public functions call no others, so they work under any search_path.

-- Rounds down, and exactly, though date_part gives a double.
CREATE FUNCTION _timeid_portable.unix_ms(t timestamptz) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT (date_part('epoch', date_trunc('milliseconds', t AT TIME ZONE 'UTC')) * 1000)::bigint
$$;

CREATE FUNCTION _timeid_portable.time_of(unix_ms bigint) RETURNS timestamptz
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT (timestamp 'epoch' + unix_ms / 1000 * interval '1 s' + unix_ms % 1000 * interval '1 ms')
        AT TIME ZONE 'UTC'
$$;

-- The first millisecond that is not before t, kept between low and high. NULL stays NULL.
CREATE FUNCTION _timeid_portable.ms_from(t timestamptz, low bigint, high bigint)
    RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN
    t := least(greatest(t, _timeid_portable.time_of(low)), _timeid_portable.time_of(high));
    RETURN _timeid_portable.unix_ms(t + interval '999 us');
END $$;

CREATE FUNCTION _timeid_portable.is_v7(id uuid) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT get_byte(uuid_send(id), 6) >> 4 = 7 AND get_byte(uuid_send(id), 8) >> 6 = 2 $$;

-- The tail is the last 20 hexadecimal digits.
CREATE FUNCTION _timeid_portable.make_uuid(t timestamptz, tail text) RETURNS uuid
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN
    IF t < '1970-01-01Z' OR t >= '10889-08-02 05:31:50.656Z' THEN
        RAISE 'timestamp out of range for a UUIDv7: "%"', t USING ERRCODE = '22008';
    END IF;
    RETURN lpad(to_hex(_timeid_portable.unix_ms(t)), 12, '0') || '7' || substr(tail, 2, 3)
        || translate(substr(tail, 5, 1), '01234567cdef', '89ab89ab89ab') || substr(tail, 6, 15);
END $$;

-- Twelve bits of the millisecond's fraction, and the 62 random bits that end a UUIDv4.
CREATE FUNCTION _timeid_portable.new_uuid(t timestamptz) RETURNS uuid
    LANGUAGE plpgsql STRICT PARALLEL SAFE
AS $$ BEGIN
    RETURN _timeid_portable.make_uuid(t, lpad(to_hex(CASE WHEN isfinite(t)
        THEN date_part('microseconds', t)::integer % 1000 * 4096 / 1000 ELSE 0 END), 4, '0')
        || right(encode(uuid_send(gen_random_uuid()), 'hex'), 16));
END $$;

CREATE FUNCTION _timeid_portable.first_uuid_from(t timestamptz) RETURNS uuid
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
DECLARE
    ms constant bigint := _timeid_portable.ms_from(t, 0, 1::bigint << 48);
BEGIN
    RETURN CASE WHEN ms >> 48 = 0 THEN lpad(to_hex(ms), 12, '0') || '70008000000000000000'
                ELSE repeat('f', 32) END;
END $$;

-- The greatest Snowflake that is before t; -1 if there is none.
CREATE FUNCTION _timeid_portable.last_snowflake_before(t timestamptz) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN
    RETURN (_timeid_portable.ms_from(t, 1704067200000, 2803578827776) - 1704067200001) << 23
        | 8388607;
END $$;

CREATE FUNCTION _timeid_portable.checked(what text, n bigint, max bigint) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN
    IF n NOT BETWEEN 0 AND max THEN
        RAISE '% out of range: %', what, n
            USING ERRCODE = '22003', DETAIL = format('It must be between 0 and %s.', max);
    END IF;
    RETURN n;
END $$;

CREATE FUNCTION _timeid_portable.bits_from(id bigint, shift integer) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT _timeid_portable.checked('Snowflake', id, 9223372036854775807) >> shift $$;

CREATE FUNCTION _timeid_portable.make_snowflake(
    t timestamptz, region_id integer, worker_id integer, sequence integer)
    RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
DECLARE
    below_time constant bigint := (_timeid_portable.checked('region_id', region_id, 7) << 20)
        | (_timeid_portable.checked('worker_id', worker_id, 1023) << 10)
        | _timeid_portable.checked('sequence', sequence, 1023);
BEGIN
    IF t < '2024-01-01Z' OR t >= '2058-11-03 19:53:47.776Z' THEN
        RAISE 'timestamp out of range for a Snowflake: "%"', t USING ERRCODE = '22008';
    END IF;
    RETURN (_timeid_portable.unix_ms(t) - 1704067200000) << 23 | below_time;
END $$;

CREATE FUNCTION _timeid_portable.uuid_time(id uuid) RETURNS timestamptz
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN
    RETURN CASE WHEN _timeid_portable.is_v7(id) THEN _timeid_portable.time_of(
        ('x' || encode(uuid_send(id), 'hex'))::bit(48)::bigint) END;
END $$;

CREATE FUNCTION _timeid_portable.snowflake_time(id bigint) RETURNS timestamptz
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT _timeid_portable.time_of(_timeid_portable.bits_from(id, 23) + 1704067200000) $$;

CREATE FUNCTION _timeid_portable.digits() RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT text '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz' $$;

CREATE FUNCTION _timeid_portable.to_base62(n numeric, min_width integer) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
DECLARE
    code text := '';
BEGIN
    IF min_width < 0 THEN
        RAISE 'min_width must not be negative' USING ERRCODE = '22023';
    ELSIF min_width > 11007 THEN
        RAISE 'value too large for base62' USING ERRCODE = '54000';
    END IF;
    WHILE n > 0 OR code = '' LOOP
        code := substr(_timeid_portable.digits(), (n % 62)::integer + 1, 1) || code;
        n := div(n, 62);
    END LOOP;
    RETURN lpad(code, greatest(min_width, length(code)), '0');
END $$;

CREATE FUNCTION _timeid_portable.from_base62(code text, bits integer, is_lenient boolean)
    RETURNS numeric LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
DECLARE
    digit text;
    n numeric := 0;
BEGIN
    IF octet_length(code) > 11007 OR code COLLATE "C" !~ '^[0-9A-Za-z]+$' THEN
        IF is_lenient THEN
            RETURN NULL;
        ELSIF octet_length(code) > 11007 THEN
            RAISE 'value too large for base62' USING ERRCODE = '54000';
        END IF;
        RAISE 'invalid base62 code: "%"', left(code, 64)
            USING ERRCODE = '22P02', HINT = 'A code consists of 0-9, A-Z and a-z.';
    END IF;
    -- No type holds 23 digits, so more need not be read.
    FOREACH digit IN ARRAY string_to_array(left(ltrim(code, '0'), 23) COLLATE "C", NULL) LOOP
        n := n * 62 + strpos(_timeid_portable.digits() COLLATE "C", digit) - 1;
    END LOOP;
    IF n < 2::numeric ^ bits THEN
        RETURN n;
    ELSIF is_lenient THEN
        RETURN NULL;
    END IF;
    RAISE 'base62 code out of range: "%"', left(code, 64) USING ERRCODE = '22003';
END $$;

CREATE FUNCTION _timeid_portable.uuid_of(n numeric) RETURNS uuid
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$
    SELECT string_agg(lpad(to_hex((shifted % 4294967296)::bigint), 8, '0'),
                      '' ORDER BY word DESC)::uuid
    FROM generate_series(0, 3) word, div(n, 4294967296::numeric ^ word) shifted
$$;

-- Default privileges may have withheld this.
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA _timeid_portable TO PUBLIC;

-- What a generated column may call is in PL/pgSQL. CREATE TABLE would inline SQL, and so fail in a
-- restore that has not come to the helpers yet.

-- UUIDv7.

CREATE FUNCTION gen_random_uuid_v7() RETURNS uuid
    LANGUAGE sql PARALLEL SAFE
AS $$ SELECT _timeid_portable.new_uuid(clock_timestamp()) $$;

CREATE FUNCTION uuidv7() RETURNS uuid
    LANGUAGE sql PARALLEL SAFE
AS $$ SELECT _timeid_portable.new_uuid(clock_timestamp()) $$;

CREATE FUNCTION uuidv7(shift interval) RETURNS uuid
    LANGUAGE sql PARALLEL SAFE
AS $$ SELECT _timeid_portable.new_uuid(clock_timestamp() + shift) $$;

CREATE FUNCTION uuidv7_at(t timestamptz) RETURNS uuid
    LANGUAGE sql PARALLEL SAFE
AS $$ SELECT _timeid_portable.make_uuid(t, encode(sha256(uuid_send(gen_random_uuid())), 'hex')) $$;

CREATE FUNCTION uuidv7_min(t timestamptz) RETURNS uuid
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.make_uuid(t, repeat('0', 20)); END $$;

CREATE FUNCTION uuidv7_max(t timestamptz) RETURNS uuid
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.make_uuid(t, repeat('f', 20)); END $$;

CREATE FUNCTION is_uuidv7(id uuid) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.is_v7(id); END $$;

-- Snowflakes.

CREATE FUNCTION snowflake_next() RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    me constant record := _timeid_portable.identity();
    earliest constant bigint := _timeid_portable.make_snowflake(clock_timestamp(), 0, 0, 0) >> 13;
    taken bigint;
BEGIN
    -- Rolling this block back frees the lock at once, and leaves the sequence as it was set. A
    -- session's lock would outlive a cancelled call.
    BEGIN
        PERFORM pg_advisory_xact_lock(1953066341, 1768161280);  -- "timeid"
        taken := setval('_timeid_portable.counter', greatest(last_value + 1, earliest))
            FROM _timeid_portable.counter;
        RAISE SQLSTATE 'TID00';
    EXCEPTION WHEN SQLSTATE 'TID00' THEN
        RETURN _timeid_portable.make_snowflake(
            _timeid_portable.time_of((taken >> 10) + 1704067200000),
            me.region_id, me.worker_id, (taken & 1023)::integer);
    END;
END $$;

CREATE FUNCTION snowflake_make(
    t timestamptz, region_id integer, worker_id integer, sequence integer)
    RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.make_snowflake(t, region_id, worker_id, sequence); END $$;

CREATE FUNCTION snowflake_min(t timestamptz) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.make_snowflake(t, 0, 0, 0); END $$;

CREATE FUNCTION snowflake_max(t timestamptz) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.make_snowflake(t, 7, 1023, 1023); END $$;

-- Reading ids.

CREATE FUNCTION extract_timestamp(id uuid) RETURNS timestamptz
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.uuid_time(id); END $$;

CREATE FUNCTION extract_timestamp(id bigint) RETURNS timestamptz
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.snowflake_time(id); END $$;

CREATE FUNCTION extract_timestamp(id text) RETURNS timestamptz
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
DECLARE
    bare constant text COLLATE "C" := btrim(left(id, 11007), E' \t\n\r\x0b\f');
    is_decimal constant boolean := bare ~ '^[-+]?[0-9]+$' AND bare !~ '^[0-9]{32}$';
BEGIN
    -- The casts below would repeat all of it in their errors.
    IF octet_length(id) > 11007 OR length(ltrim(bare, '+0')) > 100 THEN
        RAISE 'too long for an id: "%..."', left(bare, 100)
            USING ERRCODE = CASE WHEN is_decimal THEN '22003' ELSE '22P02' END,
                  HINT = 'Pass a UUID or a decimal Snowflake.';
    END IF;
    RETURN CASE WHEN is_decimal THEN _timeid_portable.snowflake_time(bare::bigint)
        ELSE _timeid_portable.uuid_time(regexp_replace(bare, '^urn:uuid:', '', 'i')::uuid) END;
END $$;

CREATE FUNCTION extract_region_id(id bigint) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$ BEGIN RETURN (_timeid_portable.bits_from(id, 20) & 7)::integer; END $$;

CREATE FUNCTION extract_worker_id(id bigint) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$ BEGIN RETURN (_timeid_portable.bits_from(id, 10) & 1023)::integer; END $$;

CREATE FUNCTION extract_sequence(id bigint) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$ BEGIN RETURN (_timeid_portable.bits_from(id, 0) & 1023)::integer; END $$;

-- The planner inlines these two, and so sees a range of the key.
CREATE FUNCTION id_created_in(id uuid, since timestamptz, until timestamptz)
    RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT id >= _timeid_portable.first_uuid_from(since)
        AND id < _timeid_portable.first_uuid_from(until) AND _timeid_portable.is_v7(id)
$$;

CREATE FUNCTION id_created_in(id bigint, since timestamptz, until timestamptz)
    RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT id > _timeid_portable.last_snowflake_before(since)
        AND id <= _timeid_portable.last_snowflake_before(until)
$$;

-- Base62.

CREATE FUNCTION base62_encode(n bigint, min_width integer DEFAULT 7) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN
    RETURN _timeid_portable.to_base62(
        _timeid_portable.checked('number', n, 9223372036854775807), min_width);
END $$;

CREATE FUNCTION base62_decode(code text) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.from_base62(code, 63, false)::bigint; END $$;

CREATE FUNCTION base62_try_decode(code text) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.from_base62(code, 63, true)::bigint; END $$;

CREATE FUNCTION base62_encode_uuid(id uuid) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN
    RETURN _timeid_portable.to_base62(
        trunc(sum(get_byte(uuid_send(id), byte) * 256::numeric ^ (15 - byte))), 22)
    FROM generate_series(0, 15) byte;
END $$;

CREATE FUNCTION base62_decode_uuid(code text) RETURNS uuid
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.uuid_of(_timeid_portable.from_base62(code, 128, false)); END $$;

CREATE FUNCTION base62_try_decode_uuid(code text) RETURNS uuid
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN _timeid_portable.uuid_of(_timeid_portable.from_base62(code, 128, true)); END $$;
