use std::{
    any::Any,
    io,
    net::{Ipv4Addr, SocketAddr},
};

use tokio::net::TcpSocket;

/// A loopback port on which connecting fails, for code that builds its own client.
///
/// These faults strike before there is a request to match or record, so they belong to a port
/// rather than to a stub. The port is held until this is dropped.
#[derive(Debug)]
#[must_use = "the port is released when this is dropped"]
pub struct DeadPort {
    address: SocketAddr,
    _held: Box<dyn Any + Send + Sync>,
}

impl DeadPort {
    /// A port that refuses connections: it is bound, but does not listen.
    ///
    /// # Panics
    ///
    /// When loopback has no free port.
    #[track_caller]
    pub fn refusing() -> Self {
        let (socket, address) = bind().expect("cannot bind on loopback");
        Self { address, _held: Box::new(socket) }
    }

    /// A port on which connecting never completes: its backlog is full.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime, and on systems other than Linux, which treat a full backlog
    /// differently.
    #[track_caller]
    pub fn timing_out() -> Self {
        if !cfg!(target_os = "linux") {
            panic!("only Linux can make a connect timeout on loopback; use Fake::transport()");
        }
        let fill = || {
            let (socket, address) = bind()?;
            let held = (socket.listen(0)?, std::net::TcpStream::connect(address)?);
            io::Result::Ok(Self { address, _held: Box::new(held) })
        };
        fill().expect("cannot listen on loopback")
    }

    /// The base URL, such as `http://127.0.0.1:49152`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

fn bind() -> io::Result<(TcpSocket, SocketAddr)> {
    let socket = TcpSocket::new_v4()?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    let address = socket.local_addr()?;
    Ok((socket, address))
}
