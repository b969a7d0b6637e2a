//! One entity's recent versions on a client, and its values at any moment between them.
//!
//! A client draws a little in the past, so a version has mostly arrived before its tick is drawn. Numbers
//! then cross-fade from the old version's extrapolation to the new one's, over the snapshot interval before
//! that tick. This is snapshot interpolation, with curves in the place of points.
//!
//! A version can also come after its time, when a packet was lost. Then the wrong thing has been drawn
//! already. A moving group switches to the new version at once, and the jump is hidden by an offset that
//! shrinks to nothing: error smoothing. A jump beyond the kind's snap distance is a teleport, and is shown.
//!
//! All times here are in ticks, with fractions.

use smallvec::SmallVec;

use super::record::GroupVersion;
use crate::blend::{Gap, blend};
use crate::dead_reckoning::{GroupLayout, PARTS_PER_TICK};
use crate::delta::Delta;
use crate::entities::Entities;
use crate::entity::Entity;
use crate::field::FieldType;
use crate::ids::{EntityId, Seat};
use crate::prefetch::prefetch;
use crate::schema::Schema;
use crate::time::Tick;
use crate::value::Value;

/// An error is smoothed away at this share of the entity's own speed, so that it never seems to turn back.
const SMOOTHING_SPEED_SHARE: f64 = 0.5;
/// But that may take no longer than this many times [`Playback::min_smoothing`].
const MAX_SMOOTHING_FACTOR: f64 = 4.0;

/// How a replica is drawn, and how far it has been.
#[derive(Clone, Copy, Debug)]
pub(super) struct Playback {
    /// The time that was last drawn.
    pub drawn: f64,
    /// The most time between two snapshots.
    pub interval: f64,
    /// The least time over which an error is smoothed away.
    pub min_smoothing: f64,
    /// The most versions kept per group, for a client that never draws.
    pub max_versions: usize,
    /// If not, nothing is ever drawn, and only the newest versions are kept.
    pub keeps_history: bool,
}

/// A change that begins at one time and is complete at another.
#[derive(Clone, Copy, Debug)]
struct Fade {
    from: f64,
    until: f64,
}

impl Fade {
    fn instant(time: f64) -> Self {
        Self { from: time, until: time }
    }

    fn share_done(self, time: f64) -> f32 {
        ((time - self.from) / (self.until - self.from)) as f32
    }

    fn share_left(self, time: f64) -> f32 {
        ((self.until - time) / (self.until - self.from)).min(1.0) as f32
    }
}

#[derive(Clone, Debug)]
struct TimedVersion {
    version: GroupVersion,
    /// When the drawn values move over to this version.
    fade: Fade,
}

impl TimedVersion {
    fn start(&self) -> f64 {
        self.version.start.0 as f64
    }

    /// A field's value, extrapolated to `time`.
    fn value(&self, layout: &GroupLayout, field: usize, time: f64) -> Value {
        let age = (time - self.start()) * PARTS_PER_TICK as f64;
        layout.value(field, &self.version.values, age as i64)
    }

    fn number(&self, layout: &GroupLayout, field: usize, time: f64) -> Option<f32> {
        if let Value::Number(number) = self.value(layout, field, time) { Some(number) } else { None }
    }

    fn repeats(&self, last: &Self, layout: &GroupLayout) -> bool {
        self.version.values == last.version.values
            && (!layout.moves || self.version.start == last.version.start)
    }

    fn teleports_from(&self, last: &Self, layout: &GroupLayout, snap_distance: f32) -> bool {
        for (index, field) in layout.fields.iter().enumerate() {
            if field.is_moving_number()
                && let Some(old) = last.number(layout, index, self.start())
                && let Some(new) = self.number(layout, index, self.start())
                && (new - old).abs() > snap_distance
            {
                return true;
            }
        }
        false
    }
}

/// How far off the drawn values were when a version came late. The offset shrinks a little on each frame.
///
/// Fading from the old version would not do for something that has bounced: the two draw apart while
/// the fade lasts, and the drawn entity would have to race after the new one.
#[derive(Clone, Debug)]
struct ErrorOffset {
    fade: Fade,
    /// By field.
    errors: Vec<Gap>,
}

#[derive(Clone, Debug, Default)]
struct GroupHistory {
    /// The tick of the newest snapshot taken for this group.
    newest_snapshot: Tick,
    /// Oldest first; empty for a hidden group.
    versions: SmallVec<[TimedVersion; 1]>,
    offset: Option<Box<ErrorOffset>>,
}

impl GroupHistory {
    /// The index of the newest version that has fully faded in at `time`. Those before it no longer show.
    fn base(&self, time: f64) -> usize {
        self.versions.iter().rposition(|version| version.fade.until <= time).unwrap_or(0)
    }

    /// A field as it is drawn at `time`, where `base` is [`Self::base`] of that time.
    fn sample(&self, base: usize, layout: &GroupLayout, field: usize, time: f64) -> Value {
        let Some((first, later)) = self.versions[base..].split_first() else { return Value::Hidden };
        let is_angle = matches!(layout.fields[field].ty, FieldType::Angle { .. });
        let mut value = first.value(layout, field, time);
        for next in later {
            if time <= next.fade.from {
                continue;
            }
            let new = next.value(layout, field, time);
            if let Some(blended) = blend(&value, &new, next.fade.share_done(time), is_angle) {
                value = blended;
            } else if next.start() <= time {
                value = new;
            }
        }
        if let Some(offset) = &self.offset
            && time < offset.fade.until
        {
            offset.errors[field].times(offset.fade.share_left(time)).add_to(&mut value, is_angle);
        }
        value
    }

    fn push(&mut self, version: GroupVersion, layout: &GroupLayout, snap_distance: f32, playback: Playback) {
        let start = version.start.0 as f64;
        let mut new = TimedVersion { version, fade: Fade { from: start - playback.interval, until: start } };
        if !playback.keeps_history
            && let Some(last) = self.versions.last_mut()
        {
            *last = new;
            return;
        }
        if let Some(last) = self.versions.last() {
            if new.repeats(last, layout) {
                return;
            }
            // Where the gaps between snapshots differ, the last may be less than an interval old.
            new.fade.from = new.fade.from.max(start.min(last.start()));
            let is_late = new.fade.from < playback.drawn;
            if new.teleports_from(last, layout, snap_distance) {
                new.fade = Fade::instant(start);
                self.offset = None;
            } else if is_late && layout.moves {
                self.offset = Some(self.offset_from(&new, layout, playback));
                new.fade = Fade::instant(playback.drawn);
            } else if is_late {
                new.fade = Fade { from: playback.drawn, until: playback.drawn + playback.min_smoothing };
            }
        }
        self.versions.push(new);
        let excess = self.versions.len().saturating_sub(playback.max_versions);
        let outdated = self.base(playback.drawn);
        self.versions.drain(..outdated.max(excess));
    }

    /// The offset that keeps the drawn values where they are when `late` takes over at once.
    fn offset_from(&self, late: &TimedVersion, layout: &GroupLayout, playback: Playback) -> Box<ErrorOffset> {
        let now = playback.drawn;
        let base = self.base(now);
        let mut errors = vec![Gap::default(); layout.fields.len()];
        let mut distance_squared = 0.0;
        let mut speed_squared = 0.0;
        for (index, field) in layout.fields.iter().enumerate() {
            let is_angle = matches!(field.ty, FieldType::Angle { .. });
            let drawn = self.sample(base, layout, index, now);
            errors[index] =
                Gap::between(&late.value(layout, index, now), &drawn, is_angle).unwrap_or_default();
            if field.is_moving_number()
                && let Some(truth) = late.number(layout, index, now)
                && let Some(a_tick_later) = late.number(layout, index, now + 1.0)
            {
                let error = errors[index].length();
                let speed = a_tick_later - truth;
                distance_squared += error * error;
                speed_squared += speed * speed;
            }
        }
        let at_full_speed =
            if speed_squared > 0.0 { f64::from(distance_squared / speed_squared).sqrt() } else { 0.0 };
        let duration = (at_full_speed / SMOOTHING_SPEED_SHARE)
            .clamp(playback.min_smoothing, MAX_SMOOTHING_FACTOR * playback.min_smoothing);
        Box::new(ErrorOffset { fade: Fade { from: now, until: now + duration }, errors })
    }
}

/// One entity on a client, from its spawn to its despawn.
#[derive(Clone, Debug)]
pub(super) struct EntityHistory {
    pub id: EntityId,
    pub kind: usize,
    pub owner: Option<Seat>,
    /// The tick of the snapshot that brought it.
    pub spawned: Tick,
    groups: Vec<GroupHistory>,
}

impl EntityHistory {
    pub fn new(id: EntityId, kind: usize, owner: Option<Seat>, spawned: Tick, schema: &Schema) -> Self {
        let groups = schema.layout().kinds[kind].groups.iter().map(|_| GroupHistory::default()).collect();
        Self { id, kind, owner, spawned, groups }
    }

    pub fn has_spawned_by(&self, time: f64) -> bool {
        self.spawned.0 as f64 <= time
    }

    pub fn prefetch(&self) {
        prefetch(&self.groups[..]);
    }

    pub fn prefetch_group(&self, group: usize) {
        if let Some(history) = self.groups.get(group) {
            prefetch(history);
        }
    }

    /// Takes a group's version from the snapshot of `tick`, unless a newer snapshot has given one. `None`
    /// hides the group.
    pub fn update(
        &mut self,
        group: usize,
        version: Option<GroupVersion>,
        tick: Tick,
        schema: &Schema,
        playback: Playback,
    ) {
        let history = &mut self.groups[group];
        if tick < history.newest_snapshot {
            return;
        }
        history.newest_snapshot = tick;
        match version {
            Some(version) => {
                let layout = &schema.layout().kinds[self.kind].groups[group];
                history.push(version, layout, schema.kind_at(self.kind).snap_distance(), playback);
            }
            None => history.versions.clear(),
        }
    }

    /// The version from `start` on that a delta stands for. `None` if the group has that one already, or a later one.
    pub fn version_after(
        &self,
        group: usize,
        start: Tick,
        delta: Delta,
        schema: &Schema,
    ) -> Option<GroupVersion> {
        let previous = &self.groups[group].versions.last()?.version;
        let layout = &schema.layout().kinds[self.kind].groups[group];
        (previous.start < start).then(|| GroupVersion {
            start,
            values: delta.after(layout, &previous.values, start.since(previous.start)),
        })
    }

    fn add_empty<'a>(&self, out: &'a mut Entities) -> &'a mut Entity {
        let entity = out.add_by_index(self.kind, self.id);
        entity.owner = self.owner;
        entity
    }

    /// Adds the entity as the newest versions have it at `tick`.
    pub fn add_newest(&self, tick: Tick, schema: &Schema, out: &mut Entities) {
        let entity = self.add_empty(out);
        for (history, layout) in self.groups.iter().zip(&schema.layout().kinds[self.kind].groups) {
            let value = |field| match history.versions.last() {
                Some(newest) => newest.value(layout, field, tick.0 as f64),
                None => Value::Hidden,
            };
            entity.values.extend((0..layout.fields.len()).map(value));
        }
    }

    /// Adds the entity as it is drawn at `time`: numbers glide from version to version, and the
    /// other values switch at their version's tick.
    pub fn add_sample(&self, time: f64, schema: &Schema, out: &mut Entities) {
        let entity = self.add_empty(out);
        for (history, layout) in self.groups.iter().zip(&schema.layout().kinds[self.kind].groups) {
            let base = history.base(time);
            let value = |field| history.sample(base, layout, field, time);
            entity.values.extend((0..layout.fields.len()).map(value));
        }
    }
}
