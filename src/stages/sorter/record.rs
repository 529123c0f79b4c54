//! How a record lies in a buffer: two lengths, the key, the position and the payload.

const HEADER_BYTES: usize = 8;
const POSITION_BYTES: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Record<'a>(&'a [u8]);

#[inline(always)]
pub fn write(out: &mut Vec<u8>, key: impl FnOnce(&mut Vec<u8>), position: u64, payload: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend_from_slice(&[0; HEADER_BYTES]);
    key(out);
    out.extend_from_slice(&position.to_be_bytes());
    let payload_start = out.len() - start;
    payload(out);
    let header = (out.len() - start) as u64 | (payload_start as u64) << 32;
    out[start..][..HEADER_BYTES].copy_from_slice(&header.to_le_bytes());
}

/// The records that lie one after another in `bytes`.
pub fn all(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let record = (!bytes.is_empty()).then(|| Record::at(bytes))?;
        bytes = &bytes[record.0.len()..];
        Some(record)
    })
}

#[inline(always)]
fn header(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or(0, |header| u64::from_le_bytes(*header))
}

impl<'a> Record<'a> {
    /// The record that `bytes` starts with.
    #[inline(always)]
    pub(super) fn at(bytes: &'a [u8]) -> Self {
        Self(&bytes[..header(bytes) as u32 as usize])
    }

    #[inline(always)]
    pub(super) fn bytes(self) -> &'a [u8] {
        self.0
    }

    /// The key and the position.
    #[inline(always)]
    pub(super) fn sort_key(self) -> &'a [u8] {
        &self.0[HEADER_BYTES..self.payload_start()]
    }

    #[inline(always)]
    pub fn key(self) -> &'a [u8] {
        &self.0[HEADER_BYTES..self.payload_start() - POSITION_BYTES]
    }

    #[inline(always)]
    pub fn position(self) -> u64 {
        self.sort_key().last_chunk().map_or(0, |position| u64::from_be_bytes(*position))
    }

    #[inline(always)]
    pub fn payload(self) -> &'a [u8] {
        &self.0[self.payload_start()..]
    }

    #[inline(always)]
    fn payload_start(self) -> usize {
        (header(self.0) >> 32) as usize
    }
}
