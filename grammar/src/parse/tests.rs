use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::ast::*;
use crate::testing::{EVERY_FORM, seeded, spellings};
use crate::{Keyword, MAX_DEPTH, format_script};

/// The tree in one line, with each node that has operands in braces.
fn shape(expression: &Expr) -> String {
    let list = |entries: &[Expr]| entries.iter().map(shape).collect::<Vec<_>>().join(", ");
    match &expression.kind {
        ExprKind::Number(number) => number.clone(),
        ExprKind::Text(text) => format!("<{text}>"),
        ExprKind::Name(name) => name.text.clone(),
        ExprKind::Qualified { qualifier, name } => format!("{}->{}", qualifier.text, name.text),
        ExprKind::Parameter(name) => format!("#{}", name.text),
        ExprKind::System(name) => format!("@{}", name.text),
        ExprKind::Call { name, arguments } => format!("{}({})", name.text, list(arguments)),
        ExprKind::Bracketed(inner) => format!("({})", shape(inner)),
        ExprKind::Substring { subject, arguments } => format!("{}[{}]", shape(subject), list(arguments)),
        ExprKind::Unary { operator, operand } => format!("{{{operator:?} {}}}", shape(operand)),
        ExprKind::In { subject, list: entries } => format!("{{{} In {}}}", shape(subject), list(entries)),
        ExprKind::Chain { first, rest } => {
            let rest: String =
                rest.iter().map(|(operator, next)| format!(" {:?} {}", operator.kind, shape(next))).collect();
            format!("{{{}{rest}}}", shape(first))
        }
        ExprKind::If { branches, otherwise } => {
            let branches: String =
                branches.iter().map(|(test, value)| format!("{} ? {}; ", shape(test), shape(value))).collect();
            format!("{{{branches}{}}}", shape(otherwise))
        }
        ExprKind::Error => "!".to_owned(),
    }
}

fn read(source: &str) -> String {
    let parsed = parse_expression(source);
    assert_eq!(parsed.errors, [], "{source}");
    shape(&parsed.expression)
}

fn stages(script: &Script) -> Vec<&Stage> {
    script.items.iter().filter_map(|item| if let Item::Stage(stage) = item { Some(&**stage) } else { None }).collect()
}

fn transformer(stage: &Stage) -> &Transformer {
    let StageKind::Transformer(transformer) = &stage.kind else { panic!("{stage:?}") };
    transformer
}

#[test]
fn operators_bind_as_in_datastage() {
    for (source, expected) in [
        ("1 + 2 * 3 - 4", "{1 Add {2 Multiply 3} Subtract 4}"),
        ("8 / 4 * 2", "{8 Divide 4 Multiply 2}"),
        ("-2 ^ 2", "{Minus {2 Power 2}}"),
        ("2 ^ -1 ** 3", "{2 Power {Minus 1} Power 3}"),
        ("-a * +b", "{{Minus a} Multiply {Plus b}}"),
        ("-s[1, 2][3] ^ 2", "{Minus {s[1, 2][3] Power 2}}"),
        ("'n=' : 2 + 2 : 3", "{<n=> Concatenate {2 Add 2} Concatenate 3}"),
        ("a : b = c < d", "{{a Concatenate b} Equal c Less d}"),
        ("Not a = b And c", "{{Not {a Equal b}} And c}"),
        ("Not (a) = b", "{{Not (a)} Equal b}"),
        ("a And b Or c", "{a And b Or c}"),
        ("(a + b) + c", "{({a Add b}) Add c}"),
        ("Not a : b In (1, 2) Or c", "{{Not {{a Concatenate b} In 1, 2}} Or c}"),
        ("If c Then 1 Else 2 + 3", "{c ? 1; {2 Add 3}}"),
        ("'x' : y : If c Then a Else b : d", "{<x> Concatenate y Concatenate {c ? a; {b Concatenate d}}}"),
        ("1 + 2 * -If c Then a Else b", "{1 Add {2 Multiply {Minus {c ? a; b}}}}"),
        ("If a Then 1 Else If b Then 2 Else 3", "{a ? 1; b ? 2; 3}"),
        ("If a Then If b Then 1 Else 2 Else If c Then 3 Else 4", "{a ? {b ? 1; 2}; c ? 3; 4}"),
        ("If a Then If b Then 1 Else If c Then 2 Else 3 Else 4", "{a ? {b ? 1; c ? 2; 3}; 4}"),
        ("f(If a Then 1 Else 2, g())", "f({a ? 1; 2}, g())"),
    ] {
        assert_eq!(read(source), expected, "{source}");
    }
}

#[test]
fn every_spelling_of_an_operator_is_read() {
    for (kind, spellings) in [
        ("Power", "^ **"),
        ("Concatenate", ": Cat CATS"),
        ("Equal", "= == eq"),
        ("NotEqual", "<> != # >< NE"),
        ("Less", "< LT"),
        ("LessOrEqual", "<= =< LE"),
        ("Greater", "> GT"),
        ("GreaterOrEqual", ">= => GE"),
        ("Matches", "Matches match"),
        ("And", "AND &"),
    ] {
        for spelling in spellings.split(' ') {
            assert_eq!(read(&format!("a {spelling} b")), format!("{{a {kind} b}}"));
        }
    }
}

#[test]
fn operands_keep_their_spelling() {
    for (source, expected) in [
        ("f(007, 0.250, 5., .5, 1E+3)", "f(007, 0.250, 5., .5, 1E+3)"),
        (r#"f("it's", 'a"b', "c:\", "", "// no")"#, r#"f(<it's>, <a"b>, <c:\>, <>, <// no>)"#),
        ("'two\nlines'", "<two\nlines>"),
        ("f(in.Größe, `a b`.`c``d`, $HOME, Set.$ENV)", "f(in->Größe, a b->c`d, $HOME, Set->$ENV)"),
        ("#a# # #Set.b#", "{#a NotEqual #Set.b}"),
        ("f(@InRowNum, true, False, `true`)", "f(@InRowNum, @TRUE, @FALSE, true)"),
        ("Cat Cat Cat EQ eq", "{{Cat Concatenate Cat} Equal eq}"),
        ("\u{FEFF}a\u{A0}+ /* c */ b // d\r\n", "{a Add b}"),
    ] {
        assert_eq!(read(source), expected, "{source}");
    }
}

#[test]
fn every_word_of_the_frame_is_a_name_anywhere() {
    let template = "param § Date; function §(§ Date) = §(§.§, #§#);
        source § from § sorted by § desc with (§ = §) { § Date not null; }
        transformer § from § {
            stage { §; § initial § = §; }
            loop while § { § Date = § In (§); }
            output § otherwise where § { §; §.§; §.* except (§); § = §; }
            reject §;
        }
        generate § from § to §; validate § from § { § else set § = §; } target § to § { § with (§ = §); }";
    for word in Keyword::ALL.iter().map(|keyword| keyword.spelling()).chain(["Cat".into(), "Matches".into()]) {
        assert_eq!(parse_script(&template.replace('§', &word)).errors, [], "{word}");
    }
}

#[test]
fn the_frame_arrives_in_the_tree() {
    let Parsed { script, errors } = parse_script(EVERY_FORM);
    assert_eq!(errors, []);
    assert_eq!((script.items.len(), script.comments.len()), (26, 5));
    assert!(matches!(&script.items[2], Item::Param(param) if param.name.text == "Paths.Inbox"));
    let stages = stages(&script);

    let StageKind::Source(Source { sorted_by, columns: Some(columns), .. }) = &stages[1].kind else { panic!() };
    assert!(matches!(sorted_by[1], Key { descending: true, nocase: true, nulls: Some(NullsOrder::Last), .. }));
    assert_eq!(&EVERY_FORM[columns[1].span.range()], "`Unit Price` Decimal(8,2);");
    assert_eq!(columns[1].ty.arguments.iter().map(|argument| argument.value).collect::<Vec<_>>(), [8, 2]);
    assert_eq!((columns[0].not_null, columns[1].not_null), (true, false));

    let totals = transformer(stages[2]);
    let sum = &totals.stage_variables[2];
    assert_eq!([&sum.initial, &sum.derivation].map(|part| shape(part.as_ref().unwrap())), ["0", "{svSum Add 1}"]);
    assert_eq!((totals.unsupported.len(), totals.outputs.len()), (1, 3));
    assert!(totals.outputs[1].otherwise.is_some() && totals.looping.is_some() && totals.reject.is_some());

    let inputs: Vec<usize> = stages.iter().map(|stage| stage.inputs.len()).collect();
    assert_eq!(inputs, [0, 0, 1, 1, 1, 1, 1, 3, 1, 1, 0, 2, 2, 1, 1, 1, 2]);
}

#[test]
fn one_pass_finds_each_mistake_and_keeps_the_names() {
    let Parsed { script, errors } = parse_script(
        "source a { Id; Day Date; }
        sort broken by;
        tranformer T from a {
            stage {
                svOne = 1 +;
                svTwo = 2
                svThree = f(1 2) + source.Id;
                = 4;
                svFive = “five”;
            }
            output o where a.Id > { Id = If 1 Then 2; Day; }
        }",
    );
    assert_eq!(errors.len(), 10, "{errors:#?}");
    let stages = stages(&script);
    assert!(matches!(&stages[0].kind, StageKind::Source(Source { columns: Some(columns), .. }) if columns.len() == 1));
    let describe =
        |variable: &Variable| format!("{}={}", variable.name.text, shape(variable.derivation.as_ref().unwrap()));
    let variables: Vec<String> = transformer(stages[1]).stage_variables.iter().map(describe).collect();
    assert_eq!(variables, ["svOne=!", "svTwo=2", "svThree=!", "svFive=<five>"]);
    assert_eq!(transformer(stages[1]).outputs[0].fields.len(), 2);
}

#[test]
fn a_half_typed_last_line_spoils_nothing_else() {
    for ending in ["output o { a; b = }", "output o { a; b = f(1, }", "output o { a; s. }", "output o { a; } outp"] {
        let Parsed { script, errors } = parse_script(&format!("transformer T from s {{ {ending} }} source s;"));
        assert_eq!((errors.len(), script.items.len()), (1, 2), "{ending}: {errors:#?}");
        assert!(matches!(transformer(stages(&script)[0]).outputs[0].fields[0].kind, FieldKind::Copy { .. }));
    }
}

#[test]
fn many_missing_semicolons_in_one_item_lose_no_line() {
    let lines = |name: &str| (0..40).map(|number| format!("{name}{number} = {number}\n")).collect::<String>();
    let source = format!("transformer T from s {{ stage {{ {} }} output o {{ {} }} }}", lines("sv"), lines("c"));
    let Parsed { script, errors } = parse_script(&source);
    let marked: Vec<&str> = errors.iter().map(|error| &source[error.span.range()]).collect();
    assert_eq!(marked, (0..40).chain(0..40).map(|number| number.to_string()).collect::<Vec<_>>());
    let read = transformer(stages(&script)[0]);
    assert_eq!((read.stage_variables.len(), read.outputs[0].fields.len()), (40, 40));
}

#[test]
fn or_before_and_is_refused_but_read_from_the_left() {
    let source = "a Or b And c And d Or e And f";
    let ParsedExpression { expression, errors } = parse_expression(source);
    assert_eq!(shape(&expression), "{a Or b And c And d Or e And f}");
    let found: Vec<_> = errors.iter().map(|error| (error.kind, &source[error.span.range()])).collect();
    assert_eq!(found, [(ErrorKind::NeedsBrackets, "a Or b"), (ErrorKind::NeedsBrackets, "a Or b And c And d Or e")]);
}

#[test]
fn long_chains_are_flat() {
    let parsed = parse_expression(&("If a = 1 Then If b Then (2) Else -3 Else ".repeat(5_000) + "0"));
    assert!(matches!(parsed.expression.kind, ExprKind::If { branches, .. } if branches.len() == 5_000));
    let parsed = parse_expression(&("f(a) : ".repeat(20_000) + "0"));
    assert!(matches!(parsed.expression.kind, ExprKind::Chain { rest, .. } if rest.len() == 20_000));
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    for (before, after) in [
        ("(", ")"),
        ("f(", ")"),
        ("-", ""),
        ("Not ", ""),
        ("", "[1]"),
        ("s[", "]"),
        ("a In (", ")"),
        ("If a Then ", " Else 0"),
        ("If a Then 1 Else 1 + ", ""),
        ("a Or b = c : d + e * f ^ (", ")"),
    ] {
        let script = |depth| format!("function f() = {}x{}; source after;", before.repeat(depth), after.repeat(depth));
        assert!(format_script(&script(MAX_DEPTH)).is_ok(), "{before}");
        for depth in [MAX_DEPTH + 1, 5_000] {
            let Parsed { script, errors } = parse_script(&script(depth));
            assert_eq!(errors.iter().map(|error| error.kind).collect::<Vec<_>>(), [ErrorKind::TooDeep], "{before}");
            assert_eq!(script.items.len(), 1);
        }
    }
}

#[test]
fn long_tokens_do_not_overflow_the_stack() {
    let long = "é".repeat(200_000);
    assert_eq!(parse_expression(&format!("{long} : '{long}' : `{long}` // {long}")).errors, []);
}

#[test]
fn a_file_that_is_no_script_gets_a_bounded_number_of_errors() {
    for line in ["1;2;3\n", "a\\b\n", "source a\n", "source a { b; c; }\n"] {
        let count = parse_script(&line.repeat(5_000)).errors.len();
        assert!((1..=2 * MAX_ERRORS).contains(&count), "{line}: {count}");
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn damage_is_reported_or_harmless(
        edits in prop::collection::vec(
            (any::<Index>(), 0..3_usize, select(spellings("; { } ( ) [ , = . # If Then Else Not in output é 1 End % –"))),
            1..5,
        ),
        stray in select(&["", "", "", "\"", "'", "`", "“", "/*"][..]),
        gap in select(&[" ", "\n"][..]),
    ) {
        let mut words: Vec<&str> = spellings(EVERY_FORM).into_iter().filter(|word| !word.starts_with('/')).collect();
        words.insert(edits[0].0.index(words.len()), stray);
        for (place, edit, word) in edits {
            let at = place.index(words.len());
            words.splice(at..at + edit.min(1), (edit < 2).then_some(word));
        }
        let source = words.join(gap);
        match format_script(&source) {
            Ok(formatted) => prop_assert_eq!(spellings(&formatted), spellings(&source)),
            Err(errors) => prop_assert!(errors.iter().all(|error| source.get(error.span.range()).is_some())),
        }
    }

    #[test]
    fn an_expression_is_whole_or_has_an_error(source in "([-+(),;{}#.\\[\\]\"'`“%a1 \n]|If |Then |Else |Not |End ){0,10}") {
        let ParsedExpression { expression, errors } = parse_expression(&source);
        prop_assert!(!matches!(expression.kind, ExprKind::Error) || !errors.is_empty());
        prop_assert!(errors.iter().all(|error| source.get(error.span.range()).is_some()));
    }
}
