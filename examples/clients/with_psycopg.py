"""Inserting, copying, reading ids and paging with psycopg. The table is in docs/clients.md."""

import json
import uuid

import psycopg

with psycopg.connect() as db:
    (key,) = db.execute("INSERT INTO links (url) VALUES (%s) RETURNING id", ["/one"]).fetchone()
    print(key)

    batch = "INSERT INTO links (url) SELECT unnest(%s::text[]) RETURNING id"
    print(*(id for (id,) in db.execute(batch, [["/a", "/b", "/c"]])))

    with db.cursor().copy("COPY links (url) FROM STDIN") as copy:
        for url in ("/x", "/y"):
            copy.write_row([url])

    # %b sends a value in binary, and its Python type picks the overload.
    for id in (1161380288898609914, uuid.UUID("017f22e2-79b0-7cc3-98c4-dc0c0c07398f")):
        print(*db.execute("SELECT extract_timestamp(%b)::text", [id]).fetchone())

    after = -1
    while page := db.execute(
        "SELECT id, url FROM links WHERE id > %s ORDER BY id LIMIT 4", [after]
    ).fetchall():
        print(json.dumps([{"id": str(id), "url": url} for id, url in page]))
        after = page[-1][0]
