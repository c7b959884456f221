"""The schemas in examples/, installed by an ordinary role."""

import re
import uuid

import pytest

from support import REPO, fails


@pytest.fixture
def example(shared_server, db):
    def install(name):
        script = (REPO / "examples" / f"{name}.sql").read_text()
        return shared_server.psql(script, "-U", "app", db.info.dbname)

    return install


def test_shortener_gives_seven_characters_and_shrugs_at_the_rest(example, db):
    first = example("url_shortener").strip()
    assert db.value("SELECT shortener.resolve(%s)", first) == "https://example.com"
    codes = db.column("SELECT shortener.shorten('/' || n) FROM generate_series(1, 500) n")
    assert len(set(codes)) == 500 and codes != sorted(codes)
    assert all(re.fullmatch("[0-9A-Za-z]{7}", code) for code in codes)
    assert db.value("SELECT shortener.resolve(%s)", codes[41]) == "/42"

    shorter = db.value("SELECT short_code_encode(1, key, 4) FROM shortener.secret")
    for path in ("favicon.ico", "", "robots", "../etc/", "x" * 100_000, shorter):
        assert db.value("SELECT shortener.resolve(%s)", path) is None


def test_shorteners_in_two_regions_share_no_code(make_server):
    shorten = "SELECT shortener.shorten('/' || n) FROM generate_series(1, 100) n"
    for region in (0, 7):
        server = make_server({"timeid.region_id": region}, worker_id=1)
        server.psql((REPO / "examples/url_shortener.sql").read_text())
        assert {code[0] for code in server.connect().column(shorten)} == {str(region)}


def test_shortener_repeats_no_code_when_another_worker_repeats_its_counts(make_server):
    server = make_server(worker_id=1)
    server.psql((REPO / "examples/url_shortener.sql").read_text())
    server.configure({"timeid.worker_id": 2})
    server.execute("ALTER SEQUENCE shortener.counter RESTART")
    server.execute("SELECT shortener.shorten('/')")
    assert server.value("SELECT count(DISTINCT code) FROM shortener.links") == 2


def test_queue_accepts_only_v7_ids_that_are_not_from_the_future(example, db):
    assert "welcome" in example("job_queue")
    newer, older = db.rows("SELECT gen_random_uuid_v7(), public.uuidv7('-1 day')")[0]
    for id in (newer, older, newer):
        db.execute("SELECT queue.submit(%s, '{}')", [id])
    for id in (uuid.uuid4(), uuid.UUID(int=0), db.value("SELECT public.uuidv7('1 hour')")):
        with fails("23514", "id_is_v7_and_not_from_the_future"):
            db.execute("SELECT queue.submit(%s, '{}')", [id])
    assert [db.column("SELECT id FROM queue.take()") for _ in range(3)] == [[older], [newer], []]


def test_api_role_looks_up_by_mask_and_cannot_read_the_key(example, db, connect_again):
    example("api")
    key = db.value("SELECT encode(key, 'hex') FROM api_private.secret")
    role = f"client_of_{db.info.dbname}"
    connect_again("postgres").execute(f"CREATE ROLE {role} LOGIN")
    client = connect_again(role)

    with fails("42501"):
        client.execute("SELECT api.mask(gen_random_uuid_v7())")
    for grant in re.findall(
        "--   (GRANT .*) application;", (REPO / "examples/api.sql").read_text()
    ):
        db.execute(f"{grant} {role}")

    client.execute("SELECT api.sign_up(n::text) FROM generate_series(1, 2000) n")
    ((public_id, token),) = client.rows("SELECT * FROM api.sign_up('mine')")
    assert public_id.version == 4 and len(token) == 43
    lookup = "SELECT name FROM api.accounts WHERE id = api.unmask(%s)"
    with_token = lookup + " AND token_hash = sha256(%s)"
    assert client.column(with_token, public_id, token.encode()) == ["mine"]
    assert client.column(with_token, public_id, b"a guess") == []

    db.execute("ANALYZE api.accounts")
    client.execute("PREPARE lookup AS " + lookup % "$1")
    for mode in ("custom", "generic"):
        client.execute(f"SET plan_cache_mode = force_{mode}_plan")
        plan = str(client.column(f"EXPLAIN VERBOSE EXECUTE lookup('{public_id}')"))
        assert "Index Scan using accounts_pkey" in plan and key not in plan

    with fails("42501"):
        client.execute("TABLE api_private.secret")
    with fails("22023") as caught:
        client.execute("SELECT api.unmask(gen_random_uuid_v7())")
    assert key not in str(caught.value)


def test_outbox_gives_each_consumer_every_event_once(example, db, connect_again):
    assert example("outbox").count("ada") == 2
    publish, take = (
        "INSERT INTO outbox.events (payload) VALUES ('{}')",
        "SELECT payload FROM outbox.take(%s)",
    )
    with connect_again() as slow, slow.transaction():
        slow.execute(publish.format(1))
        db.execute(publish.format(2))
        assert db.column(take, "email") == []
    with db.transaction(force_rollback=True):
        assert db.column(take, "email") == [1, 2]
    assert [db.column(take, "email") for _ in range(2)] == [[1, 2], []]
    db.execute("SELECT outbox.prune()")
    assert (
        db.column("SELECT payload FROM outbox.events ORDER BY id")
        == db.column(take, "search")
        == [1, 2]
    )
