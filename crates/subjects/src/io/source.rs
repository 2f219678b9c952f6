//! Uniform access to an input file, whether it is on disk or in an archive, and whether or not it is gzipped.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use flate2::bufread::MultiGzDecoder;

use crate::error::{Error, Result, format_name_list};
use crate::io::checksum::HashedFile;
use crate::io::file_tree::list_directory;
use crate::io::{encoding, text};
use crate::limits::{self, LimitedReader};

pub const BUFFER_BYTES: usize = 128 << 10;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// An input file or directory. Clones and related files share one log of warnings.
#[derive(Clone, Debug)]
pub struct Source {
    /// The path on disk. For an archive member, the path of the archive.
    pub path: PathBuf,
    member: Option<InMemoryFile>,
    log: Arc<Mutex<ReadLog>>,
}

/// The content of an archive member or a pipe.
#[derive(Clone, Debug)]
struct InMemoryFile {
    name: String,
    bytes: Arc<[u8]>,
}

/// The related paths and warnings recorded while reading a source.
#[derive(Debug, Default)]
struct ReadLog {
    /// The related files that were read, which the manifest must also list.
    related_paths: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl Source {
    pub fn from_path(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            member: None,
            log: Arc::default(),
        }
    }

    /// Creates a source for the file `name` in the archive or directory `parent`, with `bytes` as its content.
    pub fn from_bytes(parent: &Path, name: &str, bytes: &[u8]) -> Self {
        Self {
            member: Some(InMemoryFile {
                name: name.to_owned(),
                bytes: bytes.into(),
            }),
            ..Self::from_path(parent)
        }
    }

    pub fn from_stdin() -> Result<Self> {
        const NAME: &str = "standard input";

        let mut bytes = Vec::new();
        LimitedReader::new(std::io::stdin())
            .read_to_end(&mut bytes)
            .map_err(|error| Error::from(error).in_file(NAME))?;
        Ok(Self::from_bytes(Path::new(""), NAME, &bytes))
    }

    /// Returns a source for a file that is read as part of this one, such as a report in this directory.
    pub fn open_related(&self, path: &Path) -> Self {
        self.lock_log().related_paths.push(path.to_owned());
        Self {
            path: path.to_owned(),
            member: None,
            log: self.log.clone(),
        }
    }

    /// Finds the file `name` or `name.gz` in the same directory.
    pub fn find_sibling(&self, name: &str) -> Option<Self> {
        find_file(&self.path.with_file_name(name)).map(|path| self.open_related(&path))
    }

    /// Finds the file `name` in the same directory, in any letter case, and preferably with the prefix and suffix that
    /// this file has around one of `source_stems`: `7f.testMap.csv` for `7f.killMap.csv`.
    pub fn find_companion(&self, source_stems: &[&str], name: &str) -> Option<Self> {
        let source_name = self.get_normalized_name();
        let source_stem = source_name.rsplit_once('.').map_or(&*source_name, |(stem, _)| stem);
        let (prefix, suffix) = source_stems
            .iter()
            .find_map(|stem| source_stem.split_once(stem))
            .unwrap_or_default();
        let name = name.to_lowercase();
        let affixed_name = format!("{prefix}{}", name.replacen('.', &format!("{suffix}."), 1));

        let entries = list_directory(&self.path.with_file_name(".")).unwrap_or_default();
        let (file_name, _) = [affixed_name, name].iter().find_map(|expected_name| {
            entries
                .iter()
                .find(|(file_name, _)| file_name.to_lowercase().trim_suffix(".gz") == expected_name)
        })?;
        self.find_sibling(file_name)
    }

    /// Returns this source if it is a file, or the file `name` or `name.gz` inside it if it is a directory.
    pub fn resolve_file(&self, name: &str) -> Self {
        if self.is_directory() {
            let path = self.path.join(name);
            self.open_related(&find_file(&path).unwrap_or(path))
        } else {
            self.clone()
        }
    }

    /// Lists the related files. The files of a directory count as one manifest input.
    pub fn list_related_files(&self) -> Vec<HashedFile> {
        let directory = self.is_directory().then_some(&self.path);
        let log = self.lock_log();
        log.related_paths
            .iter()
            .map(|path| HashedFile::new(directory.unwrap_or(path), path))
            .collect()
    }

    /// Records a warning about this file.
    pub fn warn(&self, message: impl fmt::Display) {
        self.lock_log().warnings.push(format!("{self}: {message}"));
    }

    /// Records a warning that lists the first distinct `names`, unless `names` is empty.
    pub fn warn_with_names(&self, description: &str, names: impl IntoIterator<Item = impl AsRef<str>>) {
        let names: Vec<_> = names.into_iter().collect();
        let mut seen_names = BTreeSet::new();
        let distinct_names: Vec<&str> = names
            .iter()
            .map(AsRef::as_ref)
            .filter(|&name| seen_names.insert(name))
            .collect();
        if !distinct_names.is_empty() {
            self.warn(format_args!("{description}: {}", format_name_list(&distinct_names)));
        }
    }

    /// Records a warning that reports `count`, unless it is zero.
    pub fn warn_with_count(&self, description: &str, count: usize) {
        if count > 0 {
            self.warn(format_args!("{description}: {count}"));
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.lock_log().warnings)
    }

    fn lock_log(&self) -> MutexGuard<'_, ReadLog> {
        self.log.lock().expect("no holder of the lock panics")
    }

    pub fn is_directory(&self) -> bool {
        self.path.is_dir() && !self.is_in_memory()
    }

    /// Returns a source that can be read repeatedly. A pipe can be read only once, so it is buffered in memory.
    pub fn buffer_if_pipe(&self) -> Result<Self> {
        if self.is_in_memory() || self.path.is_file() || self.path.is_dir() {
            return Ok(self.clone());
        }
        let directory = self.path.parent().unwrap_or(Path::new(""));
        self.parse_bytes(|bytes| {
            let name = self.path.file_name().unwrap_or_default().to_string_lossy();
            Ok(Self {
                log: self.log.clone(),
                ..Self::from_bytes(directory, &name, bytes)
            })
        })
    }

    pub fn is_in_memory(&self) -> bool {
        self.member.is_some()
    }

    /// Returns the file name in lower case and without `.gz`.
    pub fn get_normalized_name(&self) -> String {
        let path = match &self.member {
            Some(member) => Path::new(&member.name),
            None => &self.path,
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.trim_suffix(".gz").to_owned()
    }

    /// Passes the decompressed content to `parse` as a stream, with UTF-16 converted to UTF-8.
    /// Errors are attributed to this file.
    pub fn parse_stream<T>(&self, parse: impl FnOnce(&mut dyn BufRead) -> Result<T>) -> Result<T> {
        let result = self.open_raw_stream().and_then(|mut raw| {
            if raw.fill_buf()?.starts_with(GZIP_MAGIC) {
                raw = Box::new(create_gzip_reader(raw));
            }
            encoding::reject_binary_format(raw.fill_buf()?)?;
            parse(&mut BufReader::with_capacity(
                BUFFER_BYTES,
                encoding::transcode_stream(raw),
            ))
        });
        result.map_err(|error| error.in_file(self))
    }

    /// Passes the entire decompressed content to `parse`. Errors are attributed to this file.
    pub fn parse_bytes<T>(&self, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let result = self.read_raw_bytes().and_then(|raw| {
            if raw.starts_with(GZIP_MAGIC) {
                parse(&decompress_gzip(&raw)?)
            } else {
                parse(&raw)
            }
        });
        result.map_err(|error| error.in_file(self))
    }

    /// Passes the entire decompressed content to `parse` as text. Errors are attributed to this file.
    pub fn parse_text<T>(&self, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        self.parse_bytes(|bytes| parse(&encoding::decode_text(bytes)?))
    }

    fn open_raw_stream(&self) -> Result<Box<dyn BufRead + '_>> {
        Ok(match &self.member {
            Some(member) => Box::new(&member.bytes[..]),
            None => Box::new(BufReader::with_capacity(
                BUFFER_BYTES,
                LimitedReader::new(self.open_file()?),
            )),
        })
    }

    fn read_raw_bytes(&self) -> Result<Cow<'_, [u8]>> {
        if let Some(member) = &self.member {
            return Ok(Cow::Borrowed(&member.bytes));
        }

        let file = self.open_file()?;
        let mut bytes = Vec::new();
        reserve_bytes(&mut bytes, file.metadata()?.len())?;
        let byte_count = file.take(limits::MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        if byte_count as u64 > limits::MAX_FILE_BYTES {
            return Err(limits::create_file_too_large_error());
        }
        Ok(Cow::Owned(bytes))
    }

    fn open_file(&self) -> Result<File> {
        let file = File::open(&self.path)?;
        if file.metadata()?.len() > limits::MAX_FILE_BYTES {
            return Err(limits::create_file_too_large_error());
        }
        Ok(file)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.member {
            Some(member) => self.path.join(&member.name).display().fmt(formatter),
            None => self.path.display().fmt(formatter),
        }
    }
}

/// Reads a text file as priolab reads all inputs: it may be gzipped, and a byte order mark selects its encoding.
pub fn read_text(path: &Path) -> Result<String> {
    Source::from_path(path).parse_text(|text| Ok(text.to_owned()))
}

/// Returns `path` if it is a file, or else `path` with `.gz` appended if that is one.
pub fn find_file(path: &Path) -> Option<PathBuf> {
    [path.to_owned(), path.with_added_extension("gz")]
        .into_iter()
        .find(|path| path.is_file())
}

fn create_gzip_reader<R: BufRead>(raw: R) -> BufReader<LimitedReader<MultiGzDecoder<R>>> {
    BufReader::with_capacity(BUFFER_BYTES, LimitedReader::new(MultiGzDecoder::new(raw)))
}

/// Decompresses `raw` into memory.
///
/// Large content takes two passes. The first only checks the size limits, so that a decompression bomb is rejected
/// without exhausting memory.
fn decompress_gzip(raw: &[u8]) -> Result<Vec<u8>> {
    const MAX_SINGLE_PASS_BYTES: u64 = 32 << 20;

    let mut bytes = Vec::new();
    let byte_count = create_gzip_reader(raw)
        .take(MAX_SINGLE_PASS_BYTES)
        .read_to_end(&mut bytes)?;
    if byte_count as u64 == MAX_SINGLE_PASS_BYTES {
        bytes = Vec::new();
        let mut reader = create_gzip_reader(raw);
        text::for_each_line(&mut reader, |_| Ok(()))?;
        reserve_bytes(&mut bytes, reader.get_ref().bytes_read())?;
        create_gzip_reader(raw).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn reserve_bytes(buffer: &mut Vec<u8>, byte_count: u64) -> Result<()> {
    let reserve_result = buffer.try_reserve_exact(byte_count as usize);
    reserve_result.map_err(|_| {
        Error::new(format!(
            "needs {} MiB of memory, which cannot be allocated",
            byte_count >> 20
        ))
    })
}
