//! Predicted sets over a link that loses, repeats and reorders datagrams.

use tickwire_proto::datagram::Ack;
use tickwire_proto::predicted::{PredictedSet, SetMember, SetReceiver, SetSender};
use tickwire_proto::{BitReader, BitWriter, Tick};

/// A linear congruential generator.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 24) % bound
    }
}

fn change(members: &mut Vec<SetMember>, dice: &mut Dice) {
    members.retain(|_| dice.below(20) > 0);
    members.push(SetMember { key: dice.below(60), ..SetMember::default() });
    for member in members {
        match dice.below(8) {
            0 => member.motion = (0..2 * dice.below(4)).map(|_| dice.below(1 << 32) as i32).collect(),
            1 => member.data.resize(dice.below(20) as usize, dice.below(256) as u8),
            _ => {}
        }
    }
}

fn datagram(sender: &mut SetSender, seq: u64, set: &PredictedSet) -> Vec<u8> {
    let encoded = sender.encode(seq, Tick(2 * seq), set, usize::MAX / 8).unwrap();
    sender.note_sent(seq, Tick(2 * seq), set.clone());
    let mut writer = BitWriter::default();
    SetSender::write_part(Some(&encoded), false, &mut writer);
    writer.to_bytes()
}

#[test]
fn every_set_that_arrives_is_read_exactly() {
    for seed in 0..20 {
        let mut dice = Dice(seed);
        let mut sender = SetSender::default();
        let mut receiver = SetReceiver::default();
        let mut members = Vec::new();
        let mut on_the_way = Vec::new();
        let mut ack = None;
        let mut read = 0;
        for seq in 0..400 {
            change(&mut members, &mut dice);
            let set = PredictedSet::new(members.clone());
            let bytes = datagram(&mut sender, seq, &set);
            let is_outage = (100..200).contains(&seq);
            for _ in 0..dice.below(3) * u64::from(!is_outage) {
                on_the_way.push((seq + dice.below(10), seq, set.clone(), bytes.clone()));
            }
            for (_, seq, set, bytes) in on_the_way.extract_if(.., |(due, ..)| *due <= seq) {
                let part = receiver.read(seq, Tick(2 * seq), &mut BitReader::new(&bytes)).unwrap();
                assert_eq!(part.unwrap().set, Some(set));
                ack = Some(Ack::noting(ack, seq));
                read += 1;
            }
            if let Some(ack) = ack.filter(|_| dice.below(2) == 0) {
                sender.handle_ack(ack);
            }
        }
        assert!(read > 200);
    }
}

#[test]
fn a_member_that_sleeps_costs_one_bit() {
    let sleeper = |key| SetMember { key, motion: [9000, 400, 1, 0, 0, 0].into(), data: vec![1, 2, 3] };
    let set = PredictedSet::new((0..80).map(sleeper).collect());
    let mut sender = SetSender::default();
    assert!(datagram(&mut sender, 0, &set).len() > 800);
    sender.handle_ack(Ack::noting(None, 0));
    assert_eq!(datagram(&mut sender, 1, &set).len(), 11);
}

#[test]
fn noise_is_an_error_or_a_set_and_never_a_panic() {
    let mut dice = Dice(1);
    let mut receiver = SetReceiver::default();
    let mut members = Vec::new();
    let mut sender = SetSender::default();
    let mut errors = 0;
    for seq in 0..5000 {
        change(&mut members, &mut dice);
        let mut bytes = datagram(&mut sender, seq, &PredictedSet::new(members.clone()));
        sender.handle_ack(Ack::noting(None, seq / 2 * 2));
        if seq % 2 == 1 {
            let at = dice.below(bytes.len() as u64) as usize;
            bytes[at] ^= 1 << dice.below(8);
        }
        let tick = if seq % 2 == 1 { Tick::MAX } else { Tick(2 * seq) };
        errors += usize::from(receiver.read(seq, tick, &mut BitReader::new(&bytes)).is_err());
    }
    assert!(errors > 100);
}
