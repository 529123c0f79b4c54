use super::assert_has_lines;
use crate::workdir::Workdir;

/// The starter job for a file, and what it prints.
fn started(data: &str, options: &[&str]) -> (String, String) {
    let folder = Workdir::new();
    let job =
        folder.write("data.csv", data).xfm(&[&["init", "data.csv"], options].concat()).ends(0, &[]).stdout.clone();
    let rows = folder.write("job.xfm", &job).xfm(&["run", "job.xfm"]).ends(0, &[]).stdout.clone();
    (job, rows)
}

#[test]
fn a_type_loses_nothing() {
    for (values, declared, written) in [
        ("1|-7|", "Integer;", "1|-7|"),
        ("1|4111111111111111", "BigInt;", "1|4111111111111111"),
        ("1|12345678901234567890123", "Decimal(38,0);", "1|12345678901234567890123"),
        ("1.5|0.125|7", "Decimal(18,3);", "1.500|0.125|7.000"),
        ("1.5|2e-3", "Double;", "1.5|0.002"),
        ("10115|01067", "VarChar; // a number would lose the leading zeros", "10115|01067"),
        ("+4930123|+4420456", "VarChar;", "+4930123|+4420456"),
        ("12E3|7E1", "VarChar; // a Double would not give every value back", "12E3|7E1"),
        ("1e-3|9007199254740993", "VarChar; // a Double would not give every value back", "1e-3|9007199254740993"),
        ("1|2|two", "VarChar; // line 4 has no number", "1|2|two"),
        ("1|NULL", "Integer with (null = \"NULL\");", "1|"),
        ("DE|NA", "VarChar;", "DE|NA"),
        ("12,5|1.234,56", "Decimal(18,2) with (decimal_mark = \",\");", "12.50|1234.56"),
        ("1,234.5|7", "Decimal(18,1) with (decimal_mark = \".\");", "1234.5|7.0"),
        ("192.168.100.200|10.100.100.100", "VarChar;", "192.168.100.200|10.100.100.100"),
        ("1.50|0.75-", "Decimal(18,2);", "1.50|-0.75"),
        ("20240131|20240201", "Integer;", "20240131|20240201"),
        ("2024-01-31|2024-02-30", "VarChar; // line 3 has no valid date or time", "2024-01-31|2024-02-30"),
        ("03/04/2024|31/01/2024", "Date with (format = \"%d/%m/%yyyy\");", "2024-04-03|2024-01-31"),
        ("3/4/2024|1/31/2024", "Date with (format = \"%m/%d/%yyyy\");", "2024-03-04|2024-01-31"),
        ("31 Jan 2024|2024/2/1", "Date;", "2024-01-31|2024-02-01"),
        ("31/01/24|01/02/24", "VarChar;", "31/01/24|01/02/24"),
        ("2024-01-31 00:00:00", "Timestamp;", "2024-01-31 00:00:00"),
        ("2024-01-31T09:05:00.25", "Timestamp(6);", "2024-01-31 09:05:00.250000"),
        ("2024-01-31T09:05:00.123456789", "VarChar;", "2024-01-31T09:05:00.123456789"),
        ("2024-01-31T09:05:00+02:00", "VarChar;", "2024-01-31T09:05:00+02:00"),
        ("1/31/2024 9:05 PM", "Timestamp with (format = \"%m/%d/%yyyy %H:%nn %aa\");", "2024-01-31 21:05:00"),
        ("|", "VarChar; // always empty", "|"),
    ] {
        let file = |values: &str, mark| {
            values.split('|').fold(format!("K{mark}V\n"), |file, it| format!("{file}k{mark}{it}\n"))
        };
        let (job, rows) = started(&file(values, ';'), &[]);
        assert_has_lines(&job, &[&format!("V {declared}")]);
        assert_eq!(rows, file(written, ','));
    }
}

#[test]
fn what_has_two_readings_stays_text() {
    let (job, rows) = started("Day;Count;Price;Weight\n03/04/2024;1,234;2,5;1.250\n", &[]);
    assert!(job.contains(r#"day or month first? Date with (format = "%d/%m/%yyyy"), or "%m/%d/%yyyy""#), "{job}");
    assert_eq!(rows, "Day,Count,Price,Weight\n03/04/2024,\"1,234\",2.5,1.250\n");
    assert_eq!(job.matches("once `decimal_mark` says").count(), 2, "{job}");
}

#[test]
fn the_last_row_of_a_long_file_counts() {
    let data = format!("Zip,Price,Day\n{}01067,0.125,31/01/2024\n", "10115,1.5,01/02/2024\n".repeat(20_000));
    let (job, rows) = started(&data, &[]);
    assert_has_lines(&job, &["Price Decimal(18,3);", "// The types hold all 20,001 rows."]);
    assert!(rows.ends_with("10115,1.500,2024-02-01\n01067,0.125,2024-01-31\n"));
}

#[test]
fn a_first_line_of_values_is_not_taken_for_names() {
    Workdir::new()
        .write("data.csv", "1,Ann\n2,Bo\n")
        .xfm(&["init", "data.csv"])
        .ends(1, &["no header", "header=false"]);
    Workdir::new().write("one.csv", "1,Ann\n").xfm(&["init", "one.csv"]).ends(1, &["no header"]);
    assert_eq!(started("1,Ann\n2,Bo\n", &["--with", "header=false"]).1, "Column1,Column2\n1,Ann\n2,Bo\n");
    assert_eq!(started("Who,2024\nAnn,5\n", &["--with", "header=true"]).1, "Who,2024\nAnn,5\n");
}

#[test]
fn any_name_gives_a_job_that_runs() {
    let (_, rows) = started("Sales\n\nUnit Price,,If,a`b,Column5\n1,2,3,4,5\n6,7,8,9,0\n", &[]);
    assert_eq!(rows, "Unit Price,Column2,If,a`b,Column5\n1,2,3,4,5\n6,7,8,9,0\n");
    for name in ["2024 #Q1# 'sales'.csv", "result.csv", "if.csv"] {
        let folder = Workdir::new();
        folder.write("job.xfm", &folder.write(name, "A\n1\n").xfm(&["init", name]).ends(0, &[]).stdout);
        assert_eq!(folder.xfm(&["run", "job.xfm"]).stdout, "A\n1\n", "{name}");
    }
}

#[test]
fn a_table_keeps_its_own_types() {
    let formats =
        [("t.jsonl", true), ("t.parquet", cfg!(feature = "parquet")), ("t.db?table=t", cfg!(feature = "sqlite"))];
    for (table, _) in formats.into_iter().filter(|(_, is_built)| *is_built) {
        let (folder, data) = (Workdir::new(), "Zip,Price,At\n01067,1.25,2024-01-31 09:05:00\n");
        folder.write("copy.xfm", &folder.write("a.csv", data).xfm(&["init", "a.csv"]).stdout);
        folder.xfm(&["run", "copy.xfm", "-o", &format!("result={table}")]).ends(0, &[]);
        folder.write("job.xfm", &folder.xfm(&["init", table]).ends(0, &[]).stdout);
        assert_has_lines(&folder.read("job.xfm"), &["Zip VarChar;"]);
        assert!(folder.xfm(&["run", "job.xfm"]).ends(0, &[]).stdout.contains("01067,1.25,2024-01-31"), "{table}");
    }
}

#[test]
fn the_last_line_of_json_counts_too() {
    let folder = Workdir::new();
    folder.write(
        "t.jsonl",
        "{\"a\":1,\"padding\":\"..................\"}\n".repeat(30_000) + "{\"a\":1.125,\"late\":7}\n",
    );
    folder.write("job.xfm", &folder.xfm(&["init", "t.jsonl"]).ends(0, &[]).stdout);
    assert!(folder.xfm(&["run", "job.xfm"]).ends(0, &[]).stdout.ends_with("1.1250000000,,7\n"));
}

#[test]
fn a_type_that_a_table_s_first_rows_suggest_gives_way_to_text() {
    let folder = Workdir::new();
    folder.write("t.jsonl", "{\"a\":1,\"padding\":\"..................\"}\n".repeat(30_000) + "{\"a\":\"none\"}\n");
    folder.write("job.xfm", &folder.xfm(&["init", "t.jsonl", "--with", "scan=false"]).ends(0, &[]).stdout);
    assert_has_lines(&folder.read("job.xfm"), &["a VarChar; // its values are not all of one type"]);
    assert!(folder.xfm(&["run", "job.xfm"]).ends(0, &[]).stdout.ends_with("none,\n"));
}
