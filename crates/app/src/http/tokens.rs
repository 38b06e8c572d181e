//! Who may call the API: the tokens, their names and their roles.

use std::sync::Arc;

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq;
use utoipa::ToSchema;

/// What a token may do. Each role includes those before it, and each route names the least that it
/// needs. Only `SHIPONCE_API_TOKEN` has the role `admin`.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Role {
    /// Ask for rates
    Quote,
    /// Also read shipments, labels, the status and the metrics
    Read,
    /// Also submit, change and buy drafts, mark labels as printed, cancel and void
    Ship,
    /// Also retry, resolve, replace and dismiss
    Operate,
    /// Also prune. Only `SHIPONCE_API_TOKEN` has it
    #[value(skip)]
    Admin,
}

/// The token that came with a request.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Caller {
    /// Its name in `[tokens]`, or `SHIPONCE_API_TOKEN`.
    #[schema(value_type = String)]
    pub(crate) name: Arc<str>,
    pub(crate) role: Role,
}

/// A token's SHA-256. Comparing these takes the same time whatever a token's length.
pub(crate) type Digest = [u8; 32];

pub(crate) fn digest(token: &str) -> Digest {
    Sha256::digest(token).into()
}

/// Every token that is valid now. Clones share them.
#[derive(Clone)]
pub(crate) struct Tokens {
    admin: (Digest, Caller),
    named: Arc<RwLock<Vec<(Digest, Caller)>>>,
}

impl Tokens {
    pub(crate) const ADMIN_NAME: &str = "SHIPONCE_API_TOKEN";

    pub(crate) fn new(api_token: &str) -> Self {
        let admin = Caller { name: Self::ADMIN_NAME.into(), role: Role::Admin };
        Self { admin: (digest(api_token), admin), named: Arc::default() }
    }

    pub(crate) fn is_admin(&self, digest: &Digest) -> bool {
        self.admin.0 == *digest
    }

    /// Replaces all the tokens but `SHIPONCE_API_TOKEN`.
    pub(crate) fn set_named(&self, named: Vec<(Digest, Caller)>) {
        *self.named.write() = named;
    }

    pub(super) fn identify(&self, token: &str) -> Option<Caller> {
        let (given, named) = (digest(token), self.named.read());
        let mut all = std::iter::once(&self.admin).chain(&*named);
        all.find(|(digest, _)| digest.ct_eq(&given).into()).map(|(_, caller)| caller.clone())
    }
}
