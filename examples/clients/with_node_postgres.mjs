// Inserting, copying, reading ids and paging with node-postgres. See docs/clients.md.
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import copyStreams from "pg-copy-streams";

const db = new pg.Client();
await db.connect();
const rows = async (text, ...values) => (await db.query(text, values)).rows;

const [link] = await rows("INSERT INTO links (url) VALUES ($1) RETURNING id", "/one");
console.log(link.id);

const batch = "INSERT INTO links (url) SELECT unnest($1::text[]) RETURNING id";
console.log(...(await rows(batch, ["/a", "/b", "/c"])).map((row) => row.id));

const copy = db.query(copyStreams.from("COPY links (url) FROM STDIN"));
await pipeline(Readable.from(["/x\n/y\n"]), copy);

// Parameters go as untyped text, which reads either kind of id.
for (const id of [1161380288898609914n, "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"]) {
  console.log((await rows("SELECT extract_timestamp($1)::text AS at", id))[0].at);
}

const nextPage = "SELECT id, url FROM links WHERE id > $1 ORDER BY id LIMIT 4";
for (let page, after = "-1"; (page = await rows(nextPage, after)).length; after = page.at(-1).id) {
  console.log(JSON.stringify(page));
}
await db.end();
