-- A job queue whose clients may make their own ids, so that submitting twice does no harm.
CREATE EXTENSION IF NOT EXISTS timeid SCHEMA public;
CREATE SCHEMA queue;

CREATE TABLE queue.jobs (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid_v7(),
    payload jsonb NOT NULL,
    taken_at timestamptz,
    -- The margin is for clients' clocks. Time only makes this truer, so dumps restore.
    CONSTRAINT id_is_v7_and_not_from_the_future CHECK (is_uuidv7(id, max_ahead => '5 seconds'))
);
CREATE INDEX ON queue.jobs (id) WHERE taken_at IS NULL;

CREATE FUNCTION queue.submit(id uuid, payload jsonb) RETURNS void LANGUAGE sql AS $$
    INSERT INTO queue.jobs (id, payload) VALUES (id, payload) ON CONFLICT DO NOTHING
$$;

-- By status, not by "id > the last one seen": a smaller id can commit later.
CREATE FUNCTION queue.take() RETURNS SETOF queue.jobs LANGUAGE sql AS $$
    UPDATE queue.jobs SET taken_at = now()
    WHERE id = (SELECT id FROM queue.jobs WHERE taken_at IS NULL
                ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING *
$$;

SELECT queue.submit(gen_random_uuid_v7(), '{"send": "welcome"}');
SELECT payload, taken_at - extract_timestamp(id) AS waited FROM queue.take();
