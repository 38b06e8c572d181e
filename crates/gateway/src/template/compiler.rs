//! Turns TOML into templates, and keeps track of what they use.

use serde_json::Value;
use toml::Table;

use super::{
    filter::into_text,
    jq,
    scope::Scope,
    slot::{Choice, Need, Slot},
    tree::Template,
    uses::Uses,
    variable::{End, List, Variable},
};
use crate::ConfigError;

/// The keys that make a table compute its value. At most one of them is in a table.
const FORMS: [&str; 3] = ["$value", "$map", "$jq"];

pub(crate) struct Compiler<'a> {
    values: &'a Table,
    /// What the call that is being compiled can use.
    pub(crate) scope: Scope,
    /// The `$each` loops around what is being compiled.
    loops: Vec<List>,
    uses: Uses,
    used_values: Vec<String>,
    unset_values: Vec<String>,
    /// Names that `values` does not have at all, not even blank.
    unknown_values: Vec<String>,
}

impl<'a> Compiler<'a> {
    pub(crate) fn new(values: &'a Table) -> Self {
        let (loops, uses, used_values, unset_values, unknown_values) = Default::default();
        Self { values, scope: Scope::ORDER, loops, uses, used_values, unset_values, unknown_values }
    }

    /// Whether a table computes one value, so that merging another into it would make no sense.
    pub(crate) fn is_computed(table: &Table) -> bool {
        FORMS.iter().chain(&["$each"]).any(|key| table.contains_key(*key))
    }

    pub(crate) fn compile(
        &mut self,
        key: &str,
        toml: &toml::Value,
    ) -> Result<Template, ConfigError> {
        match toml {
            toml::Value::String(text) => self.string(text).map_err(|e| ConfigError::new(key, e)),
            toml::Value::Array(items) => {
                let items =
                    items.iter().zip(0..).map(|(v, n)| self.compile(&format!("{key}[{n}]"), v));
                Ok(Template::List(items.collect::<Result<_, _>>()?))
            }
            toml::Value::Table(table) => self.table(key, table.clone()),
            scalar => Ok(Template::Fixed(json(scalar))),
        }
    }

    /// `$each` repeats the rest of the table, and `$if` is asked each time.
    fn table(&mut self, key: &str, mut table: Table) -> Result<Template, ConfigError> {
        let refuse = |cause: &str| ConfigError::new(key, cause);
        if let Some(name) = table.remove("$each") {
            let list = match name.as_str().map(Variable::named) {
                Some(Ok(Variable::All(list))) if !self.loops.contains(&list) => list,
                _ => {
                    return Err(refuse(
                        "$each must be \"parcels\" or \"items\", and not inside itself",
                    ));
                }
            };
            self.scope.variable(name.as_str().unwrap_or("")).map_err(|e| refuse(&e))?;
            self.uses.add_loop(list);
            self.loops.push(list);
            let repeated = self.table(key, table)?;
            self.loops.pop();
            return Ok(Template::Each(list, repeated.into()));
        }
        if let Some((word, name)) = ["$if", "$unless"].iter().find_map(|it| table.remove_entry(*it))
        {
            let tests = name.as_str().unwrap_or("").split('|').map(|it| self.variable(it.trim()));
            let tests = tests.collect::<Result<Vec<_>, _>>().map_err(|e| refuse(&e))?;
            tests.iter().for_each(|test| self.uses.add_test(test));
            let outer = self.take_uses();
            let then = self.table(key, table)?.into();
            let is_customs =
                tests.iter().any(|it| matches!(it, Variable::Customs | Variable::All(List::Items)));
            let spared = if is_customs { self.uses.of_options() } else { Uses::default() };
            self.uses = outer.and(&self.uses);
            return Ok(Template::If { tests, wanted: word == "$if", then, spared });
        }
        match FORMS.into_iter().find_map(|form| table.remove_entry(form)) {
            Some((form, argument)) => self.form(key, &form, argument, table),
            None if table.contains_key("$of") => Err(refuse("$of goes with $map or $jq")),
            None => self.members(key, &table).map(Template::Object),
        }
    }

    fn form(
        &mut self,
        key: &str,
        form: &str,
        argument: toml::Value,
        mut rest: Table,
    ) -> Result<Template, ConfigError> {
        let refuse = |cause: &str| ConfigError::new(key, format!("{form} {cause}"));
        let mut part = |name| {
            let part = rest.remove(name).map(|part| self.compile(&format!("{key}.{name}"), &part));
            Ok::<_, ConfigError>(part.transpose()?.map(Box::new))
        };
        let no_input = || refuse("needs its input in $of, such as \"{to.city}\"");
        let template = match (form, &argument) {
            ("$map", toml::Value::Table(table)) => Template::Map {
                of: part("$of")?.ok_or_else(no_input)?,
                otherwise: part("$else")?,
                table: self.members(key, table)?.into_iter().collect(),
            },
            ("$map", _) => return Err(refuse("must be a table")),
            ("$jq", toml::Value::String(source)) => Template::Jq {
                of: part("$of")?.ok_or_else(no_input)?,
                program: jq::Program::compile(key, source).map_err(|e| refuse(&e))?.into(),
            },
            ("$jq", _) => return Err(refuse("must be text")),
            _ => self.compile(key, &argument)?,
        };
        rest.keys()
            .next()
            .map_or(Ok(template), |other| Err(refuse(&format!("cannot go with {other}"))))
    }

    fn members(
        &mut self,
        key: &str,
        table: &Table,
    ) -> Result<Vec<(String, Template)>, ConfigError> {
        let member = |(name, member): (&String, _)| {
            Ok((name.clone(), self.compile(&format!("{key}.{name}"), member)?))
        };
        table.iter().map(member).collect()
    }

    /// A string that is one `{variable}` keeps that variable's type. Any other is text.
    pub(crate) fn string(&mut self, mut rest: &str) -> Result<Template, String> {
        let mut pieces = Vec::new();
        let literal = |text: &str| Template::Fixed(text.into());
        while let Some(start) = rest.find(['{', '}']) {
            let (before, from_brace) = rest.split_at(start);
            pieces.extend((!before.is_empty()).then(|| literal(before)));
            if from_brace.starts_with("{{") || from_brace.starts_with("}}") {
                pieces.push(literal(&from_brace[..1]));
                rest = &from_brace[2..];
                continue;
            }
            let slot = from_brace.strip_prefix('{').and_then(|slot| slot.split_once('}'));
            let (slot, after) =
                slot.ok_or("has an unmatched brace; write {{ or }} for a real one")?;
            let slot = Slot::parse(slot.trim(), |name, need| self.choice(name, need))?;
            if let Some(service) = slot.usual_service() {
                self.uses.usual_service = Some(into_text(service.clone()).trim().into());
            }
            pieces.push(Template::Slot(slot));
            rest = after;
        }
        pieces.extend((!rest.is_empty() || pieces.is_empty()).then(|| literal(rest)));
        Ok(<[_; 1]>::try_from(pieces).map_or_else(Template::Text, |[only]| only))
    }

    fn choice(&mut self, name: &str, need: Need) -> Result<Choice, String> {
        let Some(path) = name.strip_prefix("values.") else {
            let variable = self.variable(name)?;
            self.uses.add(&variable);
            return Ok(Choice::Variable(variable, need));
        };
        let mut steps = path.split('.');
        let first = steps.next().and_then(|step| self.values.get(step));
        let value = steps.fold(first, |value, step| value?.get(step));
        self.used_values.push(name.into());
        if value.is_none() {
            self.unknown_values.push(name.into());
        }
        let value = value.filter(|value| is_filled(value));
        if value.is_none() && need != Need::Optional {
            self.unset_values.push(name.into());
        }
        Ok(Choice::Fixed(value.map(json)))
    }

    fn variable(&mut self, name: &str) -> Result<Variable, String> {
        let variable = self.scope.variable(name)?;
        if variable.is_of_an_item() && !self.loops.contains(&List::Items) {
            return Err(format!("{{{name}}} belongs in a table with \"$each\" = \"items\""));
        }
        if matches!(variable, Variable::Address(End::From, _)) {
            self.used_values.push(match variable.source().name() {
                (_, Some(field)) => format!("values.from.{field}"),
                _ => "values.from".into(),
            });
        }
        if variable == Variable::Units {
            self.used_values.push("values.units".into());
        }
        Ok(variable)
    }

    /// Whether the shop has filled in the value with this name.
    pub(crate) fn has_value(&self, name: &str) -> bool {
        self.values.get(name).is_some_and(is_filled)
    }

    /// What has been used since the last call.
    pub(crate) fn take_uses(&mut self) -> Uses {
        std::mem::take(&mut self.uses)
    }

    /// Refuses a value that nothing uses, which is a misspelling, and returns those still unset.
    pub(crate) fn finish(self, own_values: &[String]) -> Result<Vec<String>, ConfigError> {
        let is_used = |key: &str| {
            let mut rests =
                self.used_values.iter().filter_map(|used| key.strip_prefix(used.as_str()));
            rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if let Some(key) = own_values.iter().find(|key| !is_used(key)) {
            return Err(match self.unknown_values.as_slice() {
                [] => ConfigError::new(key, "unknown key: no request uses it"),
                unknown => ConfigError::new(
                    unknown.join(", "),
                    format!("is used but not set, and {key} is set but not used; is one misspelt?"),
                ),
            });
        }
        Ok(self.unset_values)
    }
}

fn is_filled(value: &toml::Value) -> bool {
    value.as_str().is_none_or(|text| !text.trim().is_empty())
}

fn json(toml: &toml::Value) -> Value {
    match toml {
        toml::Value::String(text) => text.as_str().into(),
        toml::Value::Integer(number) => (*number).into(),
        toml::Value::Float(number) => (*number).into(),
        toml::Value::Boolean(flag) => (*flag).into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.iter().map(json).collect(),
        toml::Value::Table(table) => {
            table.iter().map(|(name, v)| (name.clone(), json(v))).collect()
        }
    }
}
