//! Writes SVG that can be pasted inline into Markdown or HTML.
//!
//! So it has no prolog, style sheet, ids or blank lines. It has its own background, for dark pages.

use std::ops::Range;

// Blue and orange stay apart for readers who confuse red and green.
pub const FASTER: &str = "#0a66b2";
pub const FASTER_TINT: &str = "#edf5fc";
pub const SLOWER: &str = "#c44e00";
pub const SLOWER_TINT: &str = "#fdf2e9";
pub const INK: &str = "#1f2328";
pub const GREY: &str = "#656d76";
pub const GRID: &str = "#d8dde3";

// Attributes of text.
pub const TITLE: &str = r#"font-size="17" font-weight="bold""#;
pub const BOLD: &str = r#"font-weight="bold""#;
pub const CENTRED: &str = r#"text-anchor="middle""#;
pub const RIGHT: &str = r#"text-anchor="end""#;
pub const BOLD_RIGHT: &str = r#"font-weight="bold" text-anchor="end""#;

/// Maps `value` from a logarithmic axis over `values` to `pixels`.
pub fn log_scale(value: f64, values: Range<f64>, pixels: Range<f64>) -> f64 {
    let share = (value / values.start).ln() / (values.end / values.start).ln();
    pixels.start + share * (pixels.end - pixels.start)
}

/// The elements of a picture, from back to front.
#[derive(Default)]
pub struct Svg(String);

impl Svg {
    /// Adds `text`, whose middle is at the height `y`.
    pub fn text(&mut self, x: f64, y: f64, colour: &str, attributes: &str, text: &str) {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        let y = y + 4.5;
        let start = format!(r#"<text x="{x:.1}" y="{y:.1}" fill="{colour}" {attributes}"#);
        self.0 += &format!("{}>{text}</text>\n", start.trim_end());
    }

    pub fn rectangle(&mut self, x: Range<f64>, y: Range<f64>, colour: &str) {
        self.0 += &format!(
            "<path d=\"M{:.1} {:.1}H{:.1}V{:.1}H{0:.1}Z\" fill=\"{colour}\"/>\n",
            x.start, y.start, x.end, y.end
        );
    }

    pub fn line(&mut self, points: &[(f64, f64)], colour: &str, width: f64) {
        let points: Vec<_> = points
            .iter()
            .map(|(x, y)| format!("{x:.1},{y:.1}"))
            .collect();
        self.0 += &format!(
            "<polyline points=\"{}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\" \
             stroke-linejoin=\"round\"/>\n",
            points.join(" ")
        );
    }

    pub fn finish(self, width: f64, height: f64) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"Helvetica, Arial, sans-serif\" \
             font-size=\"13\">\n\
             <rect width=\"{width}\" height=\"{height}\" rx=\"6\" fill=\"#ffffff\"/>\n\
             {}</svg>\n",
            self.0
        )
    }
}
