//! A sweep's HTML report.

use std::io::{self, Write};

use super::results::{self, Size};
use crate::report::html::{self, COLOURS, Series};
use crate::report::pauses::Evacuation;

/// A longer run is drawn as the means of this many stretches.
const MOST_POINTS: usize = 400;

type Figure = fn(&Evacuation) -> f64;

const PHASES: [(&str, usize, Figure); 5] = [
    ("Merge roots", 1, |pause| pause.merge),
    ("Scan roots", 5, |pause| pause.scan),
    ("Copy", 4, |pause| pause.copy),
    ("Clear cards", 2, |pause| pause.clear),
    ("Other", 6, |pause| (pause.pause - pause.merge - pause.scan - pause.copy - pause.clear).max(0.0)),
];

pub fn write(out: &mut dyn Write, command: &str, sizes: &[Size], verdict: &str) -> io::Result<()> {
    let over_time = |title, unit, figure| html::lines(title, "seconds into the run", unit, &curves(sizes, figure));
    let names: Vec<_> = sizes.iter().map(name).collect();
    let phases = PHASES.map(|(name, colour, time)| Series {
        name: name.into(),
        colour: COLOURS[colour],
        values: sizes.iter().map(|size| size.mean(time).unwrap_or(0.0)).collect(),
    });
    let charts = [
        over_time("Pause time", "ms", |pause| pause.pause)?,
        html::stacked_bars("The phases of a mean pause", "ms", &names, &phases)?,
        over_time("Scan Heap Roots' share of the pause", "%", |pause| 100.0 * pause.scan / pause.pause)?,
        over_time("Roots found per kB scanned", "roots per kB", |pause| pause.found_roots / pause.scanned_kb)?,
    ];
    let body = format!(
        "<p class=\"verdict\">{}</p>\n<div class=\"charts\">{}</div>\n{}<p>{} So are the curves.</p>",
        html::escape(verdict),
        charts.concat(),
        html::table(&results::table(sizes)),
        results::KEY,
    );
    html::write_page(out, "Card sizes", command, &body)
}

fn name(size: &Size) -> String {
    format!("{} bytes", size.bytes)
}

/// A figure over each size's median run, leaving out the pauses for which it is undefined.
fn curves(sizes: &[Size], figure: Figure) -> Vec<Series<(f64, f64)>> {
    let curve = |(size, colour): (&Size, _)| {
        let points = size.median_run().pauses.evacuations.iter().map(|pause| (pause.start / 1000.0, figure(pause)));
        let points: Vec<_> = points.filter(|point| point.1.is_finite()).collect();
        let mean = |stretch: &[(f64, f64)]| {
            (stretch[0].0, stretch.iter().map(|point| point.1).sum::<f64>() / stretch.len() as f64)
        };
        let values = points.chunks(points.len().div_ceil(MOST_POINTS).max(1)).map(mean).collect();
        Series { name: name(size), colour, values }
    };
    sizes.iter().zip(COLOURS).map(curve).collect()
}
