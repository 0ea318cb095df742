//! Runs HTTP, with or without TLS, over one accepted socket.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use super::connection::Connection;
use super::routes::Routes;
use super::security::Channel;

const MAX_HEADER_BYTES: usize = 16 * 1024;
/// The first byte that a TLS client sends. No HTTP method starts with it.
const TLS_HANDSHAKE: u8 = 0x16;
/// One record. rustls would otherwise hold four for each client that does not read.
const TLS_BUFFER_BYTES: usize = 16 * 1024;

pub async fn serve(mut socket: TcpStream, connection: Arc<Connection>, routes: Arc<Routes>) {
    tokio::select! {
        biased;
        () = connection.overdue() => {
            // An orderly close would leave the kernel holding what the client has not read.
            let _ = socket.set_zero_linger();
        }
        outcome = speak(&mut socket, &connection, &routes) => {
            if let Err(error) = outcome {
                log::debug!("connection from {}: {error}", connection.address);
            }
        }
    }
}

/// A TLS port also answers plain HTTP, because the kubelet's probes cannot show a certificate.
async fn speak(
    socket: &mut TcpStream,
    connection: &Arc<Connection>,
    routes: &Routes,
) -> anyhow::Result<()> {
    let mut first = [0];
    socket.peek(&mut first).await?;
    if first == [TLS_HANDSHAKE]
        && let Some(config) = routes.security.policy().tls_config()
    {
        let limit = |session: &mut rustls::ServerConnection| {
            session.set_buffer_limit(Some(TLS_BUFFER_BYTES))
        };
        let stream = TlsAcceptor::from(config).accept_with(socket, limit).await?;
        let client_chain = stream.get_ref().1.peer_certificates().unwrap_or_default().to_vec();
        Ok(speak_http(stream, Channel::Tls { client_chain }, connection, routes).await?)
    } else {
        Ok(speak_http(socket, Channel::Plain, connection, routes).await?)
    }
}

pub async fn speak_http(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    channel: Channel,
    connection: &Arc<Connection>,
    routes: &Routes,
) -> hyper::Result<()> {
    let service = service_fn(|request: hyper::Request<_>| async {
        Ok::<_, Infallible>(routes.respond(request.into_parts().0, &channel, connection).await)
    });
    http1::Builder::new()
        // hyper's timeout also runs between requests, and would end a scraper's connection.
        .header_read_timeout(None)
        .max_buf_size(MAX_HEADER_BYTES)
        // Otherwise hyper may copy a page into its own buffer, where it is not accounted for.
        .writev(true)
        .serve_connection(TokioIo::new(Watched { stream, connection }), service)
        .await
}

/// Tells the connection when bytes arrive, which is how an idle client differs from a slow one.
struct Watched<'a, S> {
    stream: S,
    connection: &'a Connection,
}

impl<S: AsyncRead + Unpin> AsyncRead for Watched<'_, S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(context, buffer);
        if poll.is_ready() {
            self.connection.bytes_arrived();
        }
        poll
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Watched<'_, S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
