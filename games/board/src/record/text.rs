//! Turns a record's bytes into text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// What is known of a file's encoding.
#[derive(Clone, Copy)]
pub(super) enum Hint {
    /// What the file says of itself, if anything.
    Declared(Option<&'static Encoding>),
    /// Its text is likely to be Chinese, simplified or traditional.
    Chinese,
}

/// The text, and the encoding that it had. A byte order mark overrides all else.
pub(super) fn decode(bytes: &[u8], hint: Hint) -> (Cow<'_, str>, &'static Encoding) {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // The detector takes its hint as a country's domain, and expects both kinds of Chinese in Singapore's.
    let country = matches!(hint, Hint::Chinese).then_some(&b"sg"[..]);
    let encoding = match (detector.guess(country, Utf8Detection::Allow), hint) {
        // An editor that saves a file as UTF-8 leaves its declaration as it was.
        (guess, Hint::Declared(Some(declared))) if guess != UTF_8 => declared,
        (guess, _) => guess,
    };
    let (text, encoding, _) = encoding.decode(bytes);
    (text, encoding)
}
