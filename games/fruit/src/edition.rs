//! Which rules version a match is played by, so that one begun under the first plays on and verifies as it was.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// It must be the state's last field: a state of the first edition ends before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edition {
    /// A fruit may be held for ever, and a match that its last player leaves ends as an overflow.
    First,
    Second,
}

impl Serialize for Edition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::First => serializer.serialize_unit(),
            Self::Second => serializer.serialize_u8(2),
        }
    }
}

impl<'de> Deserialize<'de> for Edition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(if u8::deserialize(deserializer).is_ok() { Self::Second } else { Self::First })
    }
}
