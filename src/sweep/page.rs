//! A sweep's HTML report. Each chart is drawn for each VM, side by side.

use std::io::{self, Write};

use super::results::{self, Results, Run, Size};
use super::verdict;
use crate::report::charts::{self, COLOURS, Scatter, Series};
use crate::report::html::{self, escape};
use crate::report::pauses::Evacuation;

/// A run is drawn as the medians of this many stretches, at most.
const MOST_POINTS: usize = 24;

type Figure = fn(&Evacuation) -> f64;
type Chart = fn(&str, &[Size]) -> io::Result<String>;

/// Those that the card size changes come first.
const PHASES: [(&str, usize, Figure); 10] = [
    ("Scan cards", 5, |pause| pause.scan),
    ("Merge cards", 1, |pause| pause.merge),
    ("Clear cards", 7, |pause| pause.clear),
    ("Copy", 4, |pause| pause.copy),
    ("Threads' roots", 0, |pause| pause.thread_roots),
    ("Idle workers", 6, |pause| pause.idle),
    ("References", 2, |pause| pause.references),
    ("Regions and marking", 3, |pause| pause.regions),
    ("Bookkeeping", 8, Evacuation::bookkeeping),
    ("Wait for the safepoint", 9, |pause| pause.wait),
];

const CHARTS: [(&str, Chart); 6] = [
    ("Time paused", runs),
    ("The phases of a mean pause", phases),
    ("Scanning cards, as a share of the pause", |title, sizes| {
        bars(title, "%", sizes, |size| Some(100.0 * size.ratio(|pause| pause.scan, |pause| pause.pause)?))
    }),
    ("Roots found in a kB scanned", |title, sizes| {
        bars(title, "roots", sizes, |size| size.ratio(|pause| pause.found_roots, |pause| pause.scanned_kb))
    }),
    ("Refining cards outside pauses", |title, sizes| {
        bars(title, "ms of processor time in a run", sizes, |size| size.median_run().pauses.refinement_ms)
    }),
    ("Pauses through the median run", over_time),
];

pub fn write(
    out: &mut dyn Write,
    command: &str,
    all: &[Results],
    setting: &[String],
    trouble: Option<&str>,
) -> io::Result<()> {
    let paragraph = |class: &str, text: &str| format!("<p class=\"{class}\">{}</p>\n", escape(text));
    let mut body: String = verdict::lines(all).iter().map(|line| paragraph("verdict", line)).collect();
    body.extend(trouble.map(|text| paragraph("trouble", text)));
    body += &paragraph("setting", &setting.join(" · "));
    body += "<div class=\"charts\">";
    for (title, chart) in CHARTS {
        for Results { name, sizes, .. } in all {
            body += &chart(&if all.len() > 1 { format!("{title}: {name}") } else { title.into() }, sizes)?;
        }
    }
    body += "</div>\n";
    for results in all {
        let tables = html::table(&results.table()) + &html::table(&results.spread());
        body += &format!("<h2>{}</h2>\n{tables}{}", escape(&results.name), paragraph("notes", &results.notes()));
    }
    html::write_page(out, "Card sizes", command, &(body + &paragraph("key", results::KEY)))
}

fn names(sizes: &[Size]) -> Vec<String> {
    sizes.iter().map(|size| format!("{} bytes", size.bytes)).collect()
}

fn runs(title: &str, sizes: &[Size]) -> io::Result<String> {
    let (changes, default) = (verdict::changes(sizes, Run::paused), &sizes[verdict::DEFAULT].runs);
    let usual = (default.iter().map(|run| run.paused().ln()).sum::<f64>() / default.len() as f64).exp();
    let row = |(index, size): (usize, &Size)| Scatter {
        dots: size.runs.iter().map(Run::paused).collect(),
        interval: (changes.as_ref().map(|changes| changes[index]))
            .map(|it| if index == verdict::DEFAULT { [0.0; 3] } else { [it.low, it.middle, it.high] })
            .map(|changes| changes.map(|change| usual * (1.0 + change))),
    };
    charts::dots(title, "ms in a run", &names(sizes), &sizes.iter().enumerate().map(row).collect::<Vec<_>>())
}

fn phases(title: &str, sizes: &[Size]) -> io::Result<String> {
    let layers = PHASES.map(|(name, colour, time)| Series {
        name: name.into(),
        colour: COLOURS[colour],
        values: sizes.iter().map(|size| size.mean(time).unwrap_or(0.0)).collect(),
    });
    charts::stacked_bars(title, "ms", &names(sizes), &layers)
}

fn bars(title: &str, unit: &str, sizes: &[Size], figure: fn(&Size) -> Option<f64>) -> io::Result<String> {
    charts::bars(title, unit, &names(sizes), sizes.iter().map(|size| figure(size).unwrap_or(0.0)).collect())
}

fn over_time(title: &str, sizes: &[Size]) -> io::Result<String> {
    let curve = |((size, name), colour): ((&Size, _), _)| {
        let pauses = &size.median_run().pauses.evacuations;
        let median = |stretch: &[Evacuation]| {
            let length = super::statistics::percentile(stretch.iter().map(|pause| pause.pause), 50);
            (stretch[0].start / 1000.0, length.unwrap_or(0.0))
        };
        Series { name, colour, values: pauses.chunks(pauses.len().div_ceil(MOST_POINTS).max(1)).map(median).collect() }
    };
    let curves: Vec<_> = sizes.iter().zip(names(sizes)).zip(COLOURS).map(curve).collect();
    charts::lines(title, "seconds into the run", "ms", &curves)
}
