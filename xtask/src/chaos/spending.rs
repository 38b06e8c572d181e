//! What shiponce says that each account has spent, held against the carriers' own ledgers.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Storm, carriers::Carrier};
use crate::service::{Api, Shipment};

/// One account's purchases. The amounts are in yen.
#[derive(Debug, Default, PartialEq)]
struct Bill {
    labels: u64,
    unknown_cost: u64,
    cost: u64,
    voided: u64,
    cost_of_voided: u64,
}

/// A line for each account whose totals are not its carrier's.
pub async fn differences(
    storm: Storm,
    api: &Api,
    shipments: &[Shipment],
    carriers: &[Carrier],
) -> Result<Vec<String>> {
    let orders: HashMap<_, _> = shipments.iter().map(|it| (it.order_id.as_str(), it)).collect();
    let mut differences = Vec::new();
    for carrier in carriers {
        let account = carrier.account;
        let spending: Value =
            api.get(&format!("/api/spending?account={account}")).await?.parse()?;
        let (said, billed) = (Bill::said(&spending["total"])?, Bill::of(carrier, storm, &orders));
        if said != billed {
            differences
                .push(format!("{account} has spent {said:?}, but its carrier has {billed:?}"));
        }
    }
    Ok(differences)
}

impl Bill {
    fn said(total: &Value) -> Result<Self> {
        let count =
            |name: &str| total[name].as_u64().with_context(|| format!("no {name} in {total}"));
        let yen = |name: &str| total["amounts"][0][name].as_str().map_or(Ok(0), str::parse::<u64>);
        Ok(Self {
            labels: count("labels")?,
            unknown_cost: count("unknown_cost")?,
            cost: yen("cost")?,
            voided: count("voided")?,
            cost_of_voided: yen("refunded")? + yen("owed")? + yen("unconfirmed")?,
        })
    }

    /// It leaves out only what an order owns up to not knowing: a label, or the end of a void.
    fn of(carrier: &Carrier, storm: Storm, orders: &HashMap<&str, &Shipment>) -> Self {
        let mut bill = Self::default();
        for booking in carrier.ledger.bookings() {
            let (order, id) = (orders.get(booking.order_id()), booking.shipment_id());
            let is_said_void =
                order.is_some_and(|it| it.voided_shipment_ids.iter().any(|it| it == id));
            let is_said_live = order.is_some_and(|it| {
                (it.account == carrier.account && it.shipment_id.as_deref() == Some(id))
                    || it.duplicate_shipment_ids.iter().any(|it| it == id)
            });
            let may_be_unnamed = storm.must_duplicate() || order.is_some_and(|it| it.in_doubt);
            if may_be_unnamed && !is_said_live && !is_said_void {
                continue;
            }
            let is_void_open =
                order.is_some_and(|it| matches!(it.void_state(), Some("pending" | "unknown")));
            let is_voided = u64::from(booking.is_voided() && (is_said_void || !is_void_open));
            let cost = booking.cost().unwrap_or(0) as u64;
            bill.labels += 1;
            bill.unknown_cost += u64::from(booking.cost().is_none());
            bill.cost += cost;
            bill.voided += is_voided;
            bill.cost_of_voided += is_voided * cost;
        }
        bill
    }
}
