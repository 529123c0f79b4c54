//! What functions do that only a job can show: the receiving column, `lossy`, and the transformer's options.

use crate::workdir::{Ran, Workdir};

/// Runs one transformer, with these options and derivations, over a column `Text` that holds `lines`.
fn run(options: &str, fields: &str, lines: &str) -> Ran {
    let script = format!(
        "param First BigInt = 500; source rows {{ Text VarChar; }}
        transformer Apply from rows {options} {{ output result {{ {fields} }} }}
        target result with (header = false);"
    );
    Workdir::new().write("job.xfm", script).write("in.csv", format!("Text\n{lines}")).xfm(&["run", "job.xfm", "in.csv"])
}

#[test]
fn surrogate_keys_start_at_first_key() {
    for (options, keys) in
        [("", "1\n2\n"), ("with (first_key = 0)", "0\n1\n"), ("with (first_key = First)", "500\n501\n")]
    {
        assert_eq!(run(options, "Key = NextSurrogateKey();", "a\nb\n").ends(0, &[]).stdout, keys);
    }
    run("with (first_key = 9223372036854775807)", "Key = NextSurrogateKey();", "a\nb\n").ends(1, &["largest BigInt"]);
}

#[test]
fn a_conversion_to_decimal_takes_the_scale_of_its_column() {
    let fields = r#"
        Cut Decimal(6,1) = StringToDecimal(Text);
        Up Decimal(6,2) = StringToDecimal(Text, "ceil");
        Whole Integer = DFloatToDecimal(Text, "floor");
        Branch Decimal(6,1) = If Text = "" Then 0 Else DecimalToDecimal(Text, "trunc_zero");
        Day Decimal(10,2) = DateToDecimal("2024-02-29");"#;
    assert_eq!(run("", fields, "7.251\n-7.259\n").stdout, "7.2,7.26,7,7.2,202402.29\n-7.2,-7.25,-8,-7.2,202402.29\n");
    run("", "Small Decimal(3,1) = StringToDecimal(Text);", "100\n").ends(1, &["does not fit Decimal(3,1)"]);
}

#[test]
fn lossy_gives_defaults_and_counts_them() {
    for (field, results) in [
        ("Result Decimal(5,2) = StringToDecimal(Text);", "1.00\n0.00\n0.00\n"),
        ("Result = StrToNum(Text);", "1\n0\n0\n"),
        (r#"Result = "[" : Xtd(Text) : "]";"#, "[1]\n[]\n[]\n"),
        (r#"Result = StringToDate("2024-01-0" : Text);"#, "2024-01-01\n**********\n**********\n"),
        (r#"Result = DateToString(StringToDate("2024-01-0" : Text), "%dd.%mm");"#, "01.01\n*****\n*****\n"),
    ] {
        let ran = run("with (lossy = true)", field, "1\nx\ny\n");
        assert_eq!(ran.ends(0, &["2 Result: replaced by a default, first on line 3"]).stdout, results, "{field}");
        run("", field, "1\nx\ny\n").ends(1, &["x\""]);
    }
}

#[test]
fn lossy_does_not_excuse_a_limit() {
    run("with (lossy = true)", "Result = Len(Str(Text, 2147483647));", "a\n").ends(0, &["past a limit"]);
}

#[test]
fn a_format_may_come_from_a_column() {
    let ran = run("", r#"Result = DateToString("2024-02-29", Text);"#, "%dd\n%mm\n%dd\n%yyyy\n%mm\n");
    assert_eq!(ran.stdout, "29\n02\n29\n2024\n02\n");
}
