//! The list of fuzz targets, one for each parser.

use std::path::Path;

use crate::checks::{self, CheckResult};

pub struct Target {
    pub name: &'static str,
    /// A directory under `fuzz/fixtures`, whose files are valid together.
    pub fixture: &'static str,
    /// The file in the fixture that each input replaces. Its original content is the seed.
    pub input_path: &'static str,
    /// Parses the input, given the paths of the directory and of the input file, and asserts the result's invariants.
    pub check: fn(&Path, &Path) -> CheckResult,
}

impl Target {
    const fn new(
        name: &'static str,
        fixture: &'static str,
        input_path: &'static str,
        check: fn(&Path, &Path) -> CheckResult,
    ) -> Self {
        Self {
            name,
            fixture,
            input_path,
            check,
        }
    }

    /// A target whose fixture is a data directory.
    const fn for_subject(name: &'static str, fixture: &'static str, input_path: &'static str) -> Self {
        Self::new(name, fixture, input_path, checks::check_data_directory)
    }
}

pub const TARGETS: &[Target] = &[
    // Generic formats
    Target::for_subject("wide", "wide", "shop/coverage.csv"),
    Target::for_subject("transposed", "transposed", "shop/coverage.csv"),
    Target::for_subject("long", "long", "shop/coverage.csv"),
    Target::for_subject("lists", "lists", "shop/coverage.txt"),
    Target::for_subject("rows", "rows", "shop/coverage.matrix"),
    Target::for_subject("ids", "ids", "shop/coverage.ids"),
    Target::for_subject("tests", "plain", "shop/tests.txt"),
    Target::for_subject("times", "plain", "shop/times.csv"),
    Target::for_subject("severities", "plain", "shop/severities.csv"),
    Target::for_subject("versions", "plain", "shop/versions.txt"),
    Target::for_subject("plan", "plain", "shop/plans/cov.txt"),
    Target::new("order", "plain", "order.txt", checks::check_order),
    Target::for_subject("weights", "weights", "shop/fep.csv"),
    Target::for_subject("texts", "texts", "shop/texts.csv"),
    Target::for_subject("history", "history", "shop.csv"),
    Target::for_subject("locale-dates", "locale-dates", "shop.csv"),
    Target::for_subject("junit", "junit", "shop/1.xml"),
    Target::new(
        "predictions",
        "predictions",
        "predictions.csv",
        checks::check_predictions,
    ),
    // Data sets
    Target::for_subject("sir-fault-matrix", "sir", "shop/info/fault-matrix"),
    Target::for_subject("sir-traces", "sir", "shop/info/thcovt"),
    Target::for_subject("sir-versions", "sir", "shop/info/newVer.shop"),
    Target::for_subject("sir-suite", "sir", "shop/testplans.alt/cov/suite1"),
    Target::for_subject("sir-fep", "sir", "shop/info/shop_sen_matrix"),
    Target::for_subject(
        "sir-release",
        "sir-releases",
        "gzip/info/v1/fault-matrix.v0.tsl.universe",
    ),
    Target::for_subject("pickle", "pickle", "shop/fault_matrix_key_tc.pickle"),
    Target::for_subject("modificare", "modificare", "shop/coverage.dat"),
    Target::for_subject("ling", "ling", "TCT_shop.csv"),
    Target::for_subject("bertolino", "bertolino", "Commons_shop.csv"),
    Target::for_subject("coleman", "coleman", "shop/features-engineered.csv"),
    Target::for_subject("rtptorrent", "rtptorrent", "shop/shop.csv"),
    Target::for_subject("tcp-ci", "tcp-ci", "shop/builds.csv"),
    Target::for_subject(
        "lrts",
        "lrts",
        "processed_test_result/shop/PR-1_build1/stage_jdk8/test_class.csv.zip",
    ),
    // Coverage and mutation tools
    Target::for_subject("coverage-py", "coverage-py", "shop/coverage.json"),
    Target::for_subject("lcov", "lcov", "shop/lcov.info"),
    Target::for_subject("gzoltar-matrix", "gzoltar", "shop/matrix.txt"),
    Target::for_subject("gzoltar-tests", "gzoltar", "shop/tests.csv"),
    Target::for_subject("pit", "pit", "shop/mutations.xml"),
    Target::for_subject("major-kills", "major", "shop/killMap.csv"),
    Target::for_subject("major-tests", "major", "shop/testMap.csv"),
    Target::for_subject("stryker", "stryker", "shop/mutation.json"),
    // Test runners
    Target::new("pytest-list", "runners", "pytest.txt", checks::check_runner_list),
    Target::new("nextest-list", "runners", "nextest.txt", checks::check_runner_list),
    Target::new("ctest-list", "runners", "ctest.txt", checks::check_runner_list),
    Target::new("maven-list", "runners", "maven.txt", checks::check_runner_list),
    Target::new("runner-report", "runners", "report.xml", checks::check_runner_report),
    // Configuration
    Target::new("format-option", "options", "format.txt", checks::check_format_option),
    Target::new("experiment", "experiment", "experiment.toml", checks::check_experiment),
    // `priolab measure`
    Target::new("measure-tests", "measure", "universe", checks::check_measure_test_list),
    Target::new(
        "measure-stimpl",
        "measure",
        "stimpl.universe",
        checks::check_stimpl_universe,
    ),
    Target::new("measure-c", "measure", "main.i", checks::check_translation_unit),
    Target::new("measure-patch", "measure", "fault.patch", checks::check_patch),
    Target::new("measure-make-rule", "measure", "main.d", checks::check_make_rule),
    Target::new("measure-gcno", "measure", "main.gcno", checks::check_gcov_notes),
    Target::new("measure-gcda", "measure", "main.gcda", checks::check_gcov_counters),
];
