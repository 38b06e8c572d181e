use axum::{
    Router,
    body::Bytes,
    http::{StatusCode, header::CONTENT_TYPE},
    routing::get,
};
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;

use super::{
    Site,
    auth::bearer,
    console,
    heavy::{Queue, Work},
    openapi::Api,
    rates, shipments, shopify, status,
};
use crate::{checkout::route::described_fee_router, pacing::cap::Audience, problem::Problem};

impl Site {
    pub(crate) fn router(self) -> Router {
        let (tokens, keeps_a_share) =
            (self.tokens.clone(), self.accounts.keeps_quotes_for_tokens());
        let fee = described_fee_router(self.checkout.clone(), move |headers| {
            let has_token = || bearer(headers).and_then(|token| tokens.identify(token)).is_some();
            if keeps_a_share && !has_token() { Audience::Public } else { Audience::Preferred }
        });
        let quotes = Queue::new(Work::Rates);
        let private = shipments::router()
            .merge(super::actions::router())
            .merge(super::corrections::router())
            .merge(super::drafts::router())
            .through(&Queue::new(Work::Change))
            .merge(shipments::showing_router().through(&Queue::new(Work::Order)))
            .merge(super::tracking::router().through(&Queue::new(Work::Order)))
            .merge(super::listing::router().through(&Queue::new(Work::Listing)))
            .merge(super::purchases::router().through(&Queue::new(Work::Listing)))
            .merge(super::spending::router().through(&Queue::new(Work::Totals)))
            .merge(super::papers::router().through(&Queue::new(Work::Listing)))
            .merge(super::import::router().through(&Queue::new(Work::Import)))
            .merge(
                super::manifests::router()
                    .merge(super::end_of_day::router())
                    .through(&Queue::new(Work::Listing)),
            )
            .merge(super::manifest_file::router().through(&Queue::new(Work::Batch)))
            .merge(super::overview::router())
            .merge(super::stores::router())
            .merge(super::labels::router().through(&Queue::new(Work::Label)))
            .merge(super::batch::router().through(&Queue::new(Work::Batch)))
            .with_app(&self)
            .merge(status::router())
            .merge(rates::router().through(&quotes))
            .guarded_by(&self.tokens);
        let (router, description) = OpenApiRouter::with_openapi(Api::openapi())
            .merge(status::probes())
            .merge(fee)
            .merge(shopify::router(&self, quotes))
            .merge(private)
            .with_state(self)
            .split_for_parts();
        // As text it takes a small part of the megabytes that its tree does.
        let answer = (description.to_json())
            .map(|text| ([(CONTENT_TYPE, "application/json")], Bytes::from(text)))
            .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
        router
            .route("/openapi.json", get(async move || answer.clone()))
            .merge(console::router())
            .fallback(async || {
                Problem::new(
                    StatusCode::NOT_FOUND,
                    "there is no such route; /openapi.json lists them",
                )
            })
            .method_not_allowed_fallback(async || {
                Problem::new(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "this route takes only the methods in the Allow header",
                )
            })
    }
}
