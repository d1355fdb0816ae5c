//! Drawing a chart in SVG. The style sheet gives it its colours.

use super::scale::Scale;

const WIDTH: f64 = 440.0;
const HEIGHT: f64 = 310.0;
const LEFT: f64 = 78.0;
const RIGHT: f64 = WIDTH - 26.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = HEIGHT - 46.0;

/// All the text in a chart is our own, so none of it is escaped.
pub struct Chart<'a> {
    across: &'a Scale,
    up: &'a Scale,
    svg: String,
}

impl<'a> Chart<'a> {
    /// The grid and the named axes.
    pub fn new((x_name, across): (&str, &'a Scale), (y_name, up): (&str, &'a Scale)) -> Self {
        let mut chart = Self { across, up, svg: String::new() };
        for (value, label) in across.ticks() {
            let ([x, _], below) = (chart.place([value, 1.0]), BOTTOM + 18.0);
            chart.svg += &format!(
                r#"<path class="grid" d="M{x:.1} {TOP}V{BOTTOM}"/><text x="{x:.1}" y="{below}">{label}</text>"#
            );
        }
        for (value, label) in up.ticks() {
            let ([_, y], beside) = (chart.place([1.0, value]), LEFT - 7.0);
            chart.svg += &format!(
                r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/><text class="beside" x="{beside}" y="{y:.1}">{label}</text>"#
            );
        }
        let (middle, centre, foot) = ((LEFT + RIGHT) / 2.0, (TOP + BOTTOM) / 2.0, HEIGHT - 6.0);
        chart.svg += &format!(
            r#"<text x="{middle}" y="{foot}">{x_name}</text><text transform="translate(13 {centre}) rotate(-90)">{y_name}</text>"#
        );
        chart
    }

    /// A straight line to judge the points by.
    pub fn guide(&mut self, ends: [[f64; 2]; 2]) {
        let [[x0, y0], [x1, y1]] = ends.map(|end| self.place(end));
        self.svg += &format!(r#"<path class="guide" d="M{x0:.1} {y0:.1}L{x1:.1} {y1:.1}"/>"#);
    }

    pub fn dots(&mut self, points: &[[f64; 2]]) {
        self.svg += r#"<g class="dots">"#;
        for &point in points {
            let [x, y] = self.place(point);
            self.svg += &format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="2.2"/>"#);
        }
        self.svg += "</g>";
    }

    /// Points that were left out of the fit.
    pub fn outliers(&mut self, points: &[[f64; 2]]) {
        for &point in points {
            let [x, y] = self.place(point);
            self.svg += &format!(r#"<circle class="outlier" cx="{x:.1}" cy="{y:.1}" r="4"/>"#);
        }
    }

    /// A line that keeps each point's height until the next.
    pub fn steps(&mut self, points: &[[f64; 2]]) {
        let step = |(index, &point): (usize, &[f64; 2])| match (index, self.place(point)) {
            (0, [x, y]) => format!("M{x:.1} {y:.1}h0"),
            (_, [x, y]) => format!("H{x:.1}V{y:.1}"),
        };
        let path: String = points.iter().enumerate().map(step).collect();
        self.svg += &format!(r#"<path class="steps" d="{path}"/>"#);
    }

    pub fn marker(&mut self, point: [f64; 2], tip: &str, is_chosen: bool) {
        let ([x, y], (class, radius)) =
            (self.place(point), if is_chosen { ("chosen", 6.5) } else { ("marker", 3.5) });
        self.svg += &format!(
            r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="{radius}"><title>{tip}</title></circle>"#
        );
    }

    pub fn figure(self, title: &str, caption: &str) -> String {
        let svg = format!(
            r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">{}</svg>"#,
            self.svg
        );
        format!("<figure><h2>{title}</h2>\n{svg}\n<figcaption>{caption}</figcaption></figure>\n")
    }

    fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [LEFT + self.across.share(x) * (RIGHT - LEFT), BOTTOM - self.up.share(y) * (BOTTOM - TOP)]
    }
}
