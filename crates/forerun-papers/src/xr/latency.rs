//! Figure 1 of the paper: how latency grows with the simulation and with the bytes sent, timed on this computer.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::time::{Duration, Instant};

use forerun::Time;
use forerun::forecast::{ForecastError, Forecaster};
use forerun_compare::{Chart, Series, Study, Table};
use forerun_worlds::hands::{POINTS, Player};

use super::{Client, Server};

const SIZES: [usize; 6] = [1_000, 5_000, 20_000, 100_000, 300_000, 1_000_000];
/// How many particles to send in Figure 1b, at ten bytes each. The simulation always has as many as the last entry.
const SENT: [usize; 6] = [0, 3_000, 10_000, 30_000, 100_000, 200_000];
const ROUNDS: i64 = 30;
const FRAME_MILLIS: i64 = 11;
/// The mean wait for a sample and for a frame, from the paper's section 2. It is added, not measured.
const FIXED_WAIT_MS: f64 = 5.0 + 5.5;

/// A client's socket and a server's, joined over loopback.
struct Sockets {
    client: UdpSocket,
    server: UdpSocket,
}

impl Sockets {
    fn open() -> io::Result<Self> {
        let (client, server) = (UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?, UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?);
        for (socket, other) in [(&client, &server), (&server, &client)] {
            socket.connect(other.local_addr()?)?;
            socket.set_read_timeout(Some(Duration::from_secs(1)))?;
        }
        Ok(Self { client, server })
    }
}

fn send_and_receive<'a>(
    from: &UdpSocket,
    to: &UdpSocket,
    datagram: &[u8],
    buffer: &'a mut [u8],
) -> io::Result<&'a [u8]> {
    from.send(datagram)?;
    let length = to.recv(buffer)?;
    Ok(&buffer[..length])
}

/// The milliseconds from a tracker's frame to the last datagram of its result, and the result's kilobytes.
///
/// The first half of the rounds only sets the particles moving. Of the rest the fastest counts, since other programs
/// disturbed it least.
fn time_loop(mut server: Server, mut client: Client) -> io::Result<[f64; 2]> {
    let (sockets, mut player) = (Sockets::open()?, Player::new(1.0, 3e-4, 1));
    let (mut buffer, mut rounds) = ([0; 2048], Vec::new());
    for round in 0..ROUNDS {
        let now = Time::from_millis(round * FRAME_MILLIS);
        let joints = player.track(now.as_secs(), false);
        let start = Instant::now();
        let packet = client.track(now, &joints).map_err(io::Error::other)?;
        server
            .receive(now, 0, send_and_receive(&sockets.client, &sockets.server, packet, &mut buffer)?)
            .map_err(io::Error::other)?;
        server.step(now);
        let mut bytes = Ok(0);
        server.send_result(0, |datagram| {
            let Ok(total) = bytes else { return };
            bytes = send_and_receive(&sockets.server, &sockets.client, datagram, &mut buffer).map(|datagram| {
                client.receive(now, datagram);
                total + datagram.len()
            });
        });
        rounds.push([start.elapsed().as_secs_f64() * 1e3, bytes? as f64 / 1e3]);
    }
    Ok(rounds.into_iter().skip(ROUNDS as usize / 2).min_by(|a, b| a[0].total_cmp(&b[0])).unwrap_or_default())
}

pub(super) fn figure_1(study: &mut Study) -> Result<(), ForecastError> {
    let by_size = ("Figure 1a: latency against the size of the simulation", "particles", SIZES.map(|size| (size, 0)));
    let by_bytes =
        ("Figure 1b: latency against the bytes sent", "result (kB)", SENT.map(|sent| (SENT[SENT.len() - 1], sent)));
    for (axis, (title, x_label, cases)) in [by_size, by_bytes].into_iter().enumerate() {
        let mut table =
            Table::new(title, &["particles", "result (kB)", "measured (ms)", "with the paper's waits (ms)"]);
        let mut series = Series { name: "measured, plus the paper's waits".into(), points: Vec::new() };
        for (particles, always_sent) in cases {
            let mut server = Server::new(particles);
            server.always_sent = always_sent;
            server.join(Forecaster::builder(POINTS).build()?)?;
            let [millis, kilobytes] = match time_loop(server, Client::new()?) {
                Ok(figures) => figures,
                Err(error) => {
                    study.notes.push(format!("Figure 1 is left out, because UDP over loopback failed: {error}."));
                    return Ok(());
                }
            };
            table.rows.push(vec![particles.into(), kilobytes.into(), millis.into(), (millis + FIXED_WAIT_MS).into()]);
            series.points.push([[particles as f64, kilobytes][axis], millis + FIXED_WAIT_MS]);
        }
        table.notes = vec![
            format!(
                "Timed on this computer, in one thread, over UDP on loopback: the fastest of {} rounds.",
                ROUNDS / 2
            ),
            "The waits are 5 ms for a sample and 5.5 ms for a frame. Published: a plateau, then a straight line."
                .into(),
        ];
        study.tables.push(table);
        study.charts.push(Chart {
            title: title.into(),
            x_label: x_label.into(),
            y_label: "latency (ms)".into(),
            series: vec![series],
        });
    }
    Ok(())
}
