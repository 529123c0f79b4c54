//! What an engine such as Spark has to do so that a job can run on each partition of its input.

use std::sync::Arc;

use arrow_array::{BinaryArray, RecordBatch, RecordBatchIterator};
use arrow_schema::SchemaRef;

use super::bind::Endpoint;
use super::{Error, Input, Job, Run, execute, layouts};
use crate::check::graph::{LinkId, Role};
use crate::check::{Diagnostic, same_name, suggestion};
use crate::flow::Failure;
use crate::formats::arrow::{self, BatchMaker};
use crate::formats::table::datum::DatumReader;
use crate::formats::table::sink::Written;
use crate::formats::table::source::Found;
use crate::options::Options;
use crate::partition::Cut;
use crate::report::Report;
use crate::rows::Slot;
use crate::value::{Column, SortKey, Type};

/// How the caller wants rows to fall into partitions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PartitionBy {
    /// By the script's own keys. A job whose result would depend on the partitions is refused.
    Script,
    /// By these columns of the input, or as they are if there are none. Each partition has its own variables and counters.
    /// A job is refused if this would split its groups.
    Columns(Vec<String>),
    /// There is one partition, in which any job can run.
    Nothing,
}

/// The caller hashes the rows of [`source`](Self::source) on [`keys`](Self::keys), sorts each partition by
/// [`order`](Self::order) and then by input position, and runs the job on each, with all the rows of every other source.
#[derive(Debug)]
#[non_exhaustive]
pub struct Partitioning {
    /// The source that is in partitions.
    pub source: String,
    /// With none, rows stay in the partitions that they are in.
    pub keys: Vec<SortKey>,
    /// The source's `sorted by`, or else the keys.
    pub order: Vec<SortKey>,
    /// Whether those columns already compare as the script's do. If not, use [`encode`](Self::encode).
    pub keys_are_plain: bool,
    /// The source's columns that the job looks at. Any other may be all NULL.
    pub columns: Vec<usize>,
    /// Whether rows' lines may reach an output, so that [`Input::numbered_batches`] needs the true ones.
    pub needs_lines: bool,
    /// The job's outputs.
    pub outputs: Vec<PartitionedLink>,
    readers: Vec<DatumReader>,
}

/// One output of a job that runs by partition.
#[derive(Debug)]
#[non_exhaustive]
pub struct PartitionedLink {
    /// As the script spells it.
    pub name: String,
    /// That of its batches.
    pub schema: SchemaRef,
    /// Whether every partition gives all its rows, so that only one's are to be kept.
    pub repeated: bool,
}

impl Job {
    /// Finds how the job can run by partition, or refuses with the stage or the variable that keeps it from doing so.
    ///
    /// `distributed` has the name and schema of each source whose rows are in partitions. All but one must be references
    /// of a `lookup`. `run` gives the parameters and the other sources, of which only the columns are read.
    pub fn partitioning(
        &self,
        mut run: Run,
        distributed: &[(String, SchemaRef)],
        by: &PartitionBy,
    ) -> Result<Partitioning, Error> {
        for (link, schema) in distributed {
            run = run.input(link, Input::batches(RecordBatchIterator::new([], schema.clone())));
        }
        run = self.outputs().fold(run, |run, link| run.output(link, super::Output::batches(|_| Ok(()))));
        let (graph, sources, targets) = execute::survey(self, &run)?;
        let locate = |(name, schema): &(String, SchemaRef)| {
            let source = sources.iter().find(|source| same_name(&source.name, name))?;
            let node = graph.nodes.iter().find(|node| node.inputs.is_empty() && node.name == source.name)?;
            Some((node.outputs[0], source, schema.clone()))
        };
        let distributed: Vec<_> = distributed.iter().filter_map(locate).collect();
        let links: Vec<LinkId> = distributed.iter().map(|(link, ..)| *link).collect();
        let refusal = |error: Box<Diagnostic>| Error::Script(Report::new(&self.modules, vec![*error]));

        let cuts = || links.iter().map(|&link| Cut::new(&graph, link, &links));
        let chosen = cuts().position(|cut| cut.is_ok()).unwrap_or(0);
        let Some((link, source, schema)) = distributed.get(chosen) else {
            return Err(Error::Usage("no input is in partitions".to_owned()));
        };
        let columns = graph.links[*link].schema.columns();
        let cut = cuts().nth(chosen).filter(|_| *by != PartitionBy::Nothing).transpose().map_err(refusal)?;
        let mut keys = match (&cut, by) {
            (Some(cut), PartitionBy::Columns(names)) => {
                let chosen = names.iter().map(|name| find_column(name, &columns[..schema.fields().len()], source));
                cut.vet_keys(&chosen.collect::<Result<Vec<_>, _>>()?).map_err(refusal)?
            }
            (Some(cut), _) => cut.derive_keys().map_err(refusal)?,
            (None, _) => Vec::new(),
        };
        // `file_column` comes after the data's own, and is the same in every row.
        let in_data = |key: &SortKey| key.column < schema.fields().len();
        let claimed = &graph.links[*link].schema.order;
        let order: Vec<SortKey> =
            if claimed.is_empty() { &keys } else { claimed }.iter().copied().filter(in_data).collect();
        if !keys.is_empty() && !keys.iter().any(in_data) {
            return Err(Error::Usage(format!("`{}` has no files to be partitioned by", source.name)));
        }
        keys.retain(in_data);

        let read = read_columns(source, columns, &arrow::columns(schema))?;
        let layout = &layouts::plan(&graph, &[], &targets, Vec::new()).links[*link];
        let is_needed = |&column: &usize| read[column].is_checked || layout.position(&Slot::Value(column)).is_some();
        let output = |target: &Endpoint| PartitionedLink {
            name: target.name.clone(),
            schema: BatchMaker::new(Written::all(&target.as_target(), &vec![0; target.as_target().columns.len()]))
                .schema(),
            repeated: cut.as_ref().is_some_and(|cut| cut.repeats(target.link)),
        };
        Ok(Partitioning {
            source: source.name.clone(),
            keys_are_plain: keys.iter().chain(&order).all(|key| read[key.column].is_plain && !key.nocase),
            keys,
            order,
            columns: (0..read.len()).filter(is_needed).collect(),
            needs_lines: graph.links.iter().any(|link| link.role == Role::Rejects),
            outputs: targets.iter().map(output).collect(),
            readers: read.into_iter().map(|column| column.reader).collect(),
        })
    }
}

impl Partitioning {
    /// For each row of a batch of the source, bytes that are equal when its keys are, and bytes that sort in the order.
    ///
    /// # Panics
    /// If the batch has fewer columns than the source.
    pub fn encode(&self, batch: &RecordBatch) -> [Arc<BinaryArray>; 2] {
        [&self.keys, &self.order].map(|keys| {
            let keys: Vec<_> = keys.iter().map(|key| (*key, &self.readers[key.column])).collect();
            Arc::new(arrow::encode_keys(batch, &keys))
        })
    }
}

fn find_column(name: &str, columns: &[Column], source: &Endpoint) -> Result<usize, Error> {
    let names = || columns.iter().map(|column| column.name.as_str());
    names().position(|known| same_name(known, name)).ok_or_else(|| {
        let hint = suggestion(name, "it has", names()).map(|hint| format!("; {hint}")).unwrap_or_default();
        Error::Usage(format!("`{}` has no column `{name}` to partition by{hint}", source.name))
    })
}

/// How a source reads one column of its data.
struct ReadColumn {
    reader: DatumReader,
    /// Whether reading keeps which values are equal, and their order.
    is_plain: bool,
    /// Whether it may refuse a row, or show in one that is refused.
    is_checked: bool,
}

fn read_columns(source: &Endpoint, columns: &[Column], found: &[Found]) -> Result<Vec<ReadColumn>, Failure> {
    let (spec, no_options) = (source.as_source(&[]), Options::default());
    let read = |(column, found): (&Column, &Found)| {
        let own = spec.declared.into_iter().flatten().find(|(declared, _)| declared.name == column.name);
        let options = own.map_or(&no_options, |(_, options)| options);
        let reader = DatumReader::new(column, found.ty, options, spec.options)?;
        let has_null_text = options.text("null").or(spec.options.text("null")).is_some();
        let is_plain = match (found.ty, column.ty) {
            (Type::VarChar(_), Type::VarChar(_)) | (Type::Date, Type::Date) => true,
            (from, to) => from.scale().is_some() && to.scale().is_some(),
        };
        let is_checked = spec.options.text("reject").is_some() || (own.is_some() && found.is_checked_by(&reader));
        Ok(ReadColumn { reader, is_plain: is_plain && !has_null_text, is_checked })
    };
    columns.iter().zip(found).map(read).collect()
}
