//! Runs each program as the leader of a process group, so that its descendants can be killed with it.
//!
//! The caller blocks until its program exits, which keeps the measured times exact. One watchdog thread, which runs
//! while any program does, signals the groups that have timed out or are cancelled.

use std::collections::BTreeMap;
use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use super::os;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The time between SIGXCPU and SIGKILL in [`run_program`], in which a program can flush its output.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// Read-locked during each spawn, so that [`kill_all_programs`] cannot miss an unregistered program.
static SPAWN_LOCK: RwLock<()> = RwLock::new(());

#[derive(Default)]
struct Limits {
    deadline: Option<Instant>,
    /// The time between SIGXCPU at the deadline and SIGKILL.
    grace_period: Duration,
    /// Whether the watchdog has signalled the group.
    is_stopping: bool,
    cancelled: Option<Arc<AtomicBool>>,
}

/// Locks the registry of running groups, keyed by the leader's process ID. It is `None` while no watchdog is running.
fn lock_groups() -> MutexGuard<'static, Option<BTreeMap<u32, Limits>>> {
    static GROUPS: Mutex<Option<BTreeMap<u32, Limits>>> = Mutex::new(None);
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Polls the running groups and signals those that have timed out or are cancelled. Returns when none is left.
fn run_watchdog() {
    loop {
        std::thread::sleep(POLL_INTERVAL);
        let mut registry = lock_groups();
        let now = Instant::now();
        registry.take_if(|groups| groups.is_empty());
        let Some(groups) = registry.as_mut() else { return };

        for (&leader, limits) in groups {
            let is_cancelled = limits
                .cancelled
                .as_ref()
                .is_some_and(|flag| flag.load(Ordering::Relaxed));
            if is_cancelled || limits.deadline.is_some_and(|deadline| now >= deadline) {
                let is_forced = is_cancelled || limits.is_stopping || limits.grace_period.is_zero();
                os::signal_group(leader, is_forced);
                limits.deadline = Some(now + limits.grace_period);
                limits.is_stopping = true;
            }
        }
    }
}

/// The exit status and running time of a program.
#[derive(Debug)]
pub struct Exit {
    /// The exit status, or `None` if the program timed out or was cancelled.
    pub status: Option<ExitStatus>,
    /// The wall time from spawn to exit. [`run_program`] can exclude the run queue wait.
    pub time: Duration,
}

/// Runs `command` to completion, then kills any processes that remain in its process group.
///
/// After `timeout` the group receives SIGXCPU, and one second later SIGKILL. Setting `cancelled` kills it immediately.
///
/// With `exclude_queue_wait`, the returned time excludes waiting for a CPU if the operating system reports that, as
/// Linux does. It then approximates the running time on an idle machine.
pub fn run_program(
    command: &mut Command,
    timeout: Option<Duration>,
    exclude_queue_wait: bool,
    cancelled: &Arc<AtomicBool>,
) -> io::Result<Exit> {
    let limits = Limits {
        deadline: timeout.map(|timeout| Instant::now() + timeout),
        grace_period: GRACE_PERIOD,
        is_stopping: false,
        cancelled: Some(cancelled.clone()),
    };
    let parent_times_before = exclude_queue_wait.then(|| SchedulerTimes::read("thread-self"));

    let mut group = ProcessGroup::start(command, limits)?;
    os::wait_for_exit(&mut group.leader);
    let mut time = group.start_time.elapsed();

    if let Some(parent_times_before) = parent_times_before {
        let parent_times_after = SchedulerTimes::read("thread-self");
        let child_times = SchedulerTimes::read(group.leader.id());
        let parent_wait = parent_times_after
            .queue_wait
            .saturating_sub(parent_times_before.queue_wait);
        // The parent's wait can overlap the child's execution, so the child's CPU time is a lower bound.
        time = time
            .saturating_sub(child_times.queue_wait + parent_wait)
            .max(child_times.cpu_time);
    }
    Ok(Exit {
        status: group.reap()?,
        time,
    })
}

/// The scheduler statistics of a process or thread.
struct SchedulerTimes {
    cpu_time: Duration,
    queue_wait: Duration,
}

impl SchedulerTimes {
    /// Reads `/proc/{task}/schedstat`. The times are zero if that file does not exist.
    fn read(task: impl std::fmt::Display) -> Self {
        let text = std::fs::read_to_string(format!("/proc/{task}/schedstat")).unwrap_or_default();
        let mut fields = text
            .split(' ')
            .map(|nanos| Duration::from_nanos(nanos.parse().unwrap_or(0)));
        Self {
            cpu_time: fields.next().unwrap_or_default(),
            queue_wait: fields.next().unwrap_or_default(),
        }
    }
}

/// Kills every running program, and blocks all later spawns and waits. Call it only just before the process exits.
pub fn kill_all_programs() {
    let spawn_guard = SPAWN_LOCK.write();
    let registry = lock_groups();
    for (&leader, _) in registry.iter().flatten() {
        os::signal_group(leader, true);
    }
    // Leaking the guards keeps both locks held.
    std::mem::forget((spawn_guard, registry));
}

/// A running program and its descendants. The owner must wait for the exit, then call [`ProcessGroup::reap`] once.
pub struct ProcessGroup {
    pub leader: Child,
    start_time: Instant,
}

impl ProcessGroup {
    pub fn start_without_timeout(command: &mut Command) -> io::Result<Self> {
        Self::start(command, Limits::default())
    }

    fn start(command: &mut Command, limits: Limits) -> io::Result<Self> {
        let _spawn_guard = SPAWN_LOCK.read();
        let start_time = Instant::now();
        let leader = os::spawn_group(command)?;
        let start_watchdog = || {
            std::thread::spawn(run_watchdog);
            BTreeMap::new()
        };
        lock_groups()
            .get_or_insert_with(start_watchdog)
            .insert(leader.id(), limits);
        Ok(Self { leader, start_time })
    }

    pub fn set_deadline(&self, deadline: Option<Instant>) {
        if let Some(limits) = lock_groups()
            .as_mut()
            .and_then(|groups| groups.get_mut(&self.leader.id()))
        {
            limits.deadline = deadline;
        }
    }

    /// Kills the remaining processes of the group. Returns the leader's status, or `None` if the watchdog stopped it.
    pub fn reap(&mut self) -> io::Result<Option<ExitStatus>> {
        os::signal_group(self.leader.id(), true);
        let limits = lock_groups()
            .as_mut()
            .and_then(|groups| groups.remove(&self.leader.id()))
            .unwrap_or_default();
        let status = self.leader.wait()?;
        Ok((!limits.is_stopping).then_some(status))
    }
}
