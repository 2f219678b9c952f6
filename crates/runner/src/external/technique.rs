//! Implements [`Technique`] by sending events to an external process and validating its responses.

use std::sync::Arc;
use std::time::Duration;

use priolab_model::BitSet;
use priolab_system::{Coprocess, ResponseError};
use priolab_techniques::{Failure, Ranking, Session, Step, Suite, Technique, TrainingHistory, Verdicts};
use serde_json::Value;

use super::events;
use super::process_pool::ProcessPool;

/// The size limit of a response, to which an order adds [`MAX_RESPONSE_BYTES_PER_TEST`] for each test.
const MAX_RESPONSE_BYTES: usize = 4096;
const MAX_RESPONSE_BYTES_PER_TEST: usize = 32;
/// The maximum number of characters of an invalid response that an error message quotes.
const MAX_EXCERPT_CHARS: usize = 60;

/// The state of one replay. It returns its process to the pool when it is dropped.
pub struct ExternalTechnique<'a> {
    pool: Arc<ProcessPool>,
    suite: Suite<'a>,
    /// The time limit for each response.
    timeout: Duration,
    sends_train_event: bool,
    /// `None` before the first request, and after a failure.
    process: Option<Coprocess>,
    /// The number of tests whose names have been sent.
    sent_name_count: u32,
    order: Vec<u32>,
}

impl<'a> ExternalTechnique<'a> {
    pub fn new(pool: Arc<ProcessPool>, suite: Suite<'a>, timeout: Duration, sends_train_event: bool) -> Self {
        Self {
            pool,
            suite,
            timeout,
            sends_train_event,
            process: None,
            sent_name_count: 0,
            order: Vec::new(),
        }
    }

    /// Sends `event` and parses the response line. On an error the process is dropped, so that it is never reused.
    fn send_request<T>(
        &mut self,
        event: &Value,
        max_response_bytes: usize,
        parse_response: impl Fn(&[u8]) -> Result<T, String>,
    ) -> Result<T, Failure> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => {
                let mut process = self.pool.acquire_process()?;
                process.queue_line(&events::encode_suite(&self.suite).to_string());
                process
            }
        };

        process.queue_line(&event.to_string());
        let response = process
            .send_request(max_response_bytes, self.timeout)
            .map_err(|error| match error {
                ResponseError::TimedOut(_) => Failure(format!("{error}; flush each response, or increase `timeout`")),
                _ => Failure(error.to_string()),
            })?;
        let value = parse_response(&response).map_err(|reason| {
            let excerpt: String = String::from_utf8_lossy(&response)
                .chars()
                .take(MAX_EXCERPT_CHARS)
                .collect();
            Failure(format!("the program responded with {excerpt:?}, which {reason}"))
        })?;

        self.process = Some(process);
        Ok(value)
    }

    /// Returns the test names that have not been sent yet, ordered by test index, and marks them as sent.
    fn take_unsent_names<'s>(&mut self, session: &Session<'s>) -> Vec<&'s str> {
        let names: Vec<&str> = (self.sent_name_count..)
            .map_while(|test| session.test_names.get(test))
            .collect();
        self.sent_name_count += names.len() as u32;
        names
    }
}

impl Technique for ExternalTechnique<'_> {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        let event = events::encode_session(session, &self.take_unsent_names(session));
        let max_response_bytes = MAX_RESPONSE_BYTES + MAX_RESPONSE_BYTES_PER_TEST * session.tests.len();
        let suite_size = self.suite.len();
        self.order = self.send_request(&event, max_response_bytes, |response| {
            parse_order(response, session.tests, suite_size)
        })?;
        Ok(Ranking::Order(&self.order))
    }

    fn reorder(&mut self, _: &Session, step: Step) -> Result<Option<u32>, Failure> {
        self.send_request(&events::encode_step(step), MAX_RESPONSE_BYTES, |response| {
            serde_json::from_slice(response).map_err(|_| "is neither a test number nor null".to_owned())
        })
    }

    fn train(&mut self, histories: &[TrainingHistory]) -> Result<(), Failure> {
        if self.sends_train_event {
            self.send_request(&events::encode_train(histories), MAX_RESPONSE_BYTES, |_| Ok(()))?;
        }
        Ok(())
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        // This event has no response, so it is buffered until the next request.
        let event = events::encode_verdicts(verdicts, &self.take_unsent_names(session));
        if let Some(process) = &mut self.process {
            process.queue_line(&event.to_string());
        }
        Ok(())
    }
}

impl Drop for ExternalTechnique<'_> {
    fn drop(&mut self) {
        if let Some(process) = self.process.take() {
            self.pool.release_process(process);
        }
    }
}

/// Parses a permutation of `session_tests`. An error message continues the sentence "..., which".
fn parse_order(response: &[u8], session_tests: &[u32], suite_size: usize) -> Result<Vec<u32>, String> {
    let order: Vec<u32> = serde_json::from_slice(response)
        .map_err(|_| "is not a JSON list of test numbers; print anything else to standard error")?;

    let mut remaining_tests = BitSet::from_tests(suite_size, session_tests);
    for &test in &order {
        if !remaining_tests.take(test as usize) {
            return Err(format!("lists test {test} twice, or the session has no such test"));
        }
    }
    if let Some(test) = remaining_tests.iter().next() {
        return Err(format!("omits test {test}; list every test of the session"));
    }
    Ok(order)
}
