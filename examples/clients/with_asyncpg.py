"""Inserting, copying, reading ids and paging with asyncpg. The table is in docs/clients.md."""

import asyncio
import json

import asyncpg


async def main() -> None:
    db = await asyncpg.connect()
    print(await db.fetchval("INSERT INTO links (url) VALUES ($1) RETURNING id", "/one"))

    batch = "INSERT INTO links (url) SELECT unnest($1::text[]) RETURNING id"
    print(*(row["id"] for row in await db.fetch(batch, ["/a", "/b", "/c"])))

    await db.copy_records_to_table("links", columns=["url"], records=[("/x",), ("/y",)])

    print(await db.fetchval("SELECT extract_timestamp($1::bigint)::text", 1161380288898609914))
    v7 = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
    print(await db.fetchval("SELECT extract_timestamp($1::uuid)::text", v7))

    after = -1
    while page := await db.fetch("SELECT * FROM links WHERE id > $1 ORDER BY id LIMIT 4", after):
        print(json.dumps([{"id": str(row["id"]), "url": row["url"]} for row in page]))
        after = page[-1]["id"]
    await db.close()


asyncio.run(main())
