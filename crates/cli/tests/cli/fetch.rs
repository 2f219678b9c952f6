//! `priolab fetch`, against a server on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use std::process::Command;

use crate::support::*;

/// Starts an HTTP server and returns its URL. It responds with `get_body(path)`, or with 404 for `None`.
fn start_server(get_body: impl Fn(&str) -> Option<Vec<u8>> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<String> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let body = get_body(request[0].split(' ').nth(1).unwrap());
            let (status, body) = body.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
            write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            )
            .unwrap();
            _ = stream.write_all(&body);
        }
    });
    address
}

fn build_fetch_command(directory: &TestDirectory, name: &str, address: &str) -> Command {
    let mut command = directory.build_command(&format!("fetch {name} --mirror {address}"));
    command.env("no_proxy", "127.0.0.1");
    command
}

#[test]
fn missing_or_modified_download_is_rejected_and_nothing_is_written() {
    let directory = TestDirectory::new();
    let empty_server = start_server(|_| None);
    let mismatching_server = start_server(|_| Some(b"<html>Sign in</html>".into()));
    assert_error(
        &build_fetch_command(&directory, "coleman", &empty_server)
            .output()
            .unwrap(),
        &["cannot download", "dune@debian_11%20gcc"],
    );
    assert_error(
        &build_fetch_command(&directory, "ling", &mismatching_server)
            .output()
            .unwrap(),
        &["TCP2020/27bf3175228e8a97", "SHA-256"],
    );
    assert_error(
        &build_fetch_command(&directory, "lnig", &empty_server).output().unwrap(),
        &["`ling`"],
    );
    assert!(!directory.path("data").exists());
    directory.write("data/bertolino/Commons_io.csv", "mine");
    assert_error(
        &build_fetch_command(&directory, "bertolino", &mismatching_server)
            .output()
            .unwrap(),
        &["Commons_io.csv", "move it"],
    );
    assert_eq!(
        directory.read_files("data").into_values().collect::<Vec<_>>(),
        [b"mine"]
    );
}

#[test]
fn sir_packages_are_pinned_and_their_terms_precede_the_download() {
    let directory = TestDirectory::new();
    let mismatching_server = start_server(|_| Some(b"<html>Sign in</html>".into()));
    for (name, first_file) in [
        ("sir", "Sun/printtokens2_2.0.tar.gz"),
        ("sir-releases", "Linux/flex_1.1.tar.gz"),
    ] {
        let url = format!("SIR-public/SIR/d2ca0e51ed3a01566c6cdd2a3feb51e6e36d6785/Objects/C/{first_file}");
        assert_error(
            &build_fetch_command(&directory, name, &mismatching_server)
                .output()
                .unwrap(),
            &["no longer in force", &url, "SHA-256"],
        );
    }
    assert!(!directory.path("data").exists());
}

#[test]
fn fast_inputs_are_pinned() {
    let directory = TestDirectory::new();
    let mismatching_server = start_server(|_| Some(b"1 2 3".into()));
    assert_error(
        &build_fetch_command(&directory, "fast", &mismatching_server)
            .output()
            .unwrap(),
        &[
            "FAST/e6e8f287178963ac72d7cbb1c18b82b23ff84494/input/chart_v0/",
            "SHA-256",
        ],
    );
    assert!(!directory.path("data").exists());
}

#[test]
#[ignore = "requires PUBLIC_DATA"]
fn requires_public_files_are_downloaded_once_and_load() {
    let source = get_data_directory("PUBLIC_DATA").join("ling");
    let address = start_server(move |path| std::fs::read(source.join(path.rsplit('/').next()?)).ok());
    let directory = TestDirectory::new();
    assert!(
        assert_succeeds(&mut build_fetch_command(&directory, "ling", &address))
            .contains("29 files checked, 29 downloaded")
    );
    assert!(
        assert_succeeds(&mut build_fetch_command(&directory, "ling", &start_server(|_| None))).contains("0 downloaded")
    );
    assert!(
        directory
            .run_ok("inspect data/ling/TCT_loomio@loomio.csv")
            .contains("first  51764458")
    );
}
