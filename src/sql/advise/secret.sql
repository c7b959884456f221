-- A secret that is made by a time-ordered generator.

CREATE FUNCTION _timeid.named_like_secret(column_name name) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT words ~ ('(token|secret|password|passcode|_(nonce|salt|otp)'
                    '|_(api|access|session|private|licen[cs]e)_?key'
                    '|_(reset|verification|confirmation|activation|invite|recovery|auth)_?code)s?_')
        -- A token's id is no secret, and some tokens are meant to be in order.
        AND words !~ '_(id|uuid|ref|number|seq|version|at)_$'
        AND words !~ '_(fencing|idempotency|concurrency|sync|page)_'
    FROM regexp_replace(column_name, '([a-z])([A-Z])', E'\\1_\\2', 'g') parted,
         regexp_replace('_' || lower(parted) || '_', '[^a-z]+', '_', 'g') words
$$;
COMMENT ON FUNCTION _timeid.named_like_secret(name) IS
    'Internal: whether a column name suggests a value that must not be guessed';

CREATE FUNCTION _timeid.advise_on_secret(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rel, name, 'time-ordered secret', format(
        'The value shows when it was made, and helps to guess its neighbours. Use '
        '%s.random_token() in a text column, or gen_random_uuid() in a uuid column, and '
        'replace the values already given out.', _timeid.extension_schema())
    FROM unnest(columns)
    WHERE NOT is_in_partition AND is_time_ordered AND NOT is_scrambled
        AND _timeid.named_like_secret(name)
$$;
COMMENT ON FUNCTION _timeid.advise_on_secret IS 'Internal: a finding';

