//! Checks one profile: its requests, then what it makes of the vendor's answers.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Map, Value, json};
use shiponce_gateway::{HttpShippingGateway, Profile};
use shiponce_testkit::{Fake, Reply, SentRequest};

use super::{
    driver::{self, Driver},
    orders,
    recordings::{self, Exchange},
    spec::Operation,
    vendor::{self, Call, Vendor},
};

/// What was checked, and how it went. A success may have a remark.
pub type Findings = Vec<(String, Result<String>)>;

pub struct Check {
    pub vendor: Vendor,
    pub profile: Profile,
    /// The mended specs, by their files' names.
    pub specs: BTreeMap<String, Value>,
    /// The vendor's folders, with its recordings and examples. There is none when only a spec was given.
    pub folders: Vec<PathBuf>,
}

impl Check {
    /// `returns` checks the calls that it lists, as they are made for a return label.
    pub async fn run(&self, returns: Option<Self>) -> Result<Findings> {
        let driver = Driver::new(self.profile.clone())?;
        for call in driver.calls().filter(|call| *call != "rates") {
            ensure!(self.vendor.calls.contains_key(call), "[calls] has no entry for {call}");
        }
        let mut recorded = Vec::new();
        for folder in &self.folders {
            recorded.extend(recordings::read(folder)?);
        }
        let mut findings = self.requests(&driver, &recorded).await?;
        let (answers, mut sources) = self.answers(&driver, &recorded).await?;
        findings.extend(answers);
        if let Some(driver) = driver.for_returns() {
            let check = returns.context("it sells return labels, so it needs [returns.calls]")?;
            let mut own = check.requests(&driver, &recorded).await?;
            // The recordings of a call that outbound parcels share have been read already.
            let (answers, read) = check.answers(&driver, &[]).await?;
            own.extend(answers);
            sources.extend(read);
            findings.extend(own.into_iter().map(|(what, it)| (format!("return {what}"), it)));
        }
        findings.extend(self.unread(&sources));
        Ok(findings)
    }

    /// The driver's calls that are described, and whose spec is at hand.
    fn calls(&self, driver: &Driver) -> Vec<&'static str> {
        let is_checked = |call: &&str| {
            (*call == "rates" || self.vendor.calls.contains_key(*call))
                && !self.vendor.skipped.iter().any(|it| it == call)
        };
        driver.calls().filter(is_checked).collect()
    }

    async fn requests(&self, driver: &Driver, recorded: &[Exchange]) -> Result<Findings> {
        let shop = HttpShippingGateway::builder(self.profile.clone(), "id:secret")
            .base_url("https://shipping.example.test")
            .transport(Fake::new().transport());
        let orders = orders::all(&self.vendor, &shop.build()?)?;
        let (mut findings, mut mutilated, mut refused) = (Findings::new(), Vec::new(), Vec::new());
        for call in self.calls(driver) {
            let is_of_an_order = ["rates", "prepare", "ship", "lookup"].contains(&call);
            for (name, order) in if is_of_an_order { &orders[..] } else { &orders[1..2] } {
                let what = format!("{call} request, {name}");
                let run = match driver.run(call, Some(order), Reply::status(500)).await {
                    Ok(run) => run,
                    Err(refusal) => {
                        let text = format!("refused: {refusal}");
                        let is_expected =
                            self.vendor.refuses.get(name).is_some_and(|it| text.contains(it));
                        findings
                            .push((what, if is_expected { Ok(text) } else { Err(anyhow!(text)) }));
                        refused.push(name);
                        continue;
                    }
                };
                let request = run.requests.first();
                // A place that the profile refuses to ship to has no rate either.
                if request.is_none() && self.vendor.refuses.contains_key(name) {
                    continue;
                }
                let request = request.with_context(|| format!("{what}: {:?}", run.outcome))?;
                // An order is priced by the fee's call, if that can.
                let names = [call, if call == "rates" { "quote" } else { call }];
                let described =
                    names.iter().filter_map(|name| self.vendor.calls.get_key_value(*name));
                let (method, path) = (request.method().as_str(), request.url().path());
                let Some((key, described)) =
                    described.into_iter().find(|(_, it)| it.is(method, path))
                else {
                    findings.push((what, Err(anyhow!("{method} {path} is another operation"))));
                    continue;
                };
                let mut body = body_of(request);
                let check = |body: &Value| self.check_request(described, recorded, request, body);
                let verdict = check(&body);
                let is_sound = verdict.is_ok();
                findings.push((what, verdict.map(|()| String::new())));
                if is_sound && described.required.as_ref().is_some_and(|at| remove(&mut body, at)) {
                    mutilated.push((key, check(&body).is_err()));
                }
            }
        }
        for (key, call) in &self.vendor.calls {
            let is_checked = !self.vendor.skipped.contains(key);
            let Some(field) = call.required.as_ref().filter(|_| is_checked) else { continue };
            let tries: Vec<_> = mutilated.iter().filter(|(it, _)| *it == key).collect();
            let is_caught = !tries.is_empty() && tries.iter().all(|(_, is_caught)| *is_caught);
            let verdict = is_caught.then(String::new).context("it passed, or no request has it");
            findings.push((format!("{key} request without {field} is refused"), verdict));
        }
        let can_refuse = !self.vendor.skipped.iter().any(|call| call == "ship");
        let accepted = self.vendor.refuses.keys().filter(|it| can_refuse && !refused.contains(it));
        findings.extend(accepted.map(|name| (name.clone(), Err(anyhow!("it was not refused")))));
        Ok(findings)
    }

    fn check_request(
        &self,
        call: &Call,
        recorded: &[Exchange],
        request: &SentRequest,
        body: &Value,
    ) -> Result<()> {
        let base_url = reqwest::Url::parse(self.profile.base_url().unwrap_or_default())?;
        match self.operation(call)? {
            Some(it) => it.check_request(&base_url.origin().ascii_serialization(), request, body),
            None => recordings::check_request(recorded, call, body),
        }
    }

    /// It also gives the names of the answers that it read.
    async fn answers(
        &self,
        driver: &Driver,
        recorded: &[Exchange],
    ) -> Result<(Findings, Vec<String>)> {
        let (mut findings, mut sources) = (Findings::new(), Vec::new());
        let mut needless: Vec<_> = self.vendor.reads.keys().collect();
        for call in self.calls(driver) {
            let Some(described) = self.vendor.calls.get(call) else { continue };
            let operation = self.operation(described)?;
            let mut answers = Vec::new();
            for file in &described.samples {
                let sample: Value = vendor::read(&driver::tests().join("answers").join(file))?;
                let fits =
                    operation.iter().map(|it| it.check_answer(&sample).map(|()| String::new()));
                findings.extend(fits.map(|fits| (format!("{call} {file} fits the spec"), fits)));
                answers.push((200, file.clone(), sample));
            }
            for (status, name, body) in operation.map_or(Ok(Vec::new()), |it| it.examples())? {
                answers.push((status, format!("spec {status} {name}"), body));
            }
            let examples = self.vendor.examples.iter().filter(|(_, of)| *of == call);
            for (file, _) in examples.filter(|_| !self.folders.is_empty()) {
                let name = format!("examples/{file}");
                // The examples are spread over folders, of which only some may be given.
                let Some(path) = vendor::find(&self.folders, &name) else { continue };
                answers.push((200, name, vendor::read(&path)?));
            }
            for part in self.vendor.parts.iter().filter(|part| part.call == call) {
                for it in recorded.iter().filter(|it| it.name.starts_with(&part.recordings)) {
                    let body =
                        it.answer.pointer(&part.take).map(|body| json!({ &part.into: body }));
                    answers.extend(body.map(|body| (200, it.name.clone(), body)));
                }
            }
            for it in recorded.iter().filter(|it| described.is(&it.method, &it.path)) {
                answers.push((it.status, it.name.clone(), it.answer.clone()));
            }
            for (status, source, body) in answers {
                let names = [format!("{call} {source}"), format!("* {source}")];
                let reads = self.vendor.reads.iter();
                let fitting =
                    reads.filter(|(start, _)| names.iter().any(|it| it.starts_with(*start)));
                let expected = fitting.max_by_key(|(start, _)| start.len());
                needless.retain(|start| expected.is_none_or(|(used, _)| used != *start));
                let verdict =
                    read(driver, call, status, body, expected.map(|(_, part)| part)).await;
                findings.push((format!("{call} {source}"), verdict));
                sources.push(source);
            }
        }
        if self.folders.is_empty() {
            return Ok((findings, sources));
        }
        // Without the folder that has the recordings of tracking, some answers are bound to be missing.
        let has_tracking = recorded.iter().any(|it| it.name.starts_with("recordings/track"));
        needless.retain(|name| {
            let is_missing = name.contains(" recordings/") && !has_tracking;
            !is_missing && !self.vendor.skipped.iter().any(|call| name.starts_with(call))
        });
        findings
            .extend(needless.into_iter().map(|it| (it.clone(), Err(anyhow!("no such answer")))));
        Ok((findings, sources))
    }

    /// Each recording and example must have been read, or be excused.
    fn unread(&self, sources: &[String]) -> Findings {
        let mut findings = Findings::new();
        for kind in ["recordings", "examples"] {
            for file in self.folders.iter().flat_map(|it| vendor::files(&it.join(kind), ".json")) {
                let name = format!("{kind}/{file}");
                if !sources.iter().any(|source| source.starts_with(&name)) {
                    let unused =
                        self.vendor.unused.iter().find(|(start, _)| name.starts_with(*start));
                    let why = unused.map(|(_, why)| format!("not read: {why}"));
                    findings.push((name, why.context("it is of no call, and not in [unused]")));
                }
            }
        }
        findings
    }

    fn operation<'a>(&'a self, call: &'a Call) -> Result<Option<Operation<'a>>> {
        let find = |file| Operation::find(&self.specs[file], call.method_and_path());
        call.spec.as_ref().map(find).transpose().with_context(|| call.operation.clone())
    }
}

/// Gives an answer to the profile, and judges what it makes of it.
async fn read(
    driver: &Driver,
    call: &'static str,
    status: u16,
    body: Value,
    expected: Option<&String>,
) -> Result<String> {
    let reply = match body {
        Value::String(text) => Reply::status(status).body(text),
        json => Reply::status(status).json(json),
    };
    let outcome = driver.run(call, None, reply).await?.outcome;
    let (text, is_plain) = match &outcome {
        Ok(read) => {
            let flaws = [
                "LEFT OUT",
                "NO RATES",
                "NO COST",
                "NO LABEL",
                "UNREADABLE",
                "nothing",
                "no status",
            ];
            (read.clone(), status < 300 && !flaws.iter().any(|flaw| read.contains(flaw)))
        }
        Err(error) => {
            let message = error.failure().carrier_message().unwrap_or_default();
            // Raw JSON is what an operator sees when the profile points at no message.
            let is_readable = !message.is_empty() && !message.starts_with(['{', '[']);
            let maybe = if error.may_have_booked() { ", may have booked" } else { "" };
            (format!("{error}{maybe}: {message}"), status >= 300 && is_readable)
        }
    };
    // What is made of a parcel's journey is right only if somebody has worked it out.
    let is_plain = is_plain && (call != "track" || status >= 300);
    let is_right = expected.map_or(is_plain, |part| text.contains(part));
    let short: String = text.chars().take(400).collect();
    ensure!(is_right, "{short}");
    Ok(short)
}

/// A form counts as an object of strings.
fn body_of(request: &SentRequest) -> Value {
    if request.header("content-type") != Some("application/x-www-form-urlencoded") {
        return request.json();
    }
    let pairs = form_urlencoded::parse(request.body());
    Map::from_iter(pairs.map(|(name, value)| (name.into(), value.into()))).into()
}

/// Whether it was there.
fn remove(body: &mut Value, pointer: &str) -> bool {
    let (parent, field) = pointer.rsplit_once('/').unwrap_or_default();
    body.pointer_mut(parent).and_then(|parent| parent.as_object_mut()?.remove(field)).is_some()
}
