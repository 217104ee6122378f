//! Plots the time of a launch, as a ratio to the raw driver's, against the size of its arguments.

use std::ops::Range;

use crate::Result;
use crate::svg::{
    BOLD, BOLD_RIGHT, CENTRED, FASTER, FASTER_TINT, GREY, GRID, INK, RIGHT, SLOWER, SLOWER_TINT,
    Svg, TITLE, log_scale,
};
use crate::table::Table;

const WIDTH: f64 = 800.0;
const PLOT_X: Range<f64> = 130.0..745.0;
const PLOT_HEIGHT: f64 = 290.0;
/// A plot with its heading and axis.
const PANEL_HEIGHT: f64 = PLOT_HEIGHT + 64.0;
const BYTES: Range<f64> = 48.0..1_048_576.0;
const PARAMETER_LIMIT: f64 = 32_764.0;
const RATIOS: Range<f64> = 0.4..1.7;
const LABEL_HEIGHT: f64 = 14.0;

const GREEN: &str = "#00805c";
const PURPLE: &str = "#a8519a";
const OCHRE: &str = "#9a7400";

/// The heading of each table, and the name, colour and width of each of its lines.
type Panel = (&'static str, &'static [(&'static str, &'static str, f64)]);

const PANELS: [Panel; 2] = [
    (
        "Launches on CUDA",
        &[
            ("cudarc", PURPLE, 1.5),
            ("raw, early start", GREY, 1.5),
            ("resident", GREEN, 2.0),
            ("devcopy", FASTER, 3.5),
        ],
    ),
    (
        "Launches on OpenCL",
        &[
            ("opencl3", PURPLE, 1.5),
            ("ocl", OCHRE, 1.5),
            ("raw, with SVM", GREY, 1.5),
            ("resident", GREEN, 2.0),
            ("devcopy", FASTER, 3.5),
        ],
    ),
];

pub fn draw(page: &str) -> Result<String> {
    let mut svg = Svg::default();
    let title = "Time of a launch, divided by the raw driver's time (NVIDIA H200)";
    svg.text(16.0, 22.0, INK, TITLE, title);
    let note = "Lower is better. Resident: devcopy with arguments that are stored once.";
    svg.text(16.0, 44.0, GREY, "", note);
    let mut top = 88.0;
    for panel in PANELS {
        draw_panel(&mut svg, page, panel, top)?;
        top += PANEL_HEIGHT;
    }
    let middle = PLOT_X.start.midpoint(PLOT_X.end);
    svg.text(middle, top - 28.0, INK, CENTRED, "Size of the arguments");
    Ok(svg.finish(WIDTH, top - 10.0))
}

fn x_of(bytes: f64) -> f64 {
    log_scale(bytes, BYTES, PLOT_X)
}

fn y_of(ratio: f64, top: f64) -> f64 {
    log_scale(ratio, RATIOS, top + PLOT_HEIGHT..top)
}

fn draw_axes(svg: &mut Svg, top: f64) {
    let Range { start, end } = PLOT_X;
    let level = y_of(1.0, top);
    let bottom = top + PLOT_HEIGHT;
    svg.rectangle(PLOT_X, top..level, SLOWER_TINT);
    svg.rectangle(PLOT_X, level..bottom, FASTER_TINT);
    for ratio in [0.5, 0.6, 0.8, 1.0, 1.2, 1.5] {
        let y = y_of(ratio, top);
        svg.line(&[(start, y), (end, y)], GRID, 1.0);
        svg.text(end + 8.0, y, GREY, "", &format!("{ratio:.1}×"));
    }
    for power in (6..=20).step_by(2) {
        let x = x_of(2_f64.powi(power));
        let unit = ["B", "KiB", "MiB"][power as usize / 10];
        let size = format!("{} {unit}", 1 << (power % 10));
        svg.line(&[(x, bottom), (x, bottom + 5.0)], GREY, 1.0);
        svg.text(x, bottom + 15.0, GREY, CENTRED, &size);
    }
    let limit = x_of(PARAMETER_LIMIT);
    svg.line(&[(limit, top), (limit, bottom)], GRID, 1.5);
    svg.text(
        limit + 6.0,
        top + 12.0,
        GREY,
        "",
        "past the driver's limit →",
    );
    svg.line(&[(start, level), (end, level)], INK, 1.5);
    svg.text(
        start + 8.0,
        top + 12.0,
        SLOWER,
        BOLD,
        "↑ slower than the raw driver",
    );
    svg.text(
        start + 8.0,
        bottom - 13.0,
        FASTER,
        BOLD,
        "↓ faster than the raw driver",
    );
}

fn draw_panel(svg: &mut Svg, page: &str, (heading, lines): Panel, top: f64) -> Result {
    let table = Table::under(page, heading)?;
    let sizes = table.column("Bytes")?;
    let bottom = top + PLOT_HEIGHT;
    svg.text(16.0, top - 14.0, INK, BOLD, heading);
    draw_axes(svg, top);

    let mut labels = vec![(y_of(1.0, top), "raw driver", INK)];
    for &(name, colour, width) in lines {
        let ratios = table.column(&format!("H200: {name}"))?;
        let mut points: Vec<_> = (sizes.iter().zip(&ratios))
            .filter_map(|(&bytes, &ratio)| Some((x_of(bytes?), y_of(ratio?, top))))
            .collect();
        labels.push((points.first().ok_or("a column is empty")?.1, name, colour));

        // A line that leaves the plot stops at the edge, where a note gives its last figure.
        if let Some(outside @ 1..) = points.iter().position(|&(_, y)| y > bottom) {
            let (x0, y0) = points[outside - 1];
            let (x1, y1) = points[outside];
            let x = x0 + (x1 - x0) * (bottom - y0) / (y1 - y0);
            points.splice(outside.., [(x, bottom)]);
            let last = table.figure("1,048,576 |", &format!("H200: {name}"))?;
            let note = format!("{name} falls to {last:.2}× at 1 MiB");
            svg.text(
                x_of(PARAMETER_LIMIT) - 8.0,
                bottom - 13.0,
                colour,
                RIGHT,
                &note,
            );
        }
        svg.line(&points, colour, width);
    }

    // Each label stands near the start of its line, and clear of the label above it.
    labels.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut label_y = top;
    for (y, name, colour) in labels {
        label_y = (y - LABEL_HEIGHT).max(label_y + LABEL_HEIGHT);
        let attributes = if name == "devcopy" { BOLD_RIGHT } else { RIGHT };
        svg.text(PLOT_X.start - 22.0, label_y, colour, attributes, name);
        svg.line(
            &[(PLOT_X.start - 18.0, label_y), (PLOT_X.start, y)],
            colour,
            0.7,
        );
    }
    Ok(())
}
