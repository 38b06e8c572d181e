//! The operator's page. It is static, and gets its data from the API with the operator's token.

use std::sync::LazyLock;

use axum::{
    Router,
    http::header::{
        CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY,
        X_CONTENT_TYPE_OPTIONS,
    },
    response::Redirect,
    routing::{MethodRouter, get},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};

use crate::printing::papers;

/// Nothing inline, nothing from elsewhere, no framing, and no way to turn a string into markup.
/// A label or a slip is fetched with the token, and so is shown from a blob. That inherits this policy,
/// which therefore admits the style of the slips.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let slips = BASE64_STANDARD.encode(Sha256::digest(papers::STYLE));
    format!(
        "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{slips}'; connect-src 'self'; \
        img-src data: blob:; frame-src blob:; base-uri 'none'; form-action 'none'; \
        frame-ancestors 'none'; require-trusted-types-for 'script'"
    )
});

/// Each file's route and text.
macro_rules! files {
    ($extension:literal: $($name:literal)*) => {
        [$((
            concat!("/console/", $name, $extension),
            include_str!(concat!("../../console/", $name, $extension)),
        )),*]
    };
}

pub(crate) fn router() -> Router {
    let styles = files!(".css": "base" "desk" "dialog" "page" "spending" "tracking");
    let scripts = files!(".js":
        "actions" "api" "bar" "batch" "bench" "buying" "confirm" "conflict" "day" "desk" "dialog"
        "dom" "entry" "explain" "feed" "fields" "files" "find" "form" "health" "keys" "labels"
        "list" "main" "numbers" "order" "orders" "parcels" "place" "plots" "print" "returns" "scale"
        "selection" "session" "spending" "stores" "tracking" "words"
    );
    let page = file("text/html; charset=utf-8", include_str!("../../console/index.html"));
    let mut router = Router::new()
        .route("/", get(async || Redirect::temporary("console")))
        .route("/console", page)
        .route("/console/", get(async || Redirect::permanent("../console")));
    for (path, text) in styles {
        router = router.route(path, file("text/css; charset=utf-8", text));
    }
    for (path, text) in scripts {
        router = router.route(path, file("text/javascript; charset=utf-8", text));
    }
    router
}

fn file(content_type: &'static str, text: &'static str) -> MethodRouter {
    let headers = [
        (CONTENT_TYPE, content_type),
        (CONTENT_SECURITY_POLICY, POLICY.as_str()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        (CACHE_CONTROL, "no-cache"),
    ];
    get(async move || (headers, text))
}
