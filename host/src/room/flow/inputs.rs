//! What a member of a real-time match sends beside its requests: input packets, and pleas for a keyframe.

use tickwire_proto::datagram::{InputPacket, read_epoch};
use tickwire_proto::{BitReader, Epoch, ProtocolError, Tick};

use crate::environment::Environment;
use crate::keys::MemberKey;
use crate::record::MatchId;
use crate::room::context::RoomContext;
use crate::room::feed::Feed;
use crate::room::play::Pace;
use crate::room::roster::Recipient;
use crate::room::state::Room;

/// Takes a member's datagram, and uses `packet` as scratch space.
///
/// This is the hottest call on a room, and it has no context: it runs none of the game's code, can tell nobody
/// anything, and only queues inputs, which are saved as frames once they are stepped.
pub(crate) fn handle_datagram(
    room: &mut Room,
    env: &Environment,
    key: MemberKey,
    bytes: &[u8],
    packet: &mut InputPacket,
) -> Result<(), ProtocolError> {
    let mut reader = BitReader::new(bytes);
    if read_epoch(&mut reader)? != room.epoch() {
        return Ok(());
    }
    packet.read(room.spec.rules.schema(), &mut reader)?;
    let Some(game) = &mut room.game else { return Ok(()) };
    let Pace::RealTime(real_time) = &mut game.pace else { return Ok(()) };
    let Some(Recipient { seats, connection, .. }) = room.roster.recipient(key) else { return Ok(()) };
    connection.feed.handle_packet(env, packet, game.world.tick());
    if room.spec.rules.has_state() {
        let predicts = connection.feed.predicts();
        for change in &mut packet.changes {
            change.held = change.held.with_near_bodies_ahead(predicts);
        }
    }
    if let Some(downlink) = connection.feed.downlink_mut() {
        real_time.take_inputs(env, &game.world, seats, downlink, packet);
    }
    Ok(())
}

/// A client that simulates asks for a fresh state. `mismatch` is its own at `confirmed`, if that has gone wrong.
pub(crate) fn handle_keyframe_request(
    room: &mut Room,
    cx: &mut RoomContext<'_>,
    key: MemberKey,
    epoch: Epoch,
    confirmed: Tick,
    mismatch: Option<Vec<u8>>,
) {
    let Some(game) = room.game.as_mut().filter(|game| game.epoch() == epoch) else { return };
    let Some(connection) = room.roster.connection_mut(key) else { return };
    let Feed::Frames(feed) = &mut connection.feed else { return };
    feed.owe_keyframe(confirmed);

    let Some(state) = mismatch else { return };
    cx.env.metrics.desyncs.increment(1);
    let Pace::RealTime(real_time) = &mut game.pace else { return };
    let Some(input_sync) = &mut real_time.input_sync else { return };
    let player = &room.roster[key].name.text;
    let Some(report) = input_sync.report_desync(cx.now(), player, confirmed, &state) else { return };
    let mut fields: Vec<_> = report.differences.iter().map(ToString::to_string).collect();
    fields.extend(report.unknown.as_ref().map(|why| format!("unknown: {why}")));
    if let Some(recorder) = &game.recorder {
        recorder.keep(cx.effects);
    }
    tracing::warn!(
        room = ?room.log_name(),
        player = ?room.roster[key].name.text,
        tick = confirmed.0,
        file = MatchId { room: room.id, number: epoch.0 }.to_string(),
        ?fields,
        "a client desynced; the server's values come first"
    );
}
