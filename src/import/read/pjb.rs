//! Reads the XMI documents inside an .isx: a job, a shared container or a parameter set.

use std::borrow::Cow;
use std::io::BufRead;

use hashbrown::HashMap;

use super::element::{Element, ElementReader};
use super::escapes::{Escapes, unescape};
use super::sql_type::{SqlType, is_nested, parameter_type};
use super::{ReadError, sort_by_order};
use crate::import::model::{
    Column, Design, Export, Link, LinkId, Parameter, ParameterSet, Role, Skipped, Stage, Variable, filled,
};
use crate::import::properties::Properties;

/// `root` has just been opened.
pub fn read(root: Element, mut reader: ElementReader<impl BufRead>, export: &mut Export) -> Result<(), ReadError> {
    let name = text(&root, "name").into_owned();
    match (root.name.as_str(), root.attribute("jobType")) {
        ("DSJobDefSDO", "Parallel") => export.jobs.push(design(&reader.fill(root)?)),
        ("DSJobDefSDO", "Sequence") => export.skip(&name, Skipped::SEQUENCE),
        ("DSJobDefSDO", _) => export.skip(&name, Skipped::SERVER_JOB),
        (kind, _) if kind.contains("Container") => export.add_container(design(&reader.fill(root)?)),
        (kind, _) if kind.contains("ParameterSet") => {
            export.parameter_sets.push(ParameterSet { name, members: parameters(&reader.fill(root)?) });
        }
        _ => return Err(ReadError::NotAnExport),
    }
    Ok(())
}

fn text<'a>(element: &'a Element, attribute: &str) -> Cow<'a, str> {
    unescape(element.attribute(attribute), Escapes::All)
}

fn is_set(definition: &Element) -> bool {
    definition.attribute("extendedType") == "Parameterset"
}

fn parameters(owner: &Element) -> Vec<Parameter> {
    (owner.named("has_ParameterDef").filter(|definition| !is_set(definition)))
        .map(|definition| {
            let encrypted = definition.attribute("extendedType") == "Encrypted";
            let ty = parameter_type(definition.attribute("typeCode"));
            Parameter::new(&text(definition, "name"), ty, &text(definition, "defaultValue"), encrypted)
        })
        .collect()
}

fn design(root: &Element) -> Design {
    let objects = |kind| root.descendants().filter(move |object| object.attribute("xsi:type").ends_with(kind));
    let sets = root.named("has_ParameterDef").filter(|definition| is_set(definition));
    let mut design = Design {
        name: text(root, "name").into_owned(),
        description: text(root, "shortDescription").into_owned(),
        parameters: parameters(root),
        parameter_sets: sets.map(|set| text(set, "name").into_owned()).collect(),
        subroutines: root.named("has_FunctionCall").filter_map(|call| filled(&text(call, "functionName"))).collect(),
        links: objects(":DSLinkSDO").map(link).collect(),
        ..Design::default()
    };
    add_metadata(root, &mut design.properties);
    let ids: HashMap<_, _> = objects(":DSLinkSDO").map(|link| link.attribute("xmi:id")).zip(0..).collect();
    design.stages = objects(":DSStageSDO").map(|element| stage(element, &ids, &mut design.links)).collect();
    for (element, link) in objects(":DSLinkSDO").zip(&mut design.links) {
        if (1..link.columns.len()).contains(&element.named("contains_FlowVariable").count()) {
            order_mixed_columns(link);
        }
    }
    design
}

fn add_metadata(owner: &Element, properties: &mut Properties) {
    properties.add("NLSMapName", owner.attribute("nLSMapName"));
    for entry in owner.named("has_DSMetaBag").chain(owner.named("of_DSMetaBag")).flat_map(|bag| &bag.children) {
        properties.add(&text(entry, "name"), &text(entry, "value"));
    }
}

/// The `has_ParameterVal` children whose `usage` is accepted.
fn values(owner: &Element, accepts: impl Fn(&str) -> bool) -> Properties {
    let mut properties = Properties::default();
    for value in owner.named("has_ParameterVal").filter(|value| accepts(value.attribute("usage"))) {
        properties.add(&text(value, "parameterName"), &text(value, "valueExpression"));
    }
    properties
}

fn stage(element: &Element, ids: &HashMap<&str, LinkId>, links: &mut [Link]) -> Stage {
    let mut stage = Stage {
        name: text(element, "name").into_owned(),
        kind: element.attribute("stageType").to_owned(),
        properties: values(element, |_| true),
        ..Stage::default()
    };
    if element.attribute("stageTypeClassName") == "ContainerStage" || !element.attribute("containerName").is_empty() {
        stage.kind = Stage::CONTAINER.to_owned();
        for argument in std::mem::take(&mut stage.properties).iter() {
            let mut details = Properties::default();
            details.add("value", &argument.value);
            stage.properties.add_with("argument", &argument.name, details);
        }
        stage.properties.add("container", &text(element, "containerName"));
    }
    add_metadata(element, &mut stage.properties);

    let pins = |kind, order, link| {
        let mut pins: Vec<_> = element.named(kind).collect();
        sort_by_order(&mut pins, element.attribute(order), |pin| pin.attribute("internalID"));
        pins.into_iter().filter_map(move |pin| Some((pin, *ids.get(pin.attribute(link))?)))
    };
    for (pin, id) in pins("has_InputPin", "inputPins", "isTargetOf_Link") {
        for name in ["lookupFail", "conditionNotMet", "condition"] {
            links[id].receiving.add(name, &text(pin, name));
        }
        add_metadata(pin, &mut links[id].receiving);
        stage.inputs.push(id);
    }
    for (pin, id) in pins("has_OutputPin", "outputPins", "isSourceOf_Link") {
        add_metadata(pin, &mut links[id].sending);
        stage.outputs.push(id);
    }

    for element in element.named("contains_FlowVariable") {
        let Column { name, ty, derivation, .. } = column(element);
        let variable = Variable { name, ty, derivation, initial: filled(&text(element, "defaultValue")) };
        match element.attribute("group") {
            "2" => stage.loop_condition = variable.derivation,
            "1" => stage.loop_variables.push(variable),
            _ => stage.stage_variables.push(variable),
        }
    }
    stage
}

fn link(element: &Element) -> Link {
    let mut link = Link {
        name: text(element, "name").into_owned(),
        role: Role::parse(element.attribute("linkType")),
        columns: element.named("contains_FlowVariable").map(column).collect(),
        sending: values(element, |usage| usage != "In"),
        receiving: values(element, |usage| usage != "Out"),
    };
    if link.sending.flag("ErrorPin") {
        link.role = Role::Reject;
    }
    for constraint in element.named("has_FilterConstraint") {
        let expression = text(constraint, "filterExpression");
        match constraint.attribute("usage") {
            "In" => link.receiving.add("Condition", &expression),
            _ => link.sending.add("Constraint", &expression),
        }
    }
    link.columns.extend(packed_columns(element));
    link
}

/// Packed columns and elements interleave, and only a pin's `Schema` says how.
fn order_mixed_columns(link: &mut Link) {
    let schema = link.sending.get("Schema").or(link.receiving.get("Schema")).unwrap_or_default();
    let places: HashMap<_, _> =
        schema.lines().filter_map(|line| line.trim().split([':', '[']).next()).zip(0..).collect();
    if link.columns.iter().all(|column| places.contains_key(column.name.as_str())) {
        return link.columns.sort_by_key(|column| places.get(column.name.as_str()));
    }
    drop(places);
    link.sending.add("unordered", "1");
}

fn column(element: &Element) -> Column {
    let expression = |kind| element.named(kind).find_map(|derivation| filled(&text(derivation, "expression")));
    let sql_type = SqlType {
        name: Some(element.attribute("oDBCType")).filter(|name| !name.is_empty()).unwrap_or("Char"),
        length: element.attribute("maximumLength"),
        scale: element.attribute("fractionDigits"),
        unsigned: element.attribute("isSigned") == "false",
        microseconds: element.attribute("extendedType") == "Microseconds",
    };
    let is_nested = is_nested(element.attribute("levelNumber"), element.attribute("occurs"));
    Column {
        name: text(element, "name").into_owned(),
        ty: sql_type.resolve().filter(|_| !is_nested),
        nullable: element.attribute("isNullable") != "false",
        derivation: expression("hasValue_Derivation").or_else(|| source_column(&text(element, "sourceColumnID"))),
        key_expression: expression("hasLookup_Derivation"),
        format: text(element, "aPTFieldProperties").into_owned(),
    }
}

/// The first of a list such as `;link.column;`.
fn source_column(list: &str) -> Option<String> {
    list.split(';').find_map(filled)
}

/// The columns that a link keeps in three parallel lists, and not in elements.
fn packed_columns(link: &Element) -> Vec<Column> {
    let list = |attribute| link.attribute(attribute).split_terminator('\u{1d}').skip(1);
    let mut sources = list("dSFlowVarSourceColumnIDs");
    (list("dSFlowVarNames").zip(list("dSFlowVarProps")))
        .map(|(name, settings)| {
            let get = |key: &str| {
                let mut settings = settings.split('\u{1e}');
                settings.find_map(|setting| setting.strip_prefix(key)?.strip_prefix('=')).unwrap_or_default()
            };
            let text = |key| filled(&unescape(get(key), Escapes::All));
            let sql_type = SqlType {
                name: Some(get("o")).filter(|name| !name.is_empty()).unwrap_or("Char"),
                length: get("x"),
                scale: get("f"),
                unsigned: get("s") == "false",
                microseconds: false,
            };
            let source = sources.next().and_then(source_column);
            Column {
                name: name.to_owned(),
                ty: sql_type.resolve().filter(|_| !is_nested(get("l"), "")),
                nullable: get("i") != "false",
                derivation: text(">e").or(source),
                key_expression: text("<e"),
                format: text("E").unwrap_or_default(),
            }
        })
        .collect()
}
