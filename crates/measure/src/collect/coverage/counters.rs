//! Parses the notes (`.gcno`) and counter (`.gcda`) files of GCC 9 and later.
//!
//! The format is internal to GCC, so [`super::gcov`] validates the result against gcov's own report before using it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::compile::toolchain::{Executable, SourceLine};

const TAG_FUNCTION: u32 = 0x0100_0000;
const TAG_BLOCKS: u32 = 0x0141_0000;
const TAG_ARCS: u32 = 0x0143_0000;
const TAG_LINES: u32 = 0x0145_0000;
const TAG_ARC_COUNTERS: u32 = 0x01a1_0000;

const ARC_FLAG_ON_TREE: u32 = 1;
const ARC_FLAG_FAKE: u32 = 2;

/// The control flow graph of a function. Block 0 is the entry and block 1 is the exit.
pub struct FlowGraph {
    pub id: u32,
    pub name: String,
    pub start: SourceLine,
    pub start_column: u32,
    pub block_count: usize,
    pub arcs: Vec<Arc>,
    pub block_lines: Vec<BlockLines>,
}

/// The source lines of a basic block within one file.
pub struct BlockLines {
    pub block: usize,
    pub lines: Vec<SourceLine>,
}

/// An edge between two basic blocks.
#[derive(Clone, Copy)]
pub struct Arc {
    pub from: usize,
    pub to: usize,
    /// The arcs without a counter form a spanning tree.
    pub has_counter: bool,
    /// GCC adds a fake arc for a call that may not return.
    pub is_fake: bool,
}

/// A cursor over a file or record. Each method returns `None` at the end of the data.
struct RecordReader<'a> {
    remaining: &'a [u8],
    /// The unit of length fields in bytes: 4 before GCC 12, and 1 since.
    length_unit: usize,
}

impl<'a> RecordReader<'a> {
    /// Reads the file header, which must start with `magic`.
    fn open(bytes: &'a [u8], magic: &[u8; 4]) -> Option<Self> {
        let mut reader = Self {
            remaining: bytes,
            length_unit: 4,
        };
        if reader.read_word()? != u32::from_be_bytes(*magic) {
            return None;
        }
        // The major version is a letter for the tens and a digit for the ones: "B2" is GCC 12.
        let [tens, ones, ..] = reader.read_word()?.to_be_bytes();
        let _timestamp = reader.read_word()?;
        if [tens, ones] >= *b"B2" {
            let _checksum = reader.read_word()?;
            reader.length_unit = 1;
        }
        Some(reader)
    }

    fn read_bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.remaining.split_off(..length)
    }

    fn read_word(&mut self) -> Option<u32> {
        Some(u32::from_ne_bytes(self.read_bytes(4)?.try_into().ok()?))
    }

    fn read_string(&mut self) -> Option<&'a [u8]> {
        let length = self.read_word()? as usize * self.length_unit;
        self.read_bytes(length)?.split(|&byte| byte == 0).next()
    }

    /// Returns the tag and body of the next record. A negative length encodes counters that are all zero.
    fn read_record(&mut self) -> Option<(u32, Self)> {
        let tag = self.read_word()?;
        let length = self.read_word()?.cast_signed().max(0) as usize;
        let body = Self {
            remaining: self.read_bytes(length * self.length_unit)?,
            length_unit: self.length_unit,
        };
        Some((tag, body))
    }
}

/// Returns the flow graph of each function in a notes file, or `None` if the file is malformed.
pub fn parse_notes(bytes: &[u8], build: &Executable) -> Option<Vec<FlowGraph>> {
    let mut reader = RecordReader::open(bytes, b"gcno")?;
    let _working_directory = reader.read_string()?;
    let _has_unexecuted_blocks = reader.read_word()?;

    let mut graphs: Vec<FlowGraph> = Vec::new();
    while let Some((tag, mut body)) = reader.read_record() {
        match (tag, graphs.last_mut()) {
            (TAG_FUNCTION, _) => graphs.push(parse_function(body, build)?),
            (TAG_BLOCKS, Some(graph)) => graph.block_count = body.read_word()? as usize,
            (TAG_ARCS, Some(graph)) => parse_arcs(body, graph)?,
            (TAG_LINES, Some(graph)) => parse_lines(body, graph, build)?,
            _ => {}
        }
    }
    Some(graphs)
}

fn parse_function(mut body: RecordReader, build: &Executable) -> Option<FlowGraph> {
    let id = body.read_word()?;
    let _checksums = body.read_bytes(8)?;
    let name = String::from_utf8_lossy(body.read_string()?).into_owned();
    let _is_artificial = body.read_word()?;
    let file = parse_source_path(body.read_string()?, build);
    let line = body.read_word()?;
    let start_column = body.read_word()?;
    Some(FlowGraph {
        id,
        name,
        start: SourceLine { file, line },
        start_column,
        block_count: 0,
        arcs: Vec::new(),
        block_lines: Vec::new(),
    })
}

fn parse_arcs(mut body: RecordReader, graph: &mut FlowGraph) -> Option<()> {
    let from = body.read_word()? as usize;
    while let Some(to) = body.read_word()
        && let Some(flags) = body.read_word()
    {
        let to = to as usize;
        if from.max(to) >= graph.block_count {
            return None;
        }
        graph.arcs.push(Arc {
            from,
            to,
            has_counter: flags & ARC_FLAG_ON_TREE == 0,
            is_fake: flags & ARC_FLAG_FAKE != 0,
        });
    }
    Some(())
}

fn parse_lines(mut body: RecordReader, graph: &mut FlowGraph, build: &Executable) -> Option<()> {
    let block = body.read_word()? as usize;
    if block >= graph.block_count {
        return None;
    }
    let mut file = graph.start.file.clone();
    // Line number 0 is followed by the file name of the next lines. An empty name ends the record.
    while let Some(line) = body.read_word() {
        if line != 0 {
            graph.block_lines.last_mut()?.lines.push(SourceLine {
                file: file.clone(),
                line,
            });
        } else if let name @ [_, ..] = body.read_string()? {
            file = parse_source_path(name, build);
            graph.block_lines.push(BlockLines {
                block,
                lines: Vec::new(),
            });
        }
    }
    Some(())
}

fn parse_source_path(name: &[u8], build: &Executable) -> PathBuf {
    build.to_source_path(Path::new(OsStr::from_bytes(name)))
}

/// The undecoded arc counters of one function.
#[derive(Clone, Copy, Default)]
pub struct ArcCounters<'a>(&'a [u8]);

impl<'a> ArcCounters<'a> {
    /// Yields the id and counters of each function in a counter file. A truncated file yields its complete records.
    pub fn parse_file(bytes: &'a [u8]) -> impl Iterator<Item = (u32, Self)> {
        let mut reader = RecordReader::open(bytes, b"gcda");
        let mut function_id = 0;
        std::iter::from_fn(move || {
            loop {
                match reader.as_mut()?.read_record()? {
                    (TAG_FUNCTION, mut body) => function_id = body.read_word().unwrap_or_default(),
                    (TAG_ARC_COUNTERS, body) => return Some((function_id, Self(body.remaining))),
                    _ => {}
                }
            }
        })
    }

    pub fn is_all_zero(self) -> bool {
        self.0.iter().all(|&byte| byte == 0)
    }

    /// Yields each counter, and then zeros indefinitely.
    pub fn values(self) -> impl Iterator<Item = i64> {
        let (words, _) = self.0.as_chunks::<4>();
        let (counters, _) = words.as_chunks::<2>();
        counters
            .iter()
            .map(|halves| halves.map(u32::from_ne_bytes))
            .map(|[low, high]| i64::from(high) << 32 | i64::from(low))
            .chain(std::iter::repeat(0))
    }
}
