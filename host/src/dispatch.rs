//! Reads a client's stream, and takes each message to the lobby or to the client's room.
//!
//! A client pays for what its messages cost its room. While it is in debt, the rest of its stream waits.

use tickwire_proto::message::{ClientMessage, Request, ServerMessage};
use tickwire_proto::stream::check_version;
use tickwire_proto::{Code, Reason};

use crate::account::Charge;
use crate::ids::PeerId;
use crate::lobby::Lobby;
use crate::peers::{PeerState, ReadPause};
use crate::room::flow;
use crate::runner::RoomRunner;

/// A client in `inputs` sync may send this much at once: its state, for a desync report.
const MAX_UPLOAD: usize = 256 << 10;
/// The most that may wait unread from one client.
const MAX_UNREAD: usize = 2 * MAX_UPLOAD;

pub(crate) fn handle_stream(runner: &mut RoomRunner, lobby: &mut Lobby, id: PeerId, bytes: &[u8]) {
    if !runner.peers.is_open(id) {
        return;
    }
    runner.peers[id].inbox.push(bytes);
    read_messages(runner, lobby, id);
    let peer = &runner.peers[id];
    if peer.is_paused() && peer.inbox.unread_bytes() > MAX_UNREAD {
        let why = "the client kept sending requests faster than the server can afford to answer them";
        runner.peers.refuse(&runner.env, id, Code::RATE_LIMITED.because(why));
    }
}

/// Reads on from the peer whose pause ends first, unless its last request has put it in debt.
pub(crate) fn end_pause(runner: &mut RoomRunner, lobby: &mut Lobby) {
    let Some((id, pause)) = runner.peers.pop_pause() else { return };
    if let Some(before) = pause.unpaid_since {
        charge(runner, id, before);
    }
    read_messages(runner, lobby, id);
}

fn read_messages(runner: &mut RoomRunner, lobby: &mut Lobby, id: PeerId) {
    while runner.peers.is_open(id) && !runner.peers[id].is_paused() {
        let handled = match next_message(runner, id) {
            Ok(Some(message)) => handle_and_charge(runner, lobby, id, message),
            Ok(None) => break,
            Err(reason) => Err(reason),
        };
        if let Err(reason) = handled {
            runner.peers.refuse(&runner.env, id, reason);
        }
    }
}

fn handle_and_charge(
    runner: &mut RoomRunner,
    lobby: &mut Lobby,
    id: PeerId,
    message: ClientMessage,
) -> Result<(), Reason> {
    let PeerState::InRoom { room, .. } = runner.peers[id].state else {
        return handle_message(runner, lobby, id, message);
    };
    let room = &runner.rooms()[room];
    let before = room.usage.total();
    let is_move =
        room.spec.is_turn_based() && matches!(message, ClientMessage::Request(_, Request::Command { .. }));
    handle_message(runner, lobby, id, message)?;
    if is_move {
        // Its cost is in the step that plays it. The room is due for that now, and goes first.
        runner.peers.pause(id, ReadPause { until: runner.env.now(), unpaid_since: Some(before) });
    } else {
        charge(runner, id, before);
    }
    Ok(())
}

fn charge(runner: &mut RoomRunner, id: PeerId, before: Charge) {
    let wait = runner.charge(id, before);
    if !wait.is_zero() {
        runner.env.metrics.delayed_requests.increment(1);
        runner.peers.pause(id, ReadPause { until: runner.env.now() + wait, unpaid_since: None });
    }
}

/// The next whole message, after the protocol version with which a stream begins.
fn next_message(runner: &mut RoomRunner, id: PeerId) -> Result<Option<ClientMessage>, Reason> {
    let may_upload = match runner.peers[id].state {
        PeerState::InRoom { room, member } => runner.rooms()[room].simulates(member),
        PeerState::Leaving => true,
        PeerState::Connected | PeerState::Greeted | PeerState::Asked => false,
    };
    let mut max_bytes = runner.env.settings.limits.message_bytes.get() as usize;
    if may_upload {
        max_bytes = max_bytes.max(MAX_UPLOAD);
    }
    let peer = &mut runner.peers[id];
    if peer.state == PeerState::Connected {
        let Some(version) = peer.inbox.pop(max_bytes)? else { return Ok(None) };
        check_version(version)?;
        peer.protocol = version;
        peer.state = PeerState::Greeted;
    }
    Ok(peer.inbox.pop(max_bytes)?)
}

fn handle_message(
    runner: &mut RoomRunner,
    lobby: &mut Lobby,
    id: PeerId,
    message: ClientMessage,
) -> Result<(), Reason> {
    let is_within_rate = runner.peers.count_message(&runner.env, id);
    match (message, runner.peers[id].state) {
        (ClientMessage::Physics(fingerprint), PeerState::Greeted) => {
            runner.peers[id].physics = Some(fingerprint)
        }
        (ClientMessage::Predicts, PeerState::Greeted) => runner.peers[id].wants_sets = true,
        (ClientMessage::Join(join), PeerState::Greeted) => {
            runner.peers[id].state = PeerState::Asked;
            lobby.join(runner, id, join)?;
        }
        (ClientMessage::ListRooms { game, token }, PeerState::Greeted) => {
            runner.peers[id].state = PeerState::Asked;
            lobby.list_rooms(runner, id, &game, token.as_deref())?;
        }
        (ClientMessage::Ping, state) if is_within_rate => {
            runner.peers.send(&runner.env, id, &ServerMessage::Pong);
            if let PeerState::InRoom { room, member } = state {
                runner.note_heard(room, member, None);
            }
        }
        (ClientMessage::Present(number), PeerState::InRoom { room, member }) if is_within_rate => {
            runner.note_heard(room, member, Some(number));
        }
        (ClientMessage::Ping | ClientMessage::Present(_), _) => {}
        // The client sends its requests again to the room's next server.
        (_, PeerState::Leaving) => {}
        (ClientMessage::Request(number, _), PeerState::InRoom { room, member }) if !is_within_rate => {
            runner.tell(room, |room, cx| flow::refuse_over_rate(room, cx, member, number));
        }
        (ClientMessage::Request(number, request), PeerState::InRoom { room, member }) => {
            let handled =
                runner.run(room, |room, cx| flow::handle_request(room, cx, member, number, request));
            if let Ok(Some(seat_request)) = handled {
                lobby.ask_for_seat(runner, id, number, seat_request)?;
            }
        }
        (ClientMessage::NeedKeyframe { epoch, confirmed, mismatch }, PeerState::InRoom { room, member }) => {
            runner.tell(room, |room, cx| {
                flow::handle_keyframe_request(room, cx, member, epoch, confirmed, mismatch)
            });
        }
        (ClientMessage::Join(_) | ClientMessage::ListRooms { .. }, _) => {
            return Err(Code::PROTOCOL_ERROR.because("a connection may ask once for a room or for the list"));
        }
        _ => return Err(Code::PROTOCOL_ERROR.because("join a room before sending requests")),
    }
    Ok(())
}
