//! The routes and their objects, from the OpenAPI document.

use serde_json::Value;

use super::{
    page::{Page, anchor, code, codes, link, sentence},
    schema::{Field, Schemas, description, list, members, text},
};

const SOURCE: &str = "the doc comments in crates/app/src/http, through /openapi.json";

/// An object that shares this many fields with an earlier one only names them.
const SHARED: usize = 10;

struct Route<'a> {
    title: String,
    operation: &'a Value,
}

fn all_routes(api: &Value) -> Vec<Route<'_>> {
    let routes = members(&api["paths"]).flat_map(|(path, operations)| {
        members(operations).map(move |(method, operation)| Route {
            title: format!("`{} {path}`", method.to_uppercase()),
            operation,
        })
    });
    let mut routes: Vec<_> = routes.collect();
    routes.sort_by_key(|route| {
        let first = ["quotes", "shipments", "drafts", "labels"];
        (first.iter().position(|tag| *tag == route.tag()).unwrap_or(first.len()), route.tag())
    });
    routes
}

impl<'a> Route<'a> {
    fn tag(&self) -> &'a str {
        text(&self.operation["tags"][0])
    }

    fn role(&self) -> String {
        self.operation["security"][0]["api_token"][0].as_str().map_or("none".into(), code)
    }

    fn summary(&self) -> String {
        sentence(text(&self.operation["summary"]))
    }
}

pub fn routes(api: &Value) -> Page {
    let mut page = Page::new("api", "API routes", SOURCE);
    page.add(
        "A route with a role needs `Authorization: Bearer` and a token with at least that \
         [role](objects.md#role). Bodies are JSON in UTF-8, within the [limits](limits.md), and an \
         error is a [problem](objects.md#problem). A running service has all of this at `/openapi.json`.",
    );
    let (schemas, routes) = (Schemas(&api["components"]["schemas"]), all_routes(api));
    let rows = routes.iter().map(|route| [link(&route.title), route.role(), route.summary()]);
    page.table(["Route", "Role", "Purpose"], rows);

    let object = |name: &str| format!("[{name}](objects.md#{})", anchor(name));
    let content = |of: &Value| {
        let each = members(&of["content"]).map(|(kind, content)| match kind {
            "application/json" => schemas.type_of(&content["schema"], &object),
            _ => code(kind),
        });
        each.collect::<Vec<_>>().join(" or ")
    };
    for Route { title, operation } in &routes {
        page.add(format!("## {title}"));
        page.add(sentence(text(&operation["summary"])));
        page.add(text(&operation["description"]));
        let parameters = list(&operation["parameters"])
            .filter(|it| it["name"] != "order_id" || it["in"] != "path");
        let row = |it: &Value| {
            let name = code(text(&it["name"])) + if it["in"] == "header" { " header" } else { "" };
            [name, schemas.type_of(&it["schema"], &object), sentence(description(it))]
        };
        page.table(["Parameter", "Type", "Meaning"], parameters.map(row));
        let body =
            operation.get("requestBody").map(|it| format!("- The body is {}.\n", content(it)));
        let answers =
            members(&operation["responses"]).filter(|(status, _)| status.starts_with('2'));
        let answers = answers.map(|(status, answer)| {
            format!("- {status}, {}: {}\n", content(answer), sentence(description(answer)))
        });
        page.add(body.into_iter().chain(answers).collect::<String>());
    }
    page
}

pub fn objects(api: &Value) -> Page {
    let mut page = Page::new("objects", "API objects and webhooks", SOURCE);
    page.add(
        "These are the bodies and answers of the [routes](api.md), each after the first object that \
         holds it. Times are RFC 3339. In an answer, a field that is not required may be null.",
    );
    let schemas = Schemas(&api["components"]["schemas"]);
    let mut names = vec!["Submission", "Shipment"];
    for Route { operation, .. } in all_routes(api) {
        let answers = members(&operation["responses"]).map(|(_, answer)| answer);
        let contents = [&operation["requestBody"]].into_iter().chain(answers);
        let contents = contents.flat_map(|it| members(&it["content"]));
        names.extend(contents.flat_map(|(_, content)| schemas.held_by(&content["schema"])));
    }
    let mut objects = Objects { page, schemas, done: Vec::new() };
    names.into_iter().for_each(|name| objects.add(name, &schemas.0[name]));

    let problem = &api["components"]["responses"]["Problem"];
    objects.add("Problem", &problem["content"]["application/problem+json"]["schema"]);
    objects.page.add("## Webhooks");
    let events = members(&api["webhooks"]);
    let rows = events.map(|(event, it)| [code(event), sentence(text(&it["post"]["summary"]))]);
    objects.page.table(["Event", "When"], rows);
    let headers = list(&api["webhooks"]["shipment.updated"]["post"]["parameters"]);
    let rows = headers.map(|it| [code(text(&it["name"])), description(it).into()]);
    objects.page.table(["Header", "Meaning"], rows);
    objects.add("Announcement", &schemas.0["Announcement"]);
    objects.page
}

struct Objects<'a> {
    page: Page,
    schemas: Schemas<'a>,
    done: Vec<(&'a str, &'a Value)>,
}

impl<'a> Objects<'a> {
    /// Adds an object unless it is there already, and then the objects that it holds.
    fn add(&mut self, name: &'a str, schema: &'a Value) {
        if self.done.iter().any(|(done, _)| *done == name) {
            return;
        }
        let schemas = self.schemas;
        self.page.add(format!("## {name}"));
        self.page.add(description(schema));
        if schema.get("enum").is_some() {
            let values = codes(list(&schema["enum"]).map(text));
            self.page.add(format!("It is one of {values}."));
        }
        let mut fields = schemas.fields(schema);
        let shared = self.done.iter().find_map(|(earlier, schema)| {
            let theirs = schemas.fields(schema);
            let is_shared = |(key, field): &(&&str, &Field)| theirs.get(**key) == Some(field);
            let keys: Vec<_> = fields.iter().filter(is_shared).map(|(key, _)| *key).collect();
            (keys.len() >= SHARED).then_some((*earlier, keys))
        });
        if let Some((earlier, keys)) = shared {
            self.page.add(format!("It has these fields of {}: {}.", link(earlier), codes(&keys)));
            fields.retain(|key, _| !keys.contains(key));
        }
        let rows = fields.iter().map(|(key, field)| schemas.row(key, field, &link));
        self.page.table(["Field", "Type", "Meaning"], rows);
        self.done.push((name, schema));
        for inner in fields.values().flat_map(|field| schemas.held_by(field.schema)) {
            self.add(inner, &schemas.0[inner]);
        }
    }
}
