//! The store of a cluster: Valkey or Redis. The logic and the keys are in `valkey.lua`.

use std::time::Duration;

use redis::{Connection, FromRedisValue, Script, ScriptInvocation};

use super::{
    CLAIM, Census, Change, Claim, Fate, Holder, Holding, Outcome, Owner, OwnerId, Presence, SETTLING, Store,
    Whereabouts, Write, Written,
};
use crate::ClusterConfig;

/// A call that takes longer counts as failed.
const PATIENCE: Duration = Duration::from_millis(1500);
/// Valkey does nothing else while it runs a script, so a long commit goes in pieces.
const ROOMS_PER_CALL: usize = 256;

pub(crate) struct Valkey {
    client: redis::Client,
    connection: Option<Connection>,
    script: Script,
    prefix: String,
    lease: Duration,
    beats: u64,
    /// The cluster's secret, which each beat puts back if Valkey has lost it.
    secret: [u8; 32],
}

fn id(number: u64) -> String {
    format!("{number:016x}")
}

fn number(id: &str) -> Option<u64> {
    u64::from_str_radix(id, 16).ok()
}

fn holder_id(holder: Holder) -> String {
    id(holder.id()) + if matches!(holder, Holder::Offered(_)) { "+" } else { "" }
}

impl Valkey {
    /// Connects, and learns the cluster's secret. The first node's `secret` becomes that.
    pub fn open(url: &str, config: &ClusterConfig, secret: [u8; 32]) -> Outcome<Self> {
        // The crate takes its cryptography from the process's default.
        let _ = (*tickwire_proto::quic::crypto_provider()).clone().install_default();
        let mut store = Self {
            client: redis::Client::open(url).map_err(|error| error.to_string())?,
            connection: None,
            script: Script::new(include_str!("valkey.lua")),
            prefix: format!("{}:1:", config.name),
            lease: config.lease_seconds.0,
            beats: 0,
            secret,
        };
        let agreed: Vec<u8> = store.call("secret", |call| call.arg(&secret[..]))?;
        store.secret =
            agreed.try_into().map_err(|_| format!("its key {}secret is not this program's", store.prefix))?;
        Ok(store)
    }

    pub fn secret(&self) -> [u8; 32] {
        self.secret
    }

    fn call<T: FromRedisValue>(
        &mut self,
        operation: &str,
        arguments: impl for<'a, 'b> FnOnce(&'a mut ScriptInvocation<'b>) -> &'a mut ScriptInvocation<'b>,
    ) -> Outcome<T> {
        let mut call = self.script.prepare_invoke();
        let times = [self.lease, CLAIM, SETTLING].map(|time| time.as_millis() as u64);
        arguments(call.arg(&self.prefix).arg(operation).arg(&times[..]));
        let connect = || {
            let connection = self.client.get_connection_with_timeout(PATIENCE)?;
            connection.set_read_timeout(Some(PATIENCE))?;
            connection.set_write_timeout(Some(PATIENCE)).map(|()| connection)
        };
        // After any failure the connection is dropped: it may still bring the old answer, or lead to a demoted primary.
        let answer = self.connection.take().map_or_else(connect, Ok).and_then(|mut connection| {
            let answer = call.invoke(&mut connection)?;
            self.connection = Some(connection);
            Ok(answer)
        });
        answer.map_err(|error| format!("Valkey at {}: {error}", self.client.get_connection_info().addr()))
    }
}

impl Store for Valkey {
    fn beat(&mut self, me: &Owner) -> Outcome<Census> {
        let (json, count, secret) =
            (serde_json::to_string(me).map_err(|error| error.to_string())?, self.beats + 1, self.secret);
        let (lapsed, owners): (bool, Vec<(String, String)>) =
            self.call("beat", |call| call.arg(id(me.id)).arg(json).arg(count).arg(&secret[..]))?;
        self.beats = count;
        let presence = |(json, silence): (String, String)| {
            let fate = match silence.strip_prefix('!') {
                Some(blamed) => Fate::Retired(blamed.split(' ').filter_map(number).collect()),
                None => match Duration::from_millis(silence.parse().unwrap_or(0)) {
                    silence if silence <= self.lease => Fate::Alive(silence),
                    _ => Fate::Lapsed,
                },
            };
            Some(Presence { owner: serde_json::from_str(&json).ok()?, fate })
        };
        Ok(Census { lapsed, owners: owners.into_iter().filter_map(presence).collect() })
    }

    fn retire(&mut self, owner: OwnerId, blamed: &[u64]) -> Outcome<()> {
        let blamed: Vec<_> = blamed.iter().copied().map(id).collect();
        self.call("retire", |call| call.arg(id(owner)).arg(blamed.join(" ")))
    }

    fn claim(&mut self, Claim { name, wanted, yielding }: Claim<'_>) -> Outcome<Option<OwnerId>> {
        let owners = [wanted, yielding].map(|owner| owner.map(id).unwrap_or_default());
        self.call("claim", |call| call.arg(name).arg(&owners[..])).map(|owner: String| number(&owner))
    }

    fn locate(&mut self, key: u64) -> Outcome<Whereabouts> {
        let (owner, words): (String, String) = self.call("locate", |call| call.arg(id(key)))?;
        Ok(number(&owner).map_or(Whereabouts::Gone((!words.is_empty()).then_some(words)), Whereabouts::With))
    }

    /// How durable a write is, Valkey's own `appendfsync` decides.
    fn commit(&mut self, me: OwnerId, writes: &[Write], _durable: bool) -> Outcome<Vec<Written>> {
        let (rooms, mut written): (Vec<_>, _) =
            (writes.chunk_by(|a, b| a.key == b.key).collect(), Vec::new());
        for piece in rooms.chunks(ROOMS_PER_CALL) {
            let answers: Vec<u8> = self.call("commit", |call| {
                piece.iter().copied().flatten().fold(
                    call.arg(id(me)),
                    |call, Write { key, epoch, change }| {
                        let (kind, first, second, entry): (_, _, &str, &[u8]) = match change {
                            Change::Replace(label, entry) => (
                                "replace",
                                serde_json::to_string(label).unwrap_or_default(),
                                &label.code,
                                entry,
                            ),
                            Change::Append(index, entry) => ("append", index.to_string(), "", entry),
                            Change::Result(key, entry) => ("result", id(*key), "", entry),
                            Change::Offer(to) => ("offer", id(*to), "", &[]),
                            Change::Remove(words) => ("remove", words.clone().unwrap_or_default(), "", &[]),
                        };
                        call.arg(id(*key)).arg(epoch).arg(kind).arg(first).arg(second).arg(entry)
                    },
                )
            })?;
            written.extend(answers.into_iter().map(|answer| match answer {
                0 => Written::Done,
                1 => Written::Fenced,
                _ => Written::Lost,
            }));
        }
        Ok(written)
    }

    fn holdings(&mut self, holder: Holder) -> Outcome<Vec<Holding>> {
        let found: Vec<(String, u32, u8, bool, String)> =
            self.call("holdings", |call| call.arg(holder_id(holder)))?;
        let holding = |(key, epoch, strikes, settled, label): (String, _, _, _, String)| {
            Some(Holding {
                key: number(&key)?,
                holder,
                epoch,
                label: serde_json::from_str(&label).ok(),
                strikes,
                settled,
            })
        };
        Ok(found.into_iter().filter_map(holding).collect())
    }

    fn take(&mut self, me: OwnerId, holding: &Holding, strikes: u8) -> Outcome<Option<Vec<Vec<u8>>>> {
        let Holding { key, holder, epoch, .. } = *holding;
        self.call("take", |call| call.arg(id(me)).arg(id(key)).arg(holder_id(holder)).arg(epoch).arg(strikes))
    }

    fn settle(&mut self, keys: &[u64]) -> Outcome<()> {
        self.call("settle", |call| keys.iter().fold(call, |call, &key| call.arg(id(key))))
    }

    fn publish(&mut self, me: OwnerId, game: &str, listing: &[u8]) -> Outcome<()> {
        self.call("publish", |call| call.arg(id(me)).arg(game).arg(listing))
    }

    fn listings(&mut self, game: &str) -> Outcome<Vec<(OwnerId, Vec<u8>)>> {
        let found: Vec<(String, Vec<u8>)> = self.call("listings", |call| call.arg(game))?;
        Ok(found.into_iter().filter_map(|(owner, listing)| Some((number(&owner)?, listing))).collect())
    }
}
