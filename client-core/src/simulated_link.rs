//! One direction of a link that is made worse on purpose, so that a player can see what the netcode does.

use std::collections::VecDeque;
use std::time::Duration;

use tickwire_sim::{Rng, Timestamp};

/// Beyond this many packets, the oldest arrive early.
const CAPACITY: usize = 1024;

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
    pub fn send(&mut self, now: Timestamp, packet: T, may_be_lost: bool) {
        if !(may_be_lost && self.rng.chance(self.loss)) {
            self.queue.push_back((now, packet));
        }
    }

    pub fn receive(&mut self, now: Timestamp) -> Option<T> {
        let is_due = self.next_arrival()? <= now || self.queue.len() > CAPACITY;
        self.queue.pop_front_if(|_| is_due).map(|(_, packet)| packet)
    }

    pub fn next_arrival(&self) -> Option<Timestamp> {
        self.queue.front().map(|(sent, _)| *sent + self.delay)
    }

    /// Takes out all that is on its way.
    pub fn drain(&mut self) -> impl Iterator<Item = T> {
        self.queue.drain(..).map(|(_, packet)| packet)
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
        let (mut link, mut arrived) = (SimulatedLink::new(1), Vec::new());
        link.loss = 0.25;
        for number in 0..2000 {
            link.delay = Duration::from_millis(number % 70);
            link.send(ms(number), number, number % 2 == 1);
            while let Some(sent) = link.receive(ms(number)) {
                assert!(ms(sent) + link.delay <= ms(number));
                arrived.push(sent);
            }
        }
        arrived.extend(link.drain());
        assert!(arrived.is_sorted());
        let datagrams = arrived.iter().filter(|number| *number % 2 == 1).count();
        assert_eq!(arrived.len() - datagrams, 1000);
        assert!((700..800).contains(&datagrams), "{datagrams} of 1000 arrived");
    }

    #[test]
    fn a_full_link_lets_its_oldest_through() {
        let mut link = SimulatedLink::new(1);
        link.delay = Duration::from_secs(1);
        (0..=CAPACITY).for_each(|number| link.send(ms(0), number, false));
        assert_eq!([link.receive(ms(0)), link.receive(ms(0))], [Some(0), None]);
    }
}
