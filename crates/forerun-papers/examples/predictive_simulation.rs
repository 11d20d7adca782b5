//! Predictive Simulation between two processes, over UDP on loopback.
//!
//! ```sh
//! cargo run --release -p forerun-papers --example predictive_simulation -- [DELAY_MS] [SECONDS]
//! ```
//!
//! This process is the thin client. It starts a copy of itself as the server, once with forecasting and once without,
//! and holds every datagram back by `DELAY_MS` (20) each way, since loopback has no latency of its own.

use std::collections::VecDeque;
use std::error::Error;
use std::io::{BufRead, BufReader, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use forerun::Time;
use forerun::forecast::Forecaster;
use forerun_lab::forecast::Tally;
use forerun_papers::xr::{Client, Server};
use forerun_worlds::hands::{POINTS, Player};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PARTICLES: usize = 20_000;
const FRAME: Duration = Duration::from_millis(11);
const STEP: Duration = Duration::from_millis(8);
const POLL: Duration = Duration::from_micros(500);

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [role, method, client_port] = arguments.as_slice()
        && role == "server"
    {
        return serve(method, client_port.parse()?);
    }
    let number = |at: usize, default: u16| arguments.get(at).map_or(Ok(default), |text| text.parse());
    let (Ok(delay), Ok(seconds @ 2..), 0..=2) = (number(0, 20), number(1, 4), arguments.len()) else {
        return Err("give a delay in milliseconds and then at least 2 seconds, as whole numbers".into());
    };
    for method in ["hold", "adaptive"] {
        let socket = bind()?;
        let mut server = Command::new(env::current_exe()?)
            .args(["server", method, &socket.local_addr()?.port().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut lines = BufReader::new(server.stdout.take().ok_or("the server has no output")?).lines();
        socket.connect(loopback(lines.next().ok_or("the server did not start")??.parse()?))?;
        let [hands, touched] = play(&socket, Duration::from_millis(delay.into()), seconds.into())?;
        drop(server.stdin.take());
        let round_trip = lines.next().ok_or("the server stopped early")??;
        server.wait()?;
        println!(
            "{method:>8}: round trip {round_trip}; the server's hands are {:.1} mm from the live ones, and touched particles {:.1} mm",
            hands.mean() * 1e3,
            touched.mean() * 1e3,
        );
    }
    Ok(())
}

/// Steps 2 to 5. It prints its port, serves until its standard input closes, and prints the round trip.
fn serve(method: &str, client_port: u16) -> Result<()> {
    let socket = bind()?;
    socket.connect(loopback(client_port))?;
    println!("{}", socket.local_addr()?.port());
    let client_gone = thread::spawn(|| std::io::stdin().read_line(&mut String::new()));

    let mut server = Server::new(PARTICLES);
    let user = server.join(Forecaster::builder(POINTS).method(method.parse()?).build()?)?;
    let (start, mut next_step) = (Instant::now(), Time::ZERO);
    while !client_gone.is_finished() {
        let now = Time::ZERO + start.elapsed();
        while let Some(packet) = receive(&socket)? {
            if let Err(error) = server.receive(now, user, &packet) {
                eprintln!("dropped a packet: {error}");
            }
        }
        if now >= next_step {
            next_step = now + STEP;
            server.step(now);
            // A datagram that cannot be sent is one more that was lost.
            server.send_result(user, |datagram| drop(socket.send(datagram)));
        }
        thread::sleep(POLL);
    }
    println!("{:.0?}", server.input(user).round_trip().ok_or("no echo came back")?);
    Ok(())
}

/// Steps 1 and 6. It gives the distances of the server's hands, and of the touched particles, from the live hands.
fn play(socket: &UdpSocket, delay: Duration, seconds: f64) -> Result<[Tally; 2]> {
    let (mut client, mut player) = (Client::new()?, Player::new(seconds, 3e-4, 1));
    let (mut outgoing, mut incoming) = (VecDeque::<(Time, Vec<u8>)>::new(), VecDeque::new());
    let (start, mut next_frame, mut distances) = (Instant::now(), Time::ZERO, [Tally::default(); 2]);
    while start.elapsed().as_secs_f64() < seconds {
        let now = Time::ZERO + start.elapsed();
        while let Some(datagram) = receive(socket)? {
            incoming.push_back((now + delay, datagram));
        }
        if now >= next_frame {
            next_frame = now + FRAME;
            while let Some((_, datagram)) = incoming.pop_front_if(|(due, _)| *due <= now) {
                client.receive(now, &datagram);
            }
            outgoing.push_back((now + delay, client.track(now, &player.track(now.as_secs(), false))?.to_vec()));
            // A renderer would draw `client.particles()` here, and `client.hands(true)` over them.
            let mismatch = client.mismatch();
            for (tally, metres) in distances.iter_mut().zip([mismatch.hands, mismatch.touched]) {
                metres.filter(|_| now.as_secs() >= 1.0).into_iter().for_each(|metres| tally.add(metres));
            }
        }
        while let Some((_, packet)) = outgoing.pop_front_if(|(due, _)| *due <= now) {
            socket.send(&packet)?;
        }
        thread::sleep(POLL);
    }
    Ok(distances)
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

fn bind() -> Result<UdpSocket> {
    let socket = UdpSocket::bind(loopback(0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

fn receive(socket: &UdpSocket) -> Result<Option<Vec<u8>>> {
    let mut buffer = [0; 2048];
    match socket.recv(&mut buffer) {
        Ok(length) => Ok(Some(buffer[..length].to_vec())),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        Err(error) => Err(error.into()),
    }
}
