//! The job as DataStage's Designer would show it: an icon for each stage, and links with their row counts.

use std::fmt::{self, Formatter};
use std::ops::RangeInclusive;

use unicode_width::UnicodeWidthChar;

use super::Page;
use super::layout::{Layout, Spot, lay_out};
use crate::check::same_name;
use crate::inspect::Escaped;
use crate::inspect::outline::{Arrow, Place, Stream};
use crate::job::with_commas;

const COLUMN: f64 = 196.0;
const LANE: f64 = 100.0;
const MARGIN: f64 = 78.0;
/// From an icon's middle to its edge.
const ICON: f64 = 23.0;
/// The part of the way between two icons in which an arrow changes lane. The rest is for its label.
const BEND: f64 = 44.0;
/// A longer job is drawn in bands, each of which starts with the column that the one above ends with.
const STEPS_IN_A_BAND: usize = 7;
/// In a narrow window the drawing scrolls, rather than shrink until it cannot be read.
const SCALES: [f64; 2] = [0.7, 1.15];

/// Outlines in a square of 24.
fn icon(kind: &str) -> &'static str {
    match kind {
        "source" | "target" => "M6 3h8l5 5v13H6zM14 3v5h5M9 13h7M9 17h7",
        "database" => "M4 6c0-4 16-4 16 0s-16 4-16 0v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0",
        "transformer" => "M2 12h6c4 0 3-6 7-6h6M8 12c4 0 3 6 7 6h6M18 3l3 3-3 3M18 15l3 3-3 3",
        "sort" => "M7 4v16M3 16l4 4 4-4M14 6h3M14 11h5M14 16h7",
        "filter" => "M3 5h18l-7 8v6l-4 2v-8z",
        "funnel" => "M3 5c7 0 5 7 11 7M3 19c7 0 5-7 11-7M3 12h18M18 9l3 3-3 3",
        "join" => "M15 12a6 6 0 1 0-12 0 6 6 0 1 0 12 0M21 12a6 6 0 1 0-12 0 6 6 0 1 0 12 0",
        "lookup" => "M17 10.5a6.5 6.5 0 1 0-13 0 6.5 6.5 0 1 0 13 0M15.5 15.5l5 5",
        "group" => "M18 7V4H6l7 8-7 8h12v-3",
        "distinct" => "M4 9h11v11H4zM9 5h10v10",
        "head" => "M4 4h16v7H4zM4 15h16M4 19h16",
        "generate" => "M12 5v14M5 12h14",
        "validate" => "M12 3l8 3v6c0 5-4 8-8 9-4-1-8-4-8-9V6zM8 12l3 3 5-6",
        "profile" => "M5 20v-8M12 20V4M19 20V9",
        _ => "M12 4l9 16H3z",
    }
}

fn position(spot: &Spot) -> (f64, f64) {
    (MARGIN + spot.column as f64 * COLUMN, MARGIN / 2.0 + spot.lane * LANE)
}

/// The text, or as much of it as is about so many letters wide.
fn shortened(text: &str, letters: usize) -> String {
    let mut width = 0;
    let fits = |character: &char| {
        width += character.width().unwrap_or(1);
        width <= letters
    };
    let mut shown: String = text.chars().take_while(fits).collect();
    if shown.len() < text.len() {
        shown.pop();
        shown.push('…');
    }
    shown
}

impl Page<'_> {
    pub(super) fn drawing(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let graph = self.outline.graph;
        let mut leaving = graph.outputs();
        let is_asked_for = |link: &usize| !leaving.contains(link) && self.destination(*link).is_some();
        let asked_for: Vec<_> =
            self.outline.stages.iter().flat_map(|it| it.outputs.clone()).filter(is_asked_for).collect();
        leaving.extend(asked_for);
        let (places, arrows) = self.outline.drawing(&leaving);
        let layout = lay_out(places.len(), &arrows);

        let steps = layout.spots.iter().map(|spot| spot.column).max().unwrap_or(0).max(1);
        let band_steps = steps.div_ceil(steps.div_ceil(STEPS_IN_A_BAND));
        writeln!(f, r#"<div class="canvas">"#)?;
        for first in (0..steps).step_by(band_steps) {
            self.band(f, first..=first + band_steps, &places, &arrows, &layout)?;
        }
        writeln!(f, "</div>")
    }

    fn band(
        &self,
        f: &mut Formatter<'_>,
        columns: RangeInclusive<usize>,
        places: &[Place],
        arrows: &[Arrow],
        layout: &Layout,
    ) -> fmt::Result {
        let (first, last) = (*columns.start(), *columns.end());
        let is_in = |spot: &Spot| match spot.column {
            column if column == last => spot.inputs() > 0,
            column if column == first && first > 0 => spot.outputs() > 0,
            column => columns.contains(&column),
        };
        let heights = layout.spots.iter().filter(|spot| is_in(spot)).map(|spot| position(spot).1);
        let (top, bottom) = heights
            .fold(None, |known, y| known.map_or((y, y), |(top, bottom)| (y.min(top), y.max(bottom))).into())
            .unwrap_or_default();
        let (width, height) = ((last - first) as f64 * COLUMN + MARGIN * 2.0, bottom - top + LANE);
        let [least, most] = SCALES.map(|scale| (width * scale).round());
        write!(f, r#"<svg viewBox="{} {} {width} {height}" "#, first as f64 * COLUMN, top - MARGIN / 2.0)?;
        writeln!(f, r#"style="min-width:{least}px;max-width:{most}px" aria-label="Stages and links">"#)?;
        for (arrow, route) in arrows.iter().zip(&layout.routes) {
            let before = |column: usize| route.partition_point(|&spot| layout.spots[spot].column < column);
            self.arrow(f, arrow, &route[before(first)..before(last + 1)], layout)?;
        }
        for (place, spot) in places.iter().zip(&layout.spots).filter(|(_, spot)| is_in(spot)) {
            self.place(f, *place, spot, first > 0 && spot.column == first && spot.inputs() > 0)?;
        }
        writeln!(f, "</svg>")
    }

    fn arrow(&self, f: &mut Formatter<'_>, arrow: &Arrow, route: &[usize], layout: &Layout) -> fmt::Result {
        let &[start, .., end] = route else { return Ok(()) };
        let (name, rows) = (&self.outline.graph.links[arrow.link].name, self.rows(arrow.link));
        let stream = match arrow.stream {
            Stream::Main => "main",
            Stream::Reference => "reference",
            Stream::Rejects => "rejects",
        };
        let state = match rows {
            None | Some(0) => "idle",
            _ if self.failure.is_some() => "stopped",
            _ => "busy",
        };
        let (start, end) = (position(&layout.spots[start]), position(&layout.spots[end]));
        write!(
            f,
            r##"<a href="#link-{}" class="link {stream} {state}"><title>{}</title>"##,
            arrow.link,
            Escaped(name)
        )?;
        write!(f, r#"<path class="line" d="M{} {}"#, start.0 + ICON, start.1)?;
        let mut label = start;
        for (hop, pair) in route.windows(2).enumerate() {
            let (from, to) = (position(&layout.spots[pair[0]]), position(&layout.spots[pair[1]]));
            // Arrows part at once and meet late, so that each has a stretch to itself.
            let forks = layout.spots[pair[0]].outputs() > 1;
            let bend = if forks { from.0 + ICON } else { to.0 - ICON - BEND - 8.0 };
            let middle = bend + BEND / 2.0;
            write!(f, "H{bend}C{middle} {} {middle} {} {} {}", from.1, to.1, bend + BEND, to.1)?;
            if hop == 0 {
                let is_alone = !forks && layout.spots[pair[1]].inputs() == 1;
                let aside = if from.1 == to.1 && is_alone { 0.0 } else { BEND / 2.0 - 4.0 };
                label =
                    if forks { (from.0 + COLUMN / 2.0 + aside, to.1) } else { (from.0 + COLUMN / 2.0 - aside, from.1) };
            }
        }
        write!(f, r#"H{0}"/><path class="tip" d="M{0} {1}m7 0l-9-4.5v9z"/>"#, end.0 - ICON - 8.0, end.1)?;
        write!(f, r#"<text x="{}" y="{}">{}</text>"#, label.0, label.1 - 8.0, Escaped(&shortened(name, 15)))?;
        if let Some(rows) = rows {
            let noun = if rows == 1 { "row" } else { "rows" };
            write!(
                f,
                r#"<text class="count" x="{}" y="{}">{} {noun}</text>"#,
                label.0,
                label.1 + 17.0,
                with_commas(rows)
            )?;
        }
        writeln!(f, "</a>")
    }

    fn place(&self, f: &mut Formatter<'_>, place: Place, spot: &Spot, is_repeated: bool) -> fmt::Result {
        let (kind, name, location, anchor) = match place {
            Place::Stage(index) => {
                let stage = &self.outline.stages[index];
                let name = &stage.written.name.text;
                let given = self.inputs.iter().find(|(link, _)| link.as_ref().is_none_or(|link| same_name(link, name)));
                let given =
                    given.filter(|_| stage.keyword == "source").map(|(_, it)| self.outline.secrets.hidden_in(it));
                (stage.keyword, name, given.or_else(|| self.outline.source_path(stage)), format!("stage-{index}"))
            }
            Place::Target(link) => {
                let location = self.destination(link).or_else(|| self.outline.target_path(link));
                ("target", &self.outline.graph.links[link].name, location, format!("link-{link}"))
            }
        };
        let is_database = location.as_deref().is_some_and(|it| crate::formats::table::address::scheme(it).is_some());
        let (title, caption) = match location.as_deref() {
            Some("-") => ("standard input", "standard input"),
            Some(location) => (location, location.rsplit(['/', '\\']).next().unwrap_or(location)),
            None => (name.as_str(), name.as_str()),
        };
        let ((x, y), again) = (position(spot), if is_repeated { " again" } else { "" });
        write!(f, r##"<a href="#{anchor}" class="stage {kind}{again}"><title>{kind} {}</title>"##, Escaped(title))?;
        write!(
            f,
            r#"<g transform="translate({x} {y})"><rect x="-{ICON}" y="-{ICON}" width="{0}" height="{0}" rx="10"/>"#,
            ICON * 2.0
        )?;
        write!(
            f,
            r#"<path transform="translate(-12 -12)" d="{}"/>"#,
            icon(if is_database { "database" } else { kind })
        )?;
        writeln!(
            f,
            r#"<text y="39">{}</text><text class="kind" y="53">{kind}</text></g></a>"#,
            Escaped(&shortened(caption, 20))
        )
    }
}
