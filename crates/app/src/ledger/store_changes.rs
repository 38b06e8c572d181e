//! What polls of a store remember: how far they have got, and which changes they have seen.

use std::collections::HashSet;

use sqlx::QueryBuilder;

use super::{database::either, error::LedgerError, handle::Ledger, queue::Queue, read::push_list};
use crate::clock::Time;

#[derive(Clone, sqlx::FromRow)]
pub(crate) struct SeenChange {
    pub(crate) store_order: String,
    pub(crate) changed_at: Time,
    /// If the order could still change within the same second, when to read it once more.
    pub(crate) reread_at: Option<Time>,
}

impl Ledger {
    /// The remembered changes of these orders of a store.
    pub(crate) async fn seen_changes(
        &self,
        key: &str,
        ids: &[&str],
    ) -> Result<Vec<SeenChange>, LedgerError> {
        self.guard(async {
            Ok(either!(&self.reads, pool => {
                let mut query = QueryBuilder::new("SELECT * FROM store_changes WHERE store_key = ");
                push_list(query.push_bind(key).push(" AND store_order IN "), ids.iter().copied());
                query.build_query_as().fetch_all(pool).await
            })?)
        })
        .await
    }

    /// Those of a store's orders that are here or on their way. `tasks` has, for each, the name of the
    /// task of that `kind` which would be bringing it. The answer has ids and such names.
    pub(crate) async fn known_store_orders(
        &self,
        (key, ids): (&str, &[&str]),
        (kind, tasks): (&str, &[String]),
    ) -> Result<HashSet<String>, LedgerError> {
        self.guard(async {
            let known: Vec<String> = either!(&self.reads, pool => {
                let mut query = QueryBuilder::new("SELECT store_order FROM orders WHERE store_key = ");
                push_list(query.push_bind(key).push(" AND store_order IN "), ids.iter().copied());
                query.push(" UNION ALL SELECT name FROM tasks WHERE order_id = '' AND kind = ").push_bind(kind);
                push_list(query.push(" AND name IN "), tasks.iter().map(String::as_str));
                query.build_query_scalar().fetch_all(pool).await
            })?;
            Ok(known.into_iter().collect())
        })
        .await
    }

    /// Stores a page's changes together with the progress that follows it. At the end of a poll,
    /// `next_since` is where the next one begins, and what lies before that is forgotten.
    pub(crate) async fn keep_progress(
        &self,
        key: &str,
        (changes, progress): (&[SeenChange], String),
        next_since: Option<Time>,
    ) -> Result<(), LedgerError> {
        let keep = "UPDATE stores SET progress = $2, last_read_at = COALESCE($3, last_read_at) WHERE store_key = $1";
        let forget = "DELETE FROM store_changes WHERE store_key = $1 AND changed_at < $2";
        self.guard(async {
            either!(Queue::begin(&self.writes).await?, mut open => {
                // This takes the store's row first, so that two polls cannot deadlock.
                sqlx::query(keep).bind(key).bind(&progress).bind(next_since.map(|_| self.now())).execute(&mut *open).await?;
                if !changes.is_empty() {
                    let mut query = QueryBuilder::new("INSERT INTO store_changes (store_key, store_order, changed_at, reread_at) ");
                    query.push_values(changes, |mut values, it| {
                        values.push_bind(key).push_bind(&it.store_order).push_bind(it.changed_at).push_bind(it.reread_at);
                    });
                    query.push(" ON CONFLICT (store_key, store_order, changed_at) DO UPDATE SET reread_at = excluded.reread_at");
                    query.build().execute(&mut *open).await?;
                }
                if let Some(since) = next_since {
                    sqlx::query(forget).bind(key).bind(since).execute(&mut *open).await?;
                }
                Ok(open.commit().await?)
            })
        })
        .await?;
        self.refresh_bindings().await.map(drop)
    }
}
