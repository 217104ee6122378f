//! Plots devcopy's time as a ratio to the baseline's, with a bar for each case in `bars.txt`.

use std::ops::Range;

use crate::Result;
use crate::svg::{
    BOLD, BOLD_RIGHT, CENTRED, FASTER, FASTER_TINT, GREY, GRID, INK, RIGHT, SLOWER, SLOWER_TINT,
    Svg, TITLE, log_scale,
};
use crate::table::Table;

const WIDTH: f64 = 800.0;
const BASELINE_X: f64 = 256.0;
const PLOT_X: Range<f64> = 410.0..784.0;
const PLOT_TOP: f64 = 100.0;
const ROW_HEIGHT: f64 = 20.0;
const RATIOS: Range<f64> = 0.085..6.5;
/// A ratio this close to 1 is drawn as level, because runs differ by about as much.
const NOISE: f64 = 0.05;

pub fn draw(page: &str) -> Result<String> {
    let rows: Vec<Vec<_>> = include_str!("bars.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.split("; ").collect())
        .collect();
    let bottom = PLOT_TOP + ROW_HEIGHT * rows.len() as f64;
    let mut svg = Svg::default();
    draw_frame(&mut svg, bottom);
    for (index, row) in rows.iter().enumerate() {
        let top = PLOT_TOP + ROW_HEIGHT * index as f64;
        let y = top + ROW_HEIGHT / 2.0;
        match row[..] {
            [group] => {
                svg.line(&[(16.0, top), (PLOT_X.end, top)], GRID, 1.0);
                svg.text(16.0, y + 1.0, INK, BOLD, group);
            }
            [label, baseline, heading, start, column, ref divisor @ ..] => {
                let table = Table::under(page, heading)?;
                let mut ratio = table.figure(start, column)?;
                for column in divisor {
                    ratio /= table.figure(start, column)?;
                }
                svg.text(26.0, y, INK, "", label);
                svg.text(BASELINE_X, y, GREY, "", baseline);
                draw_bar(&mut svg, y, ratio)?;
            }
            _ => return Err(format!("{row:?} in bars.txt is neither a group nor a bar").into()),
        }
    }
    svg.line(&[(x_of(1.0), PLOT_TOP), (x_of(1.0), bottom)], INK, 1.5);
    Ok(svg.finish(WIDTH, bottom + 56.0))
}

fn x_of(ratio: f64) -> f64 {
    log_scale(ratio, RATIOS, PLOT_X)
}

fn draw_frame(svg: &mut Svg, bottom: f64) {
    let level = x_of(1.0);
    svg.text(
        16.0,
        22.0,
        INK,
        TITLE,
        "Where devcopy is ahead, and where it is behind",
    );
    let note = format!(
        "devcopy's time divided by the baseline's time, on a log axis. Grey bars are within {}%.",
        NOISE * 100.0
    );
    svg.text(16.0, 44.0, GREY, "", &note);
    svg.text(BASELINE_X, PLOT_TOP - 11.0, GREY, BOLD, "Baseline");
    svg.text(
        level - 8.0,
        PLOT_TOP - 30.0,
        FASTER,
        BOLD_RIGHT,
        "← devcopy is faster",
    );
    svg.text(
        level + 8.0,
        PLOT_TOP - 30.0,
        SLOWER,
        BOLD,
        "devcopy is slower →",
    );
    svg.rectangle(PLOT_X.start..level, PLOT_TOP..bottom, FASTER_TINT);
    svg.rectangle(level..PLOT_X.end, PLOT_TOP..bottom, SLOWER_TINT);
    for ratio in [0.125, 0.25, 0.5, 1.0, 2.0, 4.0] {
        let x = x_of(ratio);
        svg.line(&[(x, PLOT_TOP), (x, bottom)], GRID, 1.0);
        for y in [PLOT_TOP - 11.0, bottom + 12.0] {
            svg.text(x, y, GREY, CENTRED, &format!("{ratio}×"));
        }
    }
    let machines = "On an NVIDIA H200. Loading is on an H100, and NVRTC alone on two EPYC cores. \
                    Cold: empty caches. Warm: filled caches.";
    svg.text(16.0, bottom + 38.0, GREY, "", machines);
}

fn draw_bar(svg: &mut Svg, y: f64, ratio: f64) -> Result {
    if !RATIOS.contains(&ratio) {
        return Err(format!("a ratio of {ratio} is off the axis").into());
    }
    let colour = match ratio - 1.0 {
        excess if excess > NOISE => SLOWER,
        excess if excess < -NOISE => FASTER,
        _ => GREY,
    };
    let x = x_of(ratio);
    svg.rectangle(x_of(1.0)..x, y - 7.0..y + 7.0, colour);
    let label = format!("{ratio:.2}×");
    if ratio < 1.0 {
        svg.text(x - 5.0, y, colour, RIGHT, &label);
    } else {
        svg.text(x + 5.0, y, colour, "", &label);
    }
    Ok(())
}
