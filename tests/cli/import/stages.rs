//! Each stage is imported and run. The expected rows follow from what the stage does in DataStage.

use super::{Design, Imported};

const STAFF: &[&str] = &["Id int", "Dept text(5)?", "Pay int?"];
const STAFF_ROWS: (&str, &str) = ("staff.csv", "Id,Dept,Pay\n1,b,10\n2,a,30\n3,b,20\n4,c,\n5,a,30\n");
const DEPTS_ROWS: (&str, &str) = ("depts.csv", "Dept,Name,Floor\na,Art,1\nb,Bar,2\nb,Bis,3\nz,Zoo,4\n");
const REFERENCE: &[&str] = &["Dept text(5) <- staff.Dept", "Name text(9)?", "Floor int"];

/// A stage `S` that reads `staff`.
fn staff_into(kind: &str, properties: &[(&str, &str)]) -> Design {
    Design::new("job").stage("S", kind, properties).link("In > staff > S", STAFF)
}

fn run(design: Design) -> Imported {
    Imported::complete(&design).run(&[STAFF_ROWS, DEPTS_ROWS])
}

#[test]
fn a_sort_flags_the_first_row_of_each_key() {
    let design = staff_into("PxSort", &[("key", r"Pay|asc\desc=desc"), ("flagKey", "flagKey")])
        .link("S > out > Out", &["Id int", "First int = KeyChange()"]);
    assert_eq!(run(design).read("out.csv"), "Id,First\n4,1\n2,1\n5,0\n3,1\n1,1\n");
}

#[test]
fn a_unique_sort_keeps_the_first_of_each_key() {
    let design = staff_into("PxSort", &[("key", "Dept"), ("unique", "unique")]).link("S > out > Out", &["Id int"]);
    assert_eq!(run(design).read("out.csv"), "Id\n2\n1\n4\n");
}

#[test]
fn the_sort_that_datastage_inserts_is_kept_where_a_later_stage_needs_it() {
    let design = || staff_into("PxRemDup", &[("key", "Dept"), ("keep", "last")]);
    let to_head =
        design().stage("H", "PxHead", &[("nrecs", "2")]).link("S > last > H", STAFF).link("H > out > Out", STAFF);
    let job = run(to_head);
    assert_eq!(job.read("out.csv"), "Id,Dept,Pay\n5,a,30\n3,b,20\n");
    assert!(job.report["notes"].to_string().contains("H: DataStage counted rows in each partition"));
    assert!(!run(design().link("S > out > Out", STAFF)).script.contains("sort "));
}

#[test]
fn a_copy_collapses_unless_it_maps_columns() {
    let design = staff_into("PxCopy", &[])
        .stage("P", "PxPeek", &[])
        .transformer("T", &[])
        .link("S > all > P", STAFF)
        .link("P > seen > T", STAFF)
        .link("T > twice > Out", &["Pay int? = seen.Pay * 2"])
        .link("S > some > Other", &["Number text(3) = staff.Id"]);
    let job = run(design);
    assert!(job.script.contains("transformer T from staff"), "{}", job.script);
    assert_eq!(job.read("twice.csv"), "Pay\n20\n60\n40\n\"\"\n60\n");
    assert_eq!(job.read("some.csv"), "Number\n1\n2\n3\n4\n5\n");
}

#[test]
fn an_outer_join_fills_columns_that_are_not_nullable() {
    let design =
        staff_into("PxJoin", &[("operator", "leftouterjoin"), ("key", "Dept")]).link("D > depts > S", REFERENCE).link(
            "S > out > Out",
            &["Id int = staff.Id", "Dept text(5)? = depts.Dept", "Name text(2)? = depts.Name", "Floor int"],
        );
    assert_eq!(
        run(design).read("out.csv"),
        "Id,Dept,Name,Floor\n1,b,Ba,2\n1,b,Bi,3\n2,a,Ar,1\n3,b,Ba,2\n3,b,Bi,3\n4,c,,0\n5,a,Ar,1\n"
    );
}

#[test]
fn a_full_join_has_both_keys() {
    let design = staff_into("PxJoin", &[("operator", "fullouterjoin"), ("key", "Dept")])
        .link("D > depts > S", REFERENCE)
        .link("S > out > Out", &["Id int", "leftRec_Dept text(5)? = staff.Dept", "rightRec_Dept text(5)?"]);
    assert!(run(design).read("out.csv").ends_with("4,c,\n5,a,a\n0,,z\n"));
}

#[test]
fn a_join_takes_three_links() {
    let design = staff_into("PxJoin", &[("operator", "innerjoin"), ("key", "Dept")])
        .link("D > depts > S", REFERENCE)
        .link("H > heads > S", &["Dept text(5)", "Name text(9)"])
        .link("S > out > Out", &["Id int", "Name text(9)? = depts.Name", "Head text(9) = heads.Name"]);
    let job = Imported::complete(&design).run(&[STAFF_ROWS, DEPTS_ROWS, ("heads.csv", "Dept,Name\na,Ann\n")]);
    assert_eq!(job.read("out.csv"), "Id,Name,Head\n2,Art,Ann\n5,Art,Ann\n");
}

#[test]
fn a_merge_keeps_its_masters_and_rejects_unmatched_updates() {
    let design = Design::new("job")
        .stage("S", "PxMerge", &[("key", "Dept"), (r"dropBadMasters\keepBadMasters", "keepBadMasters")])
        .link("H > heads > S", &["Dept text(5)", "Head text(9)"])
        .link("D > depts > S", REFERENCE)
        .link("S > out > Out", &["Head text(9)", "Name text(9)?"])
        .link("S > spare > Spare", &[]);
    let job = Imported::complete(&design).run(&[DEPTS_ROWS, ("heads.csv", "Dept,Head\na,Ann\nb,Bo\nc,Cy\n")]);
    assert_eq!(job.read("out.csv"), "Head,Name\nAnn,Art\nBo,Bar\nBo,Bis\nCy,\n");
    assert_eq!(job.read("spare.csv"), "Dept,Name,Floor\nz,Zoo,4\n");
}

fn lookup(on_failure: &str) -> Design {
    staff_into("PxLookup", &[])
        .link("D > depts > S", REFERENCE)
        .receiving("LinkType", "2")
        .receiving("LookupFail", on_failure)
}

#[test]
fn a_lookup_takes_the_first_match_and_follows_its_rule_for_a_miss() {
    let out = |design: Design| design.link("S > out > Out", &["Id int = staff.Id", "Floor int = depts.Floor"]);
    assert_eq!(run(out(lookup("continue"))).read("out.csv"), "Id,Floor\n1,2\n2,1\n3,2\n4,0\n5,1\n");
    assert_eq!(run(out(lookup("drop"))).read("out.csv"), "Id,Floor\n1,2\n2,1\n3,2\n5,1\n");
    let all = out(lookup("drop").receiving("allow_dups", "allow_dups"));
    assert_eq!(run(all).read("out.csv"), "Id,Floor\n1,2\n1,3\n2,1\n3,2\n3,3\n5,1\n");
    assert_eq!(Imported::complete(&out(lookup("fail"))).try_run(&[STAFF_ROWS, DEPTS_ROWS], &[]).0, 1);
}

#[test]
fn a_lookup_propagates_a_reference_without_its_key() {
    let design = staff_into("PxLookup", &[])
        .link("D > codes > S", &["Code int <- staff.Id", "Name text"])
        .receiving("LinkType", "2")
        .receiving("LookupFail", "drop")
        .link("S > out > Out", &[]);
    let job = Imported::complete(&design).run(&[STAFF_ROWS, ("codes.csv", "Code,Name\n2,Bo\n")]);
    assert_eq!(job.read("out.csv"), "Id,Dept,Pay,Name\n2,a,30,Bo\n");
}

#[test]
fn a_lookup_converts_what_it_seeks_and_can_ignore_case() {
    let found = |key: &str, options, rows| {
        let design = staff_into("PxLookup", &[])
            .link("D > codes > S", &[key])
            .receiving("LinkType", "2")
            .receiving("LookupFail", "drop")
            .receiving("LookupOptions", options)
            .link("S > out > Out", &["Id int"]);
        Imported::complete(&design).run(&[STAFF_ROWS, ("codes.csv", rows)]).read("out.csv")
    };
    assert_eq!(found("Code text <- staff.Pay", "-table -key Code", "Code\n20\n010\n"), "Id\n3\n");
    assert_eq!(found("Code text <- staff.Dept", "-table -key Code -ci", "Code\nC\n"), "Id\n4\n");
}

#[test]
fn a_propagated_column_can_be_declared_further_on() {
    let design = Design::new("job")
        .stage("C", "PxCopy", &[])
        .stage("S", "PxSort", &[("key", "Pay")])
        .link("In > staff > C", &["Id int"])
        .receiving("RTColumnProp", "1")
        .link("C > paid > S", &["Id int", "Pay int?"])
        .link("S > out > Out", &["Id int"]);
    assert_eq!(run(design).read("out.csv"), "Id\n4\n1\n3\n2\n5\n");
}

#[test]
fn a_key_that_was_spread_over_partitions_is_noted() {
    let notes = |method| {
        let design = staff_into("PxAggregator", &[("key", "Dept"), ("selection", "count"), ("countField", "N")]);
        let design = design.receiving("Part/Col", method).link("S > out > Out", &["N double = RecCount()"]);
        Imported::complete(&design).report["notes"].to_string().matches("several partitions").count()
    };
    assert_eq!(["hash -key Dept -cs", "hash -key Dept -key Id", "roundrobin"].map(notes), [0, 1, 1]);
}

#[test]
fn two_references_share_one_reject_link() {
    let design = lookup("reject")
        .link("F > floors > S", &["Floor int <- depts.Floor * 10", "Name text(9)"])
        .receiving("LinkType", "2")
        .receiving("LookupFail", "reject")
        .link("S > out > Out", &["Id int", "Dept text(9)? = depts.Name", "Floor text(9) = floors.Name"])
        .link("S > missed > Missed", &[])
        .receiving("LinkType", "3");
    let job = Imported::complete(&design).run(&[STAFF_ROWS, DEPTS_ROWS, ("floors.csv", "Floor,Name\n10,First\n")]);
    assert_eq!(job.read("out.csv"), "Id,Dept,Floor\n2,Art,First\n5,Art,First\n");
    assert_eq!(job.read("missed.csv"), "Id,Dept,Pay\n4,c,\n1,b,10\n3,b,20\n");
}

#[test]
fn a_lookup_condition_has_a_rule_of_its_own() {
    let result = |on_failure, unmet| {
        let design = lookup(on_failure).receiving("Condition", "staff.Id > 2").receiving("ConditionNotMet", unmet);
        run(design.link("S > out > Out", &["Id int", "Name text(9)?"])).read("out.csv")
    };
    assert_eq!(result("drop", "continue"), "Id,Name\n1,\n2,\n3,Bar\n5,Art\n");
    assert_eq!(result("continue", "drop"), "Id,Name\n3,Bar\n4,\n5,Art\n");
    assert_eq!(result("drop", "drop"), "Id,Name\n3,Bar\n5,Art\n");
}

#[test]
fn a_lookup_takes_a_range() {
    let design = Design::new("job")
        .stage("S", "PxLookup", &[])
        .link("In > staff > S", &["Id int", r#"Pay int? <- Range(bands.Low, ">=", bands.High, "<", 0)"#])
        .link("B > bands > S", &["Low int", "High int", "Band text(1)"])
        .receiving("LinkType", "2")
        .receiving("LookupFail", "drop")
        .link("S > out > Out", &["Id int", "Band text(1)"]);
    let job = Imported::complete(&design).run(&[STAFF_ROWS, ("bands.csv", "Low,High,Band\n0,20,L\n20,30,M\n")]);
    assert_eq!(job.read("out.csv"), "Id,Band\n1,L\n3,M\n");
}

#[test]
fn an_aggregator_gives_zero_for_a_group_of_nulls() {
    let design = staff_into(
        "PxAggregator",
        &[("key", "Dept"), ("selection", "reduce"), ("reduce", "Pay|sum=Total|missing=Gaps; Id|mean=Mid")],
    )
    .link(
        "S > out > Out",
        &["Sum decimal(5,1) = Sum(staff.Pay)", "Dept text(5)?", "Gaps int", "Mid int = Mean(staff.Id)"],
    );
    assert_eq!(run(design).read("out.csv"), "Sum,Dept,Gaps,Mid\n30.0,b,0,2\n60.0,a,0,3\n0.0,c,1,4\n");
}

#[test]
fn an_aggregator_counts_rows() {
    let design = staff_into("PxAggregator", &[("key", "Dept"), ("selection", "count"), ("countField", "N")])
        .link("S > out > Out", &["Dept text(5)?", "Rows double = RecCount()"]);
    assert_eq!(run(design).read("out.csv"), "Dept,Rows\nb,2\na,2\nc,1\n");
}

#[test]
fn a_filter_sends_a_row_to_every_link_or_only_the_first() {
    let links = |first, clauses| {
        let design = staff_into("PxFilter", &[("where", clauses), ("first", first), ("reject", "reject")]);
        let job = run(["x", "y", "rest"]
            .iter()
            .fold(design, |design, name| design.link(&format!("S > {name} > To{name}"), &["Id int"])));
        ["x.csv", "y.csv", "rest.csv"].map(|name| job.read(name).replace('\n', " "))
    };
    let clauses = "Pay between 15 and 30|target=0; Dept like 'b%' or Pay is null|target=1";
    assert_eq!(links(" ", clauses), ["Id 2 3 5 ", "Id 1 3 4 ", "Id "]);
    assert_eq!(links("first", clauses), ["Id 2 3 5 ", "Id 1 4 ", "Id "]);
    assert_eq!(links("first", "Dept = 'b'|target=1; Pay > 15|target=0"), ["Id 2 5 ", "Id 1 3 ", "Id 4 "]);
}

#[test]
fn a_switch_discards_routes_and_fails() {
    let design = |otherwise| {
        staff_into("PxSwitch", &[("key", "Dept"), ("case", "a=0;"), ("discard", "c"), ("ifNotFound", otherwise)])
            .link("S > out > Out", &["Id int"])
    };
    let job = run(design("allow").link("S > rest > Rest", &["Id int"]));
    assert_eq!([job.read("out.csv"), job.read("rest.csv")], ["Id\n2\n5\n", "Id\n1\n3\n"]);
    assert_eq!(Imported::complete(&design("fail")).try_run(&[STAFF_ROWS], &[]).0, 1);
}

#[test]
fn a_sort_funnel_takes_links_with_different_columns() {
    let design = staff_into("PxFunnel", &[("operator", "sortfunnel"), ("key", "Dept")])
        .link("D > depts > S", REFERENCE)
        .link("S > out > Out", &["Dept text(5)? = Dept"]);
    assert_eq!(run(design).read("out.csv"), "Dept\na\na\na\nb\nb\nb\nb\nc\nz\n");
}

#[test]
fn change_capture_keeps_the_jobs_own_codes() {
    let properties =
        [("key", "Id"), ("selection", "allvalues"), ("editCode", "7"), (r"keepDelete\dropDelete", "dropDelete")];
    let design = staff_into("PxChangeCapture", &properties)
        .link("New > after > S", STAFF)
        .link("S > out > Out", &["Code int = ChangeCode()", "Id int = after.Id"]);
    let job = Imported::complete(&design).run(&[STAFF_ROWS, ("after.csv", "Id,Dept,Pay\n1,b,10\n2,a,31\n9,a,1\n")]);
    assert_eq!(job.read("out.csv"), "Code,Id\n7,2\n1,9\n");
}

#[test]
fn generators_cycle() {
    let design = Design::new("job")
        .parameter("Rows", "0", "4")
        .stage("R", "PxRowGenerator", &[])
        .stage("C", "PxColumnGenerator", &[("schema", "Tag")])
        .stage("K", "PxSurrogateKeyGeneratorN", &[("output_key", "Key"), ("start_value", "100")])
        .link("R > rows > C", &["N int {cycle={init=5, incr=2, limit=9}}", "Letters char(2)"])
        .sending("records", "#Rows#")
        .link("C > tagged > K", &["Tag text(1) {cycle={value='x', value='y'}}"])
        .receiving("RTColumnProp", "1")
        .link("K > out > Out", &["Key int"])
        .receiving("RTColumnProp", "1");
    assert_eq!(run(design).read("out.csv"), "Key,Tag,N,Letters\n100,x,5,aa\n101,y,7,bb\n102,x,9,cc\n103,y,5,dd\n");
}

#[test]
fn modify_renames_converts_and_drops() {
    let design = staff_into("PxModify", &[("modifyspec", "Wage:decimal[4,1] = handle_null(Pay, -1); DROP Dept")])
        .link("S > out > Out", &[]);
    assert_eq!(run(design).read("out.csv"), "Id,Wage\n1,10.0\n2,30.0\n3,20.0\n4,-1.0\n5,30.0\n");
}

#[test]
fn modify_does_not_split_inside_quotes() {
    let design = Design::new("job").stage("M", "PxModify", &[("modifyspec", "V = handle_null(V, 'a¦b')¦ DROP N")]);
    let design = design.link("In > rows > M", &["N int", "V text?"]).link("M > out > Out", &["V text"]);
    let folder = crate::workdir::Workdir::new();
    // The builder would make a list of a value with a semicolon.
    folder.write("job.dsx", design.dsx().replace('¦', ";"));
    folder.xfm(&["import", "job.dsx", "--out-dir", "."]).ends(0, &["1 complete"]);
    assert!(folder.read("job.xfm").contains(r#"NullToValue(rows.V, "a;b")"#));
}

#[test]
fn modify_gives_a_propagated_column_its_type() {
    let design = Design::new("job")
        .stage("M", "PxModify", &[("modifyspec", "Name = Dept; DROP Pay")])
        .stage("S", "PxSort", &[("key", "Name")])
        .link("In > staff > M", &["Id int"])
        .receiving("RTColumnProp", "1")
        .link("M > named > S", &["Name text"])
        .receiving("RTColumnProp", "1")
        .link("S > out > Out", &[]);
    assert_eq!(run(design).read("out.csv"), "Name,Id\na,2\na,5\nb,1\nb,3\nc,4\n");
}

#[test]
fn a_sample_takes_every_second_row() {
    let design = staff_into("PxSample", &[("selection", "period"), ("sample", "2")]).link("S > out > Out", &["Id int"]);
    assert_eq!(run(design).read("out.csv"), "Id\n2\n4\n");
}

#[test]
fn a_shared_container_is_put_in_place_with_each_uses_arguments() {
    let container = Design::new("Raise")
        .parameter("By", "2", "1")
        .stage("Edge", "View", &[])
        .transformer("T", &[])
        .link("Edge > old > T", STAFF)
        .link("T > new > Edge", &["Id int = old.Id", "Dept text(5)? = old.Dept", "Pay int? = old.Pay + By"]);
    let design = staff_into("Container", &[("ContainerName", "Raise"), ("argument By", "#Rise#")])
        .parameter("Rise", "2", "100")
        .shared_container(container)
        .stage("Again", "Container", &[("ContainerName", "Raise")])
        .link("S > once > Again", STAFF)
        .link("Again > out > Out", &["Pay int?"]);
    let job = run(design);
    assert_eq!(job.read("out.csv"), "Pay\n111\n131\n121\n\"\"\n131\n");
    assert_eq!(job.report["transformers_converted"], 2);
}

#[test]
fn a_local_container_is_put_in_place() {
    let design = staff_into("Container", &[("View", "V2")])
        .stage("Inside", "View", &[])
        .stage("H", "PxHead", &[("nrecs", "1")])
        .link("Inside > staff > H", STAFF)
        .link("H > out > Inside", STAFF)
        .link("S > out > Out", STAFF);
    assert_eq!(run(design).read("out.csv"), "Id,Dept,Pay\n1,b,10\n");
}

#[test]
fn a_container_that_uses_itself_is_marked() {
    let container = Design::new("Loop")
        .stage("Edge", "View", &[])
        .stage("Self", "Container", &[("ContainerName", "Loop")])
        .link("Edge > a > Self", STAFF)
        .link("Self > b > Edge", STAFF);
    let design =
        staff_into("Container", &[("ContainerName", "Loop")]).shared_container(container).link("S > out > Out", STAFF);
    assert!(Imported::new(&design).report["unsupported"].to_string().contains("nested too deeply"));
}
