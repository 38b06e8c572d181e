//! What an order takes from its parent.

use shiponce_domain::InvalidInput;

use super::directory::Accounts;
use crate::{
    checkout::origin,
    json::NameOr,
    order::{
        Order, State,
        details::{AddressFields, Details},
        rules::Directory,
    },
};

impl Accounts {
    /// The child's details with the parent's addresses in place of those that it lacks. They are
    /// swapped if just one of the two is a return.
    pub(crate) fn inherit(
        &self,
        child: &Details,
        parent: Option<&Order>,
    ) -> Result<Details, InvalidInput> {
        let refuse = |cause| InvalidInput::new("parent", cause);
        let parent = parent.ok_or_else(|| refuse("is not the id of any order"))?;
        if parent.state() == State::Draft {
            return Err(refuse("is still a draft, so its addresses may yet change"));
        }
        if parent.submission.is_pruned() {
            return Err(refuse("has been pruned; leave it out, and give the addresses"));
        }
        let Details { to, from, .. } = parent.submission.read_details()?;
        let account = self.get(&parent.route.via.account);
        let base = account.and_then(|it| it.base.origin.clone());
        let (to, from) = if child.is_return() == parent.submission.is_return {
            // The child may go through an account that is based elsewhere.
            let has_choice = self.all().any(|it| it.base.origin != base) && !child.is_return();
            (to, from.or(base.filter(|_| has_choice).map(NameOr::Name)))
        } else {
            let sender = match from.or(base.map(NameOr::Name)) {
                Some(NameOr::Object(address)) => Some(address),
                Some(NameOr::Name(name)) => Some(origin::named(&self.origins, &name)?.1.into()),
                None => account.and_then(|it| it.gateway().usual_origin()).map(AddressFields::from),
            };
            (sender, to.map(NameOr::Object))
        };
        // A blank address is no address of its own.
        let own = self.reader().normalise_draft(child)?;
        Ok(Details {
            to: own.to.and(child.to.clone()).or(to),
            from: own.from.and(child.from.clone()).or(from),
            ..child.clone()
        })
    }
}
