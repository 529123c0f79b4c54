//! Reads a Cloud Pak for Data document: a flow, a subflow or a parameter set.

use std::borrow::Cow;

use hashbrown::HashMap;
use serde_json::Value;

use super::flow_properties::{items, properties, scalar};
use super::sql_type::{SqlType, is_nested, parameter_type};
use super::{ReadError, sort_by_order};
use crate::import::model::{
    Column, Design, Export, Link, LinkId, Parameter, ParameterSet, Role, Stage, Variable, filled,
};
use crate::import::properties::Properties;
use crate::value::Type;

pub fn read(document: &Value, name: &str, export: &mut Export) -> Result<(), ReadError> {
    if let Some(set) = document.get("parameter_set") {
        let members = items(&set["parameters"]).map(parameter).collect();
        export.parameter_sets.push(ParameterSet { name: set_name(set), members });
        return Ok(());
    }
    // The service's own interface wraps a flow in its metadata.
    let flow = document.get("attachments").filter(|flow| flow.is_object()).unwrap_or(document);
    let flow = &*with_plain_set_names(flow);
    let pipelines = flow["pipelines"].as_array().filter(|list| !list.is_empty()).ok_or(ReadError::NotAnExport)?;
    let primary = pipelines.iter().position(|pipeline| pipeline["id"] == flow["primary_pipeline"]).unwrap_or(0);
    let schemas = items(&flow["schemas"]).map(|schema| (text(schema, "id"), schema)).collect();
    for (index, pipeline) in pipelines.iter().enumerate() {
        let is_subflow = flow["doc_type"] == "subpipeline" || items(&pipeline["nodes"]).any(is_edge);
        if index != primary {
            export.containers.push(design(pipeline, &schemas));
        } else if !matches!(text(pipeline, "runtime_ref"), "" | "pxOsh") {
            export.skip(name, "a pipeline that is not a DataStage flow");
        } else {
            let mut design = Design { name: name.to_owned(), ..design(pipeline, &schemas) };
            describe_job(flow, &mut design);
            if is_subflow { export.add_container(design) } else { export.jobs.push(design) }
        }
    }
    Ok(())
}

fn text<'a>(object: &'a Value, member: &str) -> &'a str {
    object[member].as_str().unwrap_or_default()
}

/// Cloud Pak allows spaces and the like in the name of a parameter set, and `#Set.Name#` does not.
fn set_name(set: &Value) -> String {
    text(set, "name").replace(|character: char| !character.is_alphanumeric() && character != '$', "_")
}

fn with_plain_set_names(flow: &Value) -> Cow<'_, Value> {
    let mut plain = Cow::Borrowed(flow);
    for set in items(&flow["external_paramsets"]).filter(|set| set_name(set) != text(set, "name")) {
        let (old, new) = (format!("{}.", text(set, "name")), format!("{}.", set_name(set)));
        let mut waiting = vec![&mut plain.to_mut()["pipelines"]];
        while let Some(value) = waiting.pop() {
            match value {
                Value::String(text) => *text = text.replace(&old, &new),
                Value::Array(items) => waiting.extend(items),
                Value::Object(members) => waiting.extend(members.values_mut()),
                _ => {}
            }
        }
    }
    plain
}

fn parameter(parameter: &Value) -> Parameter {
    let kind = text(parameter, "type");
    Parameter::new(text(parameter, "name"), parameter_type(kind), &scalar(&parameter["value"]), kind == "encrypted")
}

fn describe_job(flow: &Value, design: &mut Design) {
    let settings = &flow["app_data"]["datastage"];
    design.parameters = items(&flow["parameters"]["local_parameters"]).map(parameter).collect();
    design.parameter_sets = items(&flow["external_paramsets"]).map(set_name).collect();
    design.subroutines = items(&settings["subroutines"]["function_calls"])
        .filter_map(|call| filled(text(call, "function_name")))
        .collect();
    for (member, name) in [
        ("date_format", "PXDateFormat="),
        ("time_format", "PXTimeFormat="),
        ("timestamp_format", "PXTimeStampFormat="),
        ("decimal_separator", "PXDecimalSeparator="),
    ] {
        design.properties.add(name, text(settings, member));
    }
}

/// Whether a node is where rows enter or leave a subflow.
fn is_edge(node: &Value) -> bool {
    node["type"] == "binding" && text(node, "op").is_empty()
}

fn ports<'a>(node: &'a Value, side: &str) -> Vec<&'a Value> {
    let mut ports: Vec<_> = items(&node[side]).collect();
    let order = text(&node["app_data"]["datastage"], &format!("{side}_order"));
    sort_by_order(&mut ports, order, |port| text(port, "id"));
    ports
}

fn design(pipeline: &Value, schemas: &HashMap<&str, &Value>) -> Design {
    let mut design = Design {
        id: text(pipeline, "id").to_owned(),
        description: text(pipeline, "description").to_owned(),
        ..Design::default()
    };
    design.properties.add("NLSMapName", text(&pipeline["app_data"]["datastage"], "nls_map_name"));
    let columns = |port: &Value| {
        let fields = schemas.get(text(port, "schema_ref")).into_iter().flat_map(|schema| items(&schema["fields"]));
        fields.map(column).collect::<Vec<_>>()
    };

    // Only the receiving side knows of a link, so inputs come first.
    let mut from_port: HashMap<(&str, &str), Vec<LinkId>> = HashMap::new();
    let mut inputs = Vec::new();
    for node in items(&pipeline["nodes"]) {
        let first = design.links.len();
        for port in ports(node, "inputs") {
            for link in items(&port["links"]) {
                let sender = (text(link, "node_id_ref"), text(link, "port_id_ref"));
                from_port.entry(sender).or_default().push(design.links.len());
                let mut receiving = port_properties(node, port);
                receiving.add("inner", text(&link["app_data"]["datastage"], "partner_link_in"));
                let mut columns = columns(port);
                for (column, expression) in derivations(port, "lookupDerivation", &mut columns) {
                    column.key_expression = expression;
                }
                let (name, role) = (text(link, "link_name").to_owned(), Role::parse(text(link, "type_attr")));
                design.links.push(Link { name, role, columns, receiving, sending: Properties::default() });
            }
        }
        inputs.push(first..design.links.len());
    }

    for (node, inputs) in items(&pipeline["nodes"]).zip(inputs) {
        let mut outputs = Vec::new();
        for port in ports(node, "outputs") {
            let sender = [text(port, "id"), ""].iter().find_map(|port| from_port.remove(&(text(node, "id"), *port)));
            for id in sender.into_iter().flatten() {
                describe_output(node, port, &mut design.links[id], columns(port));
                outputs.push(id);
            }
        }
        if !is_edge(node) {
            design.stages.push(Stage { inputs: inputs.collect(), outputs, ..stage(node) });
        }
    }
    design
}

fn port_properties(node: &Value, port: &Value) -> Properties {
    let mut properties = properties(&port["parameters"]);
    properties.add("inner", text(port, "subflow_node_ref"));
    if is_edge(node) {
        properties.add("edge", text(node, "id"));
    }
    properties
}

fn describe_output(node: &Value, port: &Value, link: &mut Link, columns: Vec<Column>) {
    link.sending = port_properties(node, port);
    if link.sending.flag("is_reject_output") || port["app_data"]["datastage"]["is_reject_output"] == true {
        link.role = Role::Reject;
    }
    if link.columns.is_empty() {
        link.columns = columns;
    }
    for (column, expression) in derivations(port, "valueDerivation", &mut link.columns) {
        column.derivation = expression.or(column.derivation.take());
    }
}

/// The columns that a port's list gives an expression for.
fn derivations<'a>(
    port: &'a Value,
    list: &str,
    columns: &'a mut [Column],
) -> impl Iterator<Item = (&'a mut Column, Option<String>)> + use<'a> {
    let given: HashMap<_, _> = items(&port["parameters"][list])
        .map(|item| (text(item, "columnName"), text(item, "parsedExpression")))
        .collect();
    columns.iter_mut().filter_map(move |column| {
        let expression = filled(given.get(column.name.as_str())?);
        Some((column, expression))
    })
}

fn stage(node: &Value) -> Stage {
    let parameters = &node["parameters"];
    let mut stage = Stage {
        name: text(&node["app_data"]["ui_data"], "label").to_owned(),
        kind: text(node, "op").to_owned(),
        properties: properties(parameters),
        stage_variables: items(&parameters["StageVariables"]).map(variable).collect(),
        loop_variables: items(&parameters["LoopVariables"]).map(variable).collect(),
        loop_condition: loop_condition(parameters),
        ..Stage::default()
    };
    if items(&parameters["Triggers"]).next().is_some() {
        stage.properties.add("trigger", "a routine");
    }
    if let Some(connection) = node.get("connection") {
        stage.properties.add("connector", "1");
        for property in properties(&connection["properties"]).iter() {
            stage.properties.add(property.name.trim_start_matches('_'), &property.value);
        }
    }
    if node["type"] == "super_node" {
        stage.kind = Stage::CONTAINER.to_owned();
        stage.properties.add("container", text(&node["subflow_ref"], "name"));
        stage.properties.add("container", text(&node["subflow_ref"], "pipeline_id_ref"));
        for (name, value) in parameters["external_parameters"].as_object().into_iter().flatten() {
            let mut details = Properties::default();
            details.add("value", &scalar(value));
            stage.properties.add_with("argument", name, details);
        }
    }
    stage
}

/// The condition is text, or is written like a variable or a list of one.
fn loop_condition(parameters: &Value) -> Option<String> {
    let is_condition = |name: &str| name.to_ascii_lowercase().replace('_', "").contains("loopcondition");
    parameters.as_object()?.iter().filter(|(name, _)| is_condition(name)).find_map(|(_, value)| {
        let value = value.get(0).unwrap_or(value);
        value.as_str().map_or_else(|| variable(value).derivation, filled)
    })
}

fn variable(variable: &Value) -> Variable {
    let (length, scale) = (scalar(&variable["Precision"]), scalar(&variable["Scale"]));
    let extended = scalar(&variable["Extended"]);
    let is_extended = matches!(&*extended, "1" | "true");
    let name = &scalar(&variable["SqlType"]);
    Variable {
        name: text(variable, "Name").to_owned(),
        ty: SqlType { name, length: &length, scale: &scale, unsigned: is_extended, microseconds: is_extended }
            .resolve(),
        initial: filled(&scalar(&variable["InitialValue"])),
        derivation: filled(text(variable, "Derivation")).or_else(|| filled(text(variable, "Expression"))),
    }
}

fn column(field: &Value) -> Column {
    let (metadata, extra) = (&field["metadata"], &field["app_data"]);
    let resolve = |length: &str, scale: &Value| {
        let (length, scale) = (&scalar(&metadata[length]), &scalar(scale));
        let unsigned = scalar(&metadata["is_signed"]) == "false";
        SqlType { name: text(extra, "odbc_type"), length, scale, unsigned, microseconds: false }.resolve()
    };
    let has_precision = !matches!(&*scalar(&metadata["decimal_precision"]), "" | "0");
    let ty = match resolve("max_length", &extra["time_scale"]) {
        Some(Type::Decimal(_)) => {
            resolve(if has_precision { "decimal_precision" } else { "max_length" }, &metadata["decimal_scale"])
        }
        other => other,
    };
    let is_nested = is_nested(&scalar(&metadata["item_index"]), &scalar(&extra["dimension_min_size"]));
    Column {
        name: text(field, "name").to_owned(),
        ty: ty.filter(|_| !is_nested),
        nullable: scalar(&field["nullable"]) != "false",
        derivation: text(metadata, "source_field_id").split(';').find_map(filled),
        key_expression: None,
        format: text(extra, "apt_field_properties").to_owned(),
    }
}
