use std::{
    future, io,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use http_body_util::{BodyExt, Limited};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpSocket, TcpStream},
    sync::mpsc,
    task::{JoinHandle, JoinSet},
};

use crate::{Fake, Reply, SentRequest, body::BoxError, reply::Fault, script::Replies};

const LARGEST_REQUEST: usize = 64 << 20;

type Handler = Arc<dyn Fn(SentRequest) -> Reply + Send + Sync>;

/// The socket back end: an HTTP/1.1 server on the current runtime. Dropping it closes its port and
/// its connections.
#[derive(Debug)]
#[must_use = "the server stops when it is dropped"]
pub struct Server {
    address: SocketAddr,
    accepting: JoinHandle<()>,
}

impl Fake {
    /// Serves the script on a free loopback port, for code that builds its own client.
    ///
    /// Here a response timeout and a stalled body are real silence, which only the client's own
    /// timeout ends, and the host in a URL pattern is ignored.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime, or when a stub has a fault that a listening socket cannot make.
    /// Such a fault in a later stub, or from a closure, fails the test as a stray request does.
    #[track_caller]
    pub fn serve(&self) -> Server {
        let stubs = self.script.stubs.lock().clone();
        for stub in stubs {
            let why = match &stub.replies {
                Replies::Always(reply) => reply.beyond_a_socket(),
                Replies::Sequence(replies) => replies.iter().find_map(Reply::beyond_a_socket),
                Replies::Computed(_) => None,
            };
            if let Some(why) = why {
                panic!("{stub}: {why}");
            }
        }
        let script = self.script.clone();
        let handler = move |request| script.reply_to(SentRequest { at: script.age(), ..request });
        Server::start((Ipv4Addr::LOCALHOST, 0).into(), Arc::new(handler))
            .expect("cannot listen on loopback")
    }
}

impl Server {
    pub(crate) fn start(address: SocketAddr, handler: Handler) -> io::Result<Self> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let listener = socket.listen(4096)?;
        let address = listener.local_addr()?;
        Ok(Self { address, accepting: tokio::spawn(accept(listener, address, handler)) })
    }

    /// The base URL, such as `http://127.0.0.1:49152`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

async fn accept(listener: TcpListener, address: SocketAddr, handler: Handler) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(serve(stream, address, handler.clone()))),
            // Out of file descriptors, most likely: give connections time to end.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

/// Lets hyper speak HTTP until a fault needs the bare socket.
async fn serve(mut stream: TcpStream, address: SocketAddr, handler: Handler) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (faults, mut fault) = mpsc::unbounded_channel();
    let service = service_fn(move |request| {
        let (handler, faults) = (handler.clone(), faults.clone());
        async move {
            let Reply { delay, outcome, .. } =
                handler(read(request, address).await.map_err(io::Error::other)?);
            if !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            match outcome {
                Ok(answer) => {
                    return io::Result::Ok(answer.into_response(|| Box::pin(future::pending())));
                }
                Err(Fault::ResponseTimeout) => {}
                Err(fault) => faults.send(fault).map_err(io::Error::other)?,
            }
            future::pending().await
        }
    });
    let fault = tokio::select! {
        _ = http1::Builder::new().serve_connection(TokioIo::new(&mut stream), service) => None,
        fault = fault.recv() => fault,
    };
    match fault {
        Some(Fault::Reset) => stream.set_zero_linger(),
        Some(Fault::NotHttp) => stream.write_all(b"220 this is a mail server\r\n\r\n").await,
        _ => Ok(()),
    }
}

async fn read(
    request: http::Request<Incoming>,
    address: SocketAddr,
) -> Result<SentRequest, BoxError> {
    let (head, body) = request.into_parts();
    let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
    Ok(SentRequest {
        method: head.method,
        url: format!("http://{address}{target}").parse()?,
        headers: head.headers,
        body: Limited::new(body, LARGEST_REQUEST).collect().await?.to_bytes(),
        timeout: None,
        at: Duration::ZERO,
        over_socket: true,
    })
}
