//! Bodies that arrive late or never, shared by both back ends.

use std::{
    error::Error,
    io,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use bytes::Bytes;
use futures_util::{StreamExt, future::BoxFuture, stream};
use http_body::{Body, Frame, SizeHint};
use parking_lot::Mutex;
use reqwest::header::CONTENT_LENGTH;

use crate::reply::Answer;

pub(crate) type BoxError = Box<dyn Error + Send + Sync>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Pace {
    #[default]
    AtOnce,
    Cut,
    Stall,
    Pause(Duration),
    Drip(Duration),
}

impl Answer {
    /// The answer as HTTP. When `deadline` resolves during a wait, its error ends the body.
    pub(crate) fn into_response(
        self,
        deadline: impl FnOnce() -> BoxFuture<'static, BoxError>,
    ) -> http::Response<reqwest::Body> {
        let Self { status, mut headers, body, pace } = self;
        // Even an empty body must promise a byte, or nothing would be missing from it.
        let length = body.len().max(usize::from(matches!(pace, Pace::Cut | Pace::Stall)));
        headers.entry(CONTENT_LENGTH).or_insert(length.into());

        let mut response = http::Response::new(match pace {
            Pace::AtOnce => body.into(),
            _ => reqwest::Body::wrap(Paced::new(steps(body, pace), length, deadline())),
        });
        *response.status_mut() = status;
        *response.headers_mut() = headers;
        response
    }
}

enum Step {
    Send(Bytes),
    Wait(Duration),
    WaitForEver,
    Cut,
}

fn steps(body: Bytes, pace: Pace) -> Vec<Step> {
    let (head, tail) = (body.slice(..body.len() / 2), body.slice(body.len() / 2..));
    match pace {
        Pace::AtOnce => vec![Step::Send(body)],
        Pace::Cut => vec![Step::Send(head), Step::Cut],
        Pace::Stall => vec![Step::Send(head), Step::WaitForEver],
        Pace::Pause(silence) => vec![Step::Send(head), Step::Wait(silence), Step::Send(tail)],
        Pace::Drip(per_byte) => (0..body.len())
            .flat_map(|index| [Step::Wait(per_byte), Step::Send(body.slice(index..=index))])
            .collect(),
    }
}

struct Paced {
    // The mutex only makes the stream `Sync`, which reqwest requires of a body.
    chunks: Mutex<stream::BoxStream<'static, Result<Bytes, BoxError>>>,
    remaining: usize,
}

impl Paced {
    fn new(steps: Vec<Step>, length: usize, deadline: BoxFuture<'static, BoxError>) -> Self {
        let state = (steps.into_iter(), deadline);
        let chunks = stream::try_unfold(state, |(mut steps, mut deadline)| async move {
            while let Some(step) = steps.next() {
                match step {
                    Step::Send(chunk) => return Ok(Some((chunk, (steps, deadline)))),
                    Step::Wait(time) => wait(time, &mut deadline).await?,
                    Step::WaitForEver => return Err(deadline.await),
                    Step::Cut => {
                        // Yielding lets a server flush the first half before it sees the error.
                        tokio::task::yield_now().await;
                        return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
                    }
                }
            }
            Ok(None)
        });
        Self { chunks: Mutex::new(chunks.boxed()), remaining: length }
    }
}

/// Waits that long, unless the deadline comes first or at the same moment.
pub(crate) async fn wait<E>(time: Duration, deadline: impl Future<Output = E>) -> Result<(), E> {
    tokio::select! {
        biased;
        error = deadline => Err(error),
        () = tokio::time::sleep(time) => Ok(()),
    }
}

impl Body for Paced {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        self.chunks.get_mut().poll_next_unpin(cx).map_ok(|chunk| {
            self.remaining -= chunk.len();
            Frame::data(chunk)
        })
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.remaining as u64)
    }
}
