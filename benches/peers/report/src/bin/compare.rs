//! Builds and runs the suites that a filter needs, and sets our figures beside the best peer's.

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use regex_lite::Regex;
use report::Row;
use std::io::{Write, stderr, stdout};
use std::process::{Command, Stdio};

/// Prints framewire's CPU time beside the best peer's, from one interleaved run. Needs Linux.
#[derive(Parser)]
#[command(bin_name = "benches/compare")]
struct Options {
    /// Print a line of JSON for each time: workload, ours_ns, peer, peer_ns
    #[arg(long)]
    json: bool,
    /// Show the slower peers too
    #[arg(long, conflicts_with = "json")]
    all: bool,
    /// Build with Cargo's default release profile, not with fat LTO
    #[arg(long)]
    no_lto: bool,
    /// Run the workloads that match this regular expression, such as `^proto/` or `Login`
    #[arg(default_value = "", hide_default_value = true)]
    filter: Regex,
}

/// A program that measures workloads.
struct Suite {
    package: &'static str,
    program: &'static str,
    workloads: Vec<Workload>,
}

struct Workload {
    name: &'static str,
    kind: Kind,
    target: f64,
}

/// What a workload's figure is. `workloads.txt` explains each.
enum Kind {
    Time,
    Within,
    Bytes,
    Mean,
    Growth { small: &'static str, large: &'static str },
}

struct Figure {
    workload: String,
    contender: String,
    value: f64,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut suites = parse(include_str!("../../../workloads.txt"))?;
    suites.iter_mut().for_each(|suite| suite.select(&options.filter));
    suites.retain(|suite| !suite.workloads.is_empty());
    ensure!(!suites.is_empty(), "no workload in benches/peers/workloads.txt matches `{}`", options.filter);

    let profile = if options.no_lto { "release" } else { "lto" };
    // All building comes first, so that it disturbs no measurement.
    for suite in &suites {
        ensure!(suite.build(profile).status()?.success(), "{} did not build", suite.program);
    }
    if !options.json {
        writeln!(stdout(), "{:38} {:>10} {:>10}  {:19} {:>7} {:>7}", "ns", "ours", "peer", "", "ratio", "target")?;
    }
    for suite in &suites {
        let figures = suite.run(profile)?;
        let mut rows = Vec::new();
        for workload in &suite.workloads {
            let against_each = workload.rows(&figures, &rows)?;
            print(workload, &against_each, &options)?;
            rows.push(against_each[0].clone());
        }
    }
    Ok(())
}

fn parse(text: &'static str) -> Result<Vec<Suite>> {
    let mut suites: Vec<Suite> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (name, target, kind) = match Vec::from_iter(line.split_whitespace())[..] {
            ["suite", package, program] => {
                suites.push(Suite { package, program, workloads: Vec::new() });
                continue;
            }
            [name, target] => (name, target, Kind::Time),
            [name, target, "within"] => (name, target, Kind::Within),
            [name, target, "bytes"] => (name, target, Kind::Bytes),
            [name, target, "mean"] => (name, target, Kind::Mean),
            [name, target, "growth", small, large] => (name, target, Kind::Growth { small, large }),
            _ => bail!("workloads.txt: cannot read `{line}`"),
        };
        let target = target.parse().with_context(|| format!("workloads.txt: bad target in `{line}`"))?;
        suites.last_mut().context("workloads.txt must start with a suite")?.workloads.push(Workload {
            name,
            kind,
            target,
        });
    }
    Ok(suites)
}

impl Suite {
    /// Keeps the workloads that match, and those that they are worked out from.
    fn select(&mut self, filter: &Regex) {
        let matching = Vec::from_iter(self.workloads.iter().filter(|workload| filter.is_match(workload.name)));
        let needed = |name: &&str| matching.iter().any(|workload| workload.name == *name || workload.uses(name));
        let kept = Vec::from_iter(self.workloads.iter().map(|workload| workload.name).filter(needed));
        self.workloads.retain(|workload| kept.contains(&workload.name));
    }

    /// One package at a time: built together, they would share features, and some peers would be slower for it.
    fn cargo(&self, verb: &str, profile: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args([verb, "--profile", profile, "--package", self.package]);
        cargo
    }

    fn build(&self, profile: &str) -> Command {
        let mut cargo = self.cargo("build", profile);
        // A package named as its suite is that suite alone, and its other programs are the suite's servers.
        if self.package != self.program {
            cargo.args(["--bin", self.program]);
        }
        cargo
    }

    fn run(&self, profile: &str) -> Result<Vec<Figure>> {
        let mut cargo = self.cargo("run", profile);
        cargo.args(["--quiet", "--bin", self.program, "--"]).args(self.workloads.iter().map(|workload| workload.name));
        let output = cargo.stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "{} failed", self.program);
        let figure = |line: &str| match Vec::from_iter(line.split('\t'))[..] {
            [workload, contender, value] => {
                Ok(Figure { workload: workload.into(), contender: contender.into(), value: value.parse()? })
            }
            _ => bail!("{} printed `{line}`", self.program),
        };
        str::from_utf8(&output.stdout)?.lines().map(figure).collect()
    }
}

impl Workload {
    /// Whether this one's figure is worked out from that of `other`.
    fn uses(&self, other: &str) -> bool {
        match self.kind {
            Kind::Time | Kind::Within | Kind::Bytes => false,
            Kind::Mean => other.starts_with(self.name.trim_end_matches("geomean")),
            Kind::Growth { small, large } => other == small || other == large,
        }
    }

    /// One row for each peer, the best first. `earlier` holds the first row of each workload before this one.
    fn rows(&self, figures: &[Figure], earlier: &[Row]) -> Result<Vec<Row>> {
        let row =
            |ours_ns, peer: &str, peer_ns| Row { workload: self.name.into(), ours_ns, peer: peer.into(), peer_ns };
        let ours = |name: &str| {
            let figure = figures.iter().find(|figure| figure.workload == name && figure.contender == harness::OURS);
            figure.map(|figure| figure.value).with_context(|| format!("framewire has no figure for {name}"))
        };
        match self.kind {
            Kind::Time | Kind::Within | Kind::Bytes => {
                let ours = ours(self.name)?;
                let peers = figures.iter().filter(|f| f.workload == self.name && f.contender != harness::OURS);
                let mut rows = Vec::from_iter(peers.map(|peer| row(ours, &peer.contender, peer.value)));
                ensure!(!rows.is_empty(), "no peer has a figure for {}", self.name);
                rows.sort_by(|a, b| a.peer_ns.total_cmp(&b.peer_ns));
                Ok(rows)
            }
            Kind::Mean => {
                let parts = Vec::from_iter(earlier.iter().filter(|row| self.uses(&row.workload)));
                let mean = |of: fn(&Row) -> f64| {
                    (parts.iter().map(|row| of(row).ln()).sum::<f64>() / parts.len() as f64).exp()
                };
                Ok(vec![row(mean(|row| row.ours_ns), "best of each row", mean(|row| row.peer_ns))])
            }
            Kind::Growth { small, large } => Ok(vec![row(ours(large)?, "ours, small case", ours(small)?)]),
        }
    }

    /// The target's column, and whether it is met.
    fn judge(&self, row: &Row) -> (String, bool) {
        match self.kind {
            Kind::Within => (format!("+{} ns", self.target), row.ours_ns <= row.peer_ns + self.target),
            Kind::Bytes => (format!("{} B", self.target), row.ours_ns <= self.target),
            _ => {
                let noise = if (1.0..=1.1).contains(&self.target) { 0.95 } else { 1.0 };
                (format!("{:.2}", self.target), row.ratio() >= self.target * noise)
            }
        }
    }
}

fn print(workload: &Workload, rows: &[Row], options: &Options) -> Result<()> {
    let best @ Row { workload: name, ours_ns, peer, peer_ns } = &rows[0];
    let (target, met) = workload.judge(best);
    let note = if met { "" } else { "  short" };
    let line = format!("{name:38} {ours_ns:10.1} {peer_ns:10.1}  {peer:19} {:7.2} {target:>7}{note}", best.ratio());
    match (options.json, &workload.kind) {
        (false, _) => writeln!(stdout(), "{line}")?,
        // The JSON has no key for anything but time.
        (true, Kind::Bytes) => writeln!(stderr(), "{line}")?,
        (true, _) => {
            let round = |ns: &f64| (ns * 1000.0).round() / 1000.0;
            let rounded = Row { ours_ns: round(ours_ns), peer_ns: round(peer_ns), ..best.clone() };
            writeln!(stdout(), "{}", serde_json::to_string(&rounded)?)?;
        }
    }
    for row in rows.iter().skip(1).filter(|_| options.all) {
        writeln!(stdout(), "{:49} {:10.1}  {:19} {:7.2}", "", row.peer_ns, row.peer, row.ratio())?;
    }
    Ok(())
}
