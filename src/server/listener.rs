//! The listening socket.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use anyhow::Context;
use rustix::io::Errno;
use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};

use super::table::Table;

const BACKLOG: i32 = 1024;
/// Socket buffers are charged to the container, and would grow to megabytes for each client.
const KERNEL_BUFFER_BYTES: u32 = 32 * 1024;
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

pub fn bind(address: &str) -> anyhow::Result<std::net::TcpListener> {
    let mut failure = io::Error::from(io::ErrorKind::AddrNotAvailable);
    for candidate in candidates(address)? {
        match listen(candidate) {
            Ok(socket) => return Ok(socket.into()),
            // Half of a taken port would leave clients talking to two programs.
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(error.into()),
            Err(error) => failure = error,
        }
    }
    Err(failure.into())
}

/// The addresses to try, best first.
fn candidates(address: &str) -> anyhow::Result<Vec<SocketAddr>> {
    const EXPECTED: &str = "expected host:port or :port";
    if let Some(port) = address.strip_prefix(':') {
        let port = port.parse().context(EXPECTED)?;
        // The first takes both families; the second is for kernels without IPv6.
        return Ok(vec![
            (Ipv6Addr::UNSPECIFIED, port).into(),
            (Ipv4Addr::UNSPECIFIED, port).into(),
        ]);
    }
    let mut resolved: Vec<_> = address.to_socket_addrs().context(EXPECTED)?.collect();
    // As in exporters written in Go, `localhost` means 127.0.0.1.
    resolved.sort_by_key(SocketAddr::is_ipv6);
    Ok(resolved)
}

/// Accepted sockets inherit the options set here.
fn listen(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.set_tcp_nodelay(true)?;
    socket.set_recv_buffer_size(KERNEL_BUFFER_BYTES as usize)?;
    #[cfg(target_os = "linux")]
    if let Err(error) = socket.set_tcp_notsent_lowat(KERNEL_BUFFER_BYTES) {
        log::debug!("cannot limit unsent bytes: {error}");
    }
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket)
}

/// Waits for the next client, through any failure.
pub async fn accept(listener: &TcpListener, table: &Table) -> (TcpStream, SocketAddr) {
    let mut reported = false;
    loop {
        let error = match listener.accept().await {
            Ok(accepted) => return accepted,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
            Err(error) => error,
        };
        if !std::mem::replace(&mut reported, true) {
            log::warn!("cannot accept connections, will keep trying: {error}");
        }
        if matches!(Errno::from_io_error(&error), Some(Errno::MFILE | Errno::NFILE)) {
            table.evict_idle_strangers();
        }
        tokio::time::sleep(ACCEPT_RETRY).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(address: &str) -> Vec<String> {
        candidates(address).unwrap().iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_bare_port_means_every_address() {
        assert_eq!(texts(":10291"), ["[::]:10291", "0.0.0.0:10291"]);
        assert_eq!(texts("[::1]:80"), ["[::1]:80"]);
    }

    #[test]
    fn a_malformed_address_says_what_is_expected() {
        for address in ["", "10291", ":", ":65536", "127.0.0.1", "::1"] {
            let error = candidates(address).unwrap_err().to_string();
            assert_eq!(error, "expected host:port or :port", "{address:?}");
        }
    }
}
