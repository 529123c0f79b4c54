//! Whether a job gives the same rows when one source is cut into partitions, and by which columns to cut it.
//!
//! Every partition runs the whole job. It has a share of one source, and all of every other. A stage that gathers rows by
//! key needs those rows in one partition, which holds if the source is hashed on columns that reach the key unchanged.

mod isolation;

use xfm_grammar::Span;

use crate::check::graph::{Group, Grouping, LinkId, Node, NodeKind, Pairing, Role, Transformer};
use crate::check::{Diagnostic, Graph, list, literal_options};
use crate::operations::Rule;
use crate::value::SortKey;

const ONE_PARTITION: &str = "`partitions=1` runs the whole job in one";

type Refusal = Box<Diagnostic>;

/// What a partition has of a link.
#[derive(Clone)]
enum Share {
    /// Some of its rows. For each column, the source's column that it is a copy of.
    Part(Vec<Option<usize>>),
    /// All of it. It may come from a source that is distributed, and so is too large for anything but a lookup.
    Whole { gathered: bool },
}

/// How a job runs when one of its sources is cut.
pub struct Cut<'a> {
    graph: &'a Graph,
    source: LinkId,
    /// By link.
    shares: Vec<Share>,
    /// Each stage that gathers rows, with the source's columns that are among its keys.
    needs: Vec<(&'a Node, Span, Vec<SortKey>)>,
    /// The first transformer whose state may outlive a group, and the cause.
    dependence: Option<(&'a Node, Span)>,
}

impl<'a> Cut<'a> {
    /// `distributed` are the sources that are in partitions, and `source` is the one of them that stays so.
    pub fn new(graph: &'a Graph, source: LinkId, distributed: &[LinkId]) -> Result<Self, Refusal> {
        let shares = vec![Share::Whole { gathered: false }; graph.links.len()];
        let mut cut = Self { graph, source, shares, needs: Vec::new(), dependence: None };
        distributed.iter().for_each(|&link| cut.shares[link] = Share::Whole { gathered: true });
        graph.nodes.iter().try_for_each(|node| cut.pass(node))?;
        let is_gathered = |link: &LinkId| matches!(cut.shares[*link], Share::Whole { gathered: true });
        match graph
            .outputs()
            .into_iter()
            .filter(is_gathered)
            .map(|link| &graph.links[link])
            .find(|it| it.role == Role::Rows)
        {
            None => Ok(cut),
            Some(link) => {
                let message = format!("`{}` comes from a second distributed input", link.name);
                let help = "only the reference of a `lookup` may; run this part as a job of its own";
                Err(Diagnostic::error(link.span, message).help(help).into())
            }
        }
    }

    /// Whether every partition makes all the rows of this link.
    pub fn repeats(&self, link: LinkId) -> bool {
        matches!(self.shares[link], Share::Whole { .. })
    }

    /// The source's columns to hash, as the script's own keys settle them. With none, any partitions will do.
    pub fn derive_keys(&self) -> Result<Vec<SortKey>, Refusal> {
        if let Some((node, cause)) = self.dependence {
            let message = format!("the result of `{}` depends on how rows fall into partitions", node.name);
            let error = Diagnostic::error(cause, message).label("this is not the same in every partitioning");
            let help = format!(
                "give `partition_by` the columns whose rows belong together, or [] to keep the input's partitions; {ONE_PARTITION}"
            );
            return Err(error.help(help).into());
        }
        let Some((_, _, first)) = self.needs.first() else { return Ok(Vec::new()) };
        let mut keys = first.clone();
        for (node, span, own) in &self.needs {
            keys.retain(|key| own.iter().any(|own| own.column == key.column));
            if keys.is_empty() {
                let why = if own.is_empty() {
                    "none of its keys is a column of the input"
                } else {
                    "it shares no key with the stages before it"
                };
                return Err(refusal(node, *span, why, "run the job in two parts"));
            }
        }
        Ok(self.keys(keys.iter().map(|key| key.column)))
    }

    /// The keys for the columns that the caller chose, unless they would split the rows that some stage gathers.
    pub fn vet_keys(&self, columns: &[usize]) -> Result<Vec<SortKey>, Refusal> {
        for (node, span, own) in &self.needs {
            if columns.is_empty() || !columns.iter().all(|column| own.iter().any(|key| key.column == *column)) {
                let names =
                    own.iter().map(|key| self.graph.links[self.source].schema.columns()[key.column].name.as_str());
                let help = match own.is_empty() {
                    true => "none of its keys is a column of the input, so run the job in two parts".to_owned(),
                    false => format!("choose from its keys, {}", list(names)),
                };
                return Err(refusal(node, *span, "`partition_by` would split its groups", &help));
            }
        }
        Ok(self.keys(columns.iter().copied()))
    }

    /// A column that any stage compares without regard to case is hashed so.
    fn keys(&self, columns: impl Iterator<Item = usize>) -> Vec<SortKey> {
        let all = || self.needs.iter().flat_map(|(_, _, keys)| keys);
        let nocase = |column| all().any(|key| key.column == column && key.nocase);
        columns.map(|column| SortKey { nocase: nocase(column), ..SortKey::ascending(column) }).collect()
    }

    fn pass(&mut self, node: &'a Node) -> Result<(), Refusal> {
        let inputs: Vec<Share> = node.inputs.iter().map(|&link| self.shares[link].clone()).collect();
        let is_gathered = |share: &Share| matches!(share, Share::Whole { gathered: true });
        let mut outputs = match (&node.kind, &inputs[..]) {
            (NodeKind::Source(_), _) if node.outputs[0] == self.source => {
                vec![(0..self.width(self.source)).map(Some).collect()]
            }
            (NodeKind::Source(_) | NodeKind::Generate(_), _) => return Ok(()),
            _ if inputs.iter().all(|share| matches!(share, Share::Whole { .. })) => {
                let gathered = inputs.iter().any(is_gathered);
                node.outputs.iter().for_each(|&link| self.shares[link] = Share::Whole { gathered });
                return Ok(());
            }
            (NodeKind::OrderCheck(_) | NodeKind::Sort(_), [Share::Part(copies)]) => vec![copies.clone()],
            (NodeKind::Transformer(transformer), [Share::Part(copies)]) if node.keyword != "head" => {
                self.transformer(node, transformer, copies)
            }
            (NodeKind::Group(group), [Share::Part(copies)]) if !group.keys.is_empty() => {
                vec![self.group(node, group, copies)]
            }
            (NodeKind::Pairing(pairing), [left, right]) => self.pairing(node, pairing, left, right)?,
            (NodeKind::Funnel, _) => vec![funnel(node, &inputs)?],
            _ => return Err(refusal(node, node.span, "it has to see every row", "run it on the result")),
        };
        outputs.resize(node.outputs.len(), Vec::new());
        for (&link, mut copies) in node.outputs.iter().zip(outputs) {
            copies.resize(self.width(link), None);
            self.shares[link] = Share::Part(copies);
        }
        Ok(())
    }

    fn width(&self, link: LinkId) -> usize {
        self.graph.links[link].schema.columns().len()
    }

    fn need(&mut self, node: &'a Node, span: Span, keys: &[SortKey], copies: &[Option<usize>]) {
        let in_source = |key: &SortKey| Some(SortKey { column: copies[key.column]?, ..*key });
        self.needs.push((node, span, keys.iter().filter_map(in_source).collect()));
    }

    fn transformer(
        &mut self,
        node: &'a Node,
        transformer: &Transformer,
        copies: &[Option<usize>],
    ) -> Vec<Vec<Option<usize>>> {
        for Grouping { keys, span, .. } in &transformer.groupings {
            self.need(node, *span, keys, copies);
        }
        self.dependence = self.dependence.or_else(|| Some((node, independence(transformer).err()?)));
        let outputs = transformer.all_outputs().map(|output| &output.fields);
        outputs.map(|fields| fields.iter().map(|(_, value)| copies[value.passed_column()?]).collect()).collect()
    }

    fn group(&mut self, node: &'a Node, group: &Group, copies: &[Option<usize>]) -> Vec<Option<usize>> {
        self.need(node, node.span, &group.keys, copies);
        copies[..self.width(node.outputs[0]) - group.aggregates.len()].to_vec()
    }

    fn pairing(
        &mut self,
        node: &'a Node,
        pairing: &Pairing,
        left: &Share,
        right: &Share,
    ) -> Result<Vec<Vec<Option<usize>>>, Refusal> {
        let refuse = |why| Err(refusal(node, node.span, why, "join them before the job, or use `lookup`"));
        let left = match (left, right, &pairing.rule) {
            (Share::Part(left), Share::Part(right), _) => {
                let is_shared = |[on_left, on_right]: &&[SortKey; 2]| left[on_left.column] == right[on_right.column];
                let keys: Vec<SortKey> = pairing.keys.iter().filter(is_shared).map(|[key, _]| *key).collect();
                self.need(node, node.span, &keys, left);
                left
            }
            (Share::Part(left), _, Rule::Lookup { .. }) => left,
            (_, Share::Whole { gathered: true }, _) | (Share::Whole { gathered: true }, ..) => {
                return refuse("both its inputs are distributed");
            }
            (Share::Whole { .. }, ..) => return refuse("the input that is in partitions is on its right"),
            (.., rule) if rule.keeps_right() => return refuse("no partition can tell which right rows have no match"),
            (Share::Part(left), ..) => left,
        };
        // The NULLs that stand for a missing left row are in every partition.
        let copy = |pick: &crate::operations::Pick| left[pick.sources()[0].filter(|_| !pairing.rule.may_lack(0))?];
        Ok(pairing.ports.iter().map(|picks| picks.iter().map(copy).collect()).collect())
    }
}

/// Whether a transformer's rows are the same in any partitioning that keeps its groups whole. If not, it gives the cause.
fn independence(transformer: &Transformer) -> Result<(), Span> {
    let limits =
        transformer.outputs.iter().flat_map(|output| &output.settings).filter(|(it, _)| it.name == "abort_after");
    let counts_rows =
        |limit: &&crate::check::typed::Expr| limit.literal().is_none_or(|rows| !matches!(rows.get(), Ok(0_i64 | 1)));
    if let Some(limit) = limits.map(|(_, limit)| limit).find(counts_rows) {
        return Err(limit.span);
    }
    let row_by_row = isolation::prove(transformer, None);
    match &transformer.groupings[..] {
        // The runs of one key meet in their partition.
        [first, ..] if literal_options(&transformer.settings).text("groups") == Some("runs") => Err(first.span),
        groupings => {
            let coarsest = groupings.iter().min_by_key(|grouping| grouping.keys.len());
            row_by_row.or_else(|cause| coarsest.map_or(Err(cause), |it| isolation::prove(transformer, Some(it))))
        }
    }
}

/// The columns that are copies of the same column in every input.
fn funnel(node: &Node, inputs: &[Share]) -> Result<Vec<Option<usize>>, Refusal> {
    let part = |share: &Share| if let Share::Part(copies) = share { Some(copies.clone()) } else { None };
    let parts: Option<Vec<_>> = inputs.iter().map(part).collect();
    let common = |one: Vec<Option<usize>>, other: Vec<_>| {
        one.into_iter().zip(other).map(|(a, b)| a.filter(|_| a == b)).collect()
    };
    parts.and_then(|parts| parts.into_iter().reduce(common)).ok_or_else(|| {
        refusal(
            node,
            node.span,
            "every partition would repeat the rows of its other input",
            "unite them before the job",
        )
    })
}

fn refusal(node: &Node, span: Span, why: &str, help: &str) -> Refusal {
    let message = format!("the {} `{}` cannot run by partition: {why}", node.keyword, node.name);
    Diagnostic::error(span, message).help(format!("{help}; {ONE_PARTITION}")).into()
}
