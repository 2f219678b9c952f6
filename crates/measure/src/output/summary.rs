//! Converts the collected data into the summary lines, warnings and details of a [`Measurement`].

use priolab_model::Version;

use crate::collect::faults::FaultMatrices;
use crate::collect::original::OriginalRuns;
use crate::collect::versions::{CheckedVersions, Rejection};
use crate::compile::sources::Fault;
use crate::input::config::{Config, Settings};
use crate::output::destination::MeasuredMatrix;
use crate::output::measurement::Measurement;
use crate::run::supervisor::Termination;
use crate::run::worker::Harness;

/// Reports the total test time. If the times are noisy, also adds a warning and returns its text.
pub fn summarize_times(measurement: &mut Measurement, config: &Config, original: &OriginalRuns) -> Option<String> {
    let round_count = original.round_count();
    let times = original.estimate_times();
    let total_seconds: f64 = times.durations().iter().map(|time| time.as_secs_f64()).sum();
    let standard_error = format!("a standard error of {:.1}%", 100.0 * times.relative_standard_error());
    let precision = if round_count > 1 {
        format!(", with {standard_error}")
    } else {
        String::new()
    };
    measurement.summary_lines.push(format!(
        "times: {total_seconds:.3} s in all, from {round_count} runs of each test{precision}"
    ));

    if !original.has_noisy_times(config) {
        return None;
    }
    let warning = format!("the times are noisy, with {standard_error}; measure again on an idle machine");
    measurement.warn(&warning);
    Some(warning)
}

/// Reports the test count and the covered requirements of each criterion.
pub fn summarize_coverage(measurement: &mut Measurement, test_count: usize, coverage: &[MeasuredMatrix]) {
    measurement.summary_lines.push(format!("tests: {test_count}"));
    for MeasuredMatrix { name, matrix, .. } in coverage {
        let requirement_count = matrix.column_count();
        if requirement_count == 0 {
            measurement.warn(format!("{name} is omitted, since the program has no such requirement"));
        } else {
            let covered_count = matrix.used_columns().count();
            measurement
                .summary_lines
                .push(format!("{name}: {covered_count} of {requirement_count} covered"));
        }
    }
}

/// Warns about tests that crash, reach a limit or are nondeterministic on the original program.
pub fn warn_about_abnormal_tests(measurement: &mut Measurement, harness: &Harness, original: &OriginalRuns) {
    let mut crashed_tests = Vec::new();
    let mut timed_out_tests = Vec::new();
    let mut tests_over_output_limit = Vec::new();
    let mut nondeterministic_tests = Vec::new();
    let mut early_terminated_tests = Vec::new();
    let mut skipped_tests = Vec::new();
    for (test, run) in original.first_runs.iter().enumerate() {
        match run.termination {
            Termination::Crashed(signal) => {
                crashed_tests.push(format!("{} (signal {signal})", harness.format_test_location(test)))
            }
            Termination::TimedOut => timed_out_tests.push(harness.format_test_location(test)),
            Termination::OutputLimitExceeded => tests_over_output_limit.push(harness.format_test_location(test)),
            Termination::Exited(_) => {}
        }
        // A package has its own fault matrix, which nondeterminism in this measurement does not affect.
        if original.is_nondeterministic[test] && !harness.config.is_package() {
            nondeterministic_tests.push(harness.format_test_location(test));
        }
        if original.fails_only_when_instrumented[test] {
            early_terminated_tests.push(harness.format_test_location(test));
        }
        if harness.tests[test].is_skipped {
            skipped_tests.push(harness.format_test_location(test));
        }
    }

    let Settings { timeout, output_mb, .. } = harness.config.settings;
    let consequence = "keep the coverage that they reached, and detect nothing";
    measurement.warn_with_cases(
        "tests that crash the original keep the coverage that they reached",
        crashed_tests,
    );
    measurement.warn_with_cases(
        format!("tests that did not end within {timeout} s (`timeout`) {consequence}"),
        timed_out_tests,
    );
    measurement.warn_with_cases(
        format!("tests that wrote more than {output_mb} MiB (`output_mb`) {consequence}"),
        tests_over_output_limit,
    );
    measurement.warn_with_cases(
        "tests whose result varies on the original detect nothing",
        nondeterministic_tests,
    );
    measurement.warn_with_cases(
        "tests that end early only when instrumented may lack some coverage",
        early_terminated_tests,
    );
    measurement.warn_with_cases(
        "tests whose standard input is not in the package are not run, and cover nothing",
        skipped_tests,
    );
}

/// Reports the detection count of each fault, and warns about faults that are undetected or reach a limit.
pub fn summarize_faults(measurement: &mut Measurement, faults: &[Fault], matrices: &FaultMatrices) {
    let detections_by_fault = matrices.detections.transposed();
    let limits_by_fault = matrices.limit_detections.transposed();
    let mut detected_count = 0;
    let mut empty_faults = Vec::new();
    let mut undetected_faults = Vec::new();
    let mut faults_reaching_limit = Vec::new();
    for (index, fault) in faults.iter().enumerate() {
        let name = fault.path.display();
        let detection_count = detections_by_fault.count_entries(index);
        let limit_count = limits_by_fault.count_entries(index);
        if detection_count > 0 {
            detected_count += 1;
        }
        if fault.is_empty() {
            empty_faults.push(name.to_string());
        } else if detection_count == 0 {
            undetected_faults.push(name.to_string());
        }
        if limit_count > 0 {
            faults_reaching_limit.push(format!("{name} (tests: {limit_count})"));
        }
        measurement
            .details
            .push(format!("fault {}, {name}: detected by {detection_count}", index + 1));
    }

    measurement
        .summary_lines
        .push(format!("faults: {detected_count} of {} detected", faults.len()));
    measurement.warn_with_cases("faults that are the same as the original", empty_faults);
    measurement.warn_with_cases("faults that no test detects", undetected_faults);
    measurement.warn_with_cases(
        "faulty versions that reached a limit (`fault_timeout`, `output_mb`), which counts as a detection",
        faults_reaching_limit,
    );
}

/// Reports the accepted versions, and the reason for each rejected one.
pub fn summarize_versions(measurement: &mut Measurement, harness: &Harness, versions: &CheckedVersions) {
    let accepted_count = versions.accepted.len();
    let rejected_count = versions.rejected.len();
    let multi_fault_count = versions.accepted.iter().filter(|version| version.len() > 1).count();
    measurement.summary_lines.push(format!(
        "versions: {accepted_count}, of which {multi_fault_count} hold several faults; {rejected_count} combinations interfered"
    ));

    let requested_count = harness.config.settings.versions;
    if accepted_count < requested_count {
        measurement.warn(format!(
            "the detected faults yield only {accepted_count} of the {requested_count} requested `versions`"
        ));
    }
    for (version, rejection) in &versions.rejected {
        let faults = format_fault_numbers(version);
        measurement.details.push(match *rejection {
            Rejection::Interference { test } => {
                format!("faults {faults} interfere on {}", harness.format_test_location(test))
            }
            Rejection::BuildFailure => format!("faults {faults} do not build together"),
        });
    }
}

/// Lists the faults of `version`, numbered from 1.
fn format_fault_numbers(version: &Version) -> String {
    let numbers: Vec<String> = version.iter().map(|fault| (fault + 1).to_string()).collect();
    numbers.join(" ")
}
