//! Detects a reverse proxy on this machine, whose callers would otherwise count as local.

use std::{
    fs,
    path::{Path, PathBuf},
};

use axum::http::{HeaderMap, Version};
use tokio::task::spawn_blocking;

use crate::connection::Connection;

const FORWARDING_HEADERS: [&str; 6] =
    ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"];
/// The process names of HTTP proxies that add no forwarding header by default.
const PROXY_NAMES: [&str; 4] = ["nginx", "openresty", "angie", "haproxy"];

pub(crate) fn is_forwarded(headers: &HeaderMap) -> bool {
    FORWARDING_HEADERS.iter().any(|name| headers.contains_key(*name))
}

/// With a bare `proxy_pass`, nginx before 1.29.7 sends HTTP/1.0. Later versions send the same
/// bytes as a local client, so only the process that owns the socket identifies them.
pub(super) async fn is_proxied(
    connection: &Connection,
    version: Version,
    headers: &HeaderMap,
) -> bool {
    let ports = [connection.peer_address.port(), connection.local_address.port()];
    let inspect_socket = async || {
        let task = spawn_blocking(move || is_proxy_socket(Path::new("/proc"), ports));
        task.await.unwrap_or(true)
    };
    is_forwarded(headers)
        || version < Version::HTTP_11
        || cfg!(target_os = "linux") && *connection.is_from_proxy.get_or_init(inspect_socket).await
}

/// A row of `/proc/net/tcp`.
struct Socket {
    user_id: String,
    inode: String,
}

/// Whether a proxy owns the client socket that has these local and remote `ports`.
fn is_proxy_socket(proc_directory: &Path, ports: [u16; 2]) -> bool {
    let proxies = find_proxy_processes(proc_directory);
    // A closed socket has no owner, and its request may still be waiting to run.
    !proxies.is_empty()
        && find_open_socket(proc_directory, ports)
            .is_none_or(|socket| proxies.iter().any(|process| owns_socket(process, &socket)))
}

fn find_proxy_processes(proc_directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(proc_directory).into_iter().flatten().flatten();
    let is_proxy = |process: &PathBuf| {
        fs::read_to_string(process.join("comm"))
            .is_ok_and(|name| PROXY_NAMES.contains(&name.trim_end()))
    };
    entries.map(|entry| entry.path()).filter(is_proxy).collect()
}

fn find_open_socket(proc_directory: &Path, ports: [u16; 2]) -> Option<Socket> {
    let [local_suffix, remote_suffix] = ports.map(|port| format!(":{port:04X}"));
    let parse_row = |row: &str| match Vec::from_iter(row.split_whitespace())[..] {
        [_, local, remote, _, _, _, _, user_id, _, inode, ..]
            if local.ends_with(&local_suffix)
                && remote.ends_with(&remote_suffix)
                && inode != "0" =>
        {
            Some(Socket { user_id: user_id.into(), inode: inode.into() })
        }
        _ => None,
    };
    ["net/tcp", "net/tcp6"].into_iter().find_map(|table| {
        fs::read_to_string(proc_directory.join(table)).ok()?.lines().find_map(parse_row)
    })
}

/// Another user's file descriptors cannot be read, and then the user ids are compared. That leaves
/// out root, which runs a proxy's master process and `sudo curl` alike.
fn owns_socket(process: &Path, socket: &Socket) -> bool {
    let descriptors = fs::read_dir(process.join("fd")).into_iter().flatten().flatten();
    let targets = Vec::from_iter(descriptors.filter_map(|entry| entry.path().read_link().ok()));
    if !targets.is_empty() {
        return targets.contains(&format!("socket:[{}]", socket.inode).into());
    }
    let status = fs::read_to_string(process.join("status")).unwrap_or_default();
    let user_id =
        status.lines().find_map(|line| line.strip_prefix("Uid:")?.split_whitespace().nth(1));
    socket.user_id != "0" && user_id == Some(&socket.user_id)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_socket_is_attributed_by_its_inode_or_else_by_its_user() {
        // Each case has the process's name, user and readable inode, and the socket's user and inode.
        for (case, name, process_user, process_inode, socket_user, socket_inode, expected) in [
            ("the proxy's socket", "nginx", 1000, Some(7), 1000, 7, true),
            ("a client of the same user", "nginx", 1000, Some(8), 1000, 7, false),
            ("a worker of another user", "nginx", 33, None, 33, 7, true),
            ("a client beside that worker", "nginx", 33, None, 1000, 7, false),
            ("root's client beside the master", "nginx", 0, None, 0, 7, false),
            ("a closed socket", "haproxy", 33, None, 0, 0, true),
            ("a closed socket, and no proxy", "curl", 1000, None, 0, 0, false),
        ] {
            let directory = tempfile::tempdir().unwrap();
            let get_path = |path| directory.path().join(path);
            fs::create_dir_all(get_path("42/fd")).unwrap();
            fs::create_dir(get_path("net")).unwrap();
            fs::write(get_path("42/comm"), format!("{name}\n")).unwrap();
            fs::write(get_path("42/status"), format!("Uid:\t0\t{process_user}\t0\t0\n")).unwrap();
            if let Some(inode) = process_inode {
                symlink(format!("socket:[{inode}]"), get_path("42/fd/3")).unwrap();
            }
            let table = format!(
                "0: 0100007F:1FA3 0100007F:C350 01 0:0 0:0 0 999 0 5 1\n\
                 1: 0100007F:C350 0100007F:1FA3 01 0:0 0:0 0 {socket_user} 0 {socket_inode} 1\n"
            );
            fs::write(get_path("net/tcp"), table).unwrap();
            assert_eq!(is_proxy_socket(directory.path(), [50_000, 8099]), expected, "{case}");
        }
    }
}
