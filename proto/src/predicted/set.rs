//! A predicted set and its members.

use smallvec::SmallVec;

/// A client's member that is this near to the server's is as good as the same: a millimetre, and about a
/// centimetre a second.
const PLACE_TOLERANCE: u32 = 4;
const RATE_TOLERANCE: u32 = 3;

/// One thing that a client needs to predict.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SetMember {
    /// Names it from one set to the next.
    pub key: u64,
    /// A body's place on each axis, and then its rate on each. Empty for a member without a body.
    pub motion: SmallVec<[i32; 6]>,
    /// All else.
    pub data: Vec<u8>,
}

impl SetMember {
    /// The steps of a place in a metre, or in a radian.
    pub const STEPS_PER_UNIT: f32 = 4096.0;
    /// A rate is the steps of its place that it covers in this many ticks.
    pub const RATE_TICKS: i64 = 4;

    pub(super) fn places(&self) -> &[i32] {
        &self.motion[..self.motion.len() / 2]
    }

    pub(super) fn rates(&self) -> &[i32] {
        &self.motion[self.motion.len() / 2..]
    }

    /// The distance between two bodies. Their first axes are of position: two of three, or three of six.
    pub fn steps_to(&self, other: &Self) -> u64 {
        let axes = self.places().iter().zip(other.places()).take(self.places().len().div_ceil(2));
        let squares = axes.map(|(ours, &theirs)| u64::from(ours.abs_diff(theirs)).pow(2));
        squares.fold(0, u64::saturating_add).isqrt()
    }

    fn is_close_to(&self, other: &Self) -> bool {
        let is_within = |ours: &[i32], theirs: &[i32], tolerance| {
            ours.iter().zip(theirs).all(|(ours, &theirs)| ours.abs_diff(theirs) <= tolerance)
        };
        self.key == other.key
            && self.data == other.data
            && self.motion.len() == other.motion.len()
            && is_within(self.places(), other.places(), PLACE_TOLERANCE)
            && is_within(self.rates(), other.rates(), RATE_TOLERANCE)
    }
}

/// The members of one tick, by key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PredictedSet(Vec<SetMember>);

impl PredictedSet {
    /// Of members with one key, the first counts.
    pub fn new(mut members: Vec<SetMember>) -> Self {
        members.sort_by_key(|member| member.key);
        members.dedup_by_key(|member| member.key);
        Self(members)
    }

    /// The members, by key.
    pub fn members(&self) -> &[SetMember] {
        &self.0
    }

    /// Removes the members for which `keep` is false.
    pub fn retain(&mut self, keep: impl FnMut(&SetMember) -> bool) {
        self.0.retain(keep);
    }

    /// The member with this key.
    pub fn get(&self, key: u64) -> Option<&SetMember> {
        let index = self.0.binary_search_by_key(&key, |member| member.key).ok()?;
        Some(&self.0[index])
    }

    /// Whether a replay from `other` would go as one from this set, as far as a player can see.
    pub fn is_close_to(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self.0.iter().zip(&other.0).all(|(ours, theirs)| ours.is_close_to(theirs))
    }
}
