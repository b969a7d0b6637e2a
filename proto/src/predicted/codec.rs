//! Writes a set as its difference from an earlier one, the baseline.

use super::set::{PredictedSet, SetMember};
use crate::bits::{BitReader, BitWriter};
use crate::datagram::MAX_DATAGRAM;
use crate::reason::ProtocolError;

pub(super) const MAX_MEMBERS: usize = 512;
/// A byte that is zero takes one bit.
pub(super) const MAX_DATA_BYTES: usize = 4 * MAX_DATAGRAM;
const MAX_AXES: u64 = 8;

// The orders of the Golomb codes.
const COUNT_ORDER: u32 = 0;
const KEY_ORDER: u32 = 7;
const DATA_LEN_ORDER: u32 = 4;
const RATE_ORDER: u32 = 7;
const PLACE_ORDER: u32 = 6;
const NEW_PLACE_ORDER: u32 = 16;

/// `ticks` is the baseline's age.
pub(super) fn write(set: &PredictedSet, baseline: &PredictedSet, ticks: u64, writer: &mut BitWriter) {
    for old in baseline.members() {
        let member = set.get(old.key);
        writer.flag(member != Some(old));
        if member != Some(old) {
            writer.option(member, |writer, member| write_member(member, old, ticks, writer));
        }
    }
    let newcomers = || set.members().iter().filter(|member| baseline.get(member.key).is_none());
    writer.golomb(newcomers().count() as u64, COUNT_ORDER);
    for member in newcomers() {
        writer.golomb(member.key, KEY_ORDER);
        write_member(member, &SetMember::default(), 0, writer);
    }
}

pub(super) fn read(
    baseline: &PredictedSet,
    ticks: u64,
    reader: &mut BitReader<'_>,
) -> Result<PredictedSet, ProtocolError> {
    let mut members = Vec::with_capacity(baseline.members().len());
    for old in baseline.members() {
        if reader.flag()? {
            members.extend(reader.option(|reader| read_member(old, ticks, reader))?);
        } else {
            members.push(old.clone());
        }
    }
    let room = MAX_MEMBERS - members.len();
    for _ in 0..reader.bounded(COUNT_ORDER, room as u64, "the number of a set's new members")? {
        let key = reader.golomb(KEY_ORDER)?;
        members.push(read_member(&SetMember { key, ..SetMember::default() }, 0, reader)?);
    }
    Ok(PredictedSet::new(members))
}

/// Where a body is on one axis if its rate has changed evenly, as it does in free fall.
fn expected_place(old: &SetMember, axis: usize, rate: i32, ticks: u64) -> i32 {
    let (Some(&place), Some(&old_rate)) = (old.places().get(axis), old.rates().get(axis)) else { return 0 };
    let way =
        (i64::from(old_rate) + i64::from(rate)).wrapping_mul(ticks as i64) / (2 * SetMember::RATE_TICKS);
    place.wrapping_add(way as i32)
}

fn place_order(old: &SetMember) -> u32 {
    if old.motion.is_empty() { NEW_PLACE_ORDER } else { PLACE_ORDER }
}

fn write_member(member: &SetMember, old: &SetMember, ticks: u64, writer: &mut BitWriter) {
    write_len(member.rates().len(), old.rates().len(), COUNT_ORDER, writer);
    for (axis, (&place, &rate)) in member.places().iter().zip(member.rates()).enumerate() {
        write_number(rate, old.rates().get(axis).copied().unwrap_or(0), RATE_ORDER, writer);
        write_number(place, expected_place(old, axis, rate, ticks), place_order(old), writer);
    }

    writer.flag(member.data != old.data);
    if member.data != old.data {
        write_len(member.data.len(), old.data.len(), DATA_LEN_ORDER, writer);
        for (index, &byte) in member.data.iter().enumerate() {
            let has_changed = byte != old.data.get(index).copied().unwrap_or(0);
            writer.option(has_changed.then_some(byte), |writer, byte| writer.bits(byte.into(), u8::BITS));
        }
    }
}

fn read_member(old: &SetMember, ticks: u64, reader: &mut BitReader<'_>) -> Result<SetMember, ProtocolError> {
    let mut member = old.clone();
    let axes = read_len(old.rates().len(), COUNT_ORDER, MAX_AXES, reader)?;
    member.motion.resize(2 * axes, 0);
    for axis in 0..axes {
        let rate = read_number(old.rates().get(axis).copied().unwrap_or(0), RATE_ORDER, reader)?;
        member.motion[axes + axis] = rate;
        member.motion[axis] = read_number(expected_place(old, axis, rate, ticks), place_order(old), reader)?;
    }

    if reader.flag()? {
        let len = read_len(old.data.len(), DATA_LEN_ORDER, MAX_DATA_BYTES as u64, reader)?;
        member.data.resize(len, 0);
        for byte in &mut member.data {
            if reader.flag()? {
                *byte = reader.bits(u8::BITS)? as u8;
            }
        }
    }
    Ok(member)
}

fn write_len(len: usize, old: usize, order: u32, writer: &mut BitWriter) {
    writer.option((len != old).then_some(len), |writer, len| writer.golomb(len as u64, order));
}

fn read_len(old: usize, order: u32, max: u64, reader: &mut BitReader<'_>) -> Result<usize, ProtocolError> {
    let len = reader.option(|reader| reader.bounded(order, max, "a length in a set's member"))?;
    Ok(len.map_or(old, |len| len as usize))
}

fn write_number(number: i32, expected: i32, order: u32, writer: &mut BitWriter) {
    let error = number.wrapping_sub(expected);
    writer.option((error != 0).then_some(error), |writer, error| writer.signed(error.into(), order));
}

fn read_number(expected: i32, order: u32, reader: &mut BitReader<'_>) -> Result<i32, ProtocolError> {
    let error = reader.option(|reader| reader.signed(order))?.unwrap_or(0);
    Ok(expected.wrapping_add(error as i32))
}
