//! What a stage would get quietly wrong is refused, in the script's own words.

use crate::workdir::{Ran, Workdir};

/// Runs `stage` on the sources `a` and `b`, each given by its column block and its file.
fn run(stage: &str, sources: &[(&str, &str)]) -> Ran {
    let (folder, mut script) = (Workdir::new(), String::new());
    for ((block, rows), name) in sources.iter().zip(["a", "b"]) {
        folder.write(&format!("{name}.csv"), rows);
        script += &format!("source {name} from '{name}.csv' {block}\n");
    }
    folder.write("job.xfm", script + stage).xfm(&["run", "job.xfm"])
}

const DIMENSION: &str = "surrogate_key,K,valid_from,valid_to,is_current\n";

/// The next state of a dimension with these rows, when the only key is `x`.
fn history(options: &str, rows: &str) -> Ran {
    let block =
        "{ surrogate_key BigInt; K VarChar; valid_from Date; valid_to Date; is_current VarChar with (null = ''); }";
    let stage = format!("delta d from a, b by K with (history = true, effective = '2024-06-01'{options});");
    run(&stage, &[(";", "K\nx\n"), (block, &format!("{DIMENSION}{rows}"))])
}

#[test]
fn a_flag_is_the_current_value_or_the_expired_one() {
    for (flag, shown) in [("1", "\"1\""), ("y", "\"y\""), ("", "NULL")] {
        let ran = history("", &format!("1,x,2024-01-01,,{flag}\n"));
        ran.ends(1, &["b.csv, line 2", &format!("the flag {shown} is neither the `current_value`, \"Y\"")]);
    }
    let rows = "1,x,2023-01-01,2024-01-01,0\n2,x,2024-01-01,,1\n";
    let ran = history(", current_value = '1', expired_value = '0'", rows);
    assert_eq!(ran.ends(0, &[]).stdout, format!("{DIMENSION}{rows}"));
}

#[test]
fn a_key_cannot_return_before_it_left() {
    history("", "1,x,2024-01-01,2024-07-01,N\n").ends(1, &["held until 2024-07-01", "effective on 2024-06-01"]);
    let apart = "1,x,2024-01-01,2024-06-01,N\n2,y,2024-01-01,2024-07-01,N\n";
    assert_eq!(history("", apart).ends(0, &[]).stdout, format!("{DIMENSION}{apart}3,x,2024-06-01,,Y\n"));
    let unchanged = "1,x,2024-01-01,2024-07-01,N\n2,x,2024-07-01,,Y\n";
    assert_eq!(history("", unchanged).ends(0, &[]).stdout, format!("{DIMENSION}{unchanged}"));
}

#[test]
fn an_aggregate_does_not_round_text() {
    let total = |block, value| {
        run(&format!("group g from a {{ s = {value}; }}"), &[(block, "V\n0.00000000004\n0.00000000004\n")])
    };
    for value in ["Sum(V)", "Avg(V)", "Sum(V * 2)"] {
        total(";", value).ends(1, &["line 2", "0.00000000004", "declare its column"]);
    }
    assert_eq!(total("{ V Decimal(12,11); }", "Sum(V)").ends(0, &[]).stdout, "s\n0.00000000008\n");
}

#[test]
fn exact_and_floating_columns_meet_only_where_no_digit_is_lost() {
    let meet = |stage, [one, other]: [&str; 2]| {
        let [one, other] = [one, other].map(|ty| format!("{{ K Integer; V {ty}; }}"));
        run(stage, &[(&one, "K,V\n1,2\n"), (&other, "K,V\n1,2\n")])
    };
    for stage in ["funnel f from a, b;", "delta d from a, b by K;"] {
        for types in [["BigInt", "Double"], ["Double", "Decimal(18,2)"], ["Decimal(4,2)", "Float"]] {
            meet(stage, types).ends(2, &["would lose digits", "same type"]);
        }
        for types in [["Integer", "Double"], ["Double", "Decimal(15,2)"], ["SmallInt", "Float"]] {
            meet(stage, types).ends(0, &[]);
        }
    }
}

#[test]
fn delta_warns_of_padding_that_would_pass_for_an_edit() {
    let warns = |other, options: &str| {
        let ran = run(
            &format!("delta d from a, b by K {options};"),
            &[("{ K VarChar; N VarChar; V Char(4); }", "K,N,V\n1,x,ab\n"), (other, "K,N,V\n1,x,ab\n")],
        );
        ran.ends(0, &[]).stderr.contains("`V` is a Char(4), which is padded")
    };
    assert!(warns("{ K VarChar; N VarChar; V VarChar; }", "") && warns(";", ""));
    assert!(!warns("{ K VarChar; N VarChar; V Char(4); }", "") && !warns(";", "with (compare = 'N')"));
}

#[test]
fn a_failed_total_names_its_field_and_its_group() {
    let source = [("{ K Integer; V Decimal(3,2); }", "K,V\n6,1\n7,9\n7,9\n")];
    let fails = |stage: &str, fragment| {
        let ran = run(&format!("group g from a {stage} {{ s Decimal(3,2) = Sum(V); }}"), &source);
        assert!(!ran.ends(1, &[fragment, "`s`", "does not fit"]).stderr.contains("``"), "{}", ran.stderr);
    };
    fails("by K", "column `s` of the group `K` = 7");
    fails("", "column `Sum(V)`");
    fails("by K with (keep_rows = true)", "line 3");
}
