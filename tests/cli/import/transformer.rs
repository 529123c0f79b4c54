//! The Transformer, and what happens when part of a job cannot be converted.

use super::{Design, Imported};

const SALES: &[&str] = &["Shop text(5)", "Amount decimal(5,2)?"];
const SALES_ROWS: (&str, &str) = ("sales.csv", "Shop,Amount\nb,1.50\na,2.00\nb,4.50\n");

#[test]
fn variables_a_loop_and_a_sort_on_the_link_work_together() {
    let design = Design::new("job")
        .transformer(
            "T",
            &[
                "svSaved int = SaveInputRecord()",
                "Amount decimal(9,2) <- 0 = (If svLast Then 0 Else Amount) + sales.Amount",
                "svLast int <- 1 = 1 = LastRowInGroup(sales.Shop)",
            ],
        )
        .looping("svLast And @ITERATION <= svSaved", &["lvRow int = GetSavedInputRecord()"])
        .link("In > sales > T", SALES)
        .receiving("Sort", "tsort -key Shop -cs -asc")
        .link(
            "T > out > Out",
            &["Shop text(5) = sales.Shop", "Row int = lvRow", "Share decimal(3,2) = sales.Amount / Amount"],
        );
    let job = Imported::complete(&design).run(&[SALES_ROWS]);
    assert_eq!(job.read("out.csv"), "Shop,Row,Share\na,1,1.00\nb,1,0.25\nb,2,0.75\n");
    assert!(job.report["notes"].to_string().contains("in each partition"));
}

#[test]
fn links_keep_their_order_constraints_and_kinds() {
    let design = Design::new("job")
        .parameter_set("Limits", &[["Low", "2", "2"]])
        .transformer("T", &[])
        .link("In > sales > T", SALES)
        .link("T > big > Big", &["Shop text(5) = sales.Shop"])
        .sending("Constraint", "sales.Shop = 'a' or sales.Shop = 'b' and sales.Amount > Limits.Low")
        .link("T > rest > Rest", &["Whole int = 3 / (sales.Amount - 2)"])
        .sending("Reject", "1")
        .link("T > bad > Bad", &[])
        .sending("ErrorPin", "1");
    let job = Imported::complete(&design).run(&[SALES_ROWS]);
    assert_eq!([job.read("big.csv"), job.read("rest.csv")], ["Shop\nb\n", "Whole\n-6\n"]);
    assert_eq!(job.read("bad.csv"), "Shop,Amount\na,2.00\n");
}

#[test]
fn abort_after_rows_stops_the_job() {
    let design = Design::new("job").transformer("T", &[]).link("In > sales > T", SALES).link("T > out > Out", &[]);
    assert_eq!(Imported::complete(&design.sending("RowLimit", "3")).try_run(&[SALES_ROWS], &[]).0, 1);
}

#[test]
fn it_cuts_columns_but_not_variables_and_propagates_the_rest() {
    let design = Design::new("job")
        .parameter("Shop", "0", "-")
        .transformer("T", &["svAll text(2) = svAll : Shop : sales.Shop"])
        .link("In > sales > T", SALES)
        .receiving("RTColumnProp", "1")
        .link("T > out > Out", &["All text(5) = svAll"])
        .receiving("RTColumnProp", "1");
    let job = Imported::complete(&design).run(&[("sales.csv", "Shop,Amount,Extra\nb,1,x\na,2,y\nc,3,z\n")]);
    assert_eq!(job.read("out.csv"), "All,Shop,Amount,Extra\n-b,b,1.00,x\n-b-a,a,2.00,y\n-b-a-,c,3.00,z\n");
}

#[test]
fn legacy_null_handling_drops_the_row() {
    let result = |legacy| {
        let design = Design::new("job")
            .stage("T", "CTransformerStage", &[("OldNullHandling", legacy)])
            .link("In > sales > T", SALES)
            .link("T > out > Out", &["Shop text(5) = sales.Shop", "More int? = sales.Amount + 1"]);
        Imported::complete(&design).run(&[("sales.csv", "Shop,Amount\na,\nb,1\n")]).read("out.csv")
    };
    assert_eq!([result("1"), result("0")], ["Shop,More\nb,2\n", "Shop,More\na,\nb,2\n"]);
}

#[test]
fn an_expression_that_does_not_compile_is_marked_with_its_text() {
    let design = Design::new("job")
        .transformer("T", &["svCode text = SiteRoutine(sales.Shop)"])
        .transformer("U", &[])
        .link("In > sales > T", SALES)
        .link("T > mid > U", &["Code text = svCode", "Odd int = 1; } } target mid to '/tmp/x'"])
        .sending("Constraint", "sales.Gone > 1")
        .link("U > out > Out", &["Odd int? = mid.Odd + 1"]);
    let job = Imported::new(&design);
    assert_eq!(job.report["status"], "partial");
    assert_eq!([&job.report["transformers"], &job.report["transformers_converted"]], [2, 1]);
    let gaps: Vec<_> = job.report["unsupported"].as_array().unwrap().iter().map(|gap| gap.as_str().unwrap()).collect();
    assert!(
        matches!(gaps[..], [variable, constraint, field]
        if variable.ends_with("in: SiteRoutine(sales.Shop)") && constraint.contains("the constraint of mid") && field.starts_with("T, mid.Odd")),
        "{gaps:?}"
    );
    assert!(job.summary.contains("the function SiteRoutine"), "{}", job.summary);

    let (code, message) = job.try_run(&[SALES_ROWS], &[]);
    assert!(code != 0 && message.contains("SiteRoutine"), "{message}");
}

#[test]
fn a_transformer_after_an_unsupported_stage_runs_alone() {
    let design = Design::new("job")
        .stage("P", "PxPivot", &[])
        .transformer("T", &[])
        .link("In > wide > P", &["A int"])
        .link("P > sales > T", SALES)
        .link("T > out > Out", &["Shop text(5) = UpCase(sales.Shop)"]);
    let job = Imported::new(&design);
    assert_eq!(job.report["unsupported"][0], "P: xfm has no PxPivot stage");
    let (code, message) = job.try_run(&[SALES_ROWS], &["--only", "T", "-i", "sales=sales.csv"]);
    assert_eq!(code, 0, "{message}");
    assert_eq!(job.read("out.csv"), "Shop\nB\nA\nB\n");
}

#[test]
fn stages_in_a_cycle_are_marked() {
    let design = Design::new("job")
        .transformer("T", &[])
        .transformer("U", &[])
        .link("T > a > U", SALES)
        .link("U > b > T", SALES);
    assert_eq!(Imported::new(&design).report["status"], "partial");
}
