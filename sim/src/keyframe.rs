//! A whole state as bytes: compression, and reading with bounds on size and nesting.

use postcard::de_flavors::{Flavor, Slice};
use serde::de::DeserializeOwned;
use tickwire_proto::message::MAX_SERVER_MESSAGE;

/// How much stack reading a keyframe may use. Types that nest, such as compound shapes, would
/// otherwise let a few kilobytes overflow it.
const MAX_STACK: usize = 256 << 10;

/// A keyframe that cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the keyframe {0}")]
pub struct KeyframeError(pub(crate) String);

pub(crate) fn compress(state: &[u8]) -> Vec<u8> {
    lz4_flex::block::compress_prepend_size(state)
}

pub(crate) fn decompress(keyframe: &[u8], max_len: usize) -> Result<Vec<u8>, KeyframeError> {
    let damaged = |error| KeyframeError(format!("is damaged: {error}"));
    let (len, packed) = lz4_flex::block::uncompressed_size(keyframe).map_err(damaged)?;
    let max_len = max_len.min(MAX_SERVER_MESSAGE);
    if len > max_len {
        return Err(KeyframeError(format!("claims {len} bytes, above the limit of {max_len}")));
    }
    lz4_flex::block::decompress(packed, len).map_err(damaged)
}

struct Shallow<'de> {
    bytes: Slice<'de>,
    stack_base: usize,
}

#[inline(always)]
fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl<'de> Flavor<'de> for Shallow<'de> {
    type Remainder = &'de [u8];
    type Source = &'de [u8];

    #[inline]
    fn pop(&mut self) -> postcard::Result<u8> {
        if self.stack_base.abs_diff(stack_position()) > MAX_STACK {
            return Err(postcard::Error::DeserializeBadEncoding);
        }
        self.bytes.pop()
    }

    fn size_hint(&self) -> Option<usize> {
        self.bytes.size_hint()
    }

    fn try_take_n(&mut self, count: usize) -> postcard::Result<&'de [u8]> {
        self.bytes.try_take_n(count)
    }

    fn finalize(self) -> postcard::Result<&'de [u8]> {
        self.bytes.finalize()
    }
}

pub(crate) fn read<T: DeserializeOwned>(state: &[u8]) -> Result<T, KeyframeError> {
    let foreign = |error| KeyframeError(format!("is not a state of this game and rules version: {error}"));
    let mut reader = postcard::Deserializer::from_flavor(Shallow {
        bytes: Slice::new(state),
        stack_base: stack_position(),
    });
    let value = T::deserialize(&mut reader).map_err(foreign)?;
    match reader.finalize().map_err(foreign)?.len() {
        0 => Ok(value),
        extra => Err(KeyframeError(format!("has {extra} bytes after its end"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    struct Nest(Option<Box<Nest>>);

    #[test]
    fn deep_nesting_is_refused_before_the_stack_runs_out() {
        assert!(read::<Nest>(&[1, 1, 0]).unwrap().0.is_some());
        let mut bytes = vec![1; 1 << 22];
        bytes.push(0);
        assert!(read::<Nest>(&bytes).is_err());
    }

    #[test]
    fn a_huge_claimed_size_allocates_nothing() {
        let error = decompress(&[0xff, 0xff, 0xff, 0xff, 0], usize::MAX).unwrap_err();
        assert!(error.to_string().contains("claims 4294967295 bytes"), "{error}");
    }
}
