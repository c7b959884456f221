-- Says how each expression fails, SQLSTATE included. The other files use it.
CREATE FUNCTION failures(VARIADIC expressions text[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    expression text;
    detail text;
BEGIN
    FOREACH expression IN ARRAY expressions LOOP
        BEGIN
            EXECUTE 'SELECT ' || expression;
            RETURN NEXT 'NO ERROR from ' || expression;
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            RETURN NEXT concat_ws(E'\n      ', SQLSTATE || ' ' || SQLERRM, nullif(detail, ''));
        END;
    END LOOP;
END
$$;
