//! One direction of a link that is made worse on purpose, so that a player can see what the netcode does.

use std::collections::VecDeque;
use std::time::Duration;

use tickwire_sim::{Rng, Timestamp};

/// Beyond this many packets, the oldest arrive early.
const CAPACITY: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reliability {
    #[cfg_attr(
        not(target_arch = "wasm32"),
        allow(dead_code, reason = "QUIC sends a lost packet again by itself")
    )]
    Reliable,
    Unreliable,
}

/// Keeps the order of what it carries, also when its delay changes.
pub(crate) struct SimulatedLink<T> {
    pub delay: Duration,
    pub loss: f32,
    rng: Rng,
    queue: VecDeque<(Timestamp, T)>,
}

impl<T> SimulatedLink<T> {
    /// A link that neither delays nor loses.
    pub fn new(seed: u64) -> Self {
        Self { delay: Duration::ZERO, loss: 0.0, rng: Rng::new(seed.into()), queue: VecDeque::new() }
    }

    /// Follow it with [`Self::receive`] until that gives nothing.
    pub fn send(&mut self, now: Timestamp, packet: T, reliability: Reliability) {
        let is_lost = reliability == Reliability::Unreliable && self.rng.chance(self.loss);
        if !is_lost {
            self.queue.push_back((now, packet));
        }
    }

    pub fn receive(&mut self, now: Timestamp) -> Option<T> {
        let is_due = self.next_arrival()? <= now || self.queue.len() > CAPACITY;
        if !is_due {
            return None;
        }
        self.queue.pop_front().map(|(_, packet)| packet)
    }

    pub fn next_arrival(&self) -> Option<Timestamp> {
        self.queue.front().map(|(sent, _)| *sent + self.delay)
    }

    /// Drops all that is on its way.
    #[cfg(target_arch = "wasm32")]
    pub fn clear(&mut self) {
        self.queue.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(ms: u64) -> Timestamp {
        Timestamp::from_micros(ms * 1000)
    }

    #[test]
    fn the_stream_stays_whole_and_in_order_while_datagrams_are_lost() {
        let mut link = SimulatedLink::new(1);
        let mut arrived = Vec::new();
        link.loss = 0.25;
        for number in 0..2000 {
            link.delay = Duration::from_millis(number % 70);
            let reliability = if number % 2 == 1 { Reliability::Unreliable } else { Reliability::Reliable };
            link.send(ms(number), number, reliability);
            while let Some(sent) = link.receive(ms(number)) {
                assert!(ms(sent) + link.delay <= ms(number));
                arrived.push(sent);
            }
        }
        arrived.extend(std::iter::from_fn(|| link.receive(ms(3000))));
        assert!(arrived.is_sorted());
        let datagrams = arrived.iter().filter(|number| *number % 2 == 1).count();
        assert_eq!(arrived.len() - datagrams, 1000);
        assert!((700..800).contains(&datagrams), "{datagrams} of 1000 arrived");
    }

    #[test]
    fn a_full_link_lets_its_oldest_through() {
        let mut link = SimulatedLink::new(1);
        link.delay = Duration::from_secs(1);
        for number in 0..=CAPACITY {
            link.send(ms(0), number, Reliability::Reliable);
        }
        assert_eq!([link.receive(ms(0)), link.receive(ms(0))], [Some(0), None]);
    }
}
