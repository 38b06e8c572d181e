use std::{
    sync::Arc,
    task::{Context, Poll},
};

use futures_util::{FutureExt, future::BoxFuture};
use http_body_util::BodyExt;
use reqwest::{Method, Request, RequestBuilder, Response, ResponseBuilderExt};

use crate::{
    Reply, SentRequest,
    body::{Pace, wait},
    mint::Mint,
    reply::Fault,
    script::Script,
};

/// The socketless back end: a `tower::Service<reqwest::Request>`, as `reqwest::Client` is.
///
/// Get one from [`Fake::transport`](crate::Fake::transport). Clones share the script.
#[derive(Debug, Clone)]
pub struct Transport {
    pub(crate) script: Arc<Script>,
    pub(crate) mint: Arc<Mint>,
}

impl Transport {
    /// Stands in for [`reqwest::RequestBuilder::send`].
    ///
    /// # Errors
    ///
    /// When the request cannot be built, or the script gives it a fault.
    pub async fn send(&self, request: RequestBuilder) -> reqwest::Result<Response> {
        self.execute(request.build()?).await
    }

    /// Stands in for [`reqwest::Client::execute`].
    ///
    /// # Errors
    ///
    /// When the script gives the request a fault.
    pub async fn execute(&self, mut request: Request) -> reqwest::Result<Response> {
        let body = match request.body_mut().take() {
            Some(body) => body.collect().await?.to_bytes(),
            None => bytes::Bytes::new(),
        };
        let (url, timeout) = (request.url().clone(), request.timeout().copied());
        let Reply { connect_delay, delay, outcome } = self.script.reply_to(SentRequest {
            method: request.method().clone(),
            url: url.clone(),
            headers: std::mem::take(request.headers_mut()),
            body,
            timeout,
            at: self.script.age(),
            over_socket: false,
        });

        // The caller's deadline starts now. It costs an inner client, so it is made only when
        // something will wait.
        let pace = outcome.as_ref().map_or(Pace::AtOnce, |answer| answer.pace);
        let waits = !(connect_delay.is_zero() && delay.is_zero())
            || matches!(pace, Pace::Pause(_) | Pace::Drip(_));
        let mut deadline = match waits {
            true => self.mint.deadline(timeout, &url),
            false => std::future::pending().boxed(),
        };
        if !connect_delay.is_zero() {
            wait(connect_delay, self.mint.connect_deadline(timeout, &url)).await?;
        }
        if !delay.is_zero() {
            wait(delay, &mut deadline).await?;
        }

        let answer = match outcome {
            Ok(answer) => answer,
            Err(fault) => return Err(self.mint.fault(fault, &url).await),
        };
        if pace == Pace::Stall {
            deadline = self.mint.fault(Fault::ResponseTimeout, &url);
        }
        let has_no_body =
            request.method() == Method::HEAD || matches!(answer.status.as_u16(), 204 | 304);
        let (mut head, body) =
            answer.into_response(|| deadline.map(Into::into).boxed()).into_parts();
        let with_url = http::Response::builder().url(url).body(()).expect("an empty response");
        head.extensions = with_url.into_parts().0.extensions;
        let body = if has_no_body { reqwest::Body::default() } else { body };
        Ok(http::Response::from_parts(head, body).into())
    }
}

impl tower::Service<Request> for Transport {
    type Response = Response;
    type Error = reqwest::Error;
    type Future = BoxFuture<'static, reqwest::Result<Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<reqwest::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let transport = self.clone();
        Box::pin(async move { transport.execute(request).await })
    }
}
