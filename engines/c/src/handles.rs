//! The open rooms, by their handles.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tickwire_sim::{Panic, catch_panic};

use crate::room::Room;
use crate::status::{Failure, TickwireStatus, run};

/// A client in a room, or on its way there. No room has the handle 0.
pub type TickwireRoom = u64;

struct Slot {
    room: Room,
    /// A panic may have left the room half changed, so after one it is only kept until it is closed.
    panic: Option<Panic>,
}

struct Handles {
    last: TickwireRoom,
    open: BTreeMap<TickwireRoom, Arc<Mutex<Slot>>>,
}

static HANDLES: Mutex<Handles> = Mutex::new(Handles { last: 0, open: BTreeMap::new() });

/// Panics are caught while a lock is held, so none is ever poisoned.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unknown(handle: TickwireRoom) -> Failure {
    TickwireStatus::BadHandle.because(format!("no open room has the handle {handle}"))
}

pub(crate) fn add(room: Room) -> TickwireRoom {
    let mut handles = lock(&HANDLES);
    handles.last += 1;
    let handle = handles.last;
    handles.open.insert(handle, Arc::new(Mutex::new(Slot { room, panic: None })));
    handle
}

/// Runs the body of an exported function on an open room.
pub(crate) fn with_room(
    handle: TickwireRoom,
    body: impl FnOnce(&mut Room) -> Result<(), Failure>,
) -> TickwireStatus {
    run(|| {
        let slot = lock(&HANDLES).open.get(&handle).cloned().ok_or_else(|| unknown(handle))?;
        let mut slot = lock(&slot);
        if let Some(panic) = &slot.panic {
            return Err(panic.clone().into());
        }
        catch_panic(|| body(&mut slot.room)).inspect_err(|panic| slot.panic = Some(panic.clone()))?
    })
}

/// Gives up the room's seats, and frees it.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_close(room: TickwireRoom) -> TickwireStatus {
    run(|| {
        let slot = lock(&HANDLES).open.remove(&room);
        slot.map(drop).ok_or_else(|| unknown(room))
    })
}
