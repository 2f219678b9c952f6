//! The critical difference diagram: mean ranks on an axis, with a bar over each clique of techniques whose ranks do not
//! differ significantly.

use priolab_analysis::comparisons::MeanRanks;
use priolab_analysis::summary::Slice;
use priolab_analysis::text::format_fixed;

use super::Figure;
use crate::canvas::{Align, Canvas, Font, LegendSymbol, MARGIN, Palette, TEXT_COLOR};
use crate::contents::Section;

/// The vertical distance between clique bars, in pixels.
const CLIQUE_SPACING: f64 = 14.0;
/// The vertical distance between technique labels, in pixels.
const LABEL_SPACING: f64 = 38.0;
const MAX_TICK_COUNT: usize = 12;

pub fn draw_figure(slice: &Slice, ranks: &MeanRanks) -> Figure {
    let (name, title) = MeanRanks::format_name_and_title(slice);
    let mut figure = Figure::new(Section::Statistics, &name, &title);
    let canvas = &mut figure.canvas;
    let palette = Palette::new(slice.index);
    canvas.append_legend([("no significant difference", LegendSymbol::Line(TEXT_COLOR, 6))]);

    let labels: Vec<String> = ranks
        .mean_ranks
        .iter()
        .map(|(technique, rank)| format!("{technique} ({})", format_fixed(*rank, 2)))
        .collect();
    let label_width = labels
        .iter()
        .map(|label| Font::LABEL.measure_width(label))
        .fold(130.0, f64::max)
        .min(0.32 * canvas.width);
    let technique_count = labels.len();

    let scale_bar_y = canvas.bottom + 50.0;
    let axis = RankAxis {
        left: MARGIN + label_width + 40.0,
        right: canvas.width - MARGIN - label_width - 40.0,
        y: scale_bar_y + 64.0,
        technique_count,
    };
    axis.draw_scale_bar(canvas, scale_bar_y, ranks.critical_difference);
    axis.draw(canvas);

    // The better half of the techniques is labelled on the left, and the rest on the right.
    let cliques = ranks.find_cliques();
    let first_label_y = axis.y + 44.0 + cliques.len() as f64 * CLIQUE_SPACING;
    let left_count = technique_count.div_ceil(2);
    for (index, (&(technique, rank), label)) in ranks.mean_ranks.iter().zip(&labels).enumerate() {
        let (row, line_end_x, text_offset, align) = if index < left_count {
            (index, axis.left - 30.0, -10.0, Align::Right)
        } else {
            (technique_count - 1 - index, axis.right + 30.0, 10.0, Align::Left)
        };
        let x = axis.to_pixel(rank);
        let y = first_label_y + row as f64 * LABEL_SPACING;
        let style = palette.get_style(technique);
        canvas.draw_line([(x, axis.y), (x, y), (line_end_x, y)], style.color, 3);
        canvas.draw_point((x, axis.y), 7.0, style);
        let label = Font::LABEL.truncate_text(label, label_width);
        canvas.draw_text((line_end_x + text_offset, y), &label, Font::LABEL, align);
    }

    for (row, (first_index, last_index)) in cliques.into_iter().enumerate() {
        let (_, first_rank) = ranks.mean_ranks[first_index];
        let (_, last_rank) = ranks.mean_ranks[last_index];
        let y = axis.y + 24.0 + row as f64 * CLIQUE_SPACING;
        let endpoints = [
            (axis.to_pixel(first_rank) - 6.0, y),
            (axis.to_pixel(last_rank) + 6.0, y),
        ];
        canvas.draw_line(endpoints, TEXT_COLOR, 6);
    }
    canvas.bottom = first_label_y + (left_count as f64 - 0.5) * LABEL_SPACING;

    let caption = format!(
        "{} A black bar joins techniques that do not differ significantly.",
        ranks.format_caption(slice)
    );
    figure.warnings = ranks.describe_omissions(slice);
    figure.finish(caption, &slice.collect_warnings())
}

/// The horizontal axis from rank 1 to rank `technique_count`.
struct RankAxis {
    left: f64,
    right: f64,
    y: f64,
    technique_count: usize,
}

impl RankAxis {
    /// The length of the axis, in ranks.
    fn rank_range(&self) -> f64 {
        (self.technique_count.max(2) - 1) as f64
    }

    fn to_pixel(&self, rank: f64) -> f64 {
        self.left + (rank - 1.0) / self.rank_range() * (self.right - self.left)
    }

    fn draw(&self, canvas: &mut Canvas) {
        let label_y = self.y - 26.0;
        canvas.draw_line([(self.left, self.y), (self.right, self.y)], TEXT_COLOR, 2);
        canvas.draw_text((self.left - 30.0, label_y), "Mean rank", Font::SMALL, Align::Right);

        let tick_step = self.technique_count.div_ceil(MAX_TICK_COUNT).max(1);
        for rank in (1..=self.technique_count).step_by(tick_step) {
            let x = self.to_pixel(rank as f64);
            canvas.draw_line([(x, self.y), (x, self.y - 9.0)], TEXT_COLOR, 2);
            canvas.draw_text((x, label_y), &rank.to_string(), Font::SMALL, Align::Center);
        }
    }

    /// Draws a bracket at `y` whose length is `critical_difference`, clipped to the axis.
    fn draw_scale_bar(&self, canvas: &mut Canvas, y: f64, critical_difference: f64) {
        let mut label = format!("critical difference {}", format_fixed(critical_difference, 2));
        if critical_difference > self.rank_range() {
            label += ", longer than the axis";
        }
        canvas.draw_text((self.left, y - 28.0), &label, Font::SMALL, Align::Left);

        let end_x = self.to_pixel(1.0 + critical_difference.min(self.rank_range()));
        let bracket = [(self.left, y - 8.0), (self.left, y), (end_x, y), (end_x, y - 8.0)];
        canvas.draw_line(bracket, TEXT_COLOR, 2);
    }
}
