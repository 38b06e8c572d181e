use axum::{
    Json,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use shiponce_domain::InvalidInput;
use utoipa::{ToResponse, ToSchema};

/// An error, as an RFC 9457 problem document.
///
/// | Status | Cause |
/// |---|---|
/// | 400 | The body is not JSON |
/// | 401 | The token is missing or wrong |
/// | 403 | The token's role is too low |
/// | 404, 405 | There is no such order, label or route, or the route has no such method |
/// | 408 | The body took more than 10 s |
/// | 409 | The request conflicts with the order's state, version or earlier details |
/// | 413 | The body is over 1 MiB |
/// | 422 | A field or parameter is bad, missing or unknown |
/// | 500 | The order's row in the database is damaged, or the carrier refused a quote |
/// | 503 | The database is not available |
#[derive(Debug, Serialize, Deserialize, ToSchema, ToResponse)]
#[response(content_type = "application/problem+json")]
pub(crate) struct Problem {
    #[schema(example = "about:blank")]
    r#type: String,
    title: String,
    status: u16,
    /// The cause.
    pub(crate) detail: String,
    /// The field or parameter at fault, such as `to.postal_code`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) field: Option<String>,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self {
            r#type: "about:blank".into(),
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            detail: detail.into(),
            field: None,
        }
    }

    #[cfg(feature = "service")]
    pub(crate) fn about(self, field: String) -> Self {
        Self { field: Some(field), ..self }
    }
}

impl From<InvalidInput> for Problem {
    fn from(error: InvalidInput) -> Self {
        let problem = Self::new(StatusCode::UNPROCESSABLE_ENTITY, error.to_string());
        Self { field: Some(error.field().into()), ..problem }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        (status, [(CONTENT_TYPE, "application/problem+json")], Json(self)).into_response()
    }
}
