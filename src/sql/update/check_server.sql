-- Older servers let CREATE OR REPLACE take over another role's function (CVE-2022-2625).

DO $$
DECLARE
    server constant integer := current_setting('server_version_num');
BEGIN
    IF server < 130008 OR server BETWEEN 140000 AND 140004 THEN
        RAISE feature_not_supported USING
            MESSAGE = 'updating timeid needs PostgreSQL 13.8, 14.5 or later';
    END IF;
END
$$;

