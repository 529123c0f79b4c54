use std::fs;

use rusqlite::Connection;

use crate::workdir::Workdir;

const COLUMNS: &str = "Id Integer; Name VarChar;";

fn database(statements: &str) -> Workdir {
    let folder = Workdir::new();
    Connection::open(folder.path("a.db")).unwrap().execute_batch(statements).unwrap();
    folder
}

#[test]
fn each_mode_does_what_it_says() {
    let folder = Workdir::new();
    let load = |rows: &str, settings: &str| {
        folder.load(COLUMNS, &format!("Id,Name\n{rows}"), &format!("sqlite:a.db?table=t{settings}"))
    };
    load("1,a\n2,b\n", "&key=id").ends(0, &[]);
    load("3,c\n", "").ends(1, &["already exists"]);
    load("3,c\n", "&mode=append").ends(0, &[]);
    load("4,d\n1,again\n", "&mode=append").ends(1, &["rows.csv, line 3", "UNIQUE"]);
    load("2,x\n5,e\n2,B\n", "&mode=upsert&key=Id").ends(0, &[]);
    load("~,x\n", "&mode=upsert&key=Id").ends(1, &["cannot be NULL"]);
    load("9,x\n", "&mode=upsert&key=Name").ends(1, &["unique index"]);
    load("9,x\n", "&mode=upsert").ends(1, &["needs a key"]);
    assert_eq!(folder.rows_at("sqlite:a.db"), "Id,Name\n1,a\n2,B\n3,c\n5,e\n");
    load("7,~\n8,\n", "&mode=replace").ends(0, &[]);
    assert_eq!(folder.rows_at("a.db?table=T"), "Id,Name\n7,~\n8,\n");
}

#[test]
fn a_job_that_fails_halfway_changes_no_table_and_no_file() {
    let folder = database("CREATE TABLE kept (Id INTEGER); INSERT INTO kept VALUES (0)");
    let before = fs::read(folder.path("a.db")).unwrap();
    let rows: String = (1..60_000).map(|number| format!("{number}\n")).collect();
    let script = "source s from 'in.csv' { Id Integer; }
        transformer T from s { output kept { Id; } output made { Id; } output fresh { Id; } output file { Id; } }
        target kept to 'a.db' with (mode = 'replace'); target made to 'a.db';
        target fresh to 'new.db'; target file to 'out.csv';";
    folder.write("in.csv", format!("Id\n{rows}oops\n")).write("job.xfm", script);
    folder.xfm(&["run", "job.xfm"]).ends(1, &["oops"]);
    assert!(fs::read(folder.path("a.db")).unwrap() == before);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 3);
}

#[test]
fn a_refused_commit_puts_the_files_back() {
    let folder = database("CREATE TABLE parent (Id INTEGER PRIMARY KEY); CREATE TABLE child (Id REFERENCES parent)");
    let script = "source s from 'in.csv' { Id Integer; }
        transformer T from s { output child { Id; } output file { Id; } }
        target child to 'a.db' with (mode = 'append'); target file to 'out.csv';";
    folder.write("in.csv", "Id\n1\n").write("out.csv", "old").write("job.xfm", script);
    folder.xfm(&["run", "job.xfm"]).ends(1, &["FOREIGN KEY"]);
    assert_eq!((folder.read("out.csv").as_str(), folder.rows_at("a.db?table=child").as_str()), ("old", "Id\n"));
}

#[test]
fn replacing_a_table_never_deletes_the_rows_of_another() {
    let folder = database(
        "CREATE TABLE t (Id INTEGER PRIMARY KEY); CREATE TABLE child (Id REFERENCES T ON DELETE CASCADE);
         INSERT INTO t VALUES (1); INSERT INTO child VALUES (1)",
    );
    folder.load("Id Integer;", "Id\n1\n", "a.db?mode=replace").ends(1, &["`child` refers to it"]);
    assert_eq!(folder.rows_at("a.db?table=child"), "Id\n1\n");
}

#[test]
fn a_job_can_read_the_table_that_it_writes() {
    for journal in ["DELETE", "WAL"] {
        let folder = database(&format!(
            "PRAGMA journal_mode = {journal}; CREATE TABLE t (n INTEGER);
             WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 30000) INSERT INTO t SELECT n FROM c"
        ));
        folder.convey("source t;", "a.db", "a.db?mode=append").ends(0, &[]);
        folder.convey("source t;", "a.db", "a.db?mode=replace").ends(0, &[]);
        assert_eq!(folder.rows_at("a.db?query=SELECT count(*) AS n, max(n) AS m FROM t"), "n,m\n60000,30000\n");
    }
}

#[test]
fn names_are_quoted_and_parameters_are_bound() {
    let folder = Workdir::new();
    let table = "a.db?table=x\"; DROP TABLE y; --";
    folder.load("`select` Integer;", "select,a\"b\n1,O'Brien\n2,other\n", table).ends(0, &[]);
    assert_eq!(folder.rows_at(table), "select,\"a\"\"b\"\n1,O'Brien\n2,other\n");

    let folder = database("CREATE TABLE t (Name TEXT); INSERT INTO t VALUES ('O''Brien'), ('other')");
    let query = "SELECT Name FROM t WHERE Name = '#Who#'";
    for source in [format!("from 'a.db' with (query = \"{query}\")"), format!("from \"sqlite:a.db?query={query}\"")] {
        folder.write("job.xfm", format!("param Who VarChar; source t {source};"));
        assert_eq!(folder.xfm(&["run", "job.xfm", "-p", "Who=O'Brien"]).ends(0, &[]).stdout, "Name\nO'Brien\n");
        assert_eq!(folder.xfm(&["run", "job.xfm", "-p", "Who=' OR ''='"]).ends(0, &[]).stdout, "Name\n");
    }
}

#[test]
fn a_source_changes_nothing() {
    let folder = database("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)");
    for query in ["DELETE FROM t", "DELETE FROM t RETURNING n", "SELECT n FROM t; DELETE FROM t"] {
        folder.convey("source t;", &format!("a.db?query={query}"), "-").ends(1, &["cannot read"]);
    }
    assert_eq!(folder.rows_at("a.db"), "n\n1\n");
    folder.convey("source t;", "missing.db", "-").ends(1, &["cannot read missing.db"]);
    folder.convey("source t;", "a.db?table=u", "-").ends(1, &["the database has `t`"]);
    assert!(!folder.path("missing.db").exists());
}

#[test]
fn a_column_that_makes_floats_gets_only_what_it_keeps() {
    let folder = database("CREATE TABLE t (Pay DECIMAL(30,2), n INTEGER)");
    let load = |row: &str| folder.load("Pay Decimal(30,2);", &format!("Pay,n\n{row}\n"), "a.db?mode=append");
    load("12345678901234567.89,1").ends(1, &["column `Pay`", "lose digits"]);
    load("1234567890123.10,").ends(0, &[]);
    assert_eq!(folder.rows_at("a.db"), "Pay,n\n1234567890123.10,~\n");
}

#[test]
fn what_a_killed_writer_left_is_rolled_back_before_reading() {
    let folder = database("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)");
    let writer = Connection::open(folder.path("a.db")).unwrap();
    writer.execute_batch("BEGIN; UPDATE t SET n = 2").unwrap();
    writer.cache_flush().unwrap();
    for suffix in ["", "-journal"] {
        fs::copy(folder.path(&format!("a.db{suffix}")), folder.path(&format!("left.db{suffix}"))).unwrap();
    }
    assert_eq!(folder.rows_at("left.db"), "n\n1\n");
}

#[test]
fn an_upsert_of_some_columns_leaves_the_others() {
    let table = "CREATE TABLE t (Id INTEGER PRIMARY KEY, Name TEXT, Pay INTEGER NOT NULL);
        INSERT INTO t VALUES (1, 'a', 10), (2, 'b', 20)";
    let (folder, to) = (database(table), "a.db?mode=upsert&key=Id");
    folder.load(COLUMNS, "Id,Name\n2,x\n2,B\n", to).ends(0, &[]);
    folder.load("Id Integer;", "Id\n1\n", to).ends(0, &[]);
    folder.load(COLUMNS, "Id,Name\n1,x\n3,c\n", to).ends(1, &["line 3", "t.Pay"]);
    assert_eq!(folder.rows_at("a.db"), "Id,Name,Pay\n1,a,10\n2,B,20\n");

    // While the database is being read, the rows take another way.
    let from = "a.db?query=SELECT 1 AS Id, Name || Pay AS Name FROM t";
    folder.convey(&format!("source t {{ {COLUMNS} }}"), from, to).ends(0, &[]);
    assert_eq!(folder.rows_at("a.db"), "Id,Name,Pay\n1,B20,10\n2,B,20\n");

    let folder = database(&table.replace("NOT NULL", "DEFAULT 5"));
    folder.load(COLUMNS, "Id,Name\n3,x\n1,A\n3,c\n", to).ends(0, &[]);
    assert_eq!(folder.rows_at("a.db"), "Id,Name,Pay\n1,A,10\n2,b,20\n3,c,5\n");
}

#[test]
fn a_stored_sum_is_read_to_15_digits_and_no_cent_is_lost() {
    let folder = database(
        "CREATE TABLE t (Pay DECIMAL(18,2), Rate REAL); CREATE TABLE fine (Pay DECIMAL(9,2));
         INSERT INTO t VALUES (1.1 + 2.2, 0.1 + 0.2), (12345678901234.56, 1); INSERT INTO fine VALUES (1.255)",
    );
    assert_eq!(folder.rows_at("a.db"), "Pay,Rate\n3.30,0.30000000000000004\n12345678901234.56,1\n");
    let ran = folder.convey("source t { Rate Decimal(3,1); }", "a.db?query=SELECT Rate FROM t", "-");
    assert_eq!(ran.ends(0, &[]).stdout, "Rate\n0.3\n1.0\n");
    folder.convey("source t;", "a.db?table=fine", "-").ends(1, &["1.255 has more decimals"]);
}
