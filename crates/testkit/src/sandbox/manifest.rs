//! The sandbox carrier's manifests.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{SandboxBuilder, label::Label};

/// A manifest in the sandbox carrier's ledger.
///
/// ```
/// # use shiponce_testkit::sandbox::*;
/// let ledger: Vec<Manifest> = Sandbox::new().manifests();
/// ```
#[derive(Debug, Clone)]
pub struct Manifest {
    pub(super) reference: String,
    pub(super) number: u64,
    pub(super) ship_date: String,
    pub(super) shipment_ids: Vec<String>,
    pub(super) started: Instant,
}

impl Manifest {
    /// The reference in the request.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let is_made = Sandbox::new().manifests().iter().any(|it| it.reference() == "monday");
    /// ```
    pub fn reference(&self) -> &str {
        &self.reference
    }

    /// The shipments on its forms.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let labels: usize = Sandbox::new().manifests().iter().map(|it| it.shipment_ids().len()).sum();
    /// ```
    pub fn shipment_ids(&self) -> &[String] {
        &self.shipment_ids
    }

    pub(super) fn answer(&self, settings: &SandboxBuilder) -> Value {
        if self.started.elapsed() < settings.manifests_after {
            return json!({ "status": "pending" });
        }
        let form = |(ids, number): (&[String], u64)| {
            let id = format!("98{:014}{:02}", self.number % 10_u64.pow(14), number % 100);
            let lines = [format!("Ship date {}", self.ship_date), format!("Labels: {}", ids.len())];
            let heading = format!("MANIFEST, form {number}");
            let pdf = Label { tracking_number: &id, heading, lines: &lines, padding: 0 }.pdf();
            json!({ "id": id, "shipment_ids": ids, "file": STANDARD.encode(pdf) })
        };
        let forms: Vec<_> =
            self.shipment_ids.chunks(settings.labels_per_form.get()).zip(1..).map(form).collect();
        json!({ "status": "done", "forms": forms })
    }
}
