//! Tests of fault files that count tests which the subject does not have.

use priolab_subjects::LoadOptions;

use crate::support::{TestDirectory, format_faults};

/// Fault 1 is detected by the tests 1 and 3, fault 2 by test 2, and fault 3 by test 5.
const PICKLE: (&str, &str) = (
    "shop/fault_matrix.pickle",
    "(dp0\nI1\n(lp1\nI1\naI3\nasI2\n(lp2\nI2\nasI3\n(lp3\nI5\nas.",
);

/// Returns the fault matrix of a subject with three tests, or the error message.
fn load_faults(fault_file: (&str, &str), absent_tests: &[usize]) -> Result<String, String> {
    let directory = TestDirectory::with_files(&[("shop/shop-line.txt", "1 2\n2 3\n4\n"), fault_file]);
    let options = LoadOptions {
        absent_tests: absent_tests.to_vec(),
        ..LoadOptions::default()
    };
    match directory.load_subject("shop", &options) {
        Ok(subject) => Ok(format_faults(&subject)),
        Err(error) => Err(error.to_string()),
    }
}

#[test]
fn higher_numbers_are_decremented_and_faults_of_absent_tests_are_undetected() {
    assert_eq!(load_faults(PICKLE, &[4, 2]).unwrap(), "100 100 001");
    assert_eq!(load_faults(PICKLE, &[5]).unwrap(), "100 010 100");
    assert_eq!(
        load_faults(("shop/faults.matrix", "10\n11\n00\n01\n"), &[2]).unwrap(),
        "10 00 01"
    );
}

#[test]
fn out_of_range_test_number_is_rejected() {
    assert!(load_faults(PICKLE, &[]).unwrap_err().contains("test 5 does not exist"));
    assert!(load_faults(PICKLE, &[2]).unwrap_err().contains("test 4 does not exist"));
}

#[test]
fn invalid_numbers_and_named_tests_are_rejected() {
    for absent_tests in [[0, 4], [4, 4]] {
        assert!(
            load_faults(PICKLE, &absent_tests)
                .unwrap_err()
                .contains("distinct test numbers")
        );
    }
    let named_faults = ("shop/faults.csv", "test,f1,f2\na,1,0\nb,0,0\nc,0,1\n");
    assert!(
        load_faults(named_faults, &[2])
            .unwrap_err()
            .contains("requires numbered tests")
    );
}
