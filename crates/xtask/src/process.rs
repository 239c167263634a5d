//! Running other programs.

use std::io::{BufRead, BufReader};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// Runs a program with all its output on standard error, which keeps standard output for results.
pub fn run(command: &mut Command) -> Result<()> {
    run_for_result(command.stdout(std::io::stderr()))
}

/// Runs a program whose standard output is our result.
pub fn run_for_result(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| cannot_start(command))?;
    ensure!(status.success(), "{} failed ({status})", command.get_program().display());
    Ok(())
}

/// Runs a program and returns its standard output.
pub fn read(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| cannot_start(command))?;
    let program = command.get_program().display();
    ensure!(output.status.success(), "{program} failed ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Both output streams of a finished program.
pub struct Log {
    pub lines: Vec<String>,
    /// `None` if the program ran out of time.
    pub status: Option<ExitStatus>,
}

impl Log {
    /// Why the program did not end well, if it did not.
    pub fn failure(&self) -> Option<String> {
        match self.status {
            None => Some("timed out".into()),
            Some(status) => (!status.success()).then(|| format!("ended with {status}")),
        }
    }
}

/// Runs a program for at most `limit`, showing each line to `watch` as it comes.
pub fn log(mut command: Command, limit: Duration, mut watch: impl FnMut(&str)) -> Result<Log> {
    let (reader, writer) = std::io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut child = command.spawn().with_context(|| cannot_start(&command))?;
    // The pipe only ends once our own copies of its writing end are closed.
    drop(command);

    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
        lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).trim_end().to_owned()))
    });

    let deadline = Instant::now() + limit;
    let mut lines = Vec::new();
    while let Some(left) = deadline.checked_duration_since(Instant::now()) {
        match receiver.recv_timeout(left) {
            Ok(line) => {
                watch(&line);
                lines.push(line);
            }
            Err(RecvTimeoutError::Disconnected) => {
                return Ok(Log { lines, status: Some(child.wait()?) });
            }
            Err(RecvTimeoutError::Timeout) => break,
        }
    }
    child.kill()?;
    child.wait()?;
    Ok(Log { lines, status: None })
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn log_of(script: &str, limit: Duration) -> Log {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        log(command, limit, |_| ()).unwrap()
    }

    #[test]
    fn a_log_has_both_streams_and_the_exit_code() {
        let log = log_of("echo out; echo err >&2; exit 3", Duration::from_secs(600));
        assert_eq!(log.lines, ["out", "err"]);
        assert_eq!(log.status.unwrap().code(), Some(3));
    }

    #[test]
    fn a_program_that_hangs_is_stopped() {
        let log = log_of("exec sleep 600", Duration::from_millis(50));
        assert_eq!(log.failure().as_deref(), Some("timed out"));
    }
}
