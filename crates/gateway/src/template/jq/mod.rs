//! jq, through jaq, for what a placeholder cannot say.
//!
//! An expression sees only its input, gives the same result each time, and always ends: `meter`
//! allows no recursion, and makes every step pay from a `budget`.

mod budget;
mod meter;

use std::{panic, thread};

use jaq_core::{
    Compiler, Ctx, Filter, Vars,
    load::{self, Arena, File, Loader, parse::Def},
};
use serde_json::Value;

pub(super) use self::budget::Budget;
use self::budget::Metered;

const LONGEST_SOURCE: usize = 2000;

/// jaq's `join` can multiply its input's size in one step. This one is metered like any expression.
const JOIN: &str = r#"def join($s): reduce .[] as $x (null; (if . then . + $s else "" end)
    + (if $x == null then "" else "\($x)" end)) // "";"#;

/// A jq expression, as [jaq](https://github.com/01mf02/jaq) implements it, is for what the other
/// forms cannot say. It gives one value, or `empty` to leave the member out. `null`, which is what
/// a misspelt field gives, is an error. An error is a 422 that names the field and the profile's
/// key, and never quotes the data.
///
/// To make something of a value that may be missing, put it in a list: `{ "$of" = ["{items?}"],
/// "$jq" = "length > 0" }` is `true` or `false`.
///
/// An expression sees only `$of`, and always ends:
///
/// - It has no `def`, no assignment, and no function that loops freely or reads the environment or
///   the clock. Using one stops start-up, with the list of the functions that there are.
/// - `*` and `-` take only numbers. Arithmetic is floating point, so take sums of money from
///   `item.total` and `items.value`.
/// - It is at most 2,000 bytes long and 48 steps deep. The expressions of one request share a fixed
///   budget of steps, and no value may hold more than 50,000 others, or 800 kB of text.
pub(crate) struct Program {
    key: String,
    filter: Filter<Metered>,
}

impl Program {
    /// `key` is where the profile has it. The error completes a sentence that begins "$jq".
    pub(crate) fn compile(key: &str, source: &str) -> Result<Self, String> {
        if source.len() > LONGEST_SOURCE {
            return Err(format!("must be at most {LONGEST_SOURCE} bytes long"));
        }
        // jaq's parser recurses once for each bracket, before the depth can be checked.
        let filter = thread::scope(|scope| {
            let roomy = thread::Builder::new().stack_size(64 << 20);
            roomy.spawn_scoped(scope, || compile(source)).ok()?.join().ok()
        });
        Ok(Self { key: key.into(), filter: filter.ok_or("could not be compiled")?? })
    }

    /// `None` when it gives `empty`. The error never quotes the data, as jaq's own would.
    pub(super) fn run(&self, input: &Value, budget: &Budget) -> Result<Option<Value>, String> {
        let read = |output: String| match serde_json::from_str(&output) {
            // A misspelt field is null.
            Ok(Value::Null) => {
                Err(self.fault("gives null, where `empty` would leave the member out"))
            }
            Ok(value) => Ok(value),
            Err(_) => {
                Err(self.fault("gives something that is not JSON, such as an infinite number"))
            }
        };
        self.output(&input.to_string(), budget)?.map(read).transpose()
    }

    /// From JSON text to JSON text, so that a number which only passes through keeps its digits.
    pub(crate) fn rewrite(&self, json: &str) -> Result<String, String> {
        // jaq's reader has no limit on nesting, and serde's has.
        serde_json::from_str::<Value>(json).map_err(|_| self.fault("gets too deep a value"))?;
        self.output(json, &Budget::default())?.ok_or_else(|| self.fault("gives no value"))
    }

    fn output(&self, input: &str, budget: &Budget) -> Result<Option<String>, String> {
        let run = || {
            let input = jaq_json::read::parse_single(input.as_bytes()).ok()?;
            let context = Ctx::<Metered>::new(budget.with(&self.filter.lut), Vars::new([]));
            let outputs = self.filter.id.run((context, input)).take(2);
            outputs.map(|output| Some(output.ok()?.to_string())).collect::<Option<Vec<_>>>()
        };
        // jaq unwraps in places, such as the offsets of a regular expression's groups.
        let outputs = panic::catch_unwind(panic::AssertUnwindSafe(run)).ok().flatten();
        Err(self.fault(match outputs {
            _ if budget.is_spent() => "takes too many steps, or makes too large a value",
            None => "fails on this value",
            Some(mut outputs) if outputs.len() <= 1 => return Ok(outputs.pop()),
            Some(_) => "gives several values; put it in [ ] for a list",
        }))
    }

    fn fault(&self, fault: &str) -> String {
        format!("the profile's jq at {} {fault}", self.key)
    }
}

fn compile(source: &str) -> Result<Filter<Metered>, String> {
    let mut own = load::parse(JOIN, |parser| parser.defs()).unwrap_or_default();
    let body = load::parse(source, |parser| parser.term()).ok_or("is not a jq expression")?;
    own.push(Def { name: "main", args: Vec::new(), body });
    own.iter_mut().try_for_each(|def| meter::meter(&mut def.body, 0))?;

    // Leaving jaq's `tonumber` out puts ours in its place.
    let standard = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
    let mut defs: Vec<Def<&str>> =
        standard.filter(|def| def.name != "tonumber").collect::<Vec<_>>();
    defs.extend(own);
    let arena = Arena::default();
    let modules = Loader::new(defs).load(&arena, File { code: "main", path: () });
    let natives = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    let compiler = Compiler::default().with_funs(natives.chain(budget::natives()));
    compiler.compile(modules.map_err(|_| "is not a jq expression")?).map_err(|errors| {
        let name = errors.iter().flat_map(|(_, names)| names).next().map_or("", |(name, _)| name);
        format!("uses {name}, which is not defined, or takes other arguments")
    })
}
