//! Plots the cost of a launch against the size of its arguments.

use std::ops::Range;
use std::path::Path;

use devcopy_bench::{Report, Result, Row, Timing};
use plotters::prelude::*;

/// Colours that stay apart for readers who confuse red and green.
const COLOURS: [RGBColor; 6] = [
    RGBColor(90, 90, 90),
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(230, 159, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
];

/// Formats a tick of the horizontal axis.
fn format_size(bytes: &f64) -> String {
    match *bytes as usize {
        bytes @ ..1024 => format!("{bytes} B"),
        bytes @ ..0x10_0000 => format!("{} KiB", bytes >> 10),
        bytes => format!("{} MiB", bytes >> 20),
    }
}

/// The range of the vertical axis, which leaves a margin around `rows`, and the ticks within it.
fn time_axis(rows: &[&Row]) -> (Range<f64>, Vec<f64>) {
    let micros = || rows.iter().map(|row| row.micros.median());
    let fastest = micros().fold(f64::MAX, f64::min);
    let slowest = micros().fold(0.0, f64::max);
    let range = fastest / 1.6..slowest * 1.3;
    let ticks = (-1..5)
        .flat_map(|exponent| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(exponent)))
        .filter(|tick| range.contains(tick))
        .collect();
    (range, ticks)
}

/// Writes the plot to `path` as SVG, unless the report has no launches.
pub fn draw(report: &Report, title: &str, path: &Path) -> Result {
    let rows: Vec<&Row> = report
        .rows
        .iter()
        .filter(|row| row.case == "launch" && row.timing == Timing::Batch)
        .collect();
    let Some(first) = rows.first() else {
        return Ok(());
    };
    let (times, ticks) = time_axis(&rows);
    let sizes = (3..=10).map(|power| 4_f64.powi(power)).collect();

    let area = SVGBackend::new(path, (760, 400)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(format!("Cost of a launch ({title})"), ("sans-serif", 20))
        .margin(14)
        .x_label_area_size(44)
        .y_label_area_size(52)
        .build_cartesian_2d(
            (40.0..1.3e6).log_scale().with_key_points(sizes),
            times.log_scale().with_key_points(ticks),
        )?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("size of the arguments")
        .y_desc("µs a launch, back to back")
        .label_style(("sans-serif", 15));
    mesh.x_label_formatter(&format_size)
        .y_label_formatter(&|micros| format!("{micros}"))
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;

    let rivals = rows
        .iter()
        .filter(|row| row.bytes == first.bytes)
        .map(|row| row.rival);
    for (rival, colour) in rivals.zip(COLOURS) {
        let style = colour.stroke_width(if rival.starts_with("devcopy") { 3 } else { 2 });
        let points = rows
            .iter()
            .filter(|row| row.rival == rival)
            .map(|row| (row.bytes as f64, row.micros.median()));
        let line = chart.draw_series(LineSeries::new(points, style))?;
        line.label(rival)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::UpperLeft)
        .background_style(WHITE)
        .label_font(("sans-serif", 15))
        .draw()?;
    Ok(area.present()?)
}
