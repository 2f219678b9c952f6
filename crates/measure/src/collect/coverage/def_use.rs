//! Measures all-uses coverage as the (store, load) pairs that `runtime/def_use.c` logs while a test runs.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use priolab_model::Matrix;
use serde::{Deserialize, Serialize};

use crate::collect::original::OriginalRuns;
use crate::compile::sources::Sources;
use crate::compile::toolchain::{Executable, Instrumentation, SourceLine, Toolchain};
use crate::error::{IoContext, Result, reject};
use crate::input::config::Criterion;
use crate::output::destination::MeasuredMatrix;
use crate::run::pool::{Concurrency, WorkerPool};
use crate::run::worker::LaunchOptions;

/// A load and the store whose value it read. A site is an offset in the executable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct DefUsePair {
    use_site: u32,
    def_site: u32,
}

/// A column of the all-uses matrix. The order of the fields is the sort order of the columns.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Column<'a> {
    use_line: &'a SourceLine,
    def_line: &'a SourceLine,
    pair: DefUsePair,
}

/// The maximum number of pairs per test. It must equal `PRIOLAB_MAX_PAIRS` below.
const MAX_PAIRS: usize = 1 << 20;
/// The size of `struct pair` in the runtime.
const LOG_ENTRY_BYTES: usize = 12;
/// Multiplies the memory limit, since the runtime allocates four shadow bytes per byte that the program writes.
const MEMORY_FACTOR: u64 = 6;

pub const INSTRUMENTATION: Instrumentation = Instrumentation {
    uses_clang: true,
    compile_flags: &[
        "-O0",
        "-gdwarf-4",
        "-fPIE",
        "-fno-omit-frame-pointer",
        "-finstrument-functions",
        "-fsanitize-coverage=func,trace-pc-guard,trace-loads,trace-stores",
        // clang does not instrument a function whose first block ends in a call that it knows never returns.
        "-D__noreturn__=__unused__",
        "-D_Noreturn=",
        "-fno-builtin-exit",
        "-fno-builtin-_exit",
        "-fno-builtin-_Exit",
        "-fno-builtin-abort",
        "-fno-builtin-longjmp",
    ],
    link_flags: &["-pie", "-Wl,--wrap=free,--wrap=realloc"],
    runtime: Some(concat!(
        "#define PRIOLAB_MAX_PAIRS (1 << 20)\n",
        include_str!("../../../runtime/def_use.c")
    )),
};

/// Runs each test on the def-use `build`, and returns the all-uses matrix.
pub fn measure_coverage(
    pool: &mut WorkerPool,
    toolchain: &Toolchain,
    build: &Executable,
    original: &mut OriginalRuns,
) -> Result<MeasuredMatrix> {
    let harness = pool.harness;
    let records = pool.run_stage(
        "def-use pairs",
        harness.tests.len(),
        Concurrency::Parallel,
        |worker, test| {
            worker.prepare()?;
            let log_path = worker.directory.join("pairs");
            let log_file = reset_log(&log_path).io_context("write", &log_path)?;
            let launch = LaunchOptions {
                env: &[("PRIOLAB_PAIRS", log_path.as_os_str())],
                memory_factor: MEMORY_FACTOR,
                ..harness.make_instrumented_launch_options(&build.program, original.first_runs[test])
            };
            let run = worker.run_test(test, &launch)?;
            let Some(pairs) = read_log(&log_file).io_context("read", &log_path)? else {
                reject!(harness.config.tests => harness.tests[test].line,
                "this test has more than {MAX_PAIRS} def-use pairs; remove all-uses from `criteria`")
            };
            Ok((run, pairs))
        },
    )?;

    let mut pairs_by_test = Vec::with_capacity(records.len());
    for (test, (run, pairs)) in records.into_iter().enumerate() {
        original.record_instrumented_run(test, run);
        pairs_by_test.push(pairs);
    }
    build_matrix(toolchain, build, &pairs_by_test)
}

/// Builds a matrix with a column for each distinct pair whose two sites map to source lines.
fn build_matrix(
    toolchain: &Toolchain,
    build: &Executable,
    pairs_by_test: &[Vec<DefUsePair>],
) -> Result<MeasuredMatrix> {
    let pairs: HashSet<DefUsePair> = pairs_by_test.iter().flatten().copied().collect();
    let sites: HashSet<u32> = pairs.iter().flat_map(|pair| [pair.use_site, pair.def_site]).collect();
    let sites = Vec::from_iter(sites);
    let lines = toolchain.resolve_source_lines(build, &sites)?;
    let line_by_site: HashMap<u32, Option<SourceLine>> = sites.into_iter().zip(lines).collect();
    let unresolved_defs: HashSet<u32> = pairs
        .iter()
        .map(|pair| pair.def_site)
        .filter(|site| line_by_site[site].is_none())
        .collect();
    let preceding_lines = find_preceding_lines(toolchain, build, Vec::from_iter(unresolved_defs))?;

    let mut columns = Vec::new();
    for pair in pairs {
        let use_line = line_by_site.get(&pair.use_site).and_then(Option::as_ref);
        let def_line = line_by_site.get(&pair.def_site).and_then(Option::as_ref);
        if let Some(use_line) = use_line
            && let Some(def_line) = def_line.or_else(|| preceding_lines.get(&pair.def_site))
            && !is_closing_brace(use_line, &toolchain.sources)
        {
            columns.push(Column {
                use_line,
                def_line,
                pair,
            });
        }
    }
    columns.sort_unstable();

    let index_by_pair: HashMap<DefUsePair, usize> = columns
        .iter()
        .enumerate()
        .map(|(index, column)| (column.pair, index))
        .collect();
    let rows = pairs_by_test
        .iter()
        .map(|pairs| pairs.iter().filter_map(|pair| index_by_pair.get(pair).copied()));
    let legend = columns
        .iter()
        .map(|column| format!("{} -> {}", column.def_line, column.use_line))
        .collect();
    Ok(MeasuredMatrix {
        name: Criterion::AllUses.name(),
        matrix: Matrix::from_rows(columns.len(), rows),
        legend,
    })
}

/// Returns the source line of the nearest code before each site. Newer clang versions emit no line information for
/// the stores of a function's parameters, which follow its prologue.
fn find_preceding_lines(
    toolchain: &Toolchain,
    build: &Executable,
    sites: Vec<u32>,
) -> Result<HashMap<u32, SourceLine>> {
    const PROBE_COUNT: u32 = 64;
    const PROBE_STRIDE_BYTES: u32 = 8;

    let probes: Vec<u32> = sites
        .iter()
        .flat_map(|site| (1..=PROBE_COUNT).map(move |step| site.saturating_sub(PROBE_STRIDE_BYTES * step)))
        .collect();
    let lines = toolchain.resolve_source_lines(build, &probes)?;

    let mut preceding_lines = HashMap::default();
    for (site, candidates) in sites.into_iter().zip(lines.chunks(PROBE_COUNT as usize)) {
        if let Some(nearest) = candidates.iter().flatten().next() {
            preceding_lines.insert(site, nearest.clone());
        }
    }
    Ok(preceding_lines)
}

/// Whether `location` is a lone `}`, with an optional comment. A function with several `return` statements loads its
/// result there from a compiler-generated variable, which is not a use in the source.
fn is_closing_brace(location: &SourceLine, sources: &Sources) -> bool {
    let line = sources
        .files
        .get(&location.file)
        .and_then(|lines| lines.get(location.line as usize - 1));
    let after_brace = line.and_then(|line| line.trim_ascii().strip_prefix(b"}"));
    after_brace.is_some_and(|text| matches!(text.trim_ascii(), [] | [b'/', b'*' | b'/', ..]))
}

/// Opens or creates the log, and zeroes the entries that the previous test wrote.
fn reset_log(path: &Path) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    if file.metadata()?.len() == 0 {
        file.set_len(((MAX_PAIRS + 1) * LOG_ENTRY_BYTES) as u64)?;
    }
    let pair_count = read_pair_count(&file)?.min(MAX_PAIRS);
    file.write_all_at(&vec![0; (pair_count + 1) * LOG_ENTRY_BYTES], 0)?;
    Ok(file)
}

fn read_pair_count(file: &File) -> io::Result<usize> {
    let mut bytes = [0; 4];
    file.read_exact_at(&mut bytes, 0)?;
    Ok(u32::from_ne_bytes(bytes) as usize)
}

/// Returns the logged pairs, or `None` if the log overflowed.
fn read_log(file: &File) -> io::Result<Option<Vec<DefUsePair>>> {
    let pair_count = read_pair_count(file)?;
    if pair_count > MAX_PAIRS {
        return Ok(None);
    }
    let mut bytes = vec![0; pair_count * LOG_ENTRY_BYTES];
    file.read_exact_at(&mut bytes, LOG_ENTRY_BYTES as u64)?;

    let (words, _) = bytes.as_chunks::<4>();
    let (entries, _) = words.as_chunks::<3>();
    let pairs = entries.iter().map(|entry| {
        let [def_site, use_site, _next] = entry.map(u32::from_ne_bytes);
        DefUsePair { use_site, def_site }
    });
    Ok(Some(pairs.collect()))
}
