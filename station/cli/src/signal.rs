//! Signals: Ctrl-C, a request from the system to end, and a file that has grown too large.

use std::io;

use tokio::signal;

#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use signal::unix::{SignalKind, signal};
    let (mut interrupt, mut end) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = end.recv() => {}
        }
    })
}

/// Makes a write past the limit on a file's size fail, where it would end the process.
pub fn survive_file_size_limit() -> io::Result<()> {
    #[cfg(unix)]
    {
        const SIGXFSZ: i32 = 25;
        // The handler outlives its stream.
        drop(signal::unix::signal(SIGXFSZ.into())?);
    }
    Ok(())
}

#[cfg(not(unix))]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(signal::ctrl_c().await) })
}
