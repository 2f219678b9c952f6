//! Termination on a signal.
//!
//! Each child process leads its own process group, so a signal to priolab's group does not reach it. The handler
//! therefore kills the child processes before priolab exits.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

static LAST_SIGNAL: AtomicI32 = AtomicI32::new(0);

/// Locks `INTERRUPT_FLAG`. While it is `Some`, a signal sets the flag instead of terminating the process.
fn lock_interrupt_flag() -> MutexGuard<'static, Option<Arc<AtomicBool>>> {
    static INTERRUPT_FLAG: Mutex<Option<Arc<AtomicBool>>> = Mutex::new(None);
    INTERRUPT_FLAG.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts the thread that handles SIGINT, SIGTERM and SIGHUP.
pub fn install_handler() -> std::io::Result<()> {
    // Catching SIGXFSZ turns a write beyond `ulimit -f` into an ordinary I/O error.
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    if !is_sighup_ignored() {
        signals.add_signal(SIGHUP)?;
    }

    std::thread::spawn(move || {
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            LAST_SIGNAL.store(signal, Ordering::SeqCst);
            match &*lock_interrupt_flag() {
                Some(flag) => flag.store(true, Ordering::SeqCst),
                None => exit_with_last_signal(),
            }
        }
    });
    Ok(())
}

/// Runs `job` with an interrupt flag that a signal sets. If the flag is set, exits after `job` returns.
#[cfg(all(feature = "measure", target_os = "linux"))]
pub fn defer_exit<T>(job: impl FnOnce(&Arc<AtomicBool>) -> T) -> T {
    let flag = Arc::new(AtomicBool::new(false));
    *lock_interrupt_flag() = Some(flag.clone());
    let result = job(&flag);
    *lock_interrupt_flag() = None;
    if flag.load(Ordering::SeqCst) {
        exit_with_last_signal();
    }
    result
}

/// Kills all child processes and re-raises the last signal, so that a calling shell loop or `make` stops too.
fn exit_with_last_signal() {
    priolab_system::kill_all_programs();
    let _ = emulate_default_handler(LAST_SIGNAL.load(Ordering::SeqCst));
}

/// Whether the process ignores SIGHUP, as it does under `nohup`. Always false without Linux's `/proc`.
fn is_sighup_ignored() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find_map(|line| line.strip_prefix("SigIgn:"))
        .and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .is_some_and(|mask| mask & (1 << (SIGHUP - 1)) != 0)
}
