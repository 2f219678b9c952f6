//! A long-running child process that exchanges line-based requests and responses over stdin and stdout.

use std::io::{self, ErrorKind, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::os;
use super::process_group::ProcessGroup;

/// The time that a program has to exit after its stdin is closed.
const GRACE_PERIOD: Duration = Duration::from_millis(500);

/// The reason why a [`Coprocess`] request failed.
#[derive(Debug, thiserror::Error)]
pub enum ResponseError {
    /// No complete line arrived within the given timeout.
    #[error("the program gave no answer in {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    /// The program exited with the given status.
    #[error("the program ended without an answer ({0})")]
    Exited(ExitStatus),
    /// The program closed its stdout but did not exit.
    #[error("the program closed its output without an answer")]
    OutputClosed,
    /// The program wrote to stdout between a response and the next request.
    #[error("the program printed a line without a request; print everything except responses to standard error")]
    UnexpectedOutput,
    /// Reading from the program's stdout failed.
    #[error("cannot read the program's output: {0}")]
    ReadFailed(io::Error),
}

/// A child process with piped stdin and stdout. Dropping it closes stdin, and kills the process group after a grace
/// period.
pub struct Coprocess {
    group: ProcessGroup,
    /// `None` once the program is stopped.
    stdin: Option<ChildStdin>,
    stdout: ChildStdout,
    write_buffer: Vec<u8>,
    has_responded: bool,
}

impl Coprocess {
    /// Spawns `command`.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut group = ProcessGroup::start_without_timeout(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let stdin = group.leader.stdin.take();
        let stdout = group.leader.stdout.take().expect("stdout is piped");

        // Constructed first, so that its destructor stops the program if the next call fails.
        let coprocess = Self {
            group,
            stdin,
            stdout,
            write_buffer: Vec::new(),
            has_responded: false,
        };
        if let Some(stdin) = &coprocess.stdin {
            os::make_nonblocking(stdin)?;
        }
        Ok(coprocess)
    }

    /// Buffers `line`, to be sent with the next request.
    pub fn queue_line(&mut self, line: &str) {
        self.write_buffer.extend(line.bytes().chain(*b"\n"));
    }

    /// Sends the buffered lines, and reads until a newline or more than `max_length` bytes have arrived. Bytes that
    /// follow the newline in the same read are returned too, so that the caller can reject unexpected output.
    pub fn send_request(&mut self, max_length: usize, timeout: Duration) -> Result<Vec<u8>, ResponseError> {
        let deadline = Instant::now() + timeout;
        self.group.set_deadline(Some(deadline));
        let mut response = Vec::new();
        let mut buffer = [0; 1 << 14];
        if self.has_responded
            && os::is_readable(&self.stdout)
            && self.stdout.read(&mut buffer).is_ok_and(|length| length > 0)
        {
            return Err(ResponseError::UnexpectedOutput);
        }

        while let Some(remaining_time) = deadline.checked_duration_since(Instant::now()) {
            self.write_pending_bytes();
            let pending_stdin = if self.write_buffer.is_empty() {
                None
            } else {
                self.stdin.as_ref()
            };
            if !os::wait_for_pipes(pending_stdin, &self.stdout, remaining_time) {
                continue;
            }
            let chunk = match self.stdout.read(&mut buffer).map_err(ResponseError::ReadFailed)? {
                0 if Instant::now() >= deadline => break,
                0 => return Err(self.stop().map_or(ResponseError::OutputClosed, ResponseError::Exited)),
                length => &buffer[..length],
            };
            response.extend(chunk);
            if chunk.contains(&b'\n') || response.len() > max_length {
                self.group.set_deadline(None);
                self.has_responded = true;
                return Ok(response);
            }
        }
        Err(ResponseError::TimedOut(timeout))
    }

    /// Writes as much of the buffer as the pipe accepts. A closed pipe is reported later, as a missing response.
    fn write_pending_bytes(&mut self) {
        match self.stdin.as_mut().map(|stdin| stdin.write(&self.write_buffer)) {
            Some(Ok(written_length)) => drop(self.write_buffer.drain(..written_length)),
            Some(Err(error)) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            _ => self.write_buffer.clear(),
        }
    }

    /// Closes stdin and reaps the program. Returns its status if it exits within the grace period.
    fn stop(&mut self) -> Option<ExitStatus> {
        self.stdin.as_ref()?;
        self.group.set_deadline(Some(Instant::now() + GRACE_PERIOD));
        self.write_pending_bytes();
        self.stdin = None;
        os::wait_for_exit(&mut self.group.leader);
        self.group.reap().ok()?
    }
}

impl Drop for Coprocess {
    fn drop(&mut self) {
        self.stop();
    }
}
