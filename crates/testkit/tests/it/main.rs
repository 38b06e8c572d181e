//! The testkit, as a team that tests its reqwest code would use it.

mod fidelity;
mod recording;
mod sandbox;
mod scripts;
mod stray;
mod virtual_time;

use std::{panic::AssertUnwindSafe, time::Duration};

use reqwest::{Client, ClientBuilder, RequestBuilder};

fn builder() -> ClientBuilder {
    Client::builder().no_proxy().tls_certs_only([])
}

fn request(method: &str, path: &str) -> RequestBuilder {
    let url = format!("https://api.example.test{path}");
    builder().build().unwrap().request(method.parse().unwrap(), url)
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Requires `failing` to panic with a message that holds every one of `parts`.
#[track_caller]
fn assert_panics_with<T>(parts: &[&str], failing: impl FnOnce() -> T) {
    let panic = std::panic::catch_unwind(AssertUnwindSafe(failing)).err().expect("no panic");
    let message = panic.downcast::<String>().unwrap();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in:\n{message}");
    }
}
