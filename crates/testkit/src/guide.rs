//! The guide, in pages. Their examples run as tests.

#[doc = include_str!("../guide/exploring.md")]
pub mod exploring {}

#[doc = include_str!("../guide/faking.md")]
pub mod faking {}

#[doc = include_str!("../guide/classifying.md")]
pub mod classifying {}

#[doc = include_str!("../guide/from_wiremock.md")]
pub mod from_wiremock {}
