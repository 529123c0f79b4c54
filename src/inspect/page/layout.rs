//! Places the boxes of a job in columns from left to right, so that arrows are short and seldom cross.
//!
//! An arrow that passes a column gets a place of its own there, so none runs through a box.

use crate::inspect::outline::{Arrow, Stream};

/// Past this, a long arrow goes straight to its end, so that a huge job cannot fill memory.
const MAX_SPOTS: usize = 50_000;
const SWEEPS: usize = 6;
/// How strongly an arrow that need not run straight pulls its ends together, beside the 1 of one that should.
const GIVES_WAY: f64 = 0.001;

/// A box, or a place where an arrow passes.
#[derive(Clone, Default)]
pub struct Spot {
    pub column: usize,
    /// From 0 at the top. Neighbours in a column are at least 1 apart.
    pub lane: f64,
    before: Vec<(usize, f64)>,
    after: Vec<(usize, f64)>,
}

pub struct Layout {
    /// The boxes come first.
    pub spots: Vec<Spot>,
    /// For each arrow, the spots from its start to its end.
    pub routes: Vec<Vec<usize>>,
}

impl Spot {
    pub fn inputs(&self) -> usize {
        self.before.len()
    }

    pub fn outputs(&self) -> usize {
        self.after.len()
    }
}

/// `arrows` are in the order of the boxes that they end at.
pub fn lay_out(boxes: usize, arrows: &[Arrow]) -> Layout {
    let mut spots: Vec<Spot> =
        columns(boxes, arrows).into_iter().map(|column| Spot { column, ..Spot::default() }).collect();
    let mut by_link: Vec<usize> = (0..arrows.len()).collect();
    by_link.sort_by_key(|&arrow| arrows[arrow].link);
    let mut routes = vec![Vec::new(); arrows.len()];
    for index in by_link {
        let (arrow, route) = (&arrows[index], &mut routes[index]);
        route.push(arrow.from);
        for column in (spots[arrow.from].column + 1..spots[arrow.to].column).take(MAX_SPOTS.saturating_sub(spots.len()))
        {
            route.push(spots.len());
            spots.push(Spot { column, ..Spot::default() });
        }
        route.push(arrow.to);
        let pull = if arrow.stream == Stream::Main { 1.0 } else { GIVES_WAY };
        for pair in route.windows(2) {
            spots[pair[0]].after.push((pair[1], pull));
            spots[pair[1]].before.push((pair[0], pull));
        }
    }
    let mut layout = Layout { spots, routes };
    layout.choose_lanes();
    layout
}

fn columns(boxes: usize, arrows: &[Arrow]) -> Vec<usize> {
    let (mut leaving, mut arriving) = (vec![0; boxes], vec![0; boxes]);
    for arrow in arrows {
        leaving[arrow.from] += 1;
        arriving[arrow.to] += 1;
    }
    // An arrow from a fork to a merge has its label in a column between them.
    let length = |arrow: &Arrow| 1 + usize::from(leaving[arrow.from] > 1 && arriving[arrow.to] > 1);
    let mut columns = vec![0; boxes];
    for arrow in arrows {
        columns[arrow.to] = columns[arrow.to].max(columns[arrow.from] + length(arrow));
    }
    // A short branch starts as late as it can.
    for arrow in arrows.iter().rev().filter(|arrow| leaving[arrow.from] == 1 && arriving[arrow.from] <= 1) {
        columns[arrow.from] = columns[arrow.to] - 1;
    }
    columns
}

impl Layout {
    fn choose_lanes(&mut self) {
        let mut columns = vec![Vec::new(); self.spots.iter().map(|spot| spot.column + 1).max().unwrap_or(0)];
        for spot in self.depth_first() {
            let column = &mut columns[self.spots[spot].column];
            self.spots[spot].lane = column.len() as f64;
            column.push(spot);
        }
        for _ in 0..SWEEPS {
            columns.iter_mut().rev().for_each(|column| self.settle(column, false));
            columns.iter_mut().for_each(|column| self.settle(column, true));
        }
        let top = self.spots.iter().map(|spot| spot.lane).fold(f64::INFINITY, f64::min);
        self.spots.iter_mut().for_each(|spot| spot.lane -= top);
    }

    /// An order in which the links of a stage come as the script has them.
    fn depth_first(&self) -> Vec<usize> {
        let mut pending: Vec<usize> =
            (0..self.spots.len()).rev().filter(|&it| self.spots[it].before.is_empty()).collect();
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.spots.len()]);
        while let Some(spot) = pending.pop() {
            if !std::mem::replace(&mut is_seen[spot], true) {
                order.push(spot);
                pending.extend(self.spots[spot].after.iter().rev().map(|(next, _)| next));
            }
        }
        order
    }

    /// Moves each spot of a column as near as it can get to its neighbours on one side.
    fn settle(&mut self, column: &mut [usize], looks_back: bool) {
        let wish = |spot: usize| {
            let Spot { before, after, .. } = &self.spots[spot];
            let neighbours = if looks_back && !before.is_empty() { before } else { after };
            let pull: f64 = neighbours.iter().map(|(_, pull)| pull).sum();
            let lane = neighbours.iter().map(|&(other, pull)| self.spots[other].lane * pull).sum::<f64>() / pull;
            if neighbours.is_empty() { (self.spots[spot].lane, GIVES_WAY) } else { ((lane * 2.0).round() / 2.0, pull) }
        };
        column.sort_by(|&one, &other| wish(one).0.total_cmp(&wish(other).0));

        // Spots that would overlap form a run, which lies where its members want it on average.
        let mut runs: Vec<(f64, f64, usize)> = Vec::new();
        for (lane, pull) in column.iter().map(|&spot| wish(spot)) {
            let mut run = (lane, pull, 1);
            while let Some((top, weight, length)) = runs.pop_if(|(top, _, length)| *top + *length as f64 > run.0) {
                let top = (top * weight + (run.0 - length as f64) * run.1) / (weight + run.1);
                run = (top, weight + run.1, length + run.2);
            }
            runs.push(run);
        }
        let lanes = runs
            .into_iter()
            .flat_map(|(top, _, length)| (0..length).map(move |place| (top * 2.0).round() / 2.0 + place as f64));
        column.iter().zip(lanes).for_each(|(&spot, lane)| self.spots[spot].lane = lane);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn arrows_go_right_a_column_at_a_time_and_nothing_overlaps(
            ends in prop::collection::vec((0..12_usize, 1..6_usize, any::<bool>()), 0..30),
        ) {
            let arrow = |(link, &(from, length, is_main))| {
                Arrow { from, to: from + length, link, stream: if is_main { Stream::Main } else { Stream::Rejects } }
            };
            let mut arrows: Vec<Arrow> = ends.iter().enumerate().map(arrow).collect();
            arrows.sort_by_key(|arrow| arrow.to);
            let Layout { spots, routes } = lay_out(18, &arrows);
            for pair in routes.iter().flat_map(|route| route.windows(2)) {
                prop_assert_eq!(spots[pair[0]].column + 1, spots[pair[1]].column);
            }
            for (index, one) in spots.iter().enumerate() {
                let mut others = spots[..index].iter().filter(|other| other.column == one.column);
                prop_assert!(others.all(|other| (other.lane - one.lane).abs() >= 1.0));
            }
        }
    }
}
