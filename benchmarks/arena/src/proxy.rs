//! Stands between one client and the server on loopback, and delays, drops and counts their datagrams.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use forerun::Time;
use forerun_arena::net::Clock;
use forerun_lab::{Channel, Link};

use crate::report::Traffic;

/// How often a silent socket looks at the time.
const PATIENCE: Duration = Duration::from_millis(200);

pub struct Proxy {
    /// Where the client should send.
    pub address: SocketAddr,
    /// Down, then up.
    threads: [JoinHandle<Traffic>; 2],
}

/// One direction. It ends when `counted` does.
struct Relay {
    from: Arc<UdpSocket>,
    to: Arc<UdpSocket>,
    /// Who sends to it, and to whom it sends. The client's address is learnt from its first datagram.
    source: Arc<OnceLock<SocketAddr>>,
    destination: Arc<OnceLock<SocketAddr>>,
    channel: Channel,
    clock: Clock,
    counted: Range<Time>,
}

impl Proxy {
    pub fn start(server: SocketAddr, link: Link, client: u64, clock: Clock, counted: Range<Time>) -> io::Result<Self> {
        let bind = || {
            let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
            socket.set_read_timeout(Some(PATIENCE)).map(|()| Arc::new(socket))
        };
        let (sockets, ends) = ([bind()?, bind()?], [OnceLock::from(server), OnceLock::new()].map(Arc::new));
        let threads = [0, 1].map(|way| {
            let relay = Relay {
                from: Arc::clone(&sockets[way]),
                to: Arc::clone(&sockets[1 - way]),
                source: Arc::clone(&ends[way]),
                destination: Arc::clone(&ends[1 - way]),
                channel: Channel::new(link, 2 * client + way as u64),
                clock,
                counted: counted.clone(),
            };
            thread::spawn(|| relay.run())
        });
        Ok(Self { address: sockets[1].local_addr()?, threads })
    }

    /// Waits for the end, and gives what was sent down and up.
    pub fn finish(self) -> [Traffic; 2] {
        self.threads.map(|thread| thread.join().expect("a relay does not panic"))
    }
}

impl Relay {
    fn run(self) -> Traffic {
        let Self { from, to, source, destination, mut channel, clock, counted } = self;
        let (now, (datagrams, arrivals)) = (|| clock.now(), mpsc::channel());
        let mut traffic = Traffic::default();
        thread::scope(|scope| {
            // A socket's timeout is too coarse to time the deliveries, so another thread waits on it.
            scope.spawn(|| {
                let mut buffer = [0; 2048];
                while now() < counted.end {
                    if let Ok((length, sender)) = from.recv_from(&mut buffer)
                        && *source.get_or_init(|| sender) == sender
                    {
                        _ = datagrams.send((now(), buffer[..length].to_vec()));
                    }
                }
            });
            while now() < counted.end {
                let wait = clock.until(channel.next_arrival().unwrap_or(counted.end));
                if let Ok((sent, datagram)) = arrivals.recv_timeout(wait) {
                    channel.send(sent, &datagram);
                    if counted.contains(&sent) {
                        traffic.count(datagram.len());
                    }
                }
                while let Some((datagram, address)) = channel.receive(now()).zip(destination.get()) {
                    _ = to.send_to(&datagram, address);
                }
            }
        });
        traffic
    }
}
