//! Checksums, digests and encryption. No message here shows a key or a plain text.

use aes_gcm_siv::aead::{AeadInOut, Generate, KeyInit};
use aes_gcm_siv::{Aes256GcmSiv, Nonce};
use md5::Md5;
use sha2::{Digest, Sha256};

use super::encodings::{append_base64, append_hexadecimal, append_utf8, decode_base64};
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Int, Out, Prepare, Prepared, Scratch, Text};
use crate::functions::{Builtin, Effect};
use crate::value::{Fault, FaultKind};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("CRC32", native!((|text: &str| i64::from(crc32fast::hash(text.as_bytes())))(text: Text) -> Int))
        .aliases(&["ChecksumCRC32"])
        .doc("The CRC-32 of the UTF-8 bytes, as zlib computes it.")
        .unconfirmed("that DataStage's is zlib's")
        .examples(&[(r#"CRC32("123456789")"#, "3421780262")]),
    Builtin::new("MD5", native!((digest::<Md5>)(text: Text, out: Out) -> Built))
        .aliases(&["StringToMD5"])
        .doc("The MD5 digest of the UTF-8 bytes, in hexadecimal.")
        .unconfirmed("that the digits are in lower case")
        .examples(&[(r#"MD5("abc")"#, "900150983cd24fb0d6963f7d28e17f72")]),
    Builtin::new("SHA256", native!((digest::<Sha256>)(text: Text, out: Out) -> Built))
        .doc("The SHA-256 digest of the UTF-8 bytes, in hexadecimal. DataStage does not have it.")
        .examples(&[(r#"SHA256("abc")"#, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")]),
    Builtin::new(
        "EncryptString",
        native!(encrypt(text: Text, key: Prepared<Key>, bytes: Scratch<Vec<u8>>, out: Out) -> Built),
    )
    .effect(Effect::Stateful)
    .doc(
        "Encrypts `text` with AES-256-GCM-SIV under a key of 32 bytes. The result is Base64 of the cipher text, a \
         16-byte tag and a random 12-byte nonce, so it differs on every call. IBM does not publish its format: xfm \
         and DataStage cannot decrypt each other's results.",
    )
    .unconfirmed("the cipher mode and the format")
    .examples(&[(r#"Len(EncryptString("secret", Str("k", 32)))"#, "48")]),
    Builtin::new(
        "DecryptString",
        native!(decrypt(text: Text, key: Prepared<Key>, bytes: Scratch<Vec<u8>>, out: Out) -> Built),
    )
    .doc("The reverse of `EncryptString`. The row fails if the key is wrong or the text was altered.")
    .examples(&[
        (r#"DecryptString(EncryptString("secret", Str("k", 32)), Str("k", 32))"#, "secret"),
        (r#"DecryptString(EncryptString("secret", Str("k", 32)), Str("x", 32))"#, "fails"),
    ]),
];

fn digest<D: Digest>(text: &str, out: &mut String) {
    append_hexadecimal(out, &D::digest(text));
}

struct Key(Aes256GcmSiv);

impl Prepare for Key {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let wrong_size = |_| Fault::invalid(format!("the key has {} bytes, and must have 32", text.len()));
        Aes256GcmSiv::new_from_slice(text.as_bytes()).map(Self).map_err(wrong_size)
    }
}

fn encrypt(text: &str, key: &Key, bytes: &mut Vec<u8>, out: &mut String) -> Result<(), Fault> {
    let nonce = Nonce::try_generate()
        .map_err(|error| Fault::new(FaultKind::Fatal, format!("the system gave no random numbers: {error}")))?;
    text.as_bytes().clone_into(bytes);
    key.0.encrypt_in_place(&nonce, &[], bytes).map_err(|_| Fault::invalid("the text is too long to encrypt"))?;
    bytes.extend_from_slice(&nonce);
    append_base64(out, bytes)
}

fn decrypt(text: &str, key: &Key, bytes: &mut Vec<u8>, out: &mut String) -> Result<(), Fault> {
    let refused = || Fault::invalid("the text was not encrypted by xfm with this key, or it was altered");
    let is_base64 = decode_base64(text, bytes);
    let (sealed, &nonce) = bytes.split_last_chunk().filter(|_| is_base64).ok_or_else(refused)?;
    bytes.truncate(sealed.len());
    key.0.decrypt_in_place(&Nonce::from(nonce), &[], bytes).map_err(|_| refused())?;
    append_utf8(out, bytes, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(function: fn(&str, &Key, &mut Vec<u8>, &mut String) -> Result<(), Fault>, text: &str) -> Option<String> {
        let mut out = String::new();
        function(text, &Key::prepare(&"k".repeat(32)).unwrap(), &mut Vec::new(), &mut out).ok().map(|()| out)
    }

    #[test]
    fn equal_texts_encrypt_differently() {
        assert_ne!(apply(encrypt, "secret").unwrap(), apply(encrypt, "secret").unwrap());
    }

    #[test]
    fn a_change_anywhere_is_noticed() {
        let sealed = apply(encrypt, "12345678").unwrap();
        assert_eq!(apply(decrypt, &sealed).as_deref(), Some("12345678"));
        for index in 0..sealed.len() {
            let other = if sealed[index..].starts_with('A') { "B" } else { "A" };
            assert_eq!(apply(decrypt, &[&sealed[..index], other, &sealed[index + 1..]].concat()), None);
        }
    }
}
