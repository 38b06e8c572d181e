//! The files of manifests, and the links of those that are yet to be fetched.

use super::{
    database::{Transaction, either},
    error::LedgerError,
    handle::Ledger,
    row::storable,
};
use crate::{
    clock::Time,
    manifest::{Content, Manifest},
};

pub(super) async fn write_files(
    transaction: &mut Transaction,
    manifest: &Manifest,
    now: Time,
) -> sqlx::Result<()> {
    let upsert = "INSERT INTO manifest_files (manifest_id, number, stored_at, link, content) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (manifest_id, number) DO UPDATE SET stored_at = excluded.stored_at, link = excluded.link, content = excluded.content";
    for (number, content) in &manifest.unsaved {
        let (link, file) = match content {
            Content::Link(link) => (Some(storable(link)), None),
            Content::File(bytes) => (None, Some(bytes)),
        };
        either!(&mut *transaction, open => {
            let query = sqlx::query(upsert).bind(&manifest.id).bind(i64::try_from(*number).unwrap_or(0)).bind(now);
            query.bind(link).bind(file).execute(&mut **open).await.map(drop)
        })?;
    }
    Ok(())
}

impl Ledger {
    /// What is kept for a manifest's form, counted from 1.
    pub(crate) async fn manifest_file(
        &self,
        id: &str,
        number: usize,
    ) -> Result<Option<Content>, LedgerError> {
        let select =
            "SELECT link, content FROM manifest_files WHERE manifest_id = $1 AND number = $2";
        self.guard(async {
            let row: Option<(Option<String>, Option<Vec<u8>>)> = either!(&self.reads, pool => {
                sqlx::query_as(select).bind(id).bind(i64::try_from(number).unwrap_or(0)).fetch_optional(pool).await
            })?;
            Ok(row.and_then(|(link, file)| file.map(Content::File).or(link.map(Content::Link))))
        })
        .await
    }

    /// Erases the forms that were stored by `time`. Some list every recipient.
    pub(super) async fn erase_manifest_files(&self, time: Time) -> Result<(), LedgerError> {
        let delete = "DELETE FROM manifest_files WHERE stored_at <= $1
            AND NOT EXISTS (SELECT 1 FROM manifests WHERE id = manifest_id AND state = 'pending')";
        self.guard(async {
            Ok(either!(&self.writes, pool => sqlx::query(delete).bind(time).execute(pool).await.map(drop))?)
        })
        .await
    }

    /// Erases what may be personal in the manifests that have been settled since `time` or before.
    pub(super) async fn prune_manifests(&self, time: Time) -> Result<(), LedgerError> {
        self.erase_manifest_files(time).await?;
        let select = r#"SELECT id FROM manifests WHERE state IN ('done', 'refused') AND updated_at <= $1
            AND record LIKE '%"origin":{"%'"#;
        let with_address: Vec<String> = self.guard(async {
            Ok(either!(&self.reads, pool => sqlx::query_scalar(select).bind(time).fetch_all(pool).await)?)
        }).await?;
        let erase = "UPDATE manifests SET carrier_message = NULL, version = version + 1
            WHERE state IN ('done', 'refused') AND updated_at <= $1 AND carrier_message IS NOT NULL";
        self.guard(async {
            Ok(either!(&self.writes, pool => sqlx::query(erase).bind(time).execute(pool).await.map(drop))?)
        })
        .await?;
        for id in with_address {
            self.edit_manifest(&id, |it, _| it.erase_address()).await?;
        }
        Ok(())
    }
}
