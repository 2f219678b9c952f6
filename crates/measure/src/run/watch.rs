//! Uses inotify to find the paths that a test may have changed. Checking every input after every test would take
//! quadratic time, so the sandbox does that only when inotify is unavailable or loses events.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

pub struct DirectoryWatcher {
    inotify_fd: OwnedFd,
    /// The path of each watched directory, relative to the root, by watch descriptor.
    directories: BTreeMap<i32, PathBuf>,
}

impl DirectoryWatcher {
    /// Watches `directories`, which are relative to `root`. Returns `None` if inotify fails.
    pub fn new<'a>(root: &Path, directories: impl Iterator<Item = &'a PathBuf>) -> Option<Self> {
        let inotify_fd = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let read_events = WatchFlags::ACCESS | WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE;
        let write_events = WatchFlags::ALL_EVENTS - read_events;
        let mut path_by_descriptor = BTreeMap::new();
        for directory in directories {
            let descriptor = inotify::add_watch(&inotify_fd, root.join(directory), write_events).ok()?;
            path_by_descriptor.insert(descriptor, directory.clone());
        }
        Some(Self {
            inotify_fd,
            directories: path_by_descriptor,
        })
    }

    /// Returns the paths with events since the last call, or `None` if events were lost.
    pub fn take_changed_paths(&mut self) -> Option<BTreeSet<PathBuf>> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.inotify_fd, &mut buffer);
        let mut paths = BTreeSet::new();
        let mut is_complete = true;
        while let Ok(event) = reader.next() {
            // A queue overflow is reported with an unknown watch descriptor.
            let Some(directory) = self.directories.get(&event.wd()) else {
                is_complete = false;
                continue;
            };
            let name = OsStr::from_bytes(event.file_name().unwrap_or_default().to_bytes());
            paths.insert(directory.join(name).components().collect());
        }
        is_complete.then_some(paths)
    }
}
