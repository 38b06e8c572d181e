//! Random lives of an order, through the real decision, gateway and ledger, judged by the
//! books of two carriers together.

mod carrier;
mod day;
mod life;

use std::collections::BTreeSet;

use proptest::{prelude::*, sample::select, strategy::ValueTree, test_runner::TestRunner};
use strum::VariantArray;

use self::{
    carrier::{Carrier, Mood},
    life::{Event, Life},
};
use super::*;
use crate::order::State;

on_both_databases!(
    resend_keeps_the_promises,
    lookup_keeps_the_promises,
    hold_keeps_the_promises,
    reconcile_keeps_the_promises,
    rebuy_keeps_the_promises,
);

const SETTINGS: &str = "--backoff 10s --max-attempts 4 --give-up-after 20m --lease 30s --quiet-period 60s --key-retention 200s";

async fn resend_keeps_the_promises(database: Database) {
    live(database, "resend", 50).await;
}

async fn lookup_keeps_the_promises(database: Database) {
    live(database, "lookup", 50).await;
}

async fn hold_keeps_the_promises(database: Database) {
    live(database, "hold", 50).await;
}

async fn reconcile_keeps_the_promises(database: Database) {
    let resent = live(database, "reconcile", 200).await;
    assert!(resent >= 10, "only {resent} lives got past a control");
}

async fn rebuy_keeps_the_promises(database: Database) {
    live(database, "rebuy", 60).await;
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    use Mood::*;
    let mood = || {
        select(&[
            Works,
            Works,
            Works,
            Refuses,
            DeniesAll,
            Unreachable,
            RateLimits,
            FailsBefore,
            FailsBefore,
            Lags(0),
            Lags(59),
            Lags(600),
            Delays(5),
            Delays(59),
        ])
    };
    let event = prop_oneof![
        7 => mood().prop_map(Event::Attempt),
        3 => select(&[0, 0, 0, 1]).prop_map(Event::Claim),
        6 => (0..3_usize, mood()).prop_map(|(n, mood)| Event::Resume(n, mood)),
        1 => (0..3_usize).prop_map(Event::Crash),
        8 => select(&[1, 12, 12, 12, 29, 31, 60, 60, 130, 400]).prop_map(Event::Wait),
        3 => Just(Event::Sweep),
        1 => Just(Event::LoseJobs),
        1 => Just(Event::Cancel),
        3 => proptest::bool::ANY.prop_map(|corrected| Event::Retry { corrected }),
        3 => Just(Event::Void),
        2 => select(&[0, 0, 0, 1]).prop_map(Event::Replace),
        2 => Just(Event::Check),
        3 => (0..2_usize).prop_map(Event::Resolve),
    ];
    proptest::collection::vec(event, 5..45)
}

/// Returns how many of the lives had a look-up's "nothing" believed.
async fn live(database: Database, policy: &str, lives: usize) -> usize {
    let accounts = two_accounts(&database, &voiding(&database), EITHER);
    let flags = format!("{SETTINGS} --on-doubt {policy} {accounts}");
    let plain = Shop::new(database, &format!("{flags} --breaker-after 0")).await;
    let guarded = plain.sibling(&format!("{flags} --breaker-after 1")).await;
    let carrier = Carrier::serve(&plain, policy == "resend");
    let mut runner = TestRunner::deterministic();
    // The backoff's jitter.
    fastrand::seed(1);

    let (mut seen, mut believed, mut moved, mut voided, mut mended) = (BTreeSet::new(), 0, 0, 0, 0);
    let mut replaced = 0;
    for n in 0..lives {
        let events = events().new_tree(&mut runner).unwrap().current();
        carrier.lock().is_blind = n % 5 == 4;
        // Then a booking can show after the quiet period, and only the end of the life is judged.
        let is_late = (policy == "reconcile" && n % 5 < 2) || policy == "rebuy";
        carrier.lock().longest_lag = if is_late { 600 } else { 59 };
        let mut life = Life::begin(
            if n % 3 == 2 { &guarded } else { &plain },
            &carrier,
            format!("{policy}-{n}"),
            n % 4 == 1,
        )
        .await;
        for (step, event) in events.iter().enumerate() {
            life.play(*event).await;
            if !is_late {
                seen.insert(life.judge(&events[..=step]).await);
            }
        }
        life.run_out().await;
        let end = if policy == "rebuy" {
            life.judge_rebuying(&events).await
        } else {
            life.judge(&events).await
        };
        assert!(!end.is_open(), "{} was left open", life.id);
        seen.insert(end);
        life.judge_address(&events).await;
        replaced += life.replacements;
        let history = plain.show(&life.id).await.to_string();
        believed += usize::from(history.contains("so it was not booked"));
        voided += usize::from(history.contains("about voiding"));
        mended += usize::from(history.contains("because it is a duplicate"));
        moved += usize::from(history.contains("failover"));
    }
    // A third process merges the tallies of the two, through which these lives went back and forth.
    let merger = plain.sibling(&flags).await;
    for state in State::VARIANTS.iter().map(<&str>::from) {
        let listed = plain.get(&format!("/api/shipments?state={state}&limit=500")).await.1;
        let listed = listed["shipments"].as_array().unwrap().len() as u64;
        assert_eq!(merger.count(state).await, listed, "{state}");
    }
    assert!(voided >= 3, "only {voided} lives had a void");
    assert!(replaced >= 3, "only {replaced} shipments were replaced");
    assert!(
        !matches!(policy, "reconcile" | "rebuy") || mended >= 2,
        "only {mended} lives had a duplicate voided"
    );
    assert!(moved >= 5, "only {moved} lives had a failover");
    assert!(seen.len() >= 5 || policy == "rebuy", "the lives are too alike: {seen:?}");
    believed
}
