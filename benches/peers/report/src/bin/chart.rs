//! Draws the output of `compare --json` as a bar chart in SVG.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use regex_lite::Regex;
use report::Row;
use std::io::{self, Write};

/// Draws framewire's speed against the best peer's: benches/compare --json | benches/chart > chart.svg
#[derive(Parser)]
#[command(bin_name = "benches/chart")]
struct Options {
    /// Draw the workloads that match this regular expression
    #[arg(default_value = "^(proto|plain|tagged|deframe|net|rpc)/")]
    filter: Regex,
}

const WIDTH: f64 = 820.0;
/// Where the bars start, and the length of the longest.
const LEFT: f64 = 190.0;
const SPAN: f64 = 370.0;
const TOP: f64 = 82.0;
const LINE: f64 = 21.0;
/// The extra space above each group of workloads.
const GAP: f64 = 10.0;

/// The chart brings its own background, so that it reads on any page, and follows a dark theme where it can.
const STYLE: &str = "
text { font: 13px system-ui, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328 }
.title { font-size: 16px; font-weight: 600 } .ratio { font-weight: 600 } .note { font-size: 12px; fill: #59636e }
.card { fill: #ffffff; stroke: #d1d9e0 } .ahead { fill: #2f81f7 } .behind { fill: #d47616 }
line { stroke: #1f2328; stroke-dasharray: 3 3 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #9198a1 } .card { fill: #0d1117; stroke: #3d444d } line { stroke: #f0f6fc }
}
";

fn main() -> Result<()> {
    let options = Options::parse();
    let rows = serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter().collect::<Result<Vec<Row>, _>>();
    let mut rows = rows.context("the input is not the output of `benches/compare --json`")?;
    rows.retain(|row| options.filter.is_match(&row.workload));
    ensure!(!rows.is_empty(), "no workload in the input matches `{}`", options.filter);
    for row in &rows {
        ensure!(row.ours_ns > 0.0 && row.peer_ns > 0.0, "the times of {:?} must be above zero", row.workload);
    }
    Ok(draw(&rows, &mut io::stdout().lock())?)
}

fn draw(rows: &[Row], out: &mut impl Write) -> io::Result<()> {
    let groups = Vec::from_iter(rows.chunk_by(|a, b| a.workload.split('/').next() == b.workload.split('/').next()));
    let unit = SPAN / rows.iter().map(Row::ratio).fold(1.0, f64::max);
    let bottom = TOP + rows.len() as f64 * LINE + (groups.len() - 1) as f64 * GAP;
    let (height, par) = (bottom + 16.0, LEFT + unit);
    write!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img">
<title>framewire's speed as a multiple of the fastest peer's on each workload</title>
<style>{STYLE}</style>
<rect class="card" x="0.5" y="0.5" width="{}" height="{}" rx="6"/>
<text class="title" x="20" y="30">framewire against the fastest peer on each workload</text>
<text class="note" x="20" y="49">The peer's CPU time per message divided by framewire's. Longer is better.</text>
<text class="note" x="{par:.1}" y="{}" text-anchor="middle">peer = 1×</text>
"#,
        WIDTH - 1.0,
        height - 1.0,
        TOP - 9.0,
    )?;
    let mut y = TOP;
    for group in groups {
        for row in group {
            draw_bar(row, y, row.ratio() * unit, out)?;
            y += LINE;
        }
        y += GAP;
    }
    writeln!(out, r#"<line x1="{par:.1}" x2="{par:.1}" y1="{}" y2="{bottom}"/>"#, TOP - 4.0)?;
    writeln!(out, "</svg>")
}

fn draw_bar(row: &Row, y: f64, length: f64, out: &mut impl Write) -> io::Result<()> {
    let [workload, peer] = [&row.workload, &row.peer].map(html_escape::encode_text);
    let (ratio, baseline) = (row.ratio(), y + 12.0);
    let class = if (ratio * 100.0).round() < 100.0 { "behind" } else { "ahead" };
    // A short bar's label stays clear of the line that marks the peer.
    let label = LEFT + length.max(length / ratio) + 7.0;
    let [ours, theirs] = [row.ours_ns, row.peer_ns].map(duration);
    write!(
        out,
        r#"<text x="{}" y="{baseline}" text-anchor="end">{workload}</text>
<rect class="{class}" x="{LEFT}" y="{y}" width="{length:.1}" height="15" rx="2"/>
<text x="{label:.1}" y="{baseline}"><tspan class="ratio">{ratio:.2}×</tspan><tspan class="note" dx="8">{ours} vs {peer} {theirs}</tspan></text>
"#,
        LEFT - 10.0,
    )
}

fn duration(ns: f64) -> String {
    match ns {
        ..100.0 => format!("{ns:.1} ns"),
        ..1000.0 => format!("{ns:.0} ns"),
        _ => format!("{:.1} µs", ns / 1000.0),
    }
}
