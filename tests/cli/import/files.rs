//! Sequential Files, paths and secrets.

use super::{Design, Imported};

const COLUMNS: &[&str] = &["Id int", "Name text(3)?", "Pay decimal(5,2)?"];

fn read(path: &str, format: &str, columns: &[&str]) -> Design {
    let design = Design::new("job").stage("In", "PxSequentialFile", &[]).link("In > rows > Out", columns);
    design.sending("file ", path).sending("SchemaFormat", format)
}

fn copy(from: &str, to: &str) -> Design {
    Design::new("job")
        .stage("In", "PxSequentialFile", &[])
        .stage("Out", "PxSequentialFile", &[])
        .link("In > rows > Out", COLUMNS)
        .sending("file ", from)
        .receiving("file", to)
}

#[test]
fn a_file_is_read_by_position_and_bad_lines_are_kept() {
    let design = read(r"C:\in\pay.txt", r"final_delim=end, delim='\t', quote=single, null_field='-'", COLUMNS);
    let job = Imported::complete(&design.sending("firstLineColumnNames", "firstLineColumnNames"));
    let rows = "Other\tNames\tHere\n1\t'a\tb'\t 012.50\nx\tbad\t1\n2\tlönger\t-\n";
    let (status, summary) = job.try_run(&[("pay.txt", rows)], &[]);
    assert!(status == 0 && summary.contains("1 Name: cut"), "{summary}");
    assert_eq!(job.read("rows.csv"), "Id,Name,Pay\n1,a\tb,12.50\n2,lön,\n");
    assert!(job.read("rows_rejects.csv").contains("x\tbad\t1"));
}

#[test]
fn only_a_nullable_column_with_a_text_for_null_can_be_null() {
    let columns = &["Code text(3)", "Name text(3)?", "Pay int?"];
    let rows = |format| {
        let design = Design::new("job").stage("In", "PxSequentialFile", &[]).transformer("T", &[]);
        let design = design.link("In > rows > T", columns).sending("file ", "a.txt").sending("SchemaFormat", format);
        let design = design.link("T > out > Out", &["Nulls text = IsNull(rows.Code) : IsNull(rows.Name) : rows.Code"]);
        Imported::complete(&design).run(&[("a.txt", ",,1\na,b,\n")]).read("out.csv")
    };
    assert_eq!([rows("null_field=''"), rows("")], ["Nulls\n01\n00a\n", "Nulls\n00\n"]);
}

#[test]
fn a_file_gets_only_the_columns_that_its_link_declares() {
    let design = Design::new("job")
        .stage("C", "PxCopy", &[])
        .stage("Out", "PxSequentialFile", &[])
        .link("In > rows > C", &["Id int", "Secret text"])
        .link("C > out > Out", &["Id int"])
        .receiving("file", "b.txt")
        .receiving("RTColumnProp", "1");
    assert_eq!(Imported::complete(&design).run(&[("rows.csv", "Id,Secret\n1,x\n")]).read("b.txt"), "1\n");
}

#[test]
fn a_data_set_is_appended_to_and_never_replaces_the_input() {
    let design = Design::new("job").link("In > rows > Out", &["Id int"]).receiving("datasetmode", ">> [ds");
    let job = Imported::complete(&design).run(&[("rows.csv", "Id\n01\n")]).run(&[]);
    assert_eq!([job.read("rows.csv"), job.read("rows_2.csv")], ["Id\n01\n", "Id\n1\n1\n"]);
}

#[test]
fn a_reject_link_gets_the_line_and_fail_stops_the_job() {
    let rows = [("a.txt", "1,a,1\nx,b,2\n")];
    let saved = read("a.txt", "", COLUMNS).link("In > bad > Bad", &["rejected raw"]).receiving("LinkType", "3");
    assert_eq!(Imported::complete(&saved).run(&rows).read("bad.csv"), "rejected\n\"x,b,2\"\n");
    assert_eq!(Imported::complete(&read("a.txt", "", COLUMNS).sending("rejects", "fail")).try_run(&rows, &[]).0, 1);
}

#[test]
fn several_files_are_read_in_turn() {
    let job = Imported::complete(&read("/x/a.txt; /y/a.txt", "", &["Id int {default=-1}"]));
    assert_eq!(job.run(&[("a.txt", "1\n"), ("rows_part_2_a.txt", "two\n")]).read("rows.csv"), "Id\n1\n-1\n");
}

#[test]
fn a_pattern_is_read_with_the_name_of_each_file() {
    let design =
        read("", "", &["File text", "Id int"]).sending("selection", "pattern").sending("filepattern", "/x/p?.txt");
    let job =
        Imported::complete(&design.sending("sourceNameField", "File")).run(&[("p1.txt", "1\n"), ("p2.txt", "2\n")]);
    assert_eq!(job.read("rows.csv").replace("./", ""), "File,Id\np1.txt,1\np2.txt,2\n");
}

#[test]
fn a_file_with_no_delimiter_has_fixed_widths() {
    let design = read("a.txt", "delim=none, quote=none", &["Code char(2)", "N int {width=3}", "Day date"]);
    let job = Imported::complete(&design).run(&[("a.txt", "ab0122024-01-31\n")]);
    assert_eq!(job.read("rows.csv"), "Code,N,Day\nab,12,2024-01-31\n");
}

#[test]
fn a_file_is_written_in_its_format() {
    let format = r"record_delim_string='\r\n', delim=':', quote=double, null_field='?'";
    let design = copy("a.txt", "b.txt")
        .receiving("SchemaFormat", format)
        .receiving("firstLineColumnNames", "firstLineColumnNames");
    let job = Imported::complete(&design).run(&[("a.txt", "1,a,-2.5\n")]);
    assert_eq!(job.read("b.txt"), "\"Id\":\"Name\":\"Pay\"\r\n\"1\":\"a\":\"-002.50\"\r\n");
}

#[test]
fn a_row_that_a_file_cannot_hold_goes_down_its_reject_link() {
    let design = copy("a.txt", "b.txt").sending("SchemaFormat", "null_field=''").link("Out > bad > Bad", &[]);
    let job = Imported::complete(&design).run(&[("a.txt", "1,a,1\n2,b,\n")]);
    assert_eq!([job.read("b.txt"), job.read("bad.csv")], ["1,a, 001.00\n", "Id,Name,Pay\n2,b,\n"]);
}

#[test]
fn an_unknown_format_is_marked() {
    let job = Imported::new(&read("a.txt", "binary", COLUMNS));
    assert_eq!(job.report["unsupported"][0], "In: xfm has no counterpart to the format binary");
}

#[test]
fn a_trial_run_stays_in_the_scripts_folder() {
    let production = tempfile::tempdir().unwrap();
    let folder = production.path().to_str().unwrap();
    for (target, written) in [
        (format!("{folder}/b.txt"), "b.txt"),
        ("#Dir#/b.txt".into(), "b.txt"),
        ("#Set.Dir#b.txt".into(), "b.txt"),
        ("#Dir#/../up/b.#Day#".into(), "b.7"),
        ("#Whole#".into(), "c.txt"),
        // The input has this name too, in another directory.
        (format!("{folder}/a.txt"), "rows_a.txt"),
    ] {
        let design = copy("/in/a.txt", &target)
            .parameter("Dir", "4", folder)
            .parameter("Day", "2", "7")
            .parameter("Whole", "4", &format!("{folder}/c.txt"))
            .parameter_set("Set", &[["Dir", "4", &format!("{folder}/")]]);
        let job = Imported::complete(&design).run(&[("a.txt", "1,a,1\n")]);
        assert_eq!([job.read(written), job.read("a.txt")], ["1,a, 001.00\n", "1,a,1\n"], "{target}");
        assert_eq!(production.path().read_dir().unwrap().count(), 0, "{target}");
    }
}

#[test]
fn a_connector_shows_its_sql_and_no_password() {
    let xml = "<Properties><Connection><Password>tiger1</Password><URL>db?pass=tiger2</URL></Connection><Usage><SQL>\
        <SelectStatement><![CDATA[SELECT Id\nFROM Pay]]></SelectStatement></SQL>\
        <BeforeSQL>SET ROLE r IDENTIFIED BY tiger3</BeforeSQL></Usage></Properties>";
    let design = Design::new("job")
        .job_field("Description", "Ask for it. Password: tiger4")
        .parameter("Key", "1", "tiger5")
        .parameter("Login", "0", "tiger6")
        .parameter("DbPwd", "0", "tiger7")
        .job_field("BeforeSubr", r"DSU.ExecSH\sqlplus ann/tiger8")
        .stage("Db", "OracleConnectorPX", &[("XMLProperties", xml), ("Password", "#Login#"), ("dboptions", "tiger9")])
        .transformer("T", &[])
        .link("Db > rows > T", COLUMNS)
        .link("T > out > Out", &["Both text = Key : DbPwd"]);
    let job = Imported::new(&design);
    assert!(
        job.script.contains("// SQL: SELECT Id\n// FROM Pay\n") && job.script.contains("from \"rows.csv\""),
        "{}",
        job.script
    );
    assert_eq!(job.report["unsupported"][0], "the job: it calls DSU.ExecSH before or after it runs");
    assert!(!format!("{}{}{}", job.script, job.report, job.summary).contains("tiger"), "{}", job.script);
}

#[test]
fn a_record_of_empty_fields_is_a_row_and_a_blank_line_is_rejected() {
    let job = Imported::complete(&read("a.txt", "null_field=''", &["Id int?", "Name text?"]));
    let job = job.run(&[("a.txt", "1,a\n,\n\n2,b\r\n\u{1a}")]);
    assert_eq!(job.read("rows.csv"), "Id,Name\n1,a\n\"\",\n2,b\n");
    assert_eq!(job.read("rows_rejects.csv").lines().count(), 2);

    let fixed = Imported::complete(&read("a.txt", "delim=none", &["A char(2)", "B char(1)"]));
    assert_eq!(fixed.run(&[("a.txt", "abc\n   \n")]).read("rows.csv"), "A,B\nab,c\n\"\",\n");

    let table = Imported::complete(&Design::new("job").link("In > rows > Out", &["A int?", "B int?"]));
    assert_eq!(table.run(&[("rows.csv", "A,B\n,\n\n")]).read("rows_2.csv"), "A,B\n\"\",\n");
}

#[test]
fn a_pad_character_is_marked_where_fields_are_padded() {
    let report = |format, column| Imported::new(&read("a.txt", format, &[column, "B char(1)"])).report;
    for (format, column) in [("delim=none, padchar='#'", "A char(2)"), ("delim=none", "A int {width=3, padchar='0'}")] {
        assert_eq!(report(format, column)["blockers"][0], "the file format setting padchar");
    }
    assert_eq!(report("delim=none, padchar=' '", "A char(2)")["status"], "complete");
    let delimited = report("padchar='#'", "A int");
    assert!(delimited["status"] == "complete" && delimited["notes"][0].to_string().contains("padchar"), "{delimited}");
}
