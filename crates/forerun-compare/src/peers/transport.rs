//! Packs a model's updates into packets, and finds when each arrives.

use std::collections::VecDeque;
use std::time::Duration;

use forerun::Time;
use forerun_lab::{Channel, Link};

/// The same as forerun's default packet size.
const PACKET_BITS: usize = 1200 * 8;
/// How often KCP, Mirror's reliable transport, looks for packets to resend.
const RESEND_TICK: Duration = Duration::from_millis(10);
/// Resends stop this long after the last new packet, because nothing is drawn by then.
const RESEND_DEADLINE: Duration = Duration::from_secs(2);

pub(super) struct Transport {
    channel: Channel,
    header_bits: usize,
    /// Lost packets are resent, and none is delivered before an earlier one.
    is_reliable: bool,
    /// The size of the packet being filled.
    open_bits: Option<usize>,
    /// For each finished packet: its size in bytes, and its arrival time unless it was lost.
    packets: Vec<(usize, Option<Time>)>,
    resends: VecDeque<(Time, usize)>,
    sent_bytes: Vec<usize>,
    last_sent: Time,
}

/// What became of the packets.
pub(super) struct Deliveries {
    arrivals: Vec<Option<Time>>,
    /// The size of each transmission.
    pub sent_bytes: Vec<usize>,
}

impl Transport {
    pub fn new(link: Link, header_bytes: usize, is_reliable: bool) -> Self {
        Self {
            channel: Channel::new(link, 0),
            header_bits: 8 * header_bytes,
            is_reliable,
            open_bits: None,
            packets: Vec::new(),
            resends: VecDeque::new(),
            sent_bytes: Vec::new(),
            last_sent: Time::ZERO,
        }
    }

    /// Adds an update to this tick's packets, and returns the number of the packet that holds it.
    pub fn add(&mut self, now: Time, bits: usize) -> usize {
        if self.open_bits.is_some_and(|open| open + bits > PACKET_BITS) {
            self.flush(now);
        }
        *self.open_bits.get_or_insert(self.header_bits) += bits;
        self.packets.len()
    }

    /// Ends the tick.
    pub fn flush(&mut self, now: Time) {
        self.resend_until(now);
        if let Some(bits) = self.open_bits.take() {
            self.packets.push((bits.div_ceil(8), None));
            self.transmit(now, self.packets.len() - 1);
            self.last_sent = now;
        }
    }

    pub fn is_reliable(&self) -> bool {
        self.is_reliable
    }

    /// Whether the sender has heard that this packet arrived.
    pub fn is_acknowledged(&self, packet: usize, now: Time) -> bool {
        let arrival = self.packets.get(packet).and_then(|&(_, arrival)| arrival);
        arrival.is_some_and(|arrival| arrival + self.channel.link.latency <= now)
    }

    pub fn finish(mut self) -> Deliveries {
        self.resend_until(self.last_sent + RESEND_DEADLINE);
        let mut arrivals: Vec<_> = self.packets.iter().map(|&(_, arrival)| arrival).collect();
        if self.is_reliable {
            for index in 1..arrivals.len() {
                arrivals[index] = arrivals[index].zip(arrivals[index - 1]).map(|(own, earlier)| own.max(earlier));
            }
        }
        Deliveries { arrivals, sent_bytes: self.sent_bytes }
    }

    fn resend_until(&mut self, now: Time) {
        while let Some((due, packet)) = self.resends.pop_front_if(|(due, _)| *due <= now) {
            self.transmit(due, packet);
        }
    }

    fn transmit(&mut self, now: Time, packet: usize) {
        let arrival = self.channel.send(now, &[]);
        self.packets[packet].1 = arrival;
        self.sent_bytes.push(self.packets[packet].0);
        if self.is_reliable && arrival.is_none() {
            // A sender cannot be sure of a loss until the longest possible round trip has passed.
            let Link { latency, jitter, .. } = self.channel.link;
            self.resends.push_back((now + 2 * (latency + jitter) + RESEND_TICK, packet));
        }
    }
}

impl Deliveries {
    /// `None` if the packet was lost.
    pub fn arrival(&self, packet: usize) -> Option<Time> {
        self.arrivals[packet]
    }

    /// Drops the messages whose packets were lost, and pairs the rest with their arrival times.
    pub fn inbox<M>(&self, sent: Vec<(usize, M)>) -> Vec<(Time, M)> {
        sent.into_iter().filter_map(|(packet, message)| Some((self.arrivals[packet]?, message))).collect()
    }
}
