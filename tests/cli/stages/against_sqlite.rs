//! Random tables with NULLs go through a stage and through SQLite. The rows and their order must agree, and the bytes
//! must be the same for any memory, threads and size of block.

use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params};
use xfm::{Job, Run};

use crate::workdir::Workdir;

/// Threads, memory and the size of a block: ample, none, and enough for a part of the rows.
const RESOURCES: [(usize, usize, usize); 3] = [(1, 1 << 30, 1 << 17), (3, 0, 40), (2, 1500, 100)];
/// Some need quotes, some differ only in case, and one is too long to lie in a hash table's entry.
const TEXTS: &[&str] = &["", "a", "A", "ab", "b,c", "say \"hi\"", "é", "a key of many more bytes"];

/// After its `id`, a row has a key `k`, a text `t` and a value `v`.
type Row = (Option<i64>, Option<&'static str>, Option<i64>);

/// The links `l` and `r`.
#[derive(Clone, Debug)]
struct Tables {
    rows: [Vec<Row>; 2],
    /// What the files have for NULL. With "", no text is NULL, and columns that are only copied travel as they were read.
    null: &'static str,
}

fn tables() -> impl Strategy<Value = Tables> {
    (select(&["", "~"][..]), select(&[3, 30][..])).prop_flat_map(|(null, keys)| {
        let text = weighted(0.8, select(TEXTS)).prop_map(move |text| text.or(null.is_empty().then_some("z")));
        let rows = prop::collection::vec((weighted(0.85, -1..keys as i64), text, weighted(0.8, -9..10_i64)), 0..40);
        [rows.clone(), rows].prop_map(move |rows| Tables { rows, null })
    })
}

impl Tables {
    /// `stages` make the link `result`.
    fn agree(&self, stages: &str, query: &str) {
        let (folder, expected) = (Workdir::new(), self.query(query));
        let options = if self.null.is_empty() { String::new() } else { format!("with (null = \"{}\")", self.null) };
        let mut script = format!("{stages} target result to \"result.csv\" {options};");
        for (name, rows) in
            ["l", "r"].into_iter().zip(&self.rows).filter(|(name, _)| stages.contains(&format!("from {name}")))
        {
            folder.write(&format!("{name}.csv"), self.csv(rows));
            script += &format!(
                "source {name} from \"{name}.csv\" {options} {{ id Integer; k Integer; t VarChar; v BigInt; }}"
            );
        }
        let job = Job::compile_as(&script, folder.path("job.xfm")).unwrap_or_else(|error| panic!("{error}"));
        let [ample, rest @ ..] = RESOURCES.map(|(threads, memory, block)| {
            job.run(Run::new().threads(threads).memory(memory).block_bytes(block))
                .unwrap_or_else(|error| panic!("{error}"));
            folder.read("result.csv")
        });
        let records = csv::Reader::from_reader(ample.as_bytes()).into_deserialize();
        assert_eq!(records.collect::<Result<Vec<Vec<String>>, _>>().unwrap(), expected, "{stages}");
        rest.iter().for_each(|bytes| assert_eq!(*bytes, ample, "{stages}"));
    }

    fn csv(&self, rows: &[Row]) -> Vec<u8> {
        let number = |value: Option<i64>| value.map_or(self.null.to_owned(), |value| value.to_string());
        let mut file = csv::Writer::from_writer(Vec::new());
        file.write_record(["id", "k", "t", "v"]).unwrap();
        for (id, &(k, t, v)) in rows.iter().enumerate() {
            file.write_record([&id.to_string(), &number(k), t.unwrap_or(self.null), &number(v)]).unwrap();
        }
        file.into_inner().unwrap()
    }

    fn query(&self, query: &str) -> Vec<Vec<String>> {
        let database = Connection::open_in_memory().unwrap();
        for (name, rows) in ["l", "r"].into_iter().zip(&self.rows) {
            database.execute(&format!("CREATE TABLE {name} (id INTEGER, k INTEGER, t TEXT, v INTEGER)"), []).unwrap();
            for (id, (k, t, v)) in (0_i64..).zip(rows) {
                database.execute(&format!("INSERT INTO {name} VALUES (?, ?, ?, ?)"), params![id, k, t, v]).unwrap();
            }
        }
        let mut statement = database.prepare(query).unwrap();
        let columns = statement.column_count();
        let spell = |value: ValueRef<'_>| match value {
            ValueRef::Null => self.null.to_owned(),
            ValueRef::Integer(number) => number.to_string(),
            text => text.as_str().unwrap().to_owned(),
        };
        let rows = statement.query_map([], |row| (0..columns).map(|column| row.get_ref(column).map(spell)).collect());
        rows.unwrap().collect::<Result<_, _>>().unwrap()
    }
}

/// Keys as a script and SQL both write them, and as SQL does where it differs.
fn keys() -> impl Strategy<Value = (&'static str, &'static str)> {
    select(&[("k", "k"), ("t", "t"), ("k, t", "k, t"), ("t nocase, v", "t COLLATE NOCASE, v")][..])
}

/// A stage that makes `link` from the table `name`, and SQL for its order. A known order takes a stage down another path.
fn prepared(link: &str, name: &str, order: Option<(&str, &str)>) -> (String, String) {
    match order {
        Some((keys, sql)) => (format!("sort {link} from {name} by {keys};"), format!("{sql}, id")),
        None => (format!("funnel {link} from {name};"), "id".to_owned()),
    }
}

/// The links `a` and `b`, and in SQL the same with each row's `place`.
fn both_prepared(keys: (&str, &str), is_sorted: [bool; 2]) -> (String, String) {
    let [(a, by_a), (b, by_b)] =
        [("a", "l", 0), ("b", "r", 1)].map(|(link, name, side)| prepared(link, name, is_sorted[side].then_some(keys)));
    (a + &b, format!("WITH a AS ({}), b AS ({})", placed("l", &by_a), placed("r", &by_b)))
}

fn placed(name: &str, order: &str) -> String {
    format!("SELECT *, row_number() OVER (ORDER BY {order}) AS place FROM {name}")
}

/// The keys of an order that suits it, and a condition that a script and SQL write alike.
fn conditions() -> impl Strategy<Value = (&'static str, &'static str)> {
    select(
        &[
            ("k", "a.k = b.k"),
            ("t", "b.t = a.t"),
            ("t, k", "a.k = b.k And a.t = b.t"),
            ("k", "a.k + 1 = b.v"),
            ("k", "a.k = b.k And a.v <> b.v"),
            ("t", "a.t = b.t And a.v >= b.k And a.v < b.v"),
            ("k", "a.k > b.v"),
        ][..],
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn sort_agrees(
        tables in tables(),
        (keys, sql) in prop_oneof![keys(), select(&[
            ("v desc, t", "v DESC, t"),
            ("k nulls last, t desc nulls first", "k NULLS LAST, t DESC NULLS FIRST"),
        ][..])],
    ) {
        tables.agree(&format!("sort result from l by {keys};"), &format!("SELECT * FROM l ORDER BY {sql}, id"));
    }

    #[test]
    fn distinct_agrees(tables in tables(), keys in keys(), is_sorted: bool, (keep, pick) in select(&[("first", "min"), ("last", "max")][..])) {
        let (stage, order) = prepared("a", "l", is_sorted.then_some(keys));
        tables.agree(
            &format!("{stage} distinct result from a by {} with (keep = \"{keep}\");", keys.0),
            &format!("SELECT * FROM l WHERE id IN (SELECT {pick}(id) FROM l GROUP BY {}) ORDER BY {order}", keys.1),
        );
    }

    #[test]
    fn group_agrees(tables in tables(), keys in keys(), is_sorted: bool, needs_all_values: bool) {
        let (stage, order) = prepared("a", "l", is_sorted.then_some(keys));
        let mut fields = "n = Count(); c = Count(v); s = Sum(v * id); lo = Min(t); hi = Max(v); f = First(id); z = Last(id);".to_owned();
        let mut columns = "count(*), count(v), sum(v * id), min(t), max(v), min(id), max(id)".to_owned();
        if needs_all_values {
            fields += "d = CountDistinct(t); all = Concat(v, \"|\"); mean Integer = Floor(Avg(v + 9) * 1024);";
            columns += ", count(DISTINCT t), group_concat(v, '|' ORDER BY id), sum(v + 9) * 1024 / count(v)";
        }
        let firsts: Vec<_> = keys.0.split(", ").map(|key| format!("l.{}", &key[..1])).collect();
        tables.agree(
            &format!("{stage} group result from a by {} {{ {fields} }}", keys.0),
            &format!(
                "WITH g AS (SELECT {columns} FROM ({}) GROUP BY {}), a AS ({0}) SELECT {}, g.* FROM g JOIN a l ON l.id = g.\"min(id)\" ORDER BY place",
                placed("l", &order), keys.1, firsts.join(", "),
            ),
        );
    }

    #[test]
    fn group_with_its_rows_agrees(tables in tables(), keys in keys(), is_sorted: bool, has_total: bool) {
        let (stage, order) = prepared("a", "l", is_sorted.then_some(keys));
        let (total, total_sql) = if has_total { ("total = Sum(v);", ", sum(v) OVER g") } else { ("", "") };
        tables.agree(
            &format!(
                "{stage} group result from a by {} with (keep_rows = true) {{ s = Running(Sum(v)); m = Moving(Max(t), 3); {total} }}",
                keys.0
            ),
            &format!(
                "SELECT *, sum(v) OVER (g ORDER BY id), max(t) OVER (g ORDER BY id ROWS 2 PRECEDING) {total_sql} FROM l WINDOW g AS (PARTITION BY {}) ORDER BY {order}",
                keys.1
            ),
        );
    }

    #[test]
    fn join_agrees(
        tables in tables(),
        (keys, on) in conditions(),
        is_sorted: [bool; 2],
        kind in select(&["inner", "left", "right", "full"][..]),
    ) {
        let (stages, with) = both_prepared((keys, keys), is_sorted);
        tables.agree(
            &format!("{stages} join result from a, b on {on} with (type = \"{kind}\") {{ a.*; id2 = b.id; t2 = b.t; v2 = b.v; }}"),
            &format!("{with} SELECT a.id, a.k, a.t, a.v, b.id, b.t, b.v FROM a {kind} JOIN b ON {on} ORDER BY a.place NULLS LAST, b.place"),
        );
    }

    #[test]
    fn lookup_agrees(
        tables in tables(),
        (keys, on) in conditions(),
        is_sorted: [bool; 2],
        (matches, pick) in select(&[("first", "min"), ("last", "max")][..]),
        (missing, kind) in select(&[("null", "LEFT"), ("drop", "INNER")][..]),
    ) {
        let (stages, with) = both_prepared((keys, keys), is_sorted);
        tables.agree(
            &format!("{stages} lookup result from a, b on {on} with (matches = \"{matches}\", missing = \"{missing}\") {{ a.*; found = b.id; }}"),
            &format!("{with} SELECT a.id, a.k, a.t, a.v, c.id FROM a {kind} JOIN b c ON c.place = (SELECT {pick}(b.place) FROM b WHERE {on}) ORDER BY a.place"),
        );
    }

    #[test]
    fn delta_agrees(tables in tables(), is_sorted: [bool; 2], compared in select(&["t", "t, v", "id, t, v"][..])) {
        let (stages, with) = both_prepared(("k", "k"), is_sorted);
        let once = |link| format!("SELECT * FROM {link} WHERE id IN (SELECT min(id) FROM {link} GROUP BY k)");
        let same = compared.split(", ").map(|name| format!("x.{name} IS y.{name}")).collect::<Vec<_>>().join(" AND ");
        let either = ["id", "k", "t", "v"].map(|name| format!("iif(x.id IS NULL, y.{name}, x.{name})")).join(", ");
        tables.agree(
            &format!(
                "{stages} distinct x from a by k; distinct y from b by k;
                delta result from x, y by k with (compare = \"{compared}\", keep = \"copy, insert, delete, edit\");"
            ),
            &format!(
                "{with}, x AS ({}), y AS ({})
                SELECT {either}, CASE WHEN y.id IS NULL THEN 1 WHEN x.id IS NULL THEN 2 WHEN {same} THEN 0 ELSE 3 END
                FROM x FULL JOIN y ON x.k IS y.k ORDER BY x.place NULLS LAST, y.place",
                once("a"), once("b"),
            ),
        );
    }
}
