//! Charges requests and joins to those who send them.
//!
//! A member in debt is not refused. Its stream is left unread until the debt is paid, so a script that plays
//! a long game at once is only slowed. Its address pays too, so that a new connection is no fresh start.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use tickwire_proto::{Code, Reason, Timestamp};

use crate::account::{Account, Budget, Charge};

const MEMBER: Budget = Budget { cores: 0.05, burst_seconds: 0.1, bytes_per_second: 16e3, burst_bytes: 512e3 };
/// A school or an office has many players behind one address.
const ADDRESS: Budget = Budget { cores: 0.1, burst_seconds: 1.0, bytes_per_second: 128e3, burst_bytes: 16e6 };
/// The part of a core that all members in debt share.
const DEBTORS_CORES: f32 = 0.2;
/// How much the table of addresses may grow before it is next swept of those that owe nothing.
const MIN_SWEEP_GAP: usize = 256;

#[derive(Default)]
pub(crate) struct Senders {
    addresses: HashMap<IpAddr, Account>,
    sweep_at: usize,
}

impl Senders {
    /// Returns how long the member must wait. `debtors` is the number of others who do.
    pub fn charge_member(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        address: Option<IpAddr>,
        debtors: usize,
        charge: Charge,
    ) -> Duration {
        let budget = Budget { cores: MEMBER.cores.min(DEBTORS_CORES / (debtors + 1) as f32), ..MEMBER };
        account.charge(now, budget, charge);
        let own_wait = account.time_in_debt(now, budget);
        own_wait.max(self.charge_address(now, address, charge))
    }

    /// Returns how long the address is in debt.
    pub fn charge_address(&mut self, now: Timestamp, address: Option<IpAddr>, charge: Charge) -> Duration {
        let Some(address) = address else { return Duration::ZERO };
        if self.addresses.len() >= self.sweep_at {
            self.addresses.retain(|_, account| !account.is_full(now, ADDRESS));
            self.sweep_at = 2 * self.addresses.len() + MIN_SWEEP_GAP;
        }
        let account = self.addresses.entry(address).or_default();
        account.charge(now, ADDRESS, charge);
        account.time_in_debt(now, ADDRESS)
    }

    /// An address in debt gets no new seat.
    pub fn check_may_join(&mut self, now: Timestamp, address: Option<IpAddr>) -> Result<(), Reason> {
        let account = address.and_then(|address| self.addresses.get_mut(&address));
        if account.is_some_and(|account| !account.time_in_debt(now, ADDRESS).is_zero()) {
            let why =
                "the joins and requests from this address have cost the server too much; try again later";
            return Err(Code::RATE_LIMITED.because(why));
        }
        Ok(())
    }
}
