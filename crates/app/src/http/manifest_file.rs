//! The route for a manifest's forms.

use axum::{
    extract::{Extension as Shared, RawQuery},
    http::{
        StatusCode,
        header::{CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    },
    response::{IntoResponse, Response},
};
use shiponce_domain::{InvalidInput, LabelFile, LabelFormat};
use utoipa_axum::routes;

use super::{Role, auth::Private, heavy, labels::file_headers, manifests::Id, shipments::Service};
use crate::{
    manifest::{Content, Manifest, ManifestState},
    printing::{Batch, Part, Unfit},
    problem::Problem,
    query::Parameters,
};

pub(super) fn router() -> Private {
    Private::default().route(Role::Read, routes!(manifest_file))
}

/// Download a manifest's forms as one file
#[utoipa::path(
    get, path = "/api/manifests/{id}/file", tag = "manifests",
    params(
        ("id" = String, Path),
        ("form" = Option<u16>, Query, minimum = 1, description = "Only this one of its `forms`, from 1, as the carrier made it"),
    ),
    responses(
        (status = 200, description = "The file", content(("application/pdf"), ("text/plain"), ("image/png"), ("image/gif"), ("application/zpl"))),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn manifest_file(
    Shared(app): Service,
    id: Id,
    RawQuery(query): RawQuery,
) -> Result<Response, Problem> {
    let given = Parameters::read(query.as_deref(), &["form"])?;
    let manifest = app.manifest(id).await?;
    let missing = |why| Problem::new(StatusCode::NOT_FOUND, why);
    let all = 1..=manifest.forms.len();
    if all.is_empty() {
        return Err(missing(why_no_forms(&manifest)));
    }
    let numbers = match given.get("form").map(|text| text.trim().parse()) {
        None => all,
        Some(Ok(number)) if all.contains(&number) => number..=number,
        Some(_) => {
            return Err(
                InvalidInput::new("form", format!("must be from 1 to {}", all.end())).into()
            );
        }
    };
    let mut files = Vec::new();
    for number in numbers {
        let stored = app.runner.ledger.manifest_file(&manifest.id, number).await?;
        let why = match (stored, &manifest.forms[number - 1].problem) {
            (Some(Content::File(bytes)), _) => {
                files.push(bytes);
                continue;
            }
            (_, Some(problem)) => format!("is missing: {problem}. Get it from the carrier"),
            (Some(Content::Link(_)), None) => "has not been fetched from the carrier yet".into(),
            (None, None) => "has been erased, by a prune or after SHIPONCE_KEEP_LABELS".into(),
        };
        return Err(missing(format!("form {number} {why}")));
    }
    let name = format!("manifest-{}-{}", manifest.account, manifest.ship_date);
    let unfit = |unfit: Unfit| {
        Problem::new(StatusCode::CONFLICT, format!("a form {unfit}; ask for each with `form`"))
    };
    Ok(match heavy::compute(move || join(files)).await?.map_err(unfit)? {
        (Some(format), bytes) => (file_headers(format, &name), bytes).into_response(),
        (None, text) => {
            let headers = [
                (CONTENT_TYPE, "text/plain; charset=utf-8".to_owned()),
                (X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
                (CONTENT_DISPOSITION, format!("inline; filename=\"{name}.txt\"")),
            ];
            (headers, text).into_response()
        }
    })
}

fn why_no_forms(manifest: &Manifest) -> String {
    match manifest.state() {
        ManifestState::Done => "the manifest has no form here; get it from the carrier".into(),
        state => format!("the manifest is {state}, so it has no form"),
    }
}

/// Forms in plain text have no format, and each begins a new page.
fn join(files: Vec<Vec<u8>>) -> Result<(Option<LabelFormat>, Vec<u8>), Unfit> {
    let known: Vec<_> = files.iter().filter_map(|it| LabelFile::new(it.clone()).ok()).collect();
    match known.as_slice() {
        [] => return Ok((None, files.join(&b'\x0C'))),
        _ if known.len() < files.len() => return Err(Unfit::OtherFormat),
        [only] => return Ok((Some(only.format()), only.bytes().into())),
        _ => {}
    }
    let (mut batch, mut bytes) = (Batch::default(), Vec::new());
    for file in known {
        bytes.extend(batch.add(Part::read(file)?)?);
    }
    let (format, ending) = batch.finish().map_err(|_| Unfit::Damaged)?;
    bytes.extend(ending);
    Ok((Some(format), bytes))
}
