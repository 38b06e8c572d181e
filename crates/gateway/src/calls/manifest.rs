//! Puts a day's labels on a manifest, and asks what became of one.

use serde::Deserialize;
use serde_json::Value;
use shiponce_domain::{
    CannotManifest, Consignment, LabelFile, Manifest, ManifestFile, ManifestForm, ManifestLimits,
    ManifestRequest, Manifesting, ShippingError,
};

use super::content::{from_base64, is_link};
use crate::{
    ConfigError,
    account::{Account, unsendable},
    classify::{CallKind, Passed, Then},
    json::{Json, LONGEST_NAME, Pointer, lacks},
    section::{Call, Section, Sections},
    template::{Facts, Filler, Given, Scope, Variable},
};

/// `[manifest]` puts an origin's labels of one day on a manifest, and is sent once. If its answer is
/// lost, `[find_manifest]` searches for it. If a rule says `under_way` and gives a receipt,
/// `[check_manifest]` asks about `{receipt}`. Both take the first one's `answer` unless they have their own.
///
/// They may use `{from.…}`, `{ship_date}`, `{manifest.reference}`, `{manifest.shipment_ids}` and
/// `{manifest.tracking_numbers}`, and the newest label as `{shipment.id}` and `{shipment.tracking_number}`.
/// That is the label least likely to be on an earlier form.
pub(super) const SECTIONS: [Section; 3] = [MANIFEST, FIND, CHECK];
const MANIFEST: Section = Section {
    outcomes: &[Then::UnderWay, Then::Exists],
    ..Section::new(
        "manifest",
        CallKind::Write,
        Scope::origin_and(&[
            REFERENCE,
            SHIP_DATE,
            SHIPMENT_IDS,
            TRACKING_NUMBERS,
            Given::SHIPMENT_ID,
            Given::TRACKING_NUMBER,
        ]),
    )
};
const FIND: Section = Section {
    name: "find_manifest",
    kind: CallKind::Find,
    outcomes: &[Then::UnderWay, Then::Nothing, Then::Failed],
    ..MANIFEST
};
const CHECK: Section =
    Section { name: "check_manifest", scope: Scope::only(&[Given::RECEIPT]), ..FIND };

const REFERENCE: Given = Given::text("manifest.reference", "REFERENCE");
const SHIP_DATE: Given = Given::text("ship_date", "2026-01-30");
const SHIPMENT_IDS: Given = Given::list("manifest.shipment_ids", "SHIPMENT-ID");
const TRACKING_NUMBERS: Given = Given::list("manifest.tracking_numbers", "TRACKING-NUMBER");
const MOST_FILES: usize = 100;

pub(crate) struct Manifests {
    pub(crate) limits: ManifestLimits,
    create: Call<FormShape>,
    find: Option<Call<FormShape>>,
    check: Option<Call<FormShape>>,
}

/// `[manifest]` has these keys besides those of every call. Its rules may also say `under_way` and
/// `exists`, and those of the other two calls `under_way`, `nothing` and `failed`.
#[derive(Deserialize)]
struct OwnKeys {
    /// Only the labels of services whose codes begin with one of these go on a manifest.
    #[serde(default)]
    services: Vec<String>,
    /// The labels of services whose codes begin with one of these go on none.
    #[serde(default)]
    except_services: Vec<String>,
    /// The name of one of the `values`. If a shop leaves that blank, its account makes no
    /// manifests, and says so.
    needs_value: Option<String>,
}

/// Where an answer keeps its forms.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FormShape {
    /// The list of them. The other pointers then start at each.
    each: Option<Pointer>,
    /// The carrier's id or number for the form.
    id: Option<Pointer>,
    /// The ids or tracking numbers of the labels on the form. Without it, a form has all that were
    /// sent. A look-up counts only the forms that list one of ours.
    labels: Option<Pointer>,
    /// A link or base64, or a list of those. The file is a PDF, an image, ZPL or plain text.
    file: Pointer,
}

impl Manifests {
    pub(super) fn compile(
        sections: &mut Sections<'_>,
    ) -> Result<Result<Self, CannotManifest>, ConfigError> {
        let own = ["services", "except_services", "needs_value"];
        let Some(own) = sections.take_keys::<OwnKeys>(MANIFEST, &own)? else {
            return Ok(Err(CannotManifest::NotNeeded));
        };
        sections.inherit_answer(MANIFEST, FIND, &[]);
        sections.inherit_answer(MANIFEST, CHECK, &[]);
        let samples = sections.samples.len();
        let create = sections.required(MANIFEST)?;
        let (find, check) = (sections.optional::<FormShape>(FIND)?, sections.optional(CHECK)?);
        if let Some(Call { uses, answer, .. }) = &find {
            let names = [REFERENCE, Given::SHIPMENT_ID, Given::TRACKING_NUMBER];
            if answer.labels.is_none() && !names.iter().any(|it| uses.has(&Variable::Given(*it))) {
                let cause = "must use {manifest.reference} or name a shipment, or else have \
                             answer.labels, or it would find another manifest";
                return Err(ConfigError::new(FIND.name, cause));
            }
        }
        if let Some(name) = own.needs_value.filter(|name| !sections.compiler.has_value(name)) {
            sections.samples.truncate(samples);
            return Ok(Err(CannotManifest::NeedsValue(name)));
        }
        let mut limits = ManifestLimits::default();
        (limits.services, limits.except_services) = (own.services, own.except_services);
        limits.can_look_up = find.is_some();
        Ok(Ok(Self { limits, create, find, check }))
    }

    pub(crate) async fn request(
        &self,
        account: &Account,
        request: &ManifestRequest,
    ) -> Result<Manifesting, ShippingError> {
        let made = ask(account, &self.create, request).await?;
        // No rule of this call can say that nothing was found.
        Ok(made.unwrap_or(Manifesting::UnderWay { receipt: None }))
    }

    pub(crate) async fn look_up(
        &self,
        account: &Account,
        request: &ManifestRequest,
    ) -> Result<Option<Manifesting>, ShippingError> {
        let call = self.check.as_ref().filter(|_| request.receipt.is_some()).or(self.find.as_ref());
        let call = call.ok_or_else(|| unsendable("the profile has no [find_manifest] call"))?;
        ask(account, call, request).await
    }
}

async fn ask(
    account: &Account,
    call: &Call<FormShape>,
    request: &ManifestRequest,
) -> Result<Option<Manifesting>, ShippingError> {
    let ids = || request.labels.iter().map(|label| label.shipment_id.as_str());
    let numbers = || request.labels.iter().flat_map(|label| &label.tracking_numbers);
    let newest_number = request.labels.iter().rev().find_map(|it| it.tracking_numbers.first());
    let givens = [
        (REFERENCE, Some(request.reference.as_str().into())),
        (SHIP_DATE, Some(request.ship_date.to_string().into())),
        (SHIPMENT_IDS, Some(Value::from_iter(ids()))),
        (TRACKING_NUMBERS, Some(Value::from_iter(numbers().cloned()))),
        (Given::SHIPMENT_ID, ids().next_back().map(Value::from)),
        (Given::TRACKING_NUMBER, newest_number.cloned().map(Value::from)),
        (Given::RECEIPT, request.receipt.clone().map(Value::from)),
    ];
    let givens = givens.into_iter().filter_map(|(given, value)| Some((given, value?))).collect();
    let origin = Consignment::new().with_origin(request.origin.clone());
    let rendered =
        call.request.render(Filler::new(Facts::new(&account.settings.shop, &origin).with(givens)));
    let heard = account.call(call, rendered.map_err(unsendable)?).await?;
    match heard.passed {
        Passed::NothingFound => Ok(None),
        Passed::UnderWay { receipt, .. } => Ok(Some(Manifesting::UnderWay { receipt })),
        Passed::Body { .. } | Passed::Voided(_) => heard.read(|answer, _| {
            let mut forms = call.answer.read(answer)?;
            if call.section.name == FIND.name {
                // A vendor may list all of the account's forms.
                let is_ours = |it: &ManifestForm| request.labels.iter().any(|own| it.lists(own));
                forms.retain(|form| form.labels.is_none() || is_ours(form));
                if forms.is_empty() {
                    return Ok(None);
                }
            }
            if forms.is_empty() {
                return Err(lacks("form", &call.answer.file));
            }
            Ok(Some(Manifesting::Made(Manifest::new(forms))))
        }),
    }
}

impl FormShape {
    /// A form that exists is never lost for want of its file.
    fn read(&self, answer: Json<'_>) -> Result<Vec<ManifestForm>, String> {
        let holders = match &self.each {
            Some(each) => answer.each(each).ok_or_else(|| lacks("form", each))?,
            None => vec![answer],
        };
        let form = |holder: Json<'_>| {
            let id = self.id.as_ref().and_then(|at| holder.at(at)?.name(LONGEST_NAME));
            let labels = self.labels.as_ref().map(|at| {
                let listed = holder.each(at).ok_or_else(|| lacks("list of labels", at))?;
                Ok::<_, String>(listed.into_iter().filter_map(|it| it.name(LONGEST_NAME)).collect())
            });
            let texts = holder.each(&self.file).into_iter().flatten().filter_map(Json::string);
            let mut files: Vec<_> = texts.take(MOST_FILES).map(read_file).collect();
            if files.is_empty() {
                let missing = lacks("form", &self.file);
                id.as_ref().ok_or_else(|| missing.clone())?;
                files.push(ManifestFile::Unreadable(format!("the answer {missing}")));
            }
            Ok(ManifestForm::new(id, labels.transpose()?, files))
        };
        holders.into_iter().map(form).collect()
    }
}

fn read_file(text: String) -> ManifestFile {
    if is_link(&text) {
        return ManifestFile::Link(text);
    }
    let file = from_base64(&text).and_then(|bytes| match LabelFile::new(bytes.clone()) {
        Ok(file) => Ok(ManifestFile::File(file)),
        Err(_) => (String::from_utf8(bytes).ok().filter(|text| !text.trim().is_empty()))
            .map(ManifestFile::Text)
            .ok_or("is neither a file of a known format nor text"),
    });
    file.unwrap_or_else(|how| ManifestFile::Unreadable(format!("the answer has a form that {how}")))
}
