-- What the functions of the migration pass to each other.

-- A column that holds values of the key. Each partition or heir of a table has its own entry.
CREATE TYPE _timeid.linked_column AS (
    rel regclass,
    attnum smallint,
    name name,
    twin name,         -- the column that will take its place; NULL if it needs none
    has_twin boolean,
    type regtype,      -- under any domains
    is_key boolean,
    is_top boolean,    -- not inherited
    has_rows boolean,  -- not in a partitioned table
    host regclass      -- the table whose trigger fills the twin
);
COMMENT ON TYPE _timeid.linked_column IS 'Internal: a key, or a link to it';

CREATE TYPE _timeid.dependent AS (
    catalog regclass,
    oid oid,
    part integer,   -- a column's number
    depth integer,  -- greater than that of all it depends on
    description text
);
COMMENT ON TYPE _timeid.dependent IS 'Internal: an object that would go with a moved column';

CREATE TYPE _timeid.migration AS (
    tbl regclass,
    created_at name,
    scheme text,
    id text,               -- in the name of all that it adds
    new_type regtype,
    keeps_values boolean,
    key _timeid.linked_column,
    lookup_type text,      -- holds and compares the old values of the key and of every link
    lookup_collation text,
    keeper regrole,        -- owns what it adds
    manifest text,         -- these three are qualified names
    keys text,
    doubts text,
    recorded jsonb,        -- see manifest.sql; NULL until it has begun
    blind_writes bigint,   -- see sync.sql
    columns _timeid.linked_column[],
    twins jsonb,           -- the twin's name for each "oid attnum"
    twin_pattern text,     -- regular expressions for the names of twins,
    column_pattern text,   -- of those and the moved columns,
    table_pattern text,    -- and of their tables, as PostgreSQL writes them
    dependents _timeid.dependent[]
);
COMMENT ON TYPE _timeid.migration IS 'Internal: the model of a migration';

CREATE TYPE _timeid.stage AS ENUM (
    'obstacle',
    -- Steps while the application runs.
    'prepare', 'backfill', 'discard', 'index', 'constrain', 'validate', 'settle',
    -- The swap's one transaction.
    'drop', 'switch', 'require', 'attach', 'create', 'annotate', 'finish',
    'refresh',
    -- Backing out; the swap begins with the first too.
    'unsync', 'undo',
    -- What a rehearsal has in place of 'prepare'.
    'pretend');
COMMENT ON TYPE _timeid.stage IS 'Internal: the parts of a migration, in order';

CREATE TYPE _timeid.action AS (
    stage _timeid.stage,
    rank integer,      -- the order within the stage
    object text,       -- the description of what it deals with, which claims a dependent
    rel regclass,      -- to be locked for it
    purpose text,      -- of a step, or the text of an obstacle
    statements text[]  -- NULLs are left out
);
COMMENT ON TYPE _timeid.action IS 'Internal: something that remains to be done or said';

CREATE TYPE _timeid.pass AS (
    label text,        -- the table's name, as the caller writes it
    tables regclass[], -- those that it reads
    recorded jsonb,
    fill text,
    ending text,
    total bigint,      -- pages
    done bigint,
    idle bigint,       -- pages that were filled already, which say nothing of the pace
    pages bigint,      -- in a batch
    round integer,
    filled bigint,     -- rows
    started timestamptz,
    progressed timestamptz,
    reported timestamptz,
    is_over boolean
);
COMMENT ON TYPE _timeid.pass IS 'Internal: how far the backfill of one table has come';

