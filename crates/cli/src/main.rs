//! The `priolab` binary: the command line with the built-in techniques.

fn main() -> std::process::ExitCode {
    priolab::main(priolab::registry())
}
