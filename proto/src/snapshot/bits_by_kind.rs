//! Where the bits of a client's snapshots go.

use super::record::RecordMeter;
use crate::schema::Schema;

/// The bits of one kind's records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KindBits {
    /// Its fields, with the tags, slots, ids and ages around them.
    pub all: u64,
    /// Each field's values, in the kind's order.
    pub fields: Vec<u64>,
}

/// The bits of the snapshots that a client has read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SnapshotBits {
    /// The whole snapshots. Each has a dozen bits or so that belong to no kind.
    pub all: u64,
    /// In the schema's order. It is empty before the first snapshot.
    pub kinds: Vec<KindBits>,
}

impl SnapshotBits {
    /// Makes room for every kind and field of `schema`.
    pub(super) fn fit(&mut self, schema: &Schema) {
        self.kinds.resize_with(schema.kinds().len(), KindBits::default);
        for (bits, kind) in self.kinds.iter_mut().zip(schema.kinds()) {
            bits.fields.resize(kind.fields().len(), 0);
        }
    }
}

impl RecordMeter for SnapshotBits {
    fn note_record(&mut self, kind: usize, bits: usize) {
        self.kinds[kind].all += bits as u64;
    }

    fn note_field(&mut self, kind: usize, field: usize, bits: usize) {
        self.kinds[kind].fields[field] += bits as u64;
    }
}
