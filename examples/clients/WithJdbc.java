// Inserting, copying, reading ids and paging with JDBC. The table is in docs/clients.md.
import java.io.StringReader;
import java.sql.*;
import java.util.*;
import org.postgresql.PGConnection;

public class WithJdbc {
    static void insert(Connection db, String... urls) throws SQLException {
        var insert = db.prepareStatement("INSERT INTO links (url) VALUES (?)", new String[] {"id"});
        for (String url : urls) {
            insert.setString(1, url);
            insert.addBatch();
        }
        insert.executeBatch();
        var ids = new StringJoiner(" ");
        for (var keys = insert.getGeneratedKeys(); keys.next(); ) ids.add("" + keys.getLong(1));
        System.out.println(ids);
    }

    public static void main(String[] arguments) throws Exception {
        var env = System.getenv();
        // prepareThreshold=-1 uses the binary protocol from the first call.
        var url = "jdbc:postgresql://%s:%s/%s?prepareThreshold=-1"
            .formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));
        try (var db = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
            insert(db, "/one");
            insert(db, "/a", "/b", "/c");

            db.unwrap(PGConnection.class).getCopyAPI()
                .copyIn("COPY links (url) FROM STDIN", new StringReader("/x\n/y\n"));

            var v7 = UUID.fromString("017f22e2-79b0-7cc3-98c4-dc0c0c07398f");
            for (Object id : List.of(1161380288898609914L, v7)) {
                var read = db.prepareStatement("SELECT extract_timestamp(?)::text");
                read.setObject(1, id);
                for (var row = read.executeQuery(); row.next(); ) {
                    System.out.println(row.getString(1));
                }
            }

            var nextPage = db.prepareStatement("""
                SELECT max(id), json_agg(json_build_object('id', id::text, 'url', url) ORDER BY id)
                FROM (SELECT * FROM links WHERE id > ? ORDER BY id LIMIT 4) page
                HAVING count(*) > 0""");
            nextPage.setLong(1, -1);
            for (ResultSet page; (page = nextPage.executeQuery()).next(); ) {
                System.out.println(page.getString(2));
                nextPage.setLong(1, page.getLong(1));
            }
        }
    }
}
