//! One run: orders go in by waves, and something breaks in the middle of each.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use anyhow::Result;
use fastrand::Rng;
use futures_util::{StreamExt, TryStreamExt, future::try_join_all, stream};
use rustix::process::Signal;
use tokio::{sync::mpsc, time::sleep};

use super::{
    Plot, Storm, Verdict,
    carriers::Carrier,
    customers::{Apis, PATIENCE, Wish},
    day::{Tally, keep_closing},
    plan::{Blow, FREEZE},
    spending,
};
use crate::{
    postgres::Cluster,
    service::{Api, Installation, Shipment},
};

/// Long enough to open the account's breaker.
const OUTAGE: Duration = Duration::from_secs(3);

impl Storm {
    pub async fn run(
        self,
        installation: &Installation,
        mut cluster: Option<&mut Cluster>,
    ) -> Result<Verdict> {
        let carrier = |(account, index): (_, u64)| Carrier::start(self, account, self.seed ^ index);
        let carriers: Vec<_> = self.accounts().iter().copied().zip(0..).map(carrier).collect();
        let accounts: Vec<_> = carriers.iter().map(|it| (it.account, it.server.url())).collect();
        let flags = self.flags();
        let start = async || match &accounts[..] {
            [(_, url)] => installation.start(url, &flags).await,
            _ => installation.start_with(self.profile(), &accounts, &flags).await,
        };
        let mut processes =
            try_join_all((0..if self.on_postgres { 3 } else { 1 }).map(|_| start())).await?;
        let apis =
            Apis(RefCell::new(processes.iter().map(|process| process.api.clone()).collect()));

        let mut dice = Rng::with_seed(self.seed);
        let mut blows = self.blows();
        dice.shuffle(&mut blows);

        let (accepted, (tell, mut told)) = (Cell::new(0), mpsc::unbounded_channel());
        let waves = async {
            // Dropping it at the end tells the customers that no more orders are coming.
            let tell = tell;
            for (index, blow) in blows.iter().enumerate() {
                apis.wait_for_room().await?;
                let wave =
                    self.orders * index / blows.len()..self.orders * (index + 1) / blows.len();
                let (moment, victim) = (
                    dice.usize(wave.start.midpoint(wave.end)..wave.end),
                    dice.usize(..processes.len()),
                );
                let submit =
                    stream::iter(wave).map(Ok).try_for_each_concurrent(16, async |number| {
                        apis.submit(self, number).await?;
                        accepted.update(|count| count + 1);
                        anyhow::Ok(tell.send(number)?)
                    });
                let strike = async {
                    while accepted.get() < moment {
                        sleep(Duration::from_millis(1)).await;
                    }
                    match (blow, &mut cluster) {
                        (Blow::Freeze, _) => {
                            processes[victim].signal(Signal::STOP)?;
                            sleep(FREEZE).await;
                            processes[victim].signal(Signal::CONT)
                        }
                        (Blow::CrashDatabase, Some(cluster)) => {
                            cluster.crash()?;
                            sleep(Duration::from_secs(1)).await;
                            cluster.boot().await
                        }
                        (Blow::Outage, _) => {
                            carriers[0].front.lock().is_down = true;
                            sleep(OUTAGE).await;
                            carriers[0].front.lock().is_down = false;
                            Ok(())
                        }
                        _ => {
                            processes[victim].kill().await?;
                            processes[victim] = start().await?;
                            apis.0.borrow_mut()[victim] = processes[victim].api.clone();
                            Ok(())
                        }
                    }
                };
                tokio::try_join!(submit, strike)?;
            }
            Ok(())
        };
        let customers = stream::poll_fn(|context| told.poll_recv(context)).map(Ok);
        let customers =
            customers.try_for_each_concurrent(None, async |number| match Wish::of(self, number) {
                Some(wish) => wish.pursue(number, &apis, &carriers).await,
                None => Ok(()),
            });
        tokio::select! {
            ended = async { tokio::try_join!(waves, customers) } => ended.map(drop)?,
            ended = keep_closing(self, &apis) => ended?,
        }

        let verdict = self.judge(&processes[0].api, &carriers).await?;
        try_join_all(processes.into_iter().map(|process| process.stop())).await?;
        Ok(verdict)
    }

    async fn judge(self, api: &Api, carriers: &[Carrier]) -> Result<Verdict> {
        let mut shipments = settled(api).await?;
        // No route says when the re-checks are over, so with voids the reports are given the time
        // that those may take to come true. Each late booking is a fault until one has found it.
        let end = Instant::now() + self.quiet_period() * 12 + Duration::from_secs(45);
        loop {
            // A re-check may also find a label between reading the orders and reading the totals.
            let misspent = spending::differences(self, api, &shipments, carriers).await?;
            let adds_up = misspent.is_empty();
            let mut verdict = Verdict::new(self, &shipments, carriers).with_misreported(misspent);
            if self.plot == Plot::Voids {
                verdict = verdict.with_day(Tally::take(self, api, &shipments, carriers).await?);
            }
            if (self.plot != Plot::Voids && adds_up) || verdict.is_final() || Instant::now() > end {
                return Ok(verdict);
            }
            sleep(Duration::from_secs(1)).await;
            shipments = settled(api).await?;
        }
    }
}

/// Every order, once none is open or patience has run out.
async fn settled(api: &Api) -> Result<Vec<Shipment>> {
    let start = Instant::now();
    loop {
        let is_late = start.elapsed() > PATIENCE;
        if is_late || api.is_drained(0).await.unwrap_or(false) {
            let all = api.all().await?;
            if is_late || !all.iter().any(Shipment::is_open) {
                return Ok(all);
            }
        }
        sleep(Duration::from_millis(200)).await;
    }
}
