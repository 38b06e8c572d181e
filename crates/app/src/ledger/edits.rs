//! The ways to change an order or a task. Each returns once the change is on disk, and each edit runs
//! again if another process changes its rows first.

use std::sync::atomic::Ordering;

use shiponce_domain::OrderId;

use super::{
    error::LedgerError,
    handle::Ledger,
    request::{self, Header, Rows},
    task::{StoredTask, Target, load_task},
};
use crate::order::{
    JobId, Order,
    edit::{Change, Edit, World},
};

/// What a task's edit can see and change besides the task.
pub(crate) struct Scene<'a, 'b> {
    pub(crate) world: &'b World,
    order: Option<&'a mut Edit<'b>>,
}

impl<'b> Scene<'_, 'b> {
    /// The task's order, unless it belongs to an account alone.
    pub(crate) fn order(&mut self) -> Option<&mut Edit<'b>> {
        self.order.as_deref_mut()
    }
}

impl Ledger {
    /// Applies `edit` to an order. `None` means that there is no such order.
    pub(crate) async fn edit<T: Send + 'static>(
        &self,
        id: OrderId,
        edit: impl Fn(&mut Edit<'_>) -> T + Send + 'static,
    ) -> Result<Option<(T, Order)>, LedgerError> {
        self.edit_storing(id, 0, edit).await
    }

    /// As [`edit`](Self::edit), for one that stores label files. Edits of other orders may overtake it.
    pub(crate) async fn edit_storing<T: Send + 'static>(
        &self,
        id: OrderId,
        label_bytes: usize,
        edit: impl Fn(&mut Edit<'_>) -> T + Send + 'static,
    ) -> Result<Option<(T, Order)>, LedgerError> {
        self.edit_order(Header::new(Target::Order(id), label_bytes), edit).await
    }

    pub(super) async fn edit_order<T: Send + 'static>(
        &self,
        header: Header,
        edit: impl Fn(&mut Edit<'_>) -> T + Send + 'static,
    ) -> Result<Option<(T, Order)>, LedgerError> {
        let edit = move |Rows { order, world, .. }: Rows<'_>| {
            let (result, change) = order.map(|order| order.edit(world, &edit)).unzip();
            (result, change.flatten())
        };
        let (result, order) = self.write(header, edit).await?;
        Ok(result.zip(order))
    }

    /// Applies `edit` to a task and its order together. Taking the task away deletes it. The order keeps
    /// its version unless the edit changes the order too.
    pub(crate) async fn edit_task<T: Send + 'static>(
        &self,
        target: Target,
        label_bytes: usize,
        edit: impl Fn(&mut Option<StoredTask>, &mut Scene<'_, '_>) -> T + Send + 'static,
    ) -> Result<T, LedgerError> {
        let edit = move |Rows { order, task, world }: Rows<'_>| match order {
            Some(order) => order.edit(world, |order| {
                edit(task, &mut Scene { world: order.world, order: Some(order) })
            }),
            None => (edit(task, &mut Scene { world, order: None }), None),
        };
        Ok(self.write(Header::new(target, label_bytes), edit).await?.0)
    }

    /// Adds a task unless there is one of that name, which is then left as it is.
    pub(crate) async fn ensure_task(&self, task: StoredTask) -> Result<(), LedgerError> {
        // This is asked often, and the task is usually there, so the writer is spared.
        if self.guard(load_task(&self.reads, &task.name)).await?.is_some() {
            return Ok(());
        }
        let target = Target::Task(task.name.clone());
        self.edit_task(target, 0, move |slot, _| _ = slot.get_or_insert_with(|| task.clone())).await
    }

    /// Adds a task in place of any of that name. A call of the old one that is under way ends, and is recorded.
    pub(crate) async fn replace_task(&self, task: StoredTask) -> Result<(), LedgerError> {
        self.edit_task(Target::Task(task.name.clone()), 0, move |slot, _| {
            *slot = Some(task.clone())
        })
        .await
    }

    /// Adds an order unless its id is taken. It returns whether it did, and the order with that id.
    pub(crate) async fn add(
        &self,
        id: OrderId,
        submit: impl Fn(&World) -> Change + Send + 'static,
    ) -> Result<(bool, Order), LedgerError> {
        let version = self.known.first_version.load(Ordering::Relaxed);
        let add = move |Rows { order, world, .. }: Rows<'_>| {
            let mut change = order.is_none().then(|| submit(world));
            change.iter_mut().for_each(|change| change.order.version = version);
            (order.is_none(), change)
        };
        let (is_new, order) = self.write(Header::new(Target::Order(id), 0), add).await?;
        Ok((is_new, order.ok_or_else(|| LedgerError::new("the order was not stored"))?))
    }

    /// Gives an order or a task a new job in place of one that is lost, and says whether it still had that one.
    pub(crate) async fn replace_job(
        &self,
        target: Target,
        lost: Option<JobId>,
    ) -> Result<bool, LedgerError> {
        if let Target::Order(id) = target {
            let replace = self.edit(id, move |order| order.replace_job(lost));
            return Ok(replace.await?.is_some_and(|(was_lost, _)| was_lost));
        }
        let clear = move |task: &mut StoredTask| task.job = None;
        self.edit_task(target, 0, move |task, _| {
            task.as_mut().filter(|it| it.job == lost).map(clear).is_some()
        })
        .await
    }

    async fn write<T: Send + 'static>(
        &self,
        header: Header,
        edit: impl Fn(Rows<'_>) -> (T, Option<Change>) + Send + 'static,
    ) -> Result<(T, Option<Order>), LedgerError> {
        let (request, result) = request::new(header, edit);
        // If the writer has stopped, this drops the request and `result` says so.
        let _ = self.requests.send(request);
        self.guard(async { result.await.map_err(LedgerError::new)? }).await
    }
}
