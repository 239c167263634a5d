//! Godot RL Agents' framing: a little-endian u32 byte count, then that much JSON.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use noggin_core::limits::check_room_for_json;
use noggin_core::{Error, Result, bail, ensure, error};
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_FRAME_BYTES: usize = 64 << 20;
/// A trainer may think for long between messages, but sends each in one go.
const TIME_PER_FRAME: Duration = Duration::from_secs(10);
const TIME_BETWEEN_TRIES: Duration = Duration::from_millis(20);

pub struct Wire {
    stream: TcpStream,
    /// How long the trainer may be silent. `None` is for ever.
    patience: Option<Duration>,
}

impl Wire {
    /// Keeps trying for `wait`, since Python starts the game before it listens.
    pub fn connect(
        host: &str,
        port: u16,
        wait: Duration,
        patience: Option<Duration>,
    ) -> Result<Self> {
        let deadline = Instant::now() + wait;
        let addresses = (host, port).to_socket_addrs();
        let addresses =
            addresses.map_err(|cause| error!("cannot find the host {host:?}: {cause}"))?;
        let addresses: Vec<_> = addresses.collect();
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let limit = left.max(Duration::from_secs(1));
            let open = |address| TcpStream::connect_timeout(address, limit).ok();
            if let Some(stream) = addresses.iter().find_map(open) {
                stream.set_nodelay(true).and(stream.set_write_timeout(patience)).map_err(lost)?;
                return Ok(Self { stream, patience });
            }
            ensure!(
                !left.is_zero(),
                "no trainer listens at {host}:{port}; start it before the game"
            );
            std::thread::sleep(TIME_BETWEEN_TRIES);
        }
    }

    pub fn send(&mut self, message: &impl Serialize) -> Result<()> {
        let mut frame = vec![0; 4];
        serde_json::to_writer(&mut frame, message).expect("messages serialize");
        let length =
            u32::try_from(frame.len() - 4).map_err(|_| error!("the reply is over 4 GB"))?;
        frame[..4].copy_from_slice(&length.to_le_bytes());
        self.stream.write_all(&frame).map_err(lost)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut header = [0; 4];
        self.fill(&mut header[..1], self.patience, "sent nothing")?;
        let rest = Some(self.patience.map_or(TIME_PER_FRAME, |own| own.min(TIME_PER_FRAME)));
        self.fill(&mut header[1..], rest, "left a message unfinished")?;
        let length = u32::from_le_bytes(header) as usize;
        ensure!(
            length <= MAX_FRAME_BYTES,
            "the trainer announced a message of {length} bytes; one has at most {MAX_FRAME_BYTES}"
        );
        check_room_for_json(length)?;
        let mut text = vec![0; length];
        self.fill(&mut text, rest, "left a message unfinished")?;
        serde_json::from_slice(&text).map_err(|cause| match cause.is_data() {
            true => error!(
                "the trainer sent a message that is not in the protocol: {:.200}",
                cause.to_string()
            ),
            false => error!("the trainer sent bad JSON: {cause}"),
        })
    }

    /// The limit is on the whole, so that a trickle of bytes cannot hold the game either.
    fn fill(&mut self, mut room: &mut [u8], limit: Option<Duration>, fault: &str) -> Result<()> {
        let start = Instant::now();
        while !room.is_empty() {
            let left = limit.map(|limit| limit.saturating_sub(start.elapsed()));
            if let (Some(limit), Some(Duration::ZERO)) = (limit, left) {
                bail!("the trainer {fault} for {} seconds", limit.as_secs_f64());
            }
            self.stream.set_read_timeout(left).map_err(lost)?;
            match self.stream.read(room) {
                Ok(0) => bail!("the connection to the trainer was lost"),
                Ok(count) => room = &mut room[count..],
                Err(cause) if is_a_pause(&cause) => {}
                Err(cause) => return Err(lost(cause)),
            }
        }
        Ok(())
    }

    /// `godot-rl` waits for ever on a closed socket, but a reply that it cannot use stops it.
    pub fn hang_up(mut self, reason: &Error) {
        let _ = self.stream.set_nonblocking(true);
        let _ = self.send(&serde_json::json!({"type": "error", "message": reason.to_string()}));
    }
}

/// Whether our own time limit, or a signal, ended a read.
fn is_a_pause(cause: &io::Error) -> bool {
    let timed_out = if cfg!(windows) { ErrorKind::TimedOut } else { ErrorKind::WouldBlock };
    cause.kind() == timed_out || cause.kind() == ErrorKind::Interrupted
}

fn lost(cause: io::Error) -> Error {
    error!("the connection to the trainer was lost: {cause}")
}
