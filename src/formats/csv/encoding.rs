//! Character sets. Nothing is ever replaced: what a set cannot say is an error.

use std::io::{self, BufRead, Cursor, Read};

use encoding_rs::{DecoderResult, EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::flow::Failure;
use crate::formats::bytes::ByteReader;
use crate::options::Options;
use crate::value::quoted;

/// No UTF-8 has this byte. It stands for what could not be decoded, so that the reader finds its line.
const UNDECODABLE: u8 = 0xFF;
const PIECE_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Charset {
    encoding: &'static Encoding,
    /// The Web's tables take ASCII and Latin-1 for Windows-1252, which has more characters.
    last_character: char,
    pub wants_mark: bool,
}

impl Charset {
    pub fn new(options: &Options) -> Result<Self, Failure> {
        let given = options.text("encoding").unwrap_or("utf-8");
        let label = given.to_ascii_lowercase().replace("latin-", "latin");
        let marked = ["utf-8-bom", "utf-8-sig"].contains(&label.as_str());
        let encoding = if marked { Some(UTF_8) } else { Encoding::for_label_no_replacement(label.as_bytes()) };
        let encoding = encoding.ok_or_else(|| {
            Failure::new(format!("{} is not a known `encoding`", quoted(given)))
                .help("known ones include \"utf-8\", \"utf-16\", \"windows-1252\", \"iso-8859-15\" and \"shift_jis\"")
        })?;
        let last_character = match label.as_str() {
            "ascii" | "us-ascii" => '\x7F',
            "latin1" | "iso-8859-1" | "iso8859-1" => 'ÿ',
            _ => char::MAX,
        };
        Ok(Self { encoding, last_character, wants_mark: marked || encoding == UTF_16LE || encoding == UTF_16BE })
    }

    pub fn is_utf8(&self) -> bool {
        self.encoding == UTF_8
    }

    pub fn is_single_byte(&self) -> bool {
        self.encoding.is_single_byte()
    }

    pub fn name(&self) -> &'static str {
        match self.last_character {
            '\x7F' => "ASCII",
            'ÿ' => "ISO-8859-1",
            _ => self.encoding.name(),
        }
    }

    /// Appends `text`, or gives the first character that this set lacks.
    pub fn encode(&self, text: &str, out: &mut Vec<u8>) -> Result<(), char> {
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let bytes = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            out.extend(text.encode_utf16().flat_map(bytes));
            return Ok(());
        }
        if text.is_ascii() || self.is_utf8() {
            out.extend_from_slice(text.as_bytes());
            return Ok(());
        }
        text.chars().find(|&character| character > self.last_character).map_or(Ok(()), Err)?;
        let (mut encoder, start) = (self.encoding.new_encoder(), out.len());
        out.resize(start + encoder.max_buffer_length_from_utf8_without_replacement(text.len()).unwrap_or(0), 0);
        let (result, _, written) = encoder.encode_from_utf8_without_replacement(text, &mut out[start..], true);
        out.truncate(start + written);
        if let EncoderResult::Unmappable(character) = result { Err(character) } else { Ok(()) }
    }
}

/// A file's content as UTF-8 that has not been validated, without its byte order mark.
pub struct TextReader {
    pub bytes: ByteReader,
    /// The set that it is read in: that of its byte order mark, if it has one.
    pub charset: Charset,
    pub mark_bytes: usize,
    decoder: Option<encoding_rs::Decoder>,
    ready: Cursor<Vec<u8>>,
    undecoded: Vec<u8>,
}

impl TextReader {
    pub fn new(mut bytes: ByteReader, mut charset: Charset) -> Result<Self, Failure> {
        let mut start = Vec::new();
        bytes.by_ref().take(3).read_to_end(&mut start).map_err(|error| bytes.failure(error))?;
        let mark_bytes;
        (charset.encoding, mark_bytes) = Encoding::for_bom(&start).unwrap_or((charset.encoding, 0));
        start.drain(..mark_bytes);
        let decoder = (!charset.is_utf8()).then(|| charset.encoding.new_decoder_without_bom_handling());
        let (ready, undecoded) = if decoder.is_some() { (Vec::new(), start) } else { (start, Vec::new()) };
        Ok(Self { bytes, charset, mark_bytes, decoder, ready: Cursor::new(ready), undecoded })
    }

    fn decode_piece(&mut self, mut decoder: encoding_rs::Decoder) -> io::Result<()> {
        let last = self.bytes.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut self.undecoded)? < PIECE_BYTES;
        self.ready.set_position(0);
        let ready = self.ready.get_mut();
        ready.resize(decoder.max_utf8_buffer_length_without_replacement(self.undecoded.len()).unwrap_or(0), 0);
        let (result, _, written) = decoder.decode_to_utf8_without_replacement(&self.undecoded, ready, last);
        ready.truncate(written);
        self.undecoded.clear();
        match result {
            DecoderResult::InputEmpty => self.decoder = Some(decoder).filter(|_| !last),
            _ => ready.push(UNDECODABLE),
        }
        Ok(())
    }
}

impl Read for TextReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() {
            match self.decoder.take() {
                Some(decoder) => self.decode_piece(decoder)?,
                None if self.charset.is_utf8() => return self.bytes.read(buffer),
                None => break,
            }
        }
        self.ready.read(buffer)
    }
}

/// The failure for bytes that are not text in `charset`. `before` is the valid start of their line.
pub fn undecodable(charset: Charset, before: &[u8]) -> Failure {
    let line = before.rsplit(|&byte| super::index::is_line_end(byte)).next().unwrap_or_default();
    let line = String::from_utf8_lossy(line);
    let near = &line[line.char_indices().rev().nth(30).map_or(0, |(start, _)| start)..];
    let place = if near.is_empty() { "the start of the line".into() } else { format!("what follows {}", quoted(near)) };
    Failure::new(format!("{place} is not valid {}", charset.name()))
        .help("set `encoding` to the file's character set, such as \"windows-1252\"")
}
