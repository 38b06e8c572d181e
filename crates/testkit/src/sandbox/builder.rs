use std::{num::NonZeroUsize, time::Duration};

use super::Fault;

/// Sets up a [`Sandbox`](super::Sandbox).
///
/// ```
/// # use shiponce_testkit::sandbox::*;
/// let builder: SandboxBuilder = Sandbox::builder().ignore_keys();
/// ```
#[derive(Debug, Clone)]
#[must_use = "call build()"]
pub struct SandboxBuilder {
    pub(super) seed: u64,
    pub(super) faults: Vec<(Fault, f64)>,
    pub(super) latency: Duration,
    pub(super) key_retention: Duration,
    pub(super) token: Option<String>,
    pub(super) first_number: u64,
    pub(super) label_padding: usize,
    pub(super) links_labels: bool,
    pub(super) refunds_after: Duration,
    pub(super) refuses_refunds: bool,
    pub(super) scan_every: Duration,
    pub(super) labels_per_form: NonZeroUsize,
    pub(super) manifests_after: Duration,
}

impl SandboxBuilder {
    pub(super) fn new() -> Self {
        Self {
            seed: 0,
            faults: Vec::new(),
            latency: Duration::ZERO,
            key_retention: Duration::from_hours(24),
            token: None,
            first_number: 1,
            label_padding: 0,
            links_labels: false,
            refunds_after: Duration::ZERO,
            refuses_refunds: false,
            scan_every: Duration::from_mins(1),
            labels_per_form: const { NonZeroUsize::new(500).unwrap() },
            manifests_after: Duration::ZERO,
        }
    }

    /// Seeds the faults: the same seed and the same requests give the same faults.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let repeatable = Sandbox::builder().seed(7).build();
    /// ```
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Makes `fault` strike this share of requests, from 0 to 1. At most one strikes a request.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let flaky = Sandbox::builder().fault(Fault::Refuse, 0.1).build();
    /// ```
    ///
    /// # Panics
    ///
    /// When the share is negative, or the shares add up to more than 1.
    #[track_caller]
    pub fn fault(mut self, fault: Fault, share: f64) -> Self {
        self.faults.push((fault, share));
        let total: f64 = self.faults.iter().map(|(_, share)| share).sum();
        assert!(
            share >= 0.0 && total < 1.000_001,
            "fault shares must be 0 or more, and 1 at most in all"
        );
        self
    }

    /// Takes this long over every request. A booking is in progress meanwhile, and completes even
    /// if the client hangs up.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// # use std::time::Duration;
    /// let slow = Sandbox::builder().latency(Duration::from_millis(200)).build();
    /// ```
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// Forgets an idempotency key after this long.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// # use std::time::Duration;
    /// let forgetful = Sandbox::builder().key_retention(Duration::from_secs(60)).build();
    /// ```
    pub fn key_retention(self, key_retention: Duration) -> Self {
        Self { key_retention, ..self }
    }

    /// Ignores idempotency keys, as most real carriers do: every request books.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let keyless = Sandbox::builder().ignore_keys().build();
    /// ```
    pub fn ignore_keys(self) -> Self {
        self.key_retention(Duration::ZERO)
    }

    /// Answers 401 to any other bearer token.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let guarded = Sandbox::builder().token("secret").build();
    /// ```
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Numbers its shipments from here, and not from 1, so that a carrier which is started again
    /// repeats no id. It agrees to void any lower number, as a shipment that it has forgotten.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let restarted = Sandbox::builder().first_number(1000).build();
    /// ```
    pub fn first_number(self, first_number: u64) -> Self {
        Self { first_number, ..self }
    }

    /// Makes each label about so many bytes larger, with an image that cannot be compressed. A
    /// label alone has 2 kB, and a real one often 100.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let lifelike = Sandbox::builder().pad_labels(100_000).build();
    /// ```
    pub fn pad_labels(self, bytes: usize) -> Self {
        Self { label_padding: bytes, ..self }
    }

    /// Gives a link to each label, which needs the token, in place of the label itself.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let linking = Sandbox::builder().link_labels().build();
    /// ```
    pub fn link_labels(self) -> Self {
        Self { links_labels: true, ..self }
    }

    /// Takes a void as a request for a refund, which is pending for this long. By default a void is
    /// refunded at once.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::builder().refunds_after(std::time::Duration::from_secs(60)).build();
    /// ```
    pub fn refunds_after(self, refunds_after: Duration) -> Self {
        Self { refunds_after, ..self }
    }

    /// Accepts each request for a refund, and refuses it once it is no longer
    /// [pending](Self::refunds_after).
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::builder().refuse_refunds().build();
    /// ```
    pub fn refuse_refunds(self) -> Self {
        Self { refuses_refunds: true, ..self }
    }

    /// Splits a manifest into forms of so many labels, and not of 500.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::builder().labels_per_form(std::num::NonZeroUsize::MIN).build();
    /// ```
    pub fn labels_per_form(self, labels_per_form: NonZeroUsize) -> Self {
        Self { labels_per_form, ..self }
    }

    /// Takes this long to make a manifest's forms. By default they come with its answer.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::builder().manifests_after(std::time::Duration::from_secs(5)).build();
    /// ```
    pub fn manifests_after(self, manifests_after: Duration) -> Self {
        Self { manifests_after, ..self }
    }

    /// Scans each parcel this often, and not once a minute. The third scan delivers it.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// # use std::time::Duration;
    /// let lifelike = Sandbox::builder().scan_every(Duration::from_hours(24)).build();
    /// ```
    pub fn scan_every(self, scan_every: Duration) -> Self {
        Self { scan_every, ..self }
    }
}
