use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};

use crate::Transport;

/// Add it last: it answers every request itself, so the middleware before it runs for real.
#[async_trait::async_trait]
impl Middleware for Transport {
    async fn handle(
        &self,
        request: Request,
        _: &mut http::Extensions,
        _: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        Ok(self.execute(request).await?)
    }
}
