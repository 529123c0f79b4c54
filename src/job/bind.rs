//! Settles what a script leaves to the run: parameters, options, and where each source and output is.

use std::path::{Path, PathBuf};

use super::ends::{Create, End, Open as OpenInput, Supplied};
use super::{Error, Job, Run};
use crate::check::graph::{self, LinkId, NodeKind, Role, Settings};
use crate::check::typed::Expr;
use crate::check::{Diagnostic, Graph, Open, list, literal_options, same_name, suggestion};
use crate::compile::{self, Bindings};
use crate::flow::Failure;
use crate::formats::{self, Location, SourceSpec, TargetSpec};
use crate::options::Options;
use crate::report::Report;
use crate::value::{Column, Conversion, Type, Value};

/// A source or an output of one run.
pub struct Endpoint {
    pub link: LinkId,
    pub name: String,
    /// Where the script mentions it.
    pub script: std::ops::Range<usize>,
    location: String,
    base: PathBuf,
    options: Options,
    /// A source's column block, or all the columns of an output.
    columns: Option<Vec<(Column, Options)>>,
    /// What the program gave in place of a location.
    pub reader: Option<Supplied<OpenInput>>,
    pub writer: Option<Supplied<Create>>,
}

pub struct Binder<'a> {
    job: &'a Job,
    run: &'a Run,
    pub bindings: Bindings,
    /// The parameters by name, for a query to bind.
    pub parameters: Vec<(String, Value)>,
}

impl Endpoint {
    pub fn location(&self) -> Location<'_> {
        Location { text: &self.location, base: &self.base }
    }

    pub fn as_source<'a>(&'a self, parameters: &'a [(String, Value)]) -> SourceSpec<'a> {
        SourceSpec {
            link: &self.name,
            location: self.location(),
            options: &self.options,
            declared: self.columns.as_deref(),
            parameters,
        }
    }

    pub fn takes_spelled(&self) -> bool {
        !self.writer.as_ref().is_some_and(Supplied::takes_values) && self.as_target().takes_spelled()
    }

    pub fn as_target(&self) -> TargetSpec<'_> {
        TargetSpec {
            link: &self.name,
            location: self.location(),
            options: &self.options,
            columns: self.columns.as_deref().unwrap_or_default(),
        }
    }
}

impl<'a> Binder<'a> {
    pub fn new(job: &'a Job, run: &'a Run) -> Result<Self, Error> {
        let params = &job.graph.params;
        vet_names(
            "parameter",
            run.params.iter().map(|(name, _)| name),
            params.iter().map(|param| param.name.as_str()),
        )?;
        let given = |param: &graph::Param| {
            run.params.iter().find(|(name, _)| same_name(name, &param.name)).map(|(_, text)| text)
        };
        let missing: Vec<&str> = params
            .iter()
            .filter(|param| param.default.is_none() && given(param).is_none())
            .map(|param| param.name.as_str())
            .collect();
        if let Some(first) = missing.first() {
            return Err(Error::Usage(format!(
                "no value for {}: give one with -p {first}=VALUE, or a default in the script",
                list(missing.iter().copied())
            )));
        }

        let bindings =
            Bindings { params: Vec::new(), job_name: job.name.clone(), facts: run.facts(&job.modules.custom)? };
        let mut binder = Self { job, run, bindings, parameters: Vec::new() };
        for param in params {
            let value = match (given(param), &param.default) {
                (None, Some(default)) => binder.evaluate(default)?,
                (text, _) => parameter_value(param, text.map_or("", String::as_str))?,
            };
            binder.parameters.push((param.name.clone(), value.clone()));
            binder.bindings.params.push(value);
        }
        Ok(binder)
    }

    fn evaluate(&self, expr: &Expr) -> Result<Value, Error> {
        compile::evaluate(expr, &self.bindings).map_err(|bad| Error::in_script(&self.job.modules, bad))
    }

    pub fn options(&self, settings: &Settings) -> Result<Options, Error> {
        compile::evaluate_settings(settings, &self.bindings).map_err(|bad| Error::in_script(&self.job.modules, bad))
    }

    /// Refuses file options that are wrong, now that parameters have their values.
    pub fn vet_options(&self, graph: &Graph) -> Result<(), Error> {
        let errors = vet_options(graph, |settings| self.options(settings).ok());
        if errors.is_empty() { Ok(()) } else { Err(Error::Script(Report::new(&self.job.modules, errors))) }
    }

    /// A path in the script starts at the script's folder, and one given to the run at the working folder.
    fn place(&self, given: Option<&str>, written: Option<&Expr>) -> Result<Option<(String, PathBuf)>, Error> {
        Ok(match (given, written) {
            (Some(given), _) => Some((given.to_owned(), PathBuf::new())),
            (None, Some(written)) => Some((self.evaluate(written)?.text().to_owned(), self.job.folder.clone())),
            (None, None) => None,
        })
    }

    pub fn sources(&self) -> Result<Vec<Endpoint>, Error> {
        let sources: Vec<_> = sources(&self.job.graph).collect();
        let names = || sources.iter().map(|(node, _)| node.name.as_str());
        let mut inputs = Vec::new();
        for (link, input) in &self.run.inputs {
            let only = || match sources.as_slice() {
                [(only, _)] => Ok(&only.name),
                [] => Err(Error::Usage("an input was given, but the job has no source".to_owned())),
                _ => {
                    Err(Error::Usage(format!("the job has the sources {}: say which with -i LINK=PATH", list(names()))))
                }
            };
            inputs.push((link.as_ref().map_or_else(only, Ok)?, input));
        }
        vet_names("source", inputs.iter().map(|(name, _)| *name), names())?;

        let mut endpoints = Vec::new();
        for (node, source) in &sources {
            let given = inputs.iter().find(|(name, _)| same_name(name, &node.name)).map(|(_, input)| &input.0);
            let Some((location, base)) = self.place(given.map(End::location).transpose()?, source.path.as_ref())?
            else {
                return Err(Error::Usage(format!(
                    "the source `{0}` has no file: give one with -i {0}=PATH, or with `from` in the script",
                    node.name
                )));
            };
            let column = |(column, settings): &(Column, Settings)| Ok((column.clone(), self.options(settings)?));
            let columns = source
                .declared
                .as_ref()
                .map(|declared| declared.iter().map(column).collect::<Result<_, Error>>())
                .transpose()?;
            let options = self.options(&source.settings)?;
            endpoints.push(Endpoint {
                link: node.outputs[0],
                name: node.name.clone(),
                script: node.span.range(),
                location,
                base,
                options,
                columns,
                reader: given.and_then(End::program),
                writer: None,
            });
        }
        let piped: Vec<&str> = endpoints
            .iter()
            .filter(|source| source.location().is_standard_stream())
            .map(|source| source.name.as_str())
            .collect();
        if piped.len() > 1 {
            return Err(Error::Usage(format!("{} cannot all read standard input", list(piped))));
        }
        Ok(endpoints)
    }

    /// The outputs of `graph`, and any other link that the run asks for.
    pub fn targets(&self, graph: &Graph) -> Result<Vec<Endpoint>, Error> {
        if self.run.inspector.as_ref().is_some_and(|inspector| !inspector.wants_outputs()) {
            return Ok(Vec::new());
        }
        let named = graph.links.iter().filter(|link| link.role != Role::Internal).map(|link| link.name.as_str());
        vet_names("link", self.run.outputs.iter().map(|(name, _)| name), named)?;
        let mut links = graph.outputs();
        let asked_for: Vec<LinkId> = self
            .run
            .outputs
            .iter()
            .filter_map(|(name, _)| graph.link_named(name))
            .filter(|link| !links.contains(link))
            .collect();
        links.extend(asked_for);

        let (mut endpoints, mut unplaced) = (Vec::new(), Vec::new());
        for id in links {
            let (link, target) = (&graph.links[id], graph.targets.iter().find(|target| target.link == id));
            let given =
                self.run.outputs.iter().find(|(name, _)| same_name(name, &link.name)).map(|(_, output)| &output.0);
            let place = match (given, &self.run.out_dir) {
                (None, Some(folder)) => Some((file_name(&link.name)?, folder.clone())),
                _ => {
                    self.place(given.map(End::location).transpose()?, target.and_then(|target| target.path.as_ref()))?
                }
            };
            if place.is_none() {
                unplaced.push(link);
            }
            let (location, base) = place.unwrap_or_else(|| ("-".to_owned(), PathBuf::new()));
            let columns = target_columns(graph, id, |settings| self.options(settings))?;
            let mut options = target.map(|target| self.options(&target.settings)).transpose()?.unwrap_or_default();
            if given.is_none() && self.run.out_dir.is_some() {
                // The script's mode is about its own table, not about the file that stands in for it.
                options.set("mode", "replace".into());
            }
            let script = target.map_or(link.span, |target| target.span).range();
            endpoints.push(Endpoint {
                link: id,
                name: link.name.clone(),
                script,
                location,
                base,
                options,
                columns: Some(columns),
                reader: None,
                writer: given.and_then(End::program),
            });
        }
        match unplaced.as_slice() {
            [] => Ok(endpoints),
            [only] if only.role != Role::Rejects => Ok(endpoints),
            [.., last] => Err(Error::Usage(format!(
                "{} {} nowhere to go: use --out-dir DIR, -o {}=PATH, or a `target` in the script; one output that is not a reject link may be left for standard output",
                list(unplaced.iter().map(|link| link.name.as_str())),
                if unplaced.len() == 1 { "has" } else { "have" },
                last.name,
            ))),
        }
    }
}

pub fn sources(graph: &Graph) -> impl Iterator<Item = (&graph::Node, &graph::Source)> {
    graph
        .nodes
        .iter()
        .filter_map(|node| if let NodeKind::Source(source) = &node.kind { Some((node, source)) } else { None })
}

/// Refuses a name that is unknown or given twice.
fn vet_names<'n>(
    what: &str,
    given: impl Iterator<Item = &'n String>,
    known: impl Iterator<Item = &'n str> + Clone,
) -> Result<(), Error> {
    let given: Vec<&String> = given.collect();
    for (index, name) in given.iter().enumerate() {
        if !known.clone().any(|known| same_name(known, name)) {
            let hint = suggestion(name, "it has", known).map(|hint| format!("; {hint}")).unwrap_or_default();
            return Err(Error::Usage(format!("the job has no {what} `{}`{hint}", formats::redact(name))));
        }
        if given[..index].iter().any(|earlier| same_name(earlier, name)) {
            return Err(Error::Usage(format!("the {what} `{name}` is given twice")));
        }
    }
    Ok(())
}

/// Unlike an assignment it does not round: whoever typed more decimals meant them.
fn parameter_value(param: &graph::Param, text: &str) -> Result<Value, Error> {
    let exact = Conversion::new(Type::TEXT, param.ty).map(|conversion| conversion.rounding(None));
    let value = exact.map_or_else(|| Value::from(text).convert(param.ty), |exact| Value::from(text).converted(exact));
    value.map_err(|fault| {
        Error::Usage(format!("the parameter `{}` is {}, and {}", param.name, param.ty, fault.message()))
    })
}

fn file_name(link: &str) -> Result<String, Error> {
    let name = format!("{link}.csv");
    if Path::new(&name).file_name().is_some_and(|whole| whole == name.as_str()) && !link.contains([':', '\\']) {
        return Ok(name);
    }
    Err(Error::Usage(format!(
        "the link `{link}` cannot name a file in the output folder: rename it, or place it with -o"
    )))
}

/// What the formats have against the options that the script spells out.
pub fn vet_literal_options(graph: &Graph) -> Vec<Diagnostic> {
    // An option that is missing for now may be the one that makes the others right.
    vet_options(graph, |settings| {
        settings.iter().all(|(_, value)| value.literal().is_some()).then(|| literal_options(settings))
    })
}

/// A source or target is passed over if `values` cannot give all its options.
fn vet_options(graph: &Graph, values: impl Fn(&Settings) -> Option<Options>) -> Vec<Diagnostic> {
    let sources = sources(graph).filter_map(|(node, source)| {
        let columns =
            source.declared.iter().flatten().map(|(column, settings)| Some((column.clone(), values(settings)?)));
        Some((node.span, formats::vet_source(&values(&source.settings)?, &columns.collect::<Option<Vec<_>>>()?).err()?))
    });
    let targets = graph.targets.iter().filter_map(|target| {
        let schema = &graph.links[target.link].schema;
        let known = schema.open == Open::Closed && schema.columns().iter().all(|column| column.ty != Type::Null);
        let columns = if known {
            target_columns(graph, target.link, |settings| values(settings).ok_or(())).ok()?
        } else {
            Vec::new()
        };
        Some((target.span, formats::vet_target(&values(&target.settings)?, &columns).err()?))
    });
    let error = |(span, failure): (_, Failure)| {
        let message = failure.columns.map(|columns| format!("{columns}: ")).unwrap_or_default() + &failure.message;
        Diagnostic { help: failure.help, ..Diagnostic::error(span, message) }
    };
    sources.chain(targets).map(error).collect()
}

/// Every column of a link, with the options that its target gives it.
fn target_columns<E>(
    graph: &Graph,
    link: LinkId,
    options: impl Fn(&Settings) -> Result<Options, E>,
) -> Result<Vec<(Column, Options)>, E> {
    let mut columns: Vec<_> =
        graph.links[link].schema.stored_columns().into_iter().map(|column| (column, Options::default())).collect();
    for (column, settings) in
        graph.targets.iter().filter(|target| target.link == link).flat_map(|target| &target.columns)
    {
        columns[*column].1 = options(settings)?;
    }
    Ok(columns)
}
