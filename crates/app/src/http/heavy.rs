//! Keeps heavy requests off the threads that serve quotes, and bounds the memory that they take.
//!
//! Each kind of heavy request has a [`Queue`], which bounds the three things that take memory:
//!
//! 1. A large body waits for room before it is read.
//! 2. The handler waits for a turn, and then runs on the heavy workers.
//! 3. The answer waits for room before the turn ends, and keeps that room until it has been sent.
//!
//! A request that waits holds little more than its connection. The kinds share nothing but the
//! workers, so a slow download of labels never delays a listing.

use std::{
    fmt, io,
    sync::{Arc, LazyLock},
};

use axum::{
    BoxError,
    body::{Body, Bytes, HttpBody},
    extract::{FromRequest, Request, State},
    http::{HeaderValue, StatusCode, header::CONTENT_LENGTH, response::Parts},
    middleware::Next,
    response::Response,
};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use tokio::{
    runtime::{Builder, Runtime},
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tokio_util::task::AbortOnDropHandle;

use super::body::RawBody;
use crate::{printing, problem::Problem};

/// A body or an answer of up to this many bytes costs no more than its connection does.
const SMALL: usize = 32 << 10;
/// The room that a body of unknown length takes while it is read, which is the most that it may have.
const LARGEST_BODY: usize = 1 << 20;
/// How many threads run handlers, and how many more run [`compute`].
const THREADS: usize = 2;

/// They last as long as the process, because a database connection that was opened on one may be
/// used from anywhere.
static WORKERS: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(THREADS).max_blocking_threads(THREADS);
    builder.thread_name("heavy").enable_all().build()
});

/// A kind of request that can be heavy.
#[derive(Clone, Copy)]
pub(super) enum Work {
    /// A request for rates. It is heavy only when its body is large.
    Rates,
    /// A submission or an operator's action. It is heavy only when its body is large.
    Change,
    /// Showing one order.
    Order,
    /// A page of orders, or an export.
    Listing,
    /// Summing up purchases.
    Totals,
    Import,
    Label,
    Batch,
}

/// Where the requests of one kind wait. Their handlers may take it as an `Extension`.
#[derive(Clone)]
pub(super) struct Queue {
    work: Work,
    bodies: Room,
    turns: Arc<Semaphore>,
    answers: Room,
}

impl Queue {
    pub(super) fn new(work: Work) -> Self {
        const MIB: usize = 1 << 20;
        let (bodies, turns, answers) = match work {
            // These spend their turns waiting for a carrier or a commit, so the room for their
            // bodies is all that bounds them.
            Work::Rates | Work::Change => (8 * MIB, Semaphore::MAX_PERMITS, 4 * MIB),
            Work::Order => (MIB, 4, 8 * MIB),
            Work::Listing => (MIB, 3, 24 * MIB),
            // Each holds one of the few connections that read, for as long as it sums.
            Work::Totals => (MIB, 1, 8 * MIB),
            Work::Import => (4 * MIB, 1, 8 * MIB),
            Work::Label => (MIB, 2, 16 * MIB),
            // A batch takes its room piece by piece, so two at once could wait for each other.
            Work::Batch => (2 * MIB, 1, printing::LARGEST),
        };
        let (bodies, answers) = (Room::new(bodies), Room::new(answers));
        Self { work, bodies, turns: Semaphore::new(turns).into(), answers }
    }

    /// Waits until there is room for a piece of an answer. Call it within a turn.
    pub(super) async fn hold(&self, mut bytes: Vec<u8>) -> Piece {
        bytes.shrink_to_fit();
        Piece { _room: self.answers.take(bytes.len()).await, bytes }
    }

    /// A body that is made only as fast as the client takes it, each piece in a turn of its own.
    /// The first piece is made in the caller's turn. A failure after that breaks the connection, so
    /// that a part is never taken for the whole.
    pub(super) async fn stream(self, source: impl Source) -> Result<Body, Problem> {
        let (first, rest) = source.next().await?;
        if rest.is_none() {
            return Ok(first.into());
        }
        let first = stream::iter([Ok(self.hold(first).await)]);
        let rest = stream::try_unfold((self, rest), async |(queue, source)| {
            let Some(source) = source else { return Ok(None) };
            let (piece, rest) = queue.clone().next_of(source).await?;
            Ok(Some((piece, (queue, rest))))
        });
        Ok(body_of(first.chain(rest)))
    }

    async fn next_of<S: Source>(self, source: S) -> Result<(Piece, Option<S>), Problem> {
        let queue = self.clone();
        self.in_turn(async move {
            let (bytes, rest) = source.next().await?;
            Ok((queue.hold(bytes).await, rest))
        })
        .await
    }

    /// Runs `work` on the heavy workers. It is given up if the client goes away.
    async fn in_turn<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Problem>> + Send + 'static,
    ) -> Result<T, Problem> {
        let turn = self.turns.clone().acquire_owned().await;
        let task = workers()?.spawn(async move {
            let _turn = turn;
            work.await
        });
        AbortOnDropHandle::new(task).await.map_err(bug)?
    }

    /// Reads a body, and returns the room that it takes unless it is small. That comes before the
    /// turn, so that a slow client never holds one.
    async fn receive(&self, body: Body) -> Result<(Body, Option<OwnedSemaphorePermit>), Problem> {
        let room = match length(&body).unwrap_or(LARGEST_BODY) {
            ..=SMALL => None,
            stated => self.bodies.take(stated.min(LARGEST_BODY)).await,
        };
        let RawBody(bytes) = RawBody::from_request(Request::new(body), &()).await?;
        let room = room.and_then(|mut room| room.split(bytes.len().min(room.num_permits())));
        let room = room.filter(|_| bytes.len() > SMALL);
        Ok((bytes.into(), room))
    }

    /// Makes a large answer that is whole in memory wait for its room.
    async fn send(&self, response: Response) -> Result<Response, Problem> {
        if length(response.body()).is_none_or(|length| length <= SMALL) {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(bug)?;
        Ok(answer_of(head, vec![self.hold(bytes.into()).await]))
    }
}

/// The middleware that sends a route's requests through its queue. It belongs inside the check of
/// the token, so that a stranger can take no room.
pub(super) async fn queued(
    State(queue): State<Queue>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (mut head, body) = request.into_parts();
    let (body, room) = queue.receive(body).await?;
    if room.is_none() && matches!(queue.work, Work::Rates | Work::Change) {
        return Ok(next.run(Request::from_parts(head, body)).await);
    }
    head.extensions.insert(queue.clone());
    let sender = queue.clone();
    let answer = async move {
        let _room = room;
        sender.send(next.run(Request::from_parts(head, body)).await).await
    };
    queue.in_turn(answer).await
}

/// Runs work that can keep a core busy for seconds, without holding up the other heavy requests.
pub(super) async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Problem> {
    AbortOnDropHandle::new(workers()?.spawn_blocking(work)).await.map_err(bug)
}

/// What makes a long answer, a piece at a time.
pub(super) trait Source: Sized + Send + 'static {
    /// The next piece, and what makes the rest, if there is more.
    fn next(self) -> impl Future<Output = Result<(Vec<u8>, Option<Self>), Problem>> + Send;
}

/// A part of an answer, and the room that it takes.
pub(super) struct Piece {
    bytes: Vec<u8>,
    _room: Option<OwnedSemaphorePermit>,
}

impl Piece {
    /// A small copy. If the connection shared the piece's bytes, they would outlast their room.
    fn slice_from(&self, start: usize) -> Bytes {
        Bytes::copy_from_slice(&self.bytes[start..self.bytes.len().min(start + SMALL)])
    }
}

/// An answer whose body is these pieces. Each gives up its room as soon as it has been sent.
pub(super) fn answer_of(mut head: Parts, pieces: Vec<Piece>) -> Response {
    let length: usize = pieces.iter().map(|piece| piece.bytes.len()).sum();
    head.headers.insert(CONTENT_LENGTH, HeaderValue::from(length));
    Response::from_parts(head, body_of(stream::iter(pieces).map(Ok)))
}

fn body_of(pieces: impl Stream<Item = Result<Piece, Problem>> + Send + 'static) -> Body {
    let slices = |piece: Piece| {
        stream::iter(
            (0..piece.bytes.len())
                .step_by(SMALL)
                .map(move |start| Ok::<_, BoxError>(piece.slice_from(start))),
        )
    };
    let pieces = pieces.map_err(|problem| BoxError::from(problem.detail));
    Body::from_stream(pieces.map_ok(slices).try_flatten())
}

/// A number of bytes that requests share, first come first served.
#[derive(Clone)]
struct Room {
    size: usize,
    free: Arc<Semaphore>,
}

impl Room {
    fn new(size: usize) -> Self {
        Self { size, free: Semaphore::new(size).into() }
    }

    /// Something that is larger than the whole room waits until it can have all of it.
    async fn take(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let bytes = u32::try_from(bytes.min(self.size)).unwrap_or(u32::MAX);
        self.free.clone().acquire_many_owned(bytes).await.ok()
    }
}

fn length(body: &Body) -> Option<usize> {
    body.size_hint().exact().and_then(|length| length.try_into().ok())
}

fn workers() -> Result<&'static Runtime, Problem> {
    WORKERS.as_ref().map_err(|error| {
        let why = format!("the threads for this request could not start: {error}");
        Problem::new(StatusCode::SERVICE_UNAVAILABLE, why)
    })
}

/// The answer to a failure that no input should cause.
pub(super) fn bug(error: impl fmt::Display) -> Problem {
    tracing::error!(%error, "a request failed, which is a bug in shiponce");
    Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "this failed, which is a bug in shiponce")
}
