//! Compares `measure` with shell scripts: `cargo bench -p priolab-measure --bench measure [example|large]`.
//!
//! `example` compares the coverage measurement of the example program with a loop that runs gcov after each test.
//! `large` compares a complete measurement of a generated K&R program with running its tests once.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::time::Instant;

use priolab_measure::{Config, Options, StageListener};
use priolab_model::Seed;
use rand::RngExt;

const FUNCTION_COUNT: usize = 400;
const TEST_COUNT: usize = 15_000;

/// Elapsed time in seconds.
#[derive(Clone, Copy)]
struct Timing {
    wall: f64,
    cpu: f64,
}

struct Stopwatch {
    label: String,
    start: Instant,
    start_cpu_seconds: f64,
}

impl Stopwatch {
    fn start(label: &str) -> Self {
        Self {
            label: label.to_owned(),
            start: Instant::now(),
            start_cpu_seconds: read_cpu_seconds(),
        }
    }

    /// Prints and returns the elapsed time.
    fn stop(self) -> Timing {
        let wall = self.start.elapsed().as_secs_f64();
        let cpu = read_cpu_seconds() - self.start_cpu_seconds;
        println!("{:<44} {wall:7.2} s wall {cpu:7.2} s CPU", self.label);
        Timing { wall, cpu }
    }
}

/// Returns the CPU seconds of this process and its terminated children.
fn read_cpu_seconds() -> f64 {
    const TICKS_PER_SECOND: f64 = 100.0;

    let stat = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    // utime, stime, cutime and cstime
    let ticks = fields.skip(11).take(4).filter_map(|field| field.parse::<f64>().ok());
    ticks.sum::<f64>() / TICKS_PER_SECOND
}

fn run_script(directory: &Path, script: &str) {
    fs::write(directory.join("script.sh"), script).unwrap();
    // Cargo's library path would slow the startup of every test.
    let status = Command::new("sh")
        .arg("script.sh")
        .env_remove("LD_LIBRARY_PATH")
        .current_dir(directory)
        .status()
        .unwrap();
    assert!(status.success());
}

fn time_script(directory: &Path, label: &str, script: &str) -> Timing {
    let stopwatch = Stopwatch::start(label);
    run_script(directory, script);
    stopwatch.stop()
}

/// Returns a script with one command per test, like SIR's `runall.sh`.
fn generate_test_script(directory: &Path, format_command: impl Fn(&str) -> String) -> String {
    let test_list = fs::read_to_string(directory.join("universe")).unwrap();
    let commands: String = test_list.lines().map(format_command).collect();
    format!("cd inputs\n{commands}exit 0\n")
}

/// Prints the time of each stage when the next one begins.
struct StageTimer(Mutex<Stopwatch>);

impl StageListener for StageTimer {
    fn begin_stage(&self, stage: &str, _step_count: usize) {
        let next = Stopwatch::start(&format!("    {stage}"));
        std::mem::replace(&mut *self.0.lock().unwrap(), next).stop();
    }
}

fn time_measurement(directory: &Path, label: &str, settings: &str) -> Timing {
    let config_path = directory.join("bench.toml");
    let config_text = format!("sources = 'p.c'\ntests = 'universe'\ninputs = 'inputs'\n{settings}");
    fs::write(&config_path, config_text).unwrap();
    let thread_count = std::thread::available_parallelism().unwrap().get();

    let stopwatch = Stopwatch::start(&format!("{label}, {thread_count} threads"));
    let listener = &StageTimer(Mutex::new(Stopwatch::start("    reading")));
    let options = Options {
        output_directory: &directory.join("out"),
        thread_count,
        interrupted: &Default::default(),
        listener,
    };
    let measurement = priolab_measure::measure(&Config::read(&config_path).unwrap(), &options).unwrap();
    // Print the time of the last stage.
    listener.begin_stage("", 0);
    println!("    {}", measurement.summary_lines.join("; "));
    for warning in &measurement.warnings {
        println!("    warning: {warning}");
    }
    stopwatch.stop()
}

fn benchmark_example(directory: &Path) {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../experiments/example");
    fs::copy(example.join("sheet.c"), directory.join("p.c")).unwrap();
    fs::copy(example.join("generate.c"), directory.join("generate.c")).unwrap();
    run_script(directory, "gcc generate.c -o generate && ./generate");

    let test_script = generate_test_script(directory, |test| {
        format!("../p {test} >/dev/null 2>&1; gcov -b --json-format -t ../p.o >/dev/null; rm ../p.gcda\n")
    });
    let script = format!("gcc --coverage -c p.c && gcc --coverage p.o -o p || exit\n{test_script}");
    let baseline_timing = time_script(directory, "shell loop with gcov", &script);
    let settings = "criteria = ['function', 'statement', 'branch']\nrepeats = 0";
    let measured_timing = time_measurement(directory, "measure, gcov's criteria", settings);
    println!(
        "faster by {:.1}x wall, {:.1}x CPU (goal: 3x)\n",
        baseline_timing.wall / measured_timing.wall,
        baseline_timing.cpu / measured_timing.cpu
    );
}

/// Generates a program in which each input number selects a function, which branches on it and may call a later one.
fn generate_large_program() -> String {
    let mut rng = Seed::new(1).rng();
    let mut text = "#include <stdio.h>\nunsigned state[64];\n".to_owned();
    for function in (0..FUNCTION_COUNT).rev() {
        // Random constants for the function's body.
        let [a, b, c, d, e] = [(); 5].map(|()| rng.random_range(2..40));
        let callee = function + rng.random_range(1..60);
        let call = if callee < FUNCTION_COUNT {
            format!("f{callee}(x / 3, y)")
        } else {
            "1".to_owned()
        };
        let _ = write!(
            text,
            "f{function}(x, y)
unsigned x, y;
{{
    unsigned i, sum = state[{a}];
    for (i = 0; i < x % 4; i++)
        sum += y * {b} + i;
    if (x % {c} == 1 && y > {d})
        y = sum / {e};
    else if (x % 3)
        y += {call};
    switch (y % 5) {{
    case 0:
        sum ^= x;
        break;
    case 1:
        state[{e}] = sum + {a};
        break;
    default:
        sum += {d};
    }}
    while (sum > 1000000)
        sum /= {b};
    state[{c}] += x;
    return sum + y;
}}
"
        );
    }
    let table: String = (0..FUNCTION_COUNT).map(|function| format!("f{function},")).collect();
    format!(
        "{text}int (*table[])() = {{{table}}};
main(argc, argv)
char **argv;
{{
    unsigned x, y = atoi(argv[1]);
    while (scanf(\"%u\", &x) == 1)
        printf(\"%u\\n\", y = table[x % {FUNCTION_COUNT}](x / {FUNCTION_COUNT}, y));
    return 0;
}}
"
    )
}

fn benchmark_large_program(directory: &Path) {
    let mut rng = Seed::new(2).rng();
    let mut test_list = String::new();
    fs::create_dir(directory.join("inputs")).unwrap();
    for test in 0..TEST_COUNT {
        let number_count = rng.random_range(5..60);
        let input: String = (0..number_count)
            .map(|_| format!("{}\n", rng.random_range(0..1_000_000_000)))
            .collect();
        fs::write(directory.join(format!("inputs/t{test}")), input).unwrap();
        let _ = writeln!(test_list, "{test} < t{test}");
    }
    let program = generate_large_program();
    fs::write(directory.join("universe"), test_list).unwrap();
    fs::write(directory.join("p.c"), &program).unwrap();
    println!("generated: {} lines, {TEST_COUNT} tests", program.lines().count());

    run_script(directory, "gcc -std=gnu89 -w p.c -o p");
    let script = generate_test_script(directory, |test| format!("../p {test} >/dev/null\n"));
    let baseline_timing = time_script(directory, "shell script that runs the tests once", &script);
    let settings = "criteria = ['function', 'statement', 'branch', 'all-uses']";
    let measured_timing = time_measurement(directory, "measure, four criteria and times", settings);
    println!(
        "takes {:.1}x wall, {:.1}x CPU (goal: at most 10x)\n",
        measured_timing.wall / baseline_timing.wall,
        measured_timing.cpu / baseline_timing.cpu
    );
}

fn main() {
    let selected_names: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let benchmarks = [
        ("example", benchmark_example as fn(&Path)),
        ("large", benchmark_large_program),
    ];
    for (name, run_benchmark) in benchmarks {
        if selected_names.is_empty() || selected_names.iter().any(|argument| argument == name) {
            run_benchmark(tempfile::tempdir().unwrap().path());
        }
    }
}
