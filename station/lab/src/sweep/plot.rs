use std::collections::BTreeMap;

use plotters::{coord::Shift, prelude::*};

use super::{Sweep, score::Score};

const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(31, 95, 191);

impl Sweep {
    /// Two scatter plots as SVG. In each, the bottom left is best.
    pub fn plot(&self) -> anyhow::Result<String> {
        let mut svg = String::new();
        {
            let page = SVGBackend::with_string(&mut svg, (1200, 520)).into_drawing_area();
            page.fill(&WHITE)?;
            let page = page.titled(&self.keys.join(" / "), (FONT, 22))?;
            let (left, right) = page.split_horizontally(600);
            self.scatter(&left, ("median delay, ms", "cut off, % of those answered"), |score| {
                Some((score.delay_ms? as usize, 100 * score.cut_off.count / score.cut_off.of))
            })?;
            self.scatter(&right, ("false turns", "missed"), |score| {
                Some((score.false_turns?, score.missed.count))
            })?;
            page.present()?;
        }
        Ok(svg)
    }

    fn scatter(
        &self,
        area: &DrawingArea<SVGBackend, Shift>,
        (across, up): (&str, &str),
        place: fn(&Score) -> Option<(usize, usize)>,
    ) -> anyhow::Result<()> {
        let mut points = BTreeMap::<_, Vec<String>>::new();
        for row in &self.rows {
            if let Some(point) = place(&row.score) {
                points.entry(point).or_default().push(self.values(row).join(" / "));
            }
        }
        // The extra room is for the labels.
        let axis = |most: Option<usize>| 0..most.unwrap_or(0) * 6 / 5 + 1;
        let (xs, ys): (Vec<_>, Vec<_>) = points.keys().copied().unzip();
        let mut chart = ChartBuilder::on(area)
            .margin(24)
            .x_label_area_size(44)
            .y_label_area_size(52)
            .build_cartesian_2d(axis(xs.into_iter().max()), axis(ys.into_iter().max()))?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(1).label_style((FONT, 15)).x_desc(across).y_desc(up).draw()?;
        chart.draw_series(points.into_iter().map(|(point, labels)| {
            let label = match labels.len() - 1 {
                0 => labels[0].clone(),
                more => format!("{} and {more} more", labels[0]),
            };
            EmptyElement::at(point)
                + Circle::new((0, 0), 5, INK.filled())
                + Text::new(label, (7, -18), (FONT, 15))
        }))?;
        Ok(())
    }
}
