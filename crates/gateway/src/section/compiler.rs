//! Compiles the calls of one profile.

use std::sync::Arc;

use reqwest::header::HeaderName;
use serde::de::DeserializeOwned;
use shiponce_domain::{Capability, plain_cause};
use toml::{Table, Value};

use super::{
    call::{Call, Sample, Section},
    file::CallFile,
    request::RequestTemplate,
};
use crate::{
    ConfigError,
    classify::{CallKind, CallRules},
    template::{Compiler, Program},
};

/// A profile's sections for its calls, and what has been learnt from those compiled so far.
pub(crate) struct Sections<'a> {
    /// Those that have not been compiled yet.
    pub(crate) tables: Table,
    pub(crate) compiler: Compiler<'a>,
    /// The headers that carry secrets.
    pub(crate) secret_headers: Vec<HeaderName>,
    /// The calls that carry the second token, and have not been compiled yet.
    pub(crate) with_second_token: Vec<String>,
    /// What the gateway can do because it has these calls.
    pub(crate) capabilities: Vec<Capability>,
    pub(crate) samples: Vec<Sample>,
    pub(crate) warnings: Vec<String>,
}

impl<'a> Sections<'a> {
    pub(crate) fn new(tables: Table, values: &'a Table, auth_header: HeaderName) -> Self {
        let (with_second_token, capabilities, samples, warnings) = Default::default();
        let (compiler, secret_headers) = (Compiler::new(values), vec![auth_header]);
        Self {
            tables,
            compiler,
            secret_headers,
            with_second_token,
            capabilities,
            samples,
            warnings,
        }
    }

    /// Compiles a call that every profile must have.
    pub(crate) fn required<A: DeserializeOwned>(
        &mut self,
        section: Section,
    ) -> Result<Call<A>, ConfigError> {
        let missing = || ConfigError::whole_file(format!("missing field `{}`", section.name));
        self.optional(section)?.ok_or_else(missing)
    }

    /// Compiles a call, if the profile has it.
    pub(crate) fn optional<A: DeserializeOwned>(
        &mut self,
        section: Section,
    ) -> Result<Option<Call<A>>, ConfigError> {
        self.read(section)?.map(|file| self.compile(section, file)).transpose()
    }

    /// Reads a call's section, if the profile has it, and leaves it to the caller to compile.
    pub(crate) fn read<A: DeserializeOwned>(
        &mut self,
        section: Section,
    ) -> Result<Option<CallFile<A>>, ConfigError> {
        // A call that reads nothing from its answer need not say so.
        self.answer_of(section);
        self.tables.remove(section.name).map(|it| read_toml(section.name, it)).transpose()
    }

    /// Reads the keys that a section has besides those of every call. Call it before that is compiled.
    pub(crate) fn take_keys<T: DeserializeOwned>(
        &mut self,
        section: Section,
        keys: &[&str],
    ) -> Result<Option<T>, ConfigError> {
        let table = self.tables.get_mut(section.name).and_then(Value::as_table_mut);
        let own =
            table.map(|it| Table::from_iter(keys.iter().filter_map(|key| it.remove_entry(*key))));
        own.map(|own| read_toml(section.name, own.into())).transpose()
    }

    /// Lets the `answer` of `to` give only what differs from that of `from`. Of the `alternatives`,
    /// none is inherited if `to` has one of its own. Call it before either is compiled.
    pub(crate) fn inherit_answer(&mut self, from: Section, to: Section, alternatives: &[&str]) {
        let inherited = self.answer_of(from).cloned();
        if let Some((mut answer, own)) = inherited.zip(self.answer_of(to)) {
            if alternatives.iter().any(|key| own.contains_key(*key)) {
                answer.retain(|key, _| !alternatives.contains(&key));
            }
            answer.extend(std::mem::take(own));
            *own = answer;
        }
    }

    /// A call's `answer`, which is added if it is left out.
    fn answer_of(&mut self, section: Section) -> Option<&mut Table> {
        let call = self.tables.get_mut(section.name)?.as_table_mut()?;
        call.entry("answer").or_insert(Table::new().into()).as_table_mut()
    }

    pub(crate) fn compile<A>(
        &mut self,
        section: Section,
        file: CallFile<A>,
    ) -> Result<Call<A>, ConfigError> {
        let Section { name, kind, scope, .. } = section;
        self.compiler.scope = scope;
        let request =
            RequestTemplate::compile(name, &file, &self.secret_headers, &mut self.compiler)?;
        let CallFile { temporary_statuses, rules: body_rules, reshape, answer, .. } = file;

        if temporary_statuses.iter().any(|status| !(300..=599).contains(status) || *status == 429) {
            let cause = "must be statuses from 300 to 599, other than 429";
            return Err(ConfigError::new(format!("{name}.temporary_statuses"), cause));
        }
        for (index, rule) in body_rules.iter().enumerate() {
            let key = format!("{name}.rules[{index}]");
            if let Some(cause) = rule.mistake(section.outcomes) {
                return Err(ConfigError::new(key, cause));
            }
            self.warnings.extend(rule.warning(kind).map(|warning| format!("{key}: {warning}")));
        }
        let reshape = reshape.map(|source| compile_reshape(section, &source)).transpose()?;
        let rules = CallRules { temporary_statuses, body_rules, ..CallRules::plain(kind) };
        let has_second_token = self.with_second_token.extract_if(.., |it| it == name).count() > 0;
        if !scope.needs_an_order() && kind != CallKind::Token {
            self.samples.push(Sample { section, request: request.clone(), has_second_token });
        }
        let uses = self.compiler.take_uses();
        let sends = uses.capabilities();
        Ok(Call { section, request, uses, sends, has_second_token, rules, reshape, answer })
    }
}

fn compile_reshape(section: Section, source: &str) -> Result<Arc<Program>, ConfigError> {
    let key = format!("{}.reshape", section.name);
    if !section.may_reshape {
        return Err(ConfigError::new(key, "is not allowed in this call"));
    }
    Program::compile(&key, source).map(Arc::new).map_err(|cause| ConfigError::new(key, cause))
}

/// Reads the value at `key` of a profile, or with an empty key the whole profile.
pub(crate) fn read_toml<T: DeserializeOwned>(key: &str, value: Value) -> Result<T, ConfigError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let cause = plain_cause(error.inner().message(), "a table");
        match format!("{key}.{}", error.path()).trim_matches('.') {
            "" => ConfigError::whole_file(cause),
            key => ConfigError::new(key, cause),
        }
    })
}
