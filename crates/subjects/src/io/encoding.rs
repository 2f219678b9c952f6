//! Decodes bytes to text. A byte order mark or an XML declaration selects the encoding, which is otherwise UTF-8.
//!
//! No other encoding is guessed. The error for undecodable content names the file type.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memchr;
use quick_xml::events::Event;

use crate::error::{Error, Result, fail, format_excerpt};
use crate::io::text;

const SAVE_AS_CSV_HINT: &str = "save the table as CSV, in UTF-8";
const RECOMPRESS_HINT: &str = "decompress it, or compress it with gzip";

/// The signature, description and hint of each binary format that users mistake for an input.
const BINARY_FORMATS: [(&[u8], &str, &str); 8] = [
    (
        b"PK\x03\x04",
        "a zip archive or a spreadsheet (xlsx, ods)",
        "unpack the archive, or save the sheet as CSV",
    ),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook (xls)", SAVE_AS_CSV_HINT),
    (b"PAR1\x15", "a Parquet file", SAVE_AS_CSV_HINT),
    (b"BZh91AY&SY", "compressed with bzip2", RECOMPRESS_HINT),
    (b"\xfd7zXZ\0", "compressed with xz", RECOMPRESS_HINT),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", RECOMPRESS_HINT),
    (b"\xff\xfe\0\0", "UTF-32 text", "save it in UTF-8"),
    (b"\0\0\xfe\xff", "UTF-32 text", "save it in UTF-8"),
];

/// Decodes text and strips its byte order mark. In text without any line feed, carriage returns become line feeds.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    decode_with_default(bytes, UTF_8)
}

/// Like [`decode_text`], but the default encoding is the one in the XML declaration.
pub fn decode_xml(bytes: &[u8]) -> Result<Cow<'_, str>> {
    if let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(bytes).read_event()
        && let Some(Ok(label)) = declaration.encoding()
    {
        let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else {
            fail!(at 1, "declares the unknown encoding `{}`; save it in UTF-8", format_excerpt(&*label))
        };
        // A declaration that is readable as ASCII is not in UTF-16, even if it declares UTF-16, as .NET tools do.
        return decode_with_default(bytes, encoding.output_encoding());
    }
    decode_text(bytes)
}

fn decode_with_default<'a>(bytes: &'a [u8], default_encoding: &'static Encoding) -> Result<Cow<'a, str>> {
    let (text, encoding, is_malformed) = default_encoding.decode(bytes);
    if let Some(offset) = memchr(0, text.as_bytes()) {
        return Err(create_encoding_error(bytes).at_line(text::get_line_number(text.as_bytes(), offset)));
    }
    if is_malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let error = if encoding == UTF_8 {
            create_encoding_error(bytes)
        } else {
            Error::new(format!("is not valid {}; save it in UTF-8", encoding.name()))
        };
        return Err(error.at_line(text::get_line_number(text.as_bytes(), offset)));
    }

    if memchr(b'\n', text.as_bytes()).is_none() {
        Ok(text.replace('\r', "\n").into())
    } else {
        Ok(text)
    }
}

/// Converts a stream with a UTF-16 byte order mark to UTF-8. Any other stream is unchanged.
pub fn transcode_stream(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(reader)
}

/// Fails if `start`, the first bytes of a file, is the signature of a binary format that no reader supports.
pub fn reject_binary_format(start: &[u8]) -> Result<()> {
    match BINARY_FORMATS
        .iter()
        .find(|(signature, ..)| start.starts_with(signature))
    {
        Some((_, description, hint)) => fail!("is {description}; {hint}"),
        None => Ok(()),
    }
}

/// Creates the error for `bytes` that contain a NUL byte or are not UTF-8.
pub fn create_encoding_error(bytes: &[u8]) -> Error {
    if let Err(error) = reject_binary_format(bytes) {
        error
    } else if bytes.contains(&0) {
        Error::new("is binary, or UTF-16 without a byte order mark; save it as plain text or CSV, in UTF-8")
    } else {
        Error::new(
            "is binary, or text in a legacy encoding such as Windows-1252; save it as plain text or CSV, in UTF-8",
        )
    }
}
