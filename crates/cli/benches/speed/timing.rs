//! Times closures and runs of the `priolab` executable, and reads the scores that a run stored.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

const PRIOLAB: &str = env!("CARGO_BIN_EXE_priolab");
const MAX_CPU_SECONDS: u32 = 10;
/// Part of the error that `co-failure` reports when an input exceeds its size limit.
const SIZE_LIMIT_MESSAGE: &str = "would keep counts for over";

static HAS_GNU_TIME: LazyLock<bool> = LazyLock::new(|| {
    Command::new("time")
        .arg("--version")
        .output()
        .is_ok_and(|output| output.status.success())
});

/// Calls `function` `repetitions` times. Returns the minimum duration in seconds and the last result.
pub fn measure_fastest<T>(repetitions: usize, mut function: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let mut min_seconds = f64::INFINITY;
    let mut last_result = None;
    for _ in 0..repetitions {
        let start = Instant::now();
        let result = black_box(function()?);
        min_seconds = min_seconds.min(start.elapsed().as_secs_f64());
        last_result = Some(result);
    }
    Ok((min_seconds, last_result.context("`repetitions` is 0")?))
}

/// Runs `priolab` in `directory`. `args` is split at whitespace.
pub fn run_priolab(directory: &Path, args: &str, data_directory: Option<&Path>) -> Result<()> {
    let mut command = Command::new(PRIOLAB);
    command.args(args.split_whitespace());
    if let Some(data_directory) = data_directory {
        command.arg("--data").arg(data_directory);
    }
    run_command(&mut command, directory)?;
    Ok(())
}

/// Returns the unit of the cells that [`measure_cost`] produces.
pub fn get_cost_unit() -> &'static str {
    if *HAS_GNU_TIME {
        "CPU seconds (peak MiB)"
    } else {
        "seconds (install GNU time for peak memory)"
    }
}

/// Runs `priolab` once, for at most [`MAX_CPU_SECONDS`], and formats its time and memory as a table cell.
pub fn measure_cost(directory: &Path, args: &str) -> Result<String> {
    let script = format!("ulimit -c 0; ulimit -St {MAX_CPU_SECONDS}; \"$@\" || exit");
    let mut command = Command::new("sh");
    command.args(["-c", &script, "sh"]);
    if *HAS_GNU_TIME {
        command.args(["time", "-f", "%U %S %M"]);
    }
    command.arg(PRIOLAB).args(args.split_whitespace());

    let (wall_seconds, stderr) = measure_fastest(1, || run_command(&mut command, directory))?;
    let Some(stderr) = stderr else {
        return Ok(format!("over {MAX_CPU_SECONDS}"));
    };
    if stderr.contains(SIZE_LIMIT_MESSAGE) {
        return Ok("rejected".to_owned());
    }

    let last_line = stderr.lines().last().unwrap_or_default();
    let usage: Vec<f64> = last_line.split(' ').map_while(|field| field.parse().ok()).collect();
    Ok(match usage[..] {
        [user, system, kilobytes] => format!("{:.2} ({:.0})", user + system, kilobytes / 1024.0),
        _ => format!("{wall_seconds:.2}"),
    })
}

/// Runs `command` and returns its standard error, or `None` if it exceeded its CPU time limit.
fn run_command(command: &mut Command, directory: &Path) -> Result<Option<String>> {
    let output = command
        .current_dir(directory)
        .env_remove("SIR_DATA")
        .stdout(Stdio::null())
        .output()?;
    if output.status.code() == Some(128 + signal_hook::consts::SIGXCPU) {
        return Ok(None);
    }

    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(
        output.status.success() || stderr.contains(SIZE_LIMIT_MESSAGE),
        "{command:?} failed: {stderr}"
    );
    Ok(Some(stderr))
}

/// Reads the mean scores of `summary.csv`, keyed by `"{subject} {budget} {technique}"`.
pub fn read_means(results_directory: &Path) -> Result<BTreeMap<String, f64>> {
    let mut means = BTreeMap::new();
    for row in csv::Reader::from_path(results_directory.join("summary.csv"))?.deserialize() {
        let row: BTreeMap<String, String> = row?;
        let budget: f64 = row["budget"].parse()?;
        let key = format!("{} {budget} {}", row["subject"], row["technique"]);
        means.insert(key, row["mean"].parse()?);
    }
    Ok(means)
}
