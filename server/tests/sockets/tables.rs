//! A match of each kind, played in rounds while servers fail: turn-based, and real-time in both sync modes.

use std::net::SocketAddr;

use serde_json::{Value, json};
use tickwire_client_core::{Client, Event, Join};
use tickwire_proto::message::Resume;
use tickwire_sim::Seat;

use crate::harness::Clients;
use crate::ledger::{Entry, scribe};
use crate::node::Node;

pub const CODES: [&str; 3] = ["board", "inputs", "snapshots"];
const NAMES: [&str; 2] = ["ada", "bob"];
/// They make no line.
const POINTS: [&str; 6] = ["b2", "a1", "c3", "a3", "a2", "c2"];

pub fn board_player(name: &str, room: &str) -> Client {
    Client::new(Join::new("tictactoe", name).in_room(room))
}

/// A tic-tac-toe client that has nothing but a resume token, and wants every notice that it may have.
pub fn bearer(token: &Value) -> Client {
    let mut join = Join::new("tictactoe", "");
    join.resume = Some(Resume { token: token.as_str().unwrap().to_owned(), seen: Some(0) });
    Client::new(join)
}

impl Clients {
    /// A client's newest view.
    pub fn view(&self, client: usize) -> Value {
        let parse = |event: &Event| if let Event::View(_, json) = event { json.parse().ok() } else { None };
        self.events(client).iter().rev().find_map(parse).unwrap_or_default()
    }

    pub fn chat(&self, client: usize) -> Vec<String> {
        let text =
            |event: &Event| if let Event::Chat { text, .. } = event { Some(text.clone()) } else { None };
        self.events(client).iter().filter_map(text).collect()
    }

    #[track_caller]
    pub fn await_accepted(&mut self, client: usize, request: u64) {
        self.until("the request is accepted", |clients| {
            assert_eq!(clients.client(client).closed(), None);
            clients.events(client).contains(&Event::Accepted(request))
        });
    }

    /// Waits until a client is in its room, and has come back to it at least this often.
    #[track_caller]
    pub fn await_return(&mut self, client: usize, times: u64) {
        self.until("the client is in its room", |clients| {
            let client = clients.client(client);
            assert_eq!(client.closed(), None);
            client.is_in_room() && client.stats().reconnects >= times
        });
    }

    /// The public rooms of tic-tac-toe that a server knows of, sorted.
    pub fn list(&mut self, address: SocketAddr) -> Vec<String> {
        let client = self.dial(address, Client::listing("tictactoe", None));
        self.await_close(client);
        let rooms = |event: &Event| if let Event::Rooms(rooms) = event { Some(rooms.clone()) } else { None };
        let rooms = self.events(client).iter().find_map(rooms).unwrap();
        let mut codes: Vec<_> = rooms.iter().map(|room| room.room.to_string()).collect();
        codes.sort();
        codes
    }

    /// Asks for a quick match at each address at the same moment, and waits until everyone has an opponent.
    #[track_caller]
    pub fn pair_up(&mut self, prefix: &str, addresses: &[SocketAddr]) {
        let dial = |(number, address): (usize, &SocketAddr)| {
            self.dial(*address, Client::new(Join::new("tictactoe", &format!("{prefix}{number}"))))
        };
        let players: Vec<_> = addresses.iter().enumerate().map(dial).collect();
        self.until("everyone has an opponent", |clients| {
            players.iter().all(|&player| {
                assert_eq!(clients.client(player).closed(), None);
                clients.view(player)["waiting_for"] == 0
            })
        });
    }
}

/// Each room's two clients, by seat.
pub struct Tables {
    pub board: [usize; 2],
    pub ledgers: [[usize; 2]; 2],
    rounds: usize,
    /// The last round's requests, each with its client.
    pub requests: Vec<(usize, u64)>,
}

impl Tables {
    /// Opens the rooms on `node` and plays a round. At the board, Bob has won a match before this one.
    pub fn open(clients: &mut Clients, node: &Node) -> Self {
        node.open(json!({"game": "tictactoe", "room": "board"}));
        let board = NAMES.map(|name| clients.enter_at(node.address, board_player(name, "board")));
        node.admin.ask("POST /rooms/tictactoe/board/command", json!({"command": "win 1"}));
        for client in board {
            clients.until("the first match is over", |clients| !clients.view(client)["result"].is_null());
            clients.client(client).rematch().unwrap();
        }
        clients.until("the second has begun", |clients| {
            board.iter().all(|&client| !clients.view(client)["turn"].is_null())
        });
        let ledgers = ["inputs", "snapshots"].map(|sync| {
            node.open(json!({"game": "ledger", "room": sync, "sync": sync}));
            NAMES.map(|name| clients.enter_at(node.address, scribe(name, sync)))
        });
        let mut tables = Self { board, ledgers, rounds: 0, requests: Vec::new() };
        tables.play(clients);
        tables
    }

    fn rooms(&self) -> [[usize; 2]; 3] {
        [self.board, self.ledgers[0], self.ledgers[1]]
    }

    /// Sends a move, then in every room a line of chat and any note, whether or not a server listens.
    pub fn send(&mut self, clients: &mut Clients) {
        let seat = clients.view(self.board[0])["turn"].as_u64().unwrap() as usize;
        self.requests = vec![(self.board[seat], clients.command(self.board[seat], &POINTS[self.rounds]))];
        self.rounds += 1;
        // The player who is not to move speaks, so that neither waits for a heartbeat to miss the server.
        for speaker in self.rooms().map(|room| room[1 - seat]) {
            self.requests.push((speaker, clients.client(speaker).chat(&self.rounds.to_string()).unwrap()));
        }
        for [ada, _] in self.ledgers {
            self.requests.push((ada, clients.command(ada, &Entry::Note(self.rounds as u32))));
        }
    }

    #[track_caller]
    pub fn await_return(&self, clients: &mut Clients, times: u64) {
        self.rooms().into_iter().flatten().for_each(|client| clients.await_return(client, times));
    }

    /// Checks that everything sent so far has happened exactly once, and that everyone has their seat.
    pub fn check(&self, clients: &mut Clients) {
        self.requests.iter().for_each(|&(client, request)| clients.await_accepted(client, request));
        let rounds: Vec<_> = (1..=self.rounds as u32).collect();
        let lines: Vec<_> = rounds.iter().map(ToString::to_string).collect();
        for (room, seat) in self.rooms().into_iter().flat_map(|room| [(room, 0), (room, 1)]) {
            let client = room[usize::from(seat)];
            clients.until("both are there, and the last line is heard", |clients| {
                clients.roster(client) == NAMES.map(|name| (name, true))
                    && clients.chat(client).last() == lines.last()
            });
            if room == self.board {
                clients.until("the move is seen", |clients| clients.view(client)["ply"] == self.rounds);
                assert_eq!(clients.view(client)["moves"], json!(POINTS[..self.rounds]));
                assert!(clients.client(client).roster().map(|player| player.wins).eq([0, 1]));
            } else {
                assert_eq!(clients.read(client), rounds);
            }
            assert_eq!((clients.client(client).seat(), &clients.chat(client)), (Some(Seat(seat)), &lines));
            let is_amiss =
                |event: &&Event| matches!(event, Event::Refused(..) | Event::Desync(_) | Event::Missed);
            assert_eq!(clients.events(client).iter().find(is_amiss), None);
        }
    }

    pub fn play(&mut self, clients: &mut Clients) {
        self.send(clients);
        self.check(clients);
    }

    /// Checks that the move which was sent last is neither confirmed nor shown.
    #[track_caller]
    pub fn assert_move_withheld(&self, clients: &Clients) {
        let (mover, request) = self.requests[0];
        assert!(!clients.events(mover).contains(&Event::Accepted(request)));
        assert_eq!(self.board.map(|client| clients.view(client)["ply"].clone()), [self.rounds - 1; 2]);
    }

    /// Checks that the real-time rooms have taken the notes which were sent last, on their first connections.
    #[track_caller]
    pub fn assert_real_time_goes_on(&self, clients: &mut Clients) {
        for [ada, _] in self.ledgers {
            assert_eq!(clients.read(ada).len(), self.rounds);
            assert_eq!(clients.client(ada).stats().reconnects, 0);
        }
    }
}
