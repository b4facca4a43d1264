#[cfg(unix)]
mod hardware;
mod motion;
mod profile;
