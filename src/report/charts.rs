//! The charts of the HTML reports, as inline SVG.

use std::io;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::html::escape;

const CHART_SIZE: (u32, u32) = (560, 250);
const FONT: (&str, u32) = ("sans-serif", 15);
const GRID: RGBColor = RGBColor(228, 230, 234);
/// Okabe and Ito's colours, which stay distinct for colour-blind readers, and two more.
pub const COLOURS: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(153, 153, 153),
    RGBColor(240, 228, 66),
    RGBColor(210, 210, 210),
    RGBColor(0, 0, 0),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Rows<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<io::Error>>;

/// One line, or one layer of a stack of bars.
pub struct Series<T> {
    pub name: String,
    pub colour: RGBColor,
    pub values: Vec<T>,
}

pub fn lines(title: &str, x_label: &str, y_label: &str, series: &[Series<(f64, f64)>]) -> io::Result<String> {
    let points = || series.iter().flat_map(|line| &line.values);
    let (right, top) = (limit(points().map(|point| point.0)), limit(points().map(|point| point.1)));
    // A short stretch of outliers, as at start-up, must not flatten the rest.
    let cut = usual_height(series).map(|height| 3.0 * height).filter(|&cut| 0.0 < cut && cut < top);
    let title = if cut.is_some() { format!("{title} (peaks cut off)") } else { title.into() };
    let top = cut.unwrap_or(top);
    figure(&title, series, |area| {
        let mut chart = frame(area, 60).build_cartesian_2d(0.0..right, 0.0..top)?;
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(x_label).y_desc(y_label).x_label_formatter(&tick).y_label_formatter(&tick).x_labels(8).y_labels(6);
        mesh.label_style(FONT).axis_desc_style(FONT).bold_line_style(GRID).max_light_lines(0).draw()?;
        for line in series {
            let dot = if line.values.len() <= 100 { 2 } else { 0 };
            chart.draw_series(
                LineSeries::new(line.values.iter().map(|&(x, y)| (x, y.min(top))), line.colour.filled())
                    .point_size(dot),
            )?;
        }
        Ok(())
    })
}

/// The height that the lines stay below for four fifths of their length, however crowded their points are elsewhere.
fn usual_height(series: &[Series<(f64, f64)>]) -> Option<f64> {
    let steps = series.iter().flat_map(|line| line.values.windows(2));
    let mut steps: Vec<_> = steps.map(|ends| (ends[1].1, ends[1].0 - ends[0].0)).collect();
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut length_left = 0.8 * steps.iter().map(|&(_, length)| length).sum::<f64>();
    steps.into_iter().find_map(|(height, length)| {
        length_left -= length;
        (length_left <= 0.0).then_some(height)
    })
}

/// Axes with a row for each name. That of the `n`th is at `-n`.
fn rows<'a, 'b>(area: &'a Area<'b>, unit: &str, span: Range<f64>, names: &[String]) -> Drawn<Rows<'a, 'b>> {
    let label =
        |y: &f64| names.get(-y.round() as usize).filter(|_| (y - y.round()).abs() < 0.01).cloned().unwrap_or_default();
    let mut chart = frame(area, 120).build_cartesian_2d(span, 0.5 - names.len() as f64..0.5)?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(unit).x_label_formatter(&tick).x_labels(7).y_label_formatter(&label).y_labels(names.len() + 1);
    mesh.disable_y_mesh().label_style(FONT).axis_desc_style(FONT).bold_line_style(GRID).max_light_lines(0).draw()?;
    Ok(chart)
}

pub fn bars(title: &str, unit: &str, names: &[String], values: Vec<f64>) -> io::Result<String> {
    stacked_bars(title, unit, names, &[Series { name: String::new(), colour: COLOURS[0], values }])
}

/// A horizontal bar for each name, from the top, made of one piece from each layer.
pub fn stacked_bars(title: &str, unit: &str, names: &[String], layers: &[Series<f64>]) -> io::Result<String> {
    const HALF_THICKNESS: f64 = 0.32;
    let right = limit((0..names.len()).map(|bar| layers.iter().map(|layer| layer.values[bar]).sum()));
    figure(title, layers, |area| {
        let (mut chart, mut ends) = (rows(area, unit, 0.0..right, names)?, vec![0.0; names.len()]);
        for layer in layers {
            chart.draw_series(ends.iter_mut().zip(&layer.values).enumerate().map(|(bar, (end, &length))| {
                let (start, height) = (std::mem::replace(end, *end + length), -(bar as f64));
                Rectangle::new(
                    [(start, height - HALF_THICKNESS), (*end, height + HALF_THICKNESS)],
                    layer.colour.filled(),
                )
            }))?;
        }
        Ok(())
    })
}

/// Some measurements, and perhaps an estimate between its bounds.
pub struct Scatter {
    pub dots: Vec<f64>,
    pub interval: Option<[f64; 3]>,
}

/// A row of dots for each name, with its interval below.
pub fn dots(title: &str, unit: &str, names: &[String], scatters: &[Scatter]) -> io::Result<String> {
    const APART: f64 = 0.14;
    let key = |name: &str, colour| Series::<()> { name: name.into(), colour: COLOURS[colour], values: Vec::new() };
    let keys = [key("a run", 0), key("the mean, and its interval against 512", 5)];
    let right = limit(scatters.iter().flat_map(|row| row.dots.iter().chain(row.interval.iter().flatten())).copied());
    figure(title, &keys, |area| {
        let mut chart = rows(area, unit, 0.0..right, names)?;
        for (height, row) in (0..).map(|row: i32| f64::from(-row)).zip(scatters) {
            let dot = |&x| Circle::new((x, height + APART), 4, keys[0].colour.mix(0.6).filled());
            let bar = |[low, middle, high]: [f64; 3]| {
                ErrorBar::new_horizontal(height - APART, low, middle, high, keys[1].colour.filled().stroke_width(2), 8)
            };
            chart.draw_series(row.dots.iter().map(dot))?;
            chart.draw_series(row.interval.map(bar))?;
        }
        Ok(())
    })
}

fn figure<T>(title: &str, series: &[Series<T>], draw: impl FnOnce(&Area) -> Drawn) -> io::Result<String> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, CHART_SIZE).into_drawing_area();
    draw(&area).and_then(|()| area.present()).map_err(|error| io::Error::other(error.to_string()))?;
    drop(area);
    let key = |Series { name, colour: RGBColor(red, green, blue), .. }: &Series<T>| {
        format!("<li><i style=\"background: rgb({red} {green} {blue})\"></i>{}</li>", escape(name))
    };
    let keys: String = series.iter().filter(|it| !it.name.is_empty()).map(key).collect();
    Ok(format!("<figure><figcaption>{}</figcaption><ul>{keys}</ul>{svg}</figure>\n", escape(title)))
}

fn frame<'a, 'b, 'c>(area: &'a Area<'c>, label_width: u32) -> ChartBuilder<'a, 'b, SVGBackend<'c>> {
    let mut builder = ChartBuilder::on(area);
    builder.margin(10).x_label_area_size(42).y_label_area_size(label_width);
    builder
}

/// The end of an axis that starts at 0 and has room for all the values.
fn limit(values: impl Iterator<Item = f64>) -> f64 {
    values.filter(|&value| value > 0.0).reduce(f64::max).map_or(1.0, |largest| largest * 1.05)
}

fn tick(value: &f64) -> String {
    format!("{value:.4}").trim_end_matches('0').trim_end_matches('.').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowded_start_is_not_the_usual_height() {
        let start = (0..50).map(|step| (f64::from(step) / 50.0, 250.0));
        let values = start.chain((2..12).map(|second| (f64::from(second), 4.0))).collect();
        assert_eq!(usual_height(&[Series { name: String::new(), colour: GRID, values }]), Some(4.0));
    }
}
