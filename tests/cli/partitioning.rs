//! Which jobs may run by partition, and on which keys.

use std::sync::Arc;

use xfm::arrow_array::{ArrayRef, RecordBatch, StringArray};
use xfm::arrow_schema::{DataType, Field, Schema};
use xfm::{Input, Job, PartitionBy, Partitioning, Run, Value};

const COLUMNS: [&str; 3] = ["A", "B", "N"];
const SOURCES: &str = "source i { A Integer; B Integer; N Integer; } sort s from i by A, B;";

fn plan(script: &str, distributed: &[&str], by: &PartitionBy, ty: &DataType) -> Result<Partitioning, String> {
    let job = Job::compile(script).unwrap_or_else(|error| panic!("{error}"));
    let schema = Arc::new(Schema::new(COLUMNS.map(|name| Field::new(name, ty.clone(), true)).to_vec()));
    let local = job.sources().filter(|source| !distributed.contains(source));
    let run = local.fold(Run::new(), |run, source| run.input(source, Input::rows(COLUMNS, [[1, 1, 1]])));
    let distributed: Vec<_> = distributed.iter().map(|name| (name.to_string(), schema.clone())).collect();
    job.partitioning(run, &distributed, by).map_err(|error| error.to_string())
}

/// The names of the keys, run together.
fn keys(stages: &str, by: &PartitionBy) -> Result<String, String> {
    let plan = plan(&format!("{SOURCES} {stages}"), &["i"], by, &DataType::Int64)?;
    Ok(plan.keys.iter().map(|key| COLUMNS[key.column]).collect())
}

fn transformer(body: &str) -> String {
    format!("transformer T from s {{ {body} }}")
}

/// The sorted rows of every link, when the rows of each value of `keys` are a partition.
fn rows_by_partition(stages: &str, keys: &str) -> Vec<String> {
    let job = Job::compile(&format!("{SOURCES} {stages}")).unwrap();
    let rows = (0..60_i64).map(|n| [n * 7 % 5, n * 11 % 3, n * 13 % 17]);
    let key = |row: &[i64; 3]| {
        COLUMNS.iter().zip(*row).filter(|(name, _)| keys.contains(*name)).fold(0, |key, (_, value)| key * 17 + value)
    };
    let mut partitions = std::collections::BTreeMap::<i64, Vec<[i64; 3]>>::new();
    rows.for_each(|row| partitions.entry(key(&row)).or_default().push(row));
    let mut all = Vec::new();
    for rows in partitions.into_values() {
        for (link, rows) in job.collect(Run::new().input("i", Input::rows(COLUMNS, rows))).unwrap() {
            all.extend(
                rows.iter()
                    .map(|row| format!("{link} {:?}", row.values().iter().map(Value::to_string).collect::<Vec<_>>())),
            );
        }
    }
    all.sort();
    all
}

const CACHE: &str = "loop while @ITERATION <= svRows { lvRank = GetSavedInputRecord(); }";

#[test]
fn keys_are_derived_where_no_state_leaves_a_group() {
    let cached = format!(
        "stage {{ svSaved = SaveInputRecord(); svLast = LastRowInGroup(A);
            svList = If svSaved = 1 Then \"\" : N Else svList : N; svRows Integer = If svLast Then svSaved Else 0; }}
        {CACHE} output o {{ s.*; R = lvRank; L = svList; }}"
    );
    for (expected, stages) in [
        (
            "",
            transformer(
                "stage { k initial 3; x = N * k; } loop while @ITERATION < x { t = t + 1; } output o { T = t; }",
            ),
        ),
        ("", "filter f from i where N > 3; validate v from f { A > 0 else set A = 9; } funnel u from v, f;".to_owned()),
        ("A", transformer(&cached)),
        ("A", transformer("stage { t = If FirstRowInGroup(A) Then N Else t + N; } output o { T = t; }")),
        ("A", transformer("stage { t = u + N; u = If LastRowInGroup(A) Then 0 Else t; } output o { T = t; }")),
        (
            "AB",
            transformer("stage { t = (If e Then 0 Else t) + N; e = LastRowInGroup(B); } output o where e { T = t; }"),
        ),
        (
            "A",
            transformer(
                "stage { t = If FirstRowInGroup(A) Then 1 Else t + 1; } output o where LastRowInGroup(B) { T = t; }",
            ),
        ),
        (
            "A",
            transformer(
                "output o { P = If FirstRowInGroup(A) Then 0 Else PreviousValue(N); Q = If LastRowInGroup(A) Then 0 Else NextValue(N); }",
            ),
        ),
        ("B", "group g from i by B, A { T = Sum(N); } distinct d from g by B;".to_owned()),
        ("A", "group g from i by A { T = Sum(N); } join j from i, g on i.A = g.A;".to_owned()),
        ("B", "transformer R from i { output r { K = B; N; } } group g from r by K { T = Concat(N); }".to_owned()),
    ] {
        assert_eq!(keys(&stages, &PartitionBy::Script).as_deref(), Ok(expected), "{stages}");
        let finest = if expected.is_empty() { "ABN" } else { expected };
        assert_eq!(rows_by_partition(&stages, finest), rows_by_partition(&stages, ""), "{stages}");
    }
}

#[test]
fn state_that_leaves_a_group_is_refused() {
    for body in [
        "stage { t = t + N; } output o where LastRowInGroup(A) { T = t; }",
        "stage { t = u + N; u initial 5 = If LastRowInGroup(A) Then 0 Else t; } output o { T = t; }",
        "stage { t = u + N; u = If LastRowInGroup(A) Then N Else t; } output o { T = t; }",
        "stage { t = If FirstRowInGroup(A) Then 0 Else u; u = v; v = w; w = w + 1; } output o { T = t; }",
        "stage { t = If A = p Then t + N Else N; p = A; } output o { T = t; }",
        "stage { f = e; e = LastRowInGroup(A); } output o { F = f; }",
        "stage { t = t + 1; } loop while @ITERATION <= 3 { x = y; y = z; z = t; } output o { X = x; }",
        "stage { t = t + 1; c = If t > 9 Then ForceError(\"many\") Else 0; } output o { N; }",
        "stage { k = SaveInputRecord(); e = LastRowInGroup(A); svRows = If e And N > 0 Then k Else 0; } CACHE output o { N; }",
        "output o where LastRowInGroup(A) { P = NextValue(N); }",
        "output o where FirstRowInGroup(A) { P = PreviousValue(N); }",
        "output o where LastRow() { N; }",
        "output o { X = @INROWNUM; }",
        "output o { X = @OUTROWNUM; }",
        "output o { X = @PARTITIONNUM; }",
        "output o { X = GetNumOfPartitions(); }",
        "output o { X = NextSurrogateKey(); }",
        "output o with (abort_after = 5) { N; }",
    ] {
        let stages = transformer(&body.replace("CACHE", CACHE));
        let error = keys(&stages, &PartitionBy::Script).expect_err(body);
        assert!(error.contains("the result of `T` depends on how rows fall into partitions"), "{error}");
        assert_eq!(keys(&stages, &PartitionBy::Columns(vec!["a".to_owned()])).as_deref(), Ok("A"), "{body}");
    }
    let runs = "transformer T from i with (groups = \"runs\") { output o where LastRowInGroup(A) { N; } }";
    assert!(keys(runs, &PartitionBy::Script).is_err());
}

#[test]
fn a_stage_that_cannot_run_by_partition_is_refused_by_name() {
    let by_a = PartitionBy::Columns(vec!["A".to_owned()]);
    let other = "source r { A Integer; }";
    for (stage, stages) in [
        ("head `x`", "head x from i rows 3;".to_owned()),
        ("profile `x`", "profile x from i;".to_owned()),
        ("group `x`", "group x from i { T = Sum(N); }".to_owned()),
        ("group `x`", "group g from i by A { T = Sum(N); } group x from i by B { T = Sum(N); }".to_owned()),
        ("distinct `x`", "transformer T from i { output t { A = A + B; } } distinct x from t by A;".to_owned()),
        ("join `x`", "funnel c from i; join x from i, c on i.A = c.B { i.N; }".to_owned()),
        ("join `x`", format!("{other} join x from i, r on i.A = r.A with (type = \"full\") {{ i.N; }}")),
        ("lookup `x`", format!("{other} lookup x from r, i on i.A = r.A {{ i.N; }}")),
        ("funnel `x`", "source r { A Integer; B Integer; N Integer; } funnel x from i, r;".to_owned()),
    ] {
        for by in [&PartitionBy::Script, &by_a] {
            let error = keys(&stages, by).expect_err(&stages);
            assert!(error.contains(&format!("the {stage} cannot run by partition")), "{error}");
        }
        assert_eq!(keys(&stages, &PartitionBy::Nothing).as_deref(), Ok(""));
    }
}

#[test]
fn chosen_columns_may_not_split_groups() {
    let stages = transformer("output o where LastRowInGroup(A) { N; }");
    for columns in [&[][..], &["B"], &["A", "B"]] {
        let error =
            keys(&stages, &PartitionBy::Columns(columns.iter().map(|name| name.to_string()).collect())).unwrap_err();
        assert!(error.contains("would split its groups") && error.contains("choose from its keys, `A`"), "{error}");
    }
    assert!(keys(&stages, &PartitionBy::Columns(vec!["Z".to_owned()])).unwrap_err().contains("no column `Z`"));
}

#[test]
fn only_a_lookups_reference_may_be_a_second_distributed_input() {
    let script = |stage| {
        format!(
            "source r with (reject = \"bad\") {{ A Integer; }} source i {{ A Integer; N Integer; }} {stage} x from i, r on i.A = r.A {{ i.N; }}"
        )
    };
    let lookup = plan(&script("lookup"), &["r", "i"], &PartitionBy::Script, &DataType::Int32).unwrap();
    let outputs: Vec<_> = lookup.outputs.iter().map(|link| (link.name.as_str(), link.repeated)).collect();
    assert_eq!((lookup.source.as_str(), outputs, lookup.columns), ("i", vec![("bad", true), ("x", false)], vec![0, 2]));
    assert!(plan(&script("join"), &["i"], &PartitionBy::Script, &DataType::Int32).is_ok());
    let error = plan(&script("join"), &["r", "i"], &PartitionBy::Script, &DataType::Int32).unwrap_err();
    assert!(error.contains("both its inputs are distributed"), "{error}");
}

#[test]
fn keys_that_are_read_from_text_are_encoded_as_the_script_sees_them() {
    let script = "source i sorted by A desc { A Integer; } distinct d from i by A;";
    assert!(plan(script, &["i"], &PartitionBy::Script, &DataType::Int64).unwrap().keys_are_plain);
    let plan = plan(script, &["i"], &PartitionBy::Script, &DataType::Utf8).unwrap();
    assert!(!plan.keys_are_plain);
    let texts: ArrayRef = Arc::new(StringArray::from(vec!["007", " 7", "10"]));
    let [keys, order] = plan.encode(&RecordBatch::try_from_iter(COLUMNS.map(|name| (name, texts.clone()))).unwrap());
    assert!(keys.value(0) == keys.value(1) && keys.value(1) != keys.value(2));
    assert!(order.value(2) < order.value(0));
}
