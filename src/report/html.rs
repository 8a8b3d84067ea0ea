//! The frame of an HTML report, and its charts. A page is one file, and may load nothing else.

use std::io::{self, Write};

use plotters::coord::Shift;
use plotters::prelude::*;

use super::Table;

const STYLE: &str = include_str!("page.css");
const CHART_SIZE: (u32, u32) = (560, 320);
const FONT: (&str, u32) = ("sans-serif", 15);
const GRID: RGBColor = RGBColor(228, 230, 234);
/// Okabe and Ito's colours, which stay distinct for colour-blind readers.
pub const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(153, 153, 153),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// `subject` is plain text, and `body` is HTML.
pub fn write_page(out: &mut dyn Write, title: &str, subject: &str, body: &str) -> io::Result<()> {
    let subject = escape(subject);
    write!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{title}: {subject}</title>
<style>{STYLE}</style>
<h1>{title}</h1>
<p class="subject">{subject}</p>
{body}
</html>
"#
    )
}

pub fn table(table: &Table) -> String {
    let row = |(number, cells): (usize, &Vec<String>)| {
        let tag = if number == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell))).collect::<String>()
        )
    };
    format!("<div class=\"wide\"><table>{}</table></div>\n", table.0.iter().enumerate().map(row).collect::<String>())
}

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

/// A horizontal bar for each name, from the top, made of one piece from each layer.
pub fn stacked_bars(title: &str, unit: &str, names: &[String], layers: &[Series<f64>]) -> io::Result<String> {
    const HALF_THICKNESS: f64 = 0.32;
    let bars = names.len();
    let right = limit((0..bars).map(|bar| layers.iter().map(|layer| layer.values[bar]).sum()));
    let height = |bar: usize| (bars - 1 - bar) as f64;
    let name_at = |y: &f64| (0..bars).find(|&bar| (height(bar) - y).abs() < 0.01).map(|bar| names[bar].clone());
    let label = |y: &f64| name_at(y).unwrap_or_default();
    figure(title, layers, |area| {
        let mut chart = frame(area, 110).build_cartesian_2d(0.0..right, -0.5..bars as f64 - 0.5)?;
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(unit).x_label_formatter(&tick).x_labels(7).y_label_formatter(&label).y_labels(bars + 1);
        mesh.disable_y_mesh()
            .label_style(FONT)
            .axis_desc_style(FONT)
            .bold_line_style(GRID)
            .max_light_lines(0)
            .draw()?;
        let mut ends = vec![0.0; bars];
        for layer in layers {
            chart.draw_series(ends.iter_mut().zip(&layer.values).enumerate().map(|(bar, (end, &length))| {
                let start = std::mem::replace(end, *end + length);
                let corners = [(start, height(bar) - HALF_THICKNESS), (*end, height(bar) + HALF_THICKNESS)];
                Rectangle::new(corners, layer.colour.filled())
            }))?;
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
    let keys: String = series.iter().map(key).collect();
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
