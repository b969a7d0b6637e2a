//! One page's thread. All of the game's code that the inspector runs, but for a clone, runs here.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwire_host::{Host, Inspection, Playback};
use tickwire_proto::{Code, Reason, Timestamp};
use tickwire_sim::catch_panic;
use tokio::runtime::Handle;
use tokio::sync::mpsc::error::TryRecvError;
use tokio::sync::{mpsc, oneshot};

use super::Inspected;
use super::frame::{Frame, Live, Rules};
use super::history::History;
use super::picture::{Picture, Shapes};
use super::players::Players;
use super::wishes::{Action, Wishes};
use crate::backend::RoomAddress;
use crate::http::with_timeout;

/// A hidden tab's timers may fire only once a minute.
const IDLE_TIMEOUT: Duration = Duration::from_secs(90);
/// A closed page may only be reloading, and gets this long to come back to its seat.
const CLOSED_TIMEOUT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(4);
/// How often it keeps its pause up, if the page asks for nothing.
const RENEWAL: Duration = Duration::from_secs(2);
const STACK_SIZE: usize = 8 << 20;

type Request = (Wishes, oneshot::Sender<Result<String, Reason>>);

#[derive(Clone)]
pub(super) struct SessionHandle(mpsc::Sender<Request>);

impl SessionHandle {
    /// Call it on the runtime that serves the admin port.
    pub fn start(server: Arc<Inspected>) -> io::Result<Self> {
        let (sender, requests) = mpsc::channel(4);
        let runtime = Handle::current();
        let thread = std::thread::Builder::new().name("inspector".to_owned()).stack_size(STACK_SIZE);
        thread.spawn(move || Session::new(server, runtime).run(requests))?;
        Ok(Self(sender))
    }

    pub fn has_ended(&self) -> bool {
        self.0.is_closed()
    }

    /// The frame, as JSON.
    pub async fn ask(&self, wishes: Wishes) -> Result<String, Reason> {
        let (answer, answered) = oneshot::channel();
        // If this fails, the answer's sender is dropped, which ends the wait below.
        let _ = self.0.send((wishes, answer)).await;
        answered.await.unwrap_or_else(|_| Err(Code::TRY_AGAIN.because("the inspector has ended; ask again")))
    }
}

struct Session {
    server: Arc<Inspected>,
    runtime: Handle,
    /// The game and the code.
    room: (String, String),
    players: Players,
    history: History,
    shapes: Shapes,
    /// When it last looked at a match that it has paused.
    paused_at: Option<Instant>,
    ends_at: Instant,
}

impl Session {
    fn new(server: Arc<Inspected>, runtime: Handle) -> Self {
        Self {
            server,
            runtime,
            room: Default::default(),
            players: Players::default(),
            history: History::default(),
            shapes: Shapes::default(),
            paused_at: None,
            ends_at: Instant::now() + IDLE_TIMEOUT,
        }
    }

    fn run(mut self, mut requests: mpsc::Receiver<Request>) {
        while Instant::now() < self.ends_at {
            self.players.update();
            match requests.try_recv() {
                Ok((wishes, answer)) => {
                    let frame = catch_panic(|| self.answer(wishes));
                    let failed = |panic| Err(Code::GAME_FAULT.because(format!("{panic}")));
                    let _ = answer.send(frame.unwrap_or_else(failed));
                }
                Err(TryRecvError::Empty) => std::thread::sleep(POLL),
                // The server has stopped.
                Err(TryRecvError::Disconnected) => return,
            }
            if self.paused_at.is_some_and(|at| at.elapsed() > RENEWAL) {
                let _ = self.inspect();
            }
        }
        self.release();
    }

    /// Waits for a shard.
    fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Host, Timestamp, &str, &str) -> Result<T, Reason> + Send + 'static,
    ) -> Result<T, Reason> {
        let node = self.server.node.clone();
        let address = RoomAddress::new(&self.room.0, &self.room.1);
        let (answer, answered) = oneshot::channel();
        self.runtime.spawn(async move {
            let _ = answer.send(with_timeout(node.at_room(address, call)).await);
        });
        Ok(answered.blocking_recv().map_err(|_| Code::TRY_AGAIN.because("the server is stopping"))??)
    }

    fn inspect(&mut self) -> Result<Inspection, Reason> {
        let inspection = self.call(|host, now, game, room| host.inspect(now, game, room));
        let is_paused = matches!(&inspection, Ok(Some(inspection)) if inspection.is_paused);
        self.paused_at = self.paused_at.filter(|_| is_paused).map(|_| Instant::now());
        inspection?
            .ok_or_else(|| Code::TRY_AGAIN.because("the match has not begun; it may need more players"))
    }

    fn play_back(&mut self, playback: Playback) -> Result<(), Reason> {
        self.call(move |host, now, game, room| host.play_back(now, game, room, playback))?;
        self.paused_at = (playback != Playback::Resume).then(Instant::now);
        Ok(())
    }

    /// Ends a pause of its own.
    fn release(&mut self) {
        if self.paused_at.is_some() {
            // The room may be gone.
            let _ = self.play_back(Playback::Resume);
        }
    }

    fn act(&mut self, action: Action) -> Result<(), Reason> {
        match action {
            Action::Playback(playback) => self.play_back(playback),
            Action::Command(command) => self.players.command(&command),
            Action::Rematch => self.players.rematch(),
            Action::Close => {
                self.ends_at = Instant::now() + CLOSED_TIMEOUT;
                Ok(())
            }
        }
    }

    fn answer(&mut self, mut wishes: Wishes) -> Result<String, Reason> {
        self.ends_at = Instant::now() + IDLE_TIMEOUT;
        let game = self.server.games.get(&wishes.game)?;
        let room = (wishes.game.clone(), wishes.room.clone());
        if room != self.room {
            self.release();
            self.players = Players::default();
            self.room = room;
        }
        self.players.follow(&self.server, game, &wishes);
        let mut frame = Frame::default();
        for action in std::mem::take(&mut wishes.actions) {
            frame.messages.extend(self.act(action).err().map(|reason| reason.message));
        }
        match self.inspect() {
            Ok(inspection) => self.describe(&inspection, &wishes, &mut frame),
            Err(reason) => frame.problem = Some(reason.message),
        }
        self.players.describe(&mut frame);
        serde_json::to_string(&frame).map_err(|error| Code::GAME_FAULT.because(error.to_string()))
    }

    fn describe(&mut self, inspection: &Inspection, wishes: &Wishes, frame: &mut Frame) {
        let live = &inspection.world;
        let first_tick = self.history.follow(&self.server.matches, inspection.id, live);
        frame.rules = Some(Rules::of(live.rules()));
        frame.live = Some(Live::of(inspection, first_tick));
        let world = match wishes.at.filter(|&tick| tick < live.tick()) {
            Some(tick) => self.history.world_at(&self.server.games, tick),
            None => Ok(live),
        };
        match world {
            Ok(world) => {
                frame.picture = Some(Picture::of(world, wishes.seen_by, &mut self.shapes, wishes.has_shapes));
            }
            Err(error) => frame.problem = Some(error.to_string()),
        }
    }
}
