//! Label files, and the links of those that are yet to be fetched.

use shiponce_domain::{LabelFile, OrderId};
use sqlx::QueryBuilder;

use super::{
    database::{Transaction, either},
    error::LedgerError,
    handle::Ledger,
    row::storable,
};
use crate::{
    clock::Time,
    order::{
        Order,
        booking::{LabelContent, LabelName, ShipmentName},
    },
};

/// How many rows one statement writes or erases. Each may be megabytes.
const BATCH: usize = 64;

pub(super) struct LabelRow {
    order_id: OrderId,
    name: LabelName,
    stored_at: Time,
    link: Option<String>,
    file: Option<LabelFile>,
}

impl LabelRow {
    pub(super) fn new(order: &Order, name: &LabelName, kept: &LabelContent) -> Self {
        let (link, file) = match kept {
            LabelContent::Link(link) => (Some(storable(link)), None),
            LabelContent::File(file) => (None, Some(file.clone())),
        };
        Self {
            order_id: order.id.clone(),
            name: name.clone(),
            stored_at: order.updated_at,
            link,
            file,
        }
    }
}

pub(super) async fn write_labels(
    transaction: &mut Transaction,
    rows: &[LabelRow],
) -> sqlx::Result<()> {
    for rows in rows.chunks(BATCH) {
        either!(&mut *transaction, transaction => {
            let mut query = QueryBuilder::new("INSERT INTO labels (order_id, account, shipment_id, number, stored_at, link, content) ");
            query.push_values(rows, |mut values, LabelRow { order_id, name, stored_at, link, file }| {
                values.push_bind(order_id.as_str()).push_bind(name.shipment.account.as_str()).push_bind(storable(&name.shipment.id));
                values.push_bind(i64::from(name.number)).push_bind(stored_at).push_bind(link).push_bind(file.as_ref().map(LabelFile::bytes));
            });
            query.push(" ON CONFLICT (order_id, account, shipment_id, number)
                DO UPDATE SET stored_at = excluded.stored_at, link = excluded.link, content = excluded.content");
            query.build().execute(&mut **transaction).await.map(drop)
        })?;
    }
    Ok(())
}

pub(super) async fn erase_labels(
    transaction: &mut Transaction,
    order_id: &OrderId,
    shipment: &ShipmentName,
) -> sqlx::Result<()> {
    let delete = "DELETE FROM labels WHERE order_id = $1 AND account = $2 AND shipment_id = $3";
    either!(transaction, transaction => {
        let query = sqlx::query(delete).bind(order_id.as_str()).bind(shipment.account.as_str()).bind(storable(&shipment.id));
        query.execute(&mut **transaction).await.map(drop)
    })
}

impl Ledger {
    /// Labels that were stored before this are past keeping.
    pub(crate) fn labels_from(&self) -> Time {
        self.clock.read().at_least(self.directory.policy().quiet_period) - self.keep_labels
    }

    pub(crate) async fn label_file(
        &self,
        order_id: &OrderId,
        name: &LabelName,
    ) -> Result<Option<Vec<u8>>, LedgerError> {
        Ok(self.label(order_id, name).await?.and_then(|(_, content)| content))
    }

    pub(crate) async fn label_link(
        &self,
        order_id: &OrderId,
        name: &LabelName,
    ) -> Result<Option<String>, LedgerError> {
        Ok(self.label(order_id, name).await?.and_then(|(link, _)| link))
    }

    /// Erases some of the labels that are past keeping, and says whether there may be more.
    pub(crate) async fn erase_old_labels(&self) -> Result<bool, LedgerError> {
        let delete = "DELETE FROM labels WHERE (order_id, account, shipment_id, number) IN
            (SELECT order_id, account, shipment_id, number FROM labels WHERE stored_at < $1 LIMIT $2)";
        self.erase_manifest_files(self.labels_from()).await?;
        self.guard(async {
            let erased = either!(&self.writes, pool => {
                sqlx::query(delete).bind(self.labels_from()).bind(BATCH as i64).execute(pool).await?.rows_affected()
            });
            Ok(erased == BATCH as u64)
        })
        .await
    }

    /// Its link and its content, of which it has one.
    async fn label(
        &self,
        order_id: &OrderId,
        name: &LabelName,
    ) -> Result<Option<(Option<String>, Option<Vec<u8>>)>, LedgerError> {
        let select = "SELECT link, content FROM labels
            WHERE order_id = $1 AND account = $2 AND shipment_id = $3 AND number = $4 AND stored_at >= $5";
        self.guard(async {
            Ok(either!(&self.reads, pool => {
                let query = sqlx::query_as(select).bind(order_id.as_str()).bind(name.shipment.account.as_str());
                query.bind(storable(&name.shipment.id)).bind(i64::from(name.number)).bind(self.labels_from()).fetch_optional(pool).await
            })?)
        })
        .await
    }
}
