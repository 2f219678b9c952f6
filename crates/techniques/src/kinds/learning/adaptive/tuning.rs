//! The subjects on which `make tune` learns the constants. Reports label the scores on them.

/// The programs on which the constants of the model with coverage are learned.
pub const TUNING_PROGRAMS: [&str; 4] = ["printtokens2", "replace", "schedule", "totinfo"];

/// The projects of Ling et al. on which the constants of the model without coverage are learned.
pub const TUNING_PROJECTS: [&str; 14] = [
    "TCT_Graylog2@graylog2-server",
    "TCT_deeplearning4j@deeplearning4j",
    "TCT_eclipse@jetty-project",
    "TCT_languagetool-org@languagetool",
    "TCT_loomio@loomio",
    "TCT_mdanalysis@mdanalysis",
    "TCT_nutzam@nutz",
    "TCT_openSUSE@open-build-service",
    "TCT_parsl@parsl",
    "TCT_radical-sybertools@radical",
    "TCT_rspec@rspec-core",
    "TCT_square@okhttp",
    "TCT_thinkaurelius@titan",
    "TCT_yt-project@yt",
];

/// The histories of those projects in other data sets, which are therefore not held out.
const OTHER_HISTORIES: [&str; 1] = ["deeplearning4j@deeplearning4j"];

pub fn list_tuning_subjects() -> Vec<&'static str> {
    [&TUNING_PROGRAMS[..], &TUNING_PROJECTS, &OTHER_HISTORIES].concat()
}
