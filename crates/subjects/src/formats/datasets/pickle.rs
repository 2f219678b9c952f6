//! FAST's fault matrices: a pickled dict from integers to lists of integers.
//!
//! This interpreter accepts only the opcodes that build such a dict, so no pickled code is ever executed. The source of
//! Python's `pickletools` documents the opcodes.
//!
//! serde-pickle is not used because it builds the whole value before checking its type, without limits on size or
//! depth: an 88-byte pickle of duplicated tuples exhausts memory, and deeply nested lists overflow the stack.

use foldhash::HashMap;

use crate::assembly::matrix::{NamedMatrix, PairMatrixBuilder};
use crate::error::{Error, Result, fail, format_excerpt};
use crate::formats::reader::{FormatMatch, Reader, Role};
use crate::io::text;
use crate::limits;

pub const BY_TEST: Reader = Reader {
    name: "pickle-by-test",
    summary: "a pickled dict from each test's number to its faults (FAST)",
    origin: Some("FAST"),
    file_suffixes: &["fault_matrix_key_tc.pickle"],
    detect_format: |sample| {
        FormatMatch::Signature.only_if(matches!(sample.bytes, [0x80, 2..=5, ..] | [b'(', b'd', b'p', ..]))
    },
    get_roles: |file| Vec::from_iter((file == "fault_matrix_key_tc.pickle").then_some(Role::Faults)),
    ..Reader::for_matrix(|source, _| source.parse_bytes(|bytes| read_matrix(bytes, true)))
};

pub const BY_FAULT: Reader = Reader {
    name: "pickle-by-fault",
    summary: "a pickled dict from each fault to the numbers of its tests (FAST)",
    origin: Some("FAST"),
    file_suffixes: &["fault_matrix.pickle"],
    detect_format: BY_TEST.detect_format,
    get_roles: |file| Vec::from_iter((file == "fault_matrix.pickle").then_some(Role::Faults)),
    ..Reader::for_matrix(|source, _| source.parse_bytes(|bytes| read_matrix(bytes, false)))
};

/// The supported opcodes, under their names in `pickletools`.
mod opcode {
    pub const MARK: u8 = b'(';
    pub const STOP: u8 = b'.';
    pub const PROTO: u8 = 0x80;
    pub const FRAME: u8 = 0x95;

    pub const INT: u8 = b'I';
    pub const LONG: u8 = b'L';
    pub const BININT: u8 = b'J';
    pub const BININT1: u8 = b'K';
    pub const BININT2: u8 = b'M';
    pub const LONG1: u8 = 0x8a;

    pub const DICT: u8 = b'd';
    pub const EMPTY_DICT: u8 = b'}';
    pub const LIST: u8 = b'l';
    pub const EMPTY_LIST: u8 = b']';
    pub const EMPTY_SET: u8 = 0x8f;
    pub const APPEND: u8 = b'a';
    pub const APPENDS: u8 = b'e';
    pub const SETITEM: u8 = b's';
    pub const SETITEMS: u8 = b'u';
    pub const ADDITEMS: u8 = 0x90;

    pub const PUT: u8 = b'p';
    pub const BINPUT: u8 = b'q';
    pub const LONG_BINPUT: u8 = b'r';
    pub const MEMOIZE: u8 = 0x94;
    pub const GET: u8 = b'g';
    pub const BINGET: u8 = b'h';
    pub const LONG_BINGET: u8 = b'j';
}

/// A non-negative integer, with its line number for error messages.
#[derive(Clone, Copy)]
struct Integer {
    value: usize,
    line: usize,
}

/// An element of the pickle machine's stack.
#[derive(Clone, Copy)]
enum Value {
    Mark,
    Integer(Integer),
    /// An index into `Unpickler::lists`, since several dict entries can refer to one list. Sets are stored as lists.
    List(usize),
    Dict,
}

impl Value {
    fn type_name(self) -> &'static str {
        match self {
            Self::Mark => "mark",
            Self::Integer(_) => "integer",
            Self::List(_) => "list",
            Self::Dict => "dict",
        }
    }
}

/// Reads a dict from tests to faults if `has_test_keys`, and from faults to tests otherwise. Test numbers are 1-based.
fn read_matrix(bytes: &[u8], has_test_keys: bool) -> Result<NamedMatrix> {
    let mut unpickler = Unpickler {
        remaining_bytes: bytes,
        line: 1,
        stack: Vec::new(),
        lists: Vec::new(),
        memo: HashMap::default(),
        mark_count: 0,
        has_test_keys,
        pairs: PairMatrixBuilder::default(),
    };
    while unpickler
        .execute_opcode()
        .map_err(|error| error.at_line(unpickler.line))?
    {}
    Ok(unpickler.pairs.finish())
}

struct Unpickler<'a> {
    remaining_bytes: &'a [u8],
    line: usize,
    stack: Vec<Value>,
    lists: Vec<Vec<Integer>>,
    /// The pickle memo: values that later opcodes refer to by key.
    memo: HashMap<usize, Value>,
    /// The number of marks on the stack, which is the nesting depth.
    mark_count: usize,
    has_test_keys: bool,
    /// The test-fault pairs of the dict entries read so far.
    pairs: PairMatrixBuilder,
}

impl<'a> Unpickler<'a> {
    /// Executes one opcode. Returns false after `STOP`.
    fn execute_opcode(&mut self) -> Result<bool> {
        let line = self.line;
        limits::check_count(self.stack.len(), limits::MAX_ROWS, "values on the pickle stack")?;
        let code = self.take_bytes(1)?[0];
        match code {
            opcode::MARK => {
                self.mark_count += 1;
                limits::check_count(self.mark_count, limits::MAX_NESTING_DEPTH, "levels of nesting")?;
                self.stack.push(Value::Mark);
            }
            opcode::INT | opcode::LONG => {
                let digits = self.take_line()?;
                let Some(value) = text::parse_integer(digits.strip_suffix(b"L").unwrap_or(digits)) else {
                    fail!(at line, "`{}` is not a non-negative integer", format_excerpt(digits))
                };
                self.stack.push(Value::Integer(Integer { value, line }));
            }
            opcode::BININT | opcode::BININT1 | opcode::BININT2 | opcode::LONG1 => {
                let value = self.read_binary_integer(code)?;
                self.stack.push(Value::Integer(Integer { value, line }));
            }
            // The only dict is the top-level value.
            opcode::EMPTY_DICT if self.stack.is_empty() => self.stack.push(Value::Dict),
            opcode::DICT if matches!(self.stack[..], [Value::Mark]) => {
                self.stack[0] = Value::Dict;
                self.mark_count = 0;
            }
            opcode::EMPTY_LIST | opcode::EMPTY_SET => self.push_list()?,
            opcode::LIST => {
                let items = self.pop_to_mark()?;
                self.push_list()?;
                self.extend_container(&items)?;
            }
            opcode::APPEND | opcode::SETITEM => {
                let item_count = if code == opcode::APPEND { 1 } else { 2 };
                let items = self.stack.split_off(self.stack.len().saturating_sub(item_count));
                self.extend_container(&items)?;
            }
            opcode::APPENDS | opcode::SETITEMS | opcode::ADDITEMS => {
                let items = self.pop_to_mark()?;
                self.extend_container(&items)?;
            }
            opcode::PUT | opcode::BINPUT | opcode::LONG_BINPUT | opcode::MEMOIZE => self.store_in_memo(code)?,
            opcode::GET | opcode::BINGET | opcode::LONG_BINGET => {
                let key = self.read_memo_key(code)?;
                let Some(&value) = self.memo.get(&key) else {
                    return Err(create_format_error(&format!("memo key {key} is undefined")));
                };
                self.stack.push(value);
            }
            // The protocol version and the frame length are not needed.
            opcode::PROTO => _ = self.take_bytes(1)?,
            opcode::FRAME => _ = self.take_bytes(8)?,
            opcode::STOP if matches!(self.stack[..], [Value::Dict]) => return Ok(false),
            _ => {
                return Err(create_format_error(&format!("unexpected opcode `{}`", code.escape_ascii())).at_line(line));
            }
        }
        Ok(true)
    }

    /// Reads the little-endian argument of the integer opcode `code`.
    fn read_binary_integer(&mut self, code: u8) -> Result<usize> {
        let (length, is_signed) = match code {
            opcode::BININT1 => (1, false),
            opcode::BININT2 => (2, false),
            opcode::BININT => (4, true),
            _ => (usize::from(self.take_bytes(1)?[0]), true),
        };
        let bytes = self.take_bytes(length)?;
        let is_negative = is_signed && bytes.last().is_some_and(|&last| last >= 0x80);
        if length > 8 || is_negative {
            fail!("an integer is negative or longer than 8 bytes");
        }
        Ok(decode_little_endian(bytes))
    }

    /// Stores the top of the stack in the memo, under the key that is the argument of `code`.
    fn store_in_memo(&mut self, code: u8) -> Result<()> {
        let key = self.read_memo_key(code)?;
        match self.stack.last() {
            None | Some(Value::Mark) => return Err(create_format_error(&format!("memo key {key} has no value"))),
            Some(&value) => self.memo.insert(key, value),
        };
        limits::check_count(self.memo.len(), limits::MAX_COLUMNS, "memo entries")
    }

    fn push_list(&mut self) -> Result<()> {
        self.stack.push(Value::List(self.lists.len()));
        self.lists.push(Vec::new());
        limits::check_count(self.lists.len(), limits::MAX_COLUMNS, "lists")
    }

    /// Reads the argument of the memo opcode `code`. `MEMOIZE` has none, and uses the next free key.
    fn read_memo_key(&mut self, code: u8) -> Result<usize> {
        Ok(match code {
            opcode::PUT | opcode::GET => {
                let digits = self.take_line()?;
                text::parse_integer(digits).ok_or_else(|| {
                    create_format_error(&format!("memo key `{}` is not an integer", format_excerpt(digits)))
                })?
            }
            opcode::BINPUT | opcode::BINGET => decode_little_endian(self.take_bytes(1)?),
            opcode::LONG_BINPUT | opcode::LONG_BINGET => decode_little_endian(self.take_bytes(4)?),
            _ => self.memo.len(),
        })
    }

    /// Adds `items` to the list or dict on top of the stack. For a dict they alternate between keys and values.
    fn extend_container(&mut self, items: &[Value]) -> Result<()> {
        match self.stack.last() {
            Some(&Value::List(list_index)) => {
                let list = &mut self.lists[list_index];
                for &item in items {
                    let Value::Integer(integer) = item else {
                        return Err(create_format_error(&format!(
                            "expected an integer in a list, found {}",
                            item.type_name()
                        )));
                    };
                    list.push(integer);
                }
                limits::check_count(list.len(), limits::MAX_COLUMNS, "numbers in a list")
            }
            Some(Value::Dict) => {
                for entry in items.chunks(2) {
                    self.add_dict_entry(entry)?;
                }
                Ok(())
            }
            _ => Err(create_format_error("expected a list or dict on top of the stack")),
        }
    }

    fn add_dict_entry(&mut self, entry: &[Value]) -> Result<()> {
        let &[Value::Integer(key), Value::List(list_index)] = entry else {
            let type_names: Vec<&str> = entry.iter().map(|value| value.type_name()).collect();
            return Err(create_format_error(&format!(
                "expected a dict entry with an integer key and a list value, found {}",
                type_names.join(" and ")
            )));
        };

        if self.has_test_keys {
            // Registers the test even if it detects no fault.
            self.pairs.add_pair(&key.value.to_string(), key.line, "", false)?;
        }
        for &item in &self.lists[list_index] {
            let (test, fault) = if self.has_test_keys { (key, item) } else { (item, key) };
            self.pairs
                .add_pair(&test.value.to_string(), test.line, &fault.value.to_string(), true)?;
        }
        Ok(())
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Value>> {
        let mark = self.stack.iter().rposition(|value| matches!(value, Value::Mark));
        let mark = mark.ok_or_else(|| create_format_error("expected a MARK on the stack"))?;
        self.mark_count -= 1;
        Ok(self.stack.drain(mark..).skip(1).collect())
    }

    fn take_bytes(&mut self, byte_count: usize) -> Result<&'a [u8]> {
        let Some(bytes) = self.remaining_bytes.split_off(..byte_count) else {
            fail!("the pickle is cut short; download it again")
        };
        Ok(bytes)
    }

    fn take_line(&mut self) -> Result<&'a [u8]> {
        let line =
            self.take_bytes(memchr::memchr(b'\n', self.remaining_bytes).unwrap_or(self.remaining_bytes.len()) + 1)?;
        self.line += 1;
        Ok(line.trim_ascii_end())
    }
}

fn create_format_error(reason: &str) -> Error {
    Error::new(format!(
        "the pickle is corrupt, or is not a dict from integers to lists of integers: {reason}"
    ))
}

fn decode_little_endian(bytes: &[u8]) -> usize {
    bytes.iter().rfold(0, |value, &byte| (value << 8) | usize::from(byte))
}
