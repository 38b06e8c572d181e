//! The listing's filters as flags.

use clap::Args;

use crate::order::{State, attention::Reason};

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub(super) struct Filters {
    /// draft, queued, sending, shipped, rejected, failed, unknown or cancelled
    #[arg(long, value_parser = State::parse)]
    pub(super) state: Option<State>,
    /// The start of an order id, shipment id, tracking number, phone, e-mail address or postal code, or of any word of a name
    #[arg(long, short = 'q', value_name = "TEXT", value_parser = filled)]
    search: Option<String>,
    /// Only orders that wait for an operator
    #[arg(long)]
    pub(super) needs_person: bool,
    /// Only orders with this reason for attention, such as no_label
    #[arg(long, value_name = "REASON", value_parser = Reason::parse)]
    attention: Option<Reason>,
    /// Only orders that the carrier may have booked without saying so
    #[arg(long)]
    in_doubt: bool,
    /// Only orders with a duplicate shipment
    #[arg(long)]
    booked_twice: bool,
    /// Only orders that go through this account
    #[arg(long, value_name = "ACCOUNT", value_parser = filled)]
    via: Option<String>,
    /// Only orders with this tracking status, or stalled; several between commas
    #[arg(long, value_name = "STATUS", value_parser = filled)]
    tracking: Option<String>,
    /// A time with its offset, such as 2026-12-25T09:00:00Z
    #[arg(long, value_name = "TIME", value_parser = filled)]
    updated_since: Option<String>,
    /// Only orders whose labels have been printed, or with false, wait to be
    #[arg(long, value_name = "BOOL")]
    printed: Option<bool>,
    /// Only orders that leave from this origin
    #[arg(long, value_name = "NAME", value_parser = filled)]
    origin: Option<String>,
    /// Only the children and returns of this order
    #[arg(long, value_name = "ORDER_ID", value_parser = filled)]
    children_of: Option<String>,
    /// Only orders that got their shipment at this time or later
    #[arg(long, value_name = "TIME", value_parser = filled)]
    shipped_since: Option<String>,
    /// Only orders that got their shipment before this time
    #[arg(long, value_name = "TIME", value_parser = filled)]
    shipped_until: Option<String>,
}

impl Filters {
    /// The parameters of those that are set.
    pub(super) fn query(&self) -> Vec<(&'static str, &str)> {
        let flag = |is_set: bool| is_set.then_some("true");
        let all = [
            ("state", self.state.map(Into::into)),
            ("q", self.search.as_deref()),
            ("needs_person", flag(self.needs_person)),
            ("attention", self.attention.map(Into::into)),
            ("in_doubt", flag(self.in_doubt)),
            ("booked_twice", flag(self.booked_twice)),
            ("account", self.via.as_deref()),
            ("tracking", self.tracking.as_deref()),
            ("updated_since", self.updated_since.as_deref()),
            ("printed", self.printed.map(|is_so| if is_so { "true" } else { "false" })),
            ("from", self.origin.as_deref()),
            ("parent", self.children_of.as_deref()),
            ("shipped_since", self.shipped_since.as_deref()),
            ("shipped_until", self.shipped_until.as_deref()),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

/// A script's empty variable must not select every order.
pub(super) fn filled(text: &str) -> Result<String, &'static str> {
    if text.trim().trim_start_matches('#').is_empty() {
        Err("must not be blank")
    } else {
        Ok(text.into())
    }
}
