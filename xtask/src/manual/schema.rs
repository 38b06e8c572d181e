//! Reads JSON Schemas, of which both the OpenAPI document and the config file's schema are made.

use std::collections::BTreeMap;

use serde_json::Value;

use super::page::codes;

/// A document's named schemas.
#[derive(Clone, Copy)]
pub struct Schemas<'a>(pub &'a Value);

#[derive(PartialEq)]
pub struct Field<'a> {
    pub schema: &'a Value,
    pub is_required: bool,
}

impl<'a> Schemas<'a> {
    /// Those of the schemas that it is made of are included.
    pub fn fields(self, schema: &'a Value) -> BTreeMap<&'a str, Field<'a>> {
        let schema = name_of(schema).map_or(schema, |name| &self.0[name]);
        let own = members(&schema["properties"]).map(|(name, field)| {
            let is_required = list(&schema["required"]).any(|required| required == name);
            (name, Field { schema: field, is_required })
        });
        list(&schema["allOf"]).flat_map(|part| self.fields(part)).chain(own).collect()
    }

    /// Whether a named schema gets a section. The others, such as a text with a limit, are only a type.
    pub fn has_section(self, name: &str) -> bool {
        self.0[name].get("enum").is_some() || !self.fields(&self.0[name]).is_empty()
    }

    /// The named schemas with a section that a value is, or holds a list or a map of.
    pub fn held_by(self, schema: &'a Value) -> Vec<&'a str> {
        match name_of(schema) {
            Some(name) if self.has_section(name) => vec![name],
            Some(name) => self.held_by(&self.0[name]),
            None => {
                let inner = ["items", "additionalProperties"].map(|key| schema.get(key));
                let inner = inner.into_iter().flatten().chain(list(&schema["oneOf"]));
                inner.flat_map(|inner| self.held_by(inner)).collect()
            }
        }
    }

    /// Its type in words. `link` is given the names of the schemas that have a section.
    pub fn type_of(self, schema: &Value, link: &dyn Fn(&str) -> String) -> String {
        if let Some(name) = name_of(schema) {
            return if self.has_section(name) {
                link(name)
            } else {
                self.type_of(&self.0[name], link)
            };
        }
        if schema.get("enum").is_some() {
            return codes(list(&schema["enum"]).filter_map(Value::as_str));
        }
        let word = |kind: &Value| match (text(kind), text(&schema["format"])) {
            ("string", "date-time") => "time".into(),
            ("string", "date") => "date".into(),
            ("string", _) => "text".into(),
            ("array", _) => match schema["maxItems"].as_u64() {
                Some(most) => {
                    format!("list of up to {most} {}", self.type_of(&schema["items"], link))
                }
                None => format!("list of {}", self.type_of(&schema["items"], link)),
            },
            ("object", _)
                if schema["additionalProperties"].as_object().is_some_and(|it| !it.is_empty()) =>
            {
                format!("{} by name", self.type_of(&schema["additionalProperties"], link))
            }
            ("null", _) => String::new(),
            (other, _) => other.into(),
        };
        let kinds = list(&schema["type"]).chain([&schema["type"]]).map(word);
        let choices = list(&schema["oneOf"]).map(|choice| self.type_of(choice, link));
        kinds.chain(choices).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" or ")
    }

    /// The name, the type and the meaning.
    pub fn row(self, name: &str, field: &Field, link: &dyn Fn(&str) -> String) -> [String; 3] {
        let required = if field.is_required { ", required" } else { "" };
        let kind = self.type_of(field.schema, link) + required;
        [format!("`{name}`"), kind, description(field.schema).into()]
    }
}

/// utoipa puts the description of an optional value on one of its choices, and that of a
/// flattened struct on one of its parts.
pub fn description(schema: &Value) -> &str {
    let all = [schema].into_iter().chain(list(&schema["oneOf"])).chain(list(&schema["allOf"]));
    all.filter_map(|it| it["description"].as_str()).next().unwrap_or_default()
}

fn name_of(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(name, member)| (name.as_str(), member))
}
