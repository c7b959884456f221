-- Steps of the UTC calendar.

CREATE FUNCTION _timeid.check_step(step interval) RETURNS void
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF step > interval '1000 years' THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('step out of range: "%s"', step),
            DETAIL = 'A step is 1000 years at most.';
    ELSIF step < interval '1 ms' OR date_trunc('milliseconds', step) <> step THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('invalid step: "%s"', step),
            DETAIL = 'A step must be a whole number of milliseconds, greater than zero.';
    ELSIF date_trunc('month', step) <> interval '0'
        AND (extract(day FROM step) <> 0 OR date_trunc('day', step) <> step) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('invalid step: "%s"', step),
            DETAIL = 'A step cannot mix months with days or shorter units.';
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.check_step(interval) IS
    'Internal: an error unless the step is whole months, or whole milliseconds';

-- Each boundary is counted from the origin, not from the one before, or 31 January would lead to
-- 28 March. Milliseconds are multiplied as integers, because interval arithmetic rounds.
CREATE FUNCTION _timeid.step_start(origin timestamptz, step interval, n bigint)
    RETURNS timestamptz
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC'
AS $$
    SELECT CASE
        WHEN date_trunc('month', step) <> step
            THEN origin + ms / 86400000 * interval '1 day' + ms % 86400000 * interval '1 ms'
        -- East of Greenwich 1 March begins on 28 February, and 1 April does not on 28 March.
        WHEN date_trunc('month', origin + interval '14 hours') > origin
            THEN origin + interval '14 hours' + n * step - interval '14 hours'
        ELSE origin + n * step END
    FROM (SELECT n * (extract(epoch FROM step) * 1000)::bigint) elapsed (ms)
$$;
COMMENT ON FUNCTION _timeid.step_start(timestamptz, interval, bigint) IS
    'Internal: the time n steps after origin, by the UTC calendar';

CREATE FUNCTION _timeid.step_number(origin timestamptz, step interval, t timestamptz)
    RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC'
AS $$
    -- The estimate is off by one at most: it takes the mean month, and may be in floating point.
    SELECT max(n)
    FROM (SELECT floor(extract(epoch FROM t - origin) / coalesce(
              nullif(extract(year FROM step) * 12 + extract(month FROM step), 0) * 2629746,
              extract(epoch FROM step)))::bigint) rough (estimate),
         generate_series(estimate - 1, estimate + 1) n
    WHERE _timeid.step_start(origin, step, n) <= t
$$;
COMMENT ON FUNCTION _timeid.step_number(timestamptz, interval, timestamptz) IS
    'Internal: the number of the step that holds t, counted from origin';

