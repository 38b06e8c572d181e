//! `shiponce init`: writes a first config file, from questions or from flags.

mod file;
mod measures;
mod questions;
mod store;
mod vendors;

use std::{fs::File, io::Write, path::PathBuf};

use anyhow::{Context, anyhow, ensure};
use clap::Args;
use shiponce_domain::{AddressField, Country, InvalidInput, PostalCode, Region};
use shiponce_gateway::ProfileDraft;

use self::{
    file::{Account, Answers},
    questions::{Interview, Question},
    vendors::{Need, VENDORS, Vendor},
};
use super::{
    config::{Config, USUAL_FILE, did_you_mean},
    print,
    settings::{read_time, read_zone},
};

#[derive(Args)]
#[command(
    after_help = "It asks for what the flags leave out. With --carrier, it asks only for what it cannot do without.

Examples:
  shiponce init
  shiponce init --carrier ups --value ups.account=A1B2C3 --service 'ups=UPS Ground' \\
    --name 'Reno depot' --phone 775-555-0100 --line1 '1 West Street' --city Reno --region NV \\
    --postal-code 89501 --country US --timezone America/Los_Angeles --cutoff 3pm --weight 1lb"
)]
pub(super) struct Init {
    /// The file to write, which must not exist
    #[arg(short, long, value_name = "FILE", default_value = USUAL_FILE)]
    output: PathBuf,
    /// A bundled carrier, such as ups. Repeat it for each, the preferred first
    #[arg(long, value_name = "NAME")]
    carrier: Vec<String>,
    /// An account number or the like, such as ups.account=A1B2C3. It may be repeated
    #[arg(long, value_name = "CARRIER.KEY=VALUE")]
    value: Vec<String>,
    /// A carrier's usual service, by its title or code [default: its ground service]
    #[arg(long, value_name = "CARRIER=SERVICE")]
    service: Vec<String>,
    /// The usual parcel's weight, such as 1lb or 500g
    #[arg(long)]
    weight: Option<String>,
    /// The usual parcel's size, such as 10x8x4in or 30x20x10cm
    #[arg(long)]
    size: Option<String>,
    #[command(flatten)]
    store: store::StoreFlags,
    #[command(flatten)]
    origin: Origin,
}

#[derive(Args)]
#[command(next_help_heading = "Where parcels are sent from")]
struct Origin {
    /// The sender's name
    #[arg(long)]
    name: Option<String>,
    #[arg(long)]
    company: Option<String>,
    #[arg(long)]
    phone: Option<String>,
    #[arg(long)]
    email: Option<String>,
    /// The street and number
    #[arg(long)]
    line1: Option<String>,
    #[arg(long)]
    line2: Option<String>,
    #[arg(long)]
    city: Option<String>,
    /// The state, province or prefecture
    #[arg(long)]
    region: Option<String>,
    #[arg(long)]
    postal_code: Option<String>,
    /// A code or an English name
    #[arg(long)]
    country: Option<String>,
    /// Such as America/Los_Angeles
    #[arg(long)]
    timezone: Option<String>,
    /// After this time of day, the ship date is the next working day
    #[arg(long, value_name = "TIME")]
    cutoff: Option<String>,
}

fn question<'a>(flag: &'a str, given: &'a Option<String>, text: &'a str) -> Question<'a> {
    Question { flag: (flag, given.as_deref()), text }
}

fn as_typed(typed: &str) -> Result<String, String> {
    Ok(typed.into())
}

impl Init {
    pub(super) fn run(self) -> anyhow::Result<()> {
        let path = self.output.display();
        ensure!(
            !self.output.exists(),
            "{path} exists already, and is left as it is; name another with --output"
        );
        let answers = self.interview()?;
        let text = answers.file();
        let checked = Config::parse(&text, &self.output).and_then(|config| config.profiles());
        checked.context("these answers would not make a valid file, so none was written")?;
        let written =
            File::create_new(&self.output).and_then(|mut new| new.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {path}"))?;
        let is_usual = self.output.as_os_str() == USUAL_FILE;
        let flag = if is_usual { String::new() } else { format!(" --config '{path}'") };
        print(format_args!("Wrote {path}.\n\n{}", answers.next_steps(&flag)))
    }

    fn interview(&self) -> anyhow::Result<Answers> {
        let interview = Interview { asks_everything: self.carrier.is_empty() };
        let names = VENDORS.each_ref().map(|vendor| vendor.name).join(", ");
        let (given, text) =
            (Some(self.carrier.join(",")), format!("Your carriers, the preferred first ({names})"));
        let vendors = interview.required(&question("--carrier", &given, &text), read_vendors)?;
        let needs = |need| vendors.iter().any(|vendor| vendor.needs.contains(&need));

        let values = by_vendor("--value", &self.value, ('.', "ups.account=A1B2C3"), &vendors)?;
        let services = by_vendor("--service", &self.service, ('=', "ups=03"), &vendors)?;
        let accounts = vendors.iter().map(|vendor| account(&interview, vendor, &values, &services));
        let accounts = accounts.collect::<anyhow::Result<_>>()?;

        interview.tell("\nWhere do parcels leave from?")?;
        let (country, origin) =
            self.origin.ask(&interview, (needs(Need::Phone), needs(Need::Email)))?;

        interview.tell("\nWhat is your usual parcel, when it is packed?")?;
        let weight = question("--weight", &self.weight, "Its weight, such as 1 lb or 500 g");
        let mut parcel = interview.required(&weight, measures::weight)?;
        let size = question("--size", &self.size, "Its size, such as 10x8x4 in or 30x20x10 cm");
        parcel
            .extend(interview.ask(&size, needs(Need::Size), measures::size)?.into_iter().flatten());
        let store = self.store.ask(&interview)?;
        Ok(Answers { country, origin, accounts, parcel, store })
    }
}

impl Origin {
    fn ask(
        &self,
        interview: &Interview,
        (needs_phone, needs_email): (bool, bool),
    ) -> anyhow::Result<(Country, Vec<(&'static str, String)>)> {
        let cause = |error: InvalidInput| error.cause().to_owned();
        let country = question("--country", &self.country, "The country");
        let country: Country =
            interview.required(&country, |typed| typed.parse().map_err(cause))?;
        let mut all = Vec::new();
        let mut ask = |key: &'static str,
                       given: &Option<String>,
                       text: &str,
                       is_required,
                       read: &dyn Fn(&str) -> Result<String, String>| {
            let flag = format!("--{}", key.replace('_', "-"));
            let answer = interview.ask(&question(&flag, given, text), is_required, read)?;
            let is_answered = answer.is_some();
            all.extend(answer.map(|answer| (key, answer)));
            anyhow::Ok(is_answered)
        };
        let region = |typed: &str| {
            let is_checked = matches!(country.code(), "US" | "CA");
            let is_known = !is_checked || Region::find(country, typed).is_some();
            is_known
                .then(|| typed.to_owned())
                .ok_or_else(|| format!("must be a state or province of {country}"))
        };
        let postal_code = |typed: &str| {
            let code = PostalCode::parse(country, typed);
            code.map(|code| code.formatted(country))
                .map_err(|error| format!("is not valid: {}", error.cause()))
        };
        let zone = |typed: &str| Ok(read_zone(typed)?.iana_name().unwrap_or(typed).to_owned());
        let time = |typed: &str| Ok(read_time(typed)?.strftime("%H:%M").to_string());

        ask("name", &self.name, "The sender's name", true, &as_typed)?;
        ask("company", &self.company, "The company", false, &as_typed)?;
        ask("phone", &self.phone, "A phone number", needs_phone, &as_typed)?;
        ask("email", &self.email, "An e-mail address", needs_email, &as_typed)?;
        ask("line1", &self.line1, "The street and number", true, &as_typed)?;
        ask("line2", &self.line2, "A second line", false, &as_typed)?;
        ask("city", &self.city, "The city", country.needs(AddressField::City), &as_typed)?;
        ask(
            "region",
            &self.region,
            "The state or province",
            country.needs(AddressField::Region),
            &region,
        )?;
        ask(
            "postal_code",
            &self.postal_code,
            "The postal code",
            country.needs_postal_code(),
            &postal_code,
        )?;
        if ask(
            "timezone",
            &self.timezone,
            "The time zone, such as America/Chicago",
            self.cutoff.is_some(),
            &zone,
        )? {
            ask(
                "cutoff",
                &self.cutoff,
                "The latest time for a parcel to leave that day, such as 3pm",
                false,
                &time,
            )?;
        }
        Ok((country, all))
    }
}

fn read_vendors(typed: &str) -> Result<Vec<&'static Vendor>, String> {
    let mut chosen: Vec<&Vendor> = Vec::new();
    for name in typed.split([',', ' ']).filter(|name| !name.is_empty()) {
        let vendor = VENDORS.iter().find(|vendor| vendor.name.eq_ignore_ascii_case(name));
        let names = VENDORS.each_ref().map(|vendor| vendor.name);
        let unknown = || format!("must be among {}{}", names.join(", "), did_you_mean(name, names));
        let vendor = vendor.ok_or_else(unknown)?;
        if chosen.iter().all(|earlier| earlier.name != vendor.name) {
            chosen.push(vendor);
        }
    }
    match chosen.iter().find(|vendor| vendor.needs.contains(&Need::LiveMode)) {
        Some(Vendor { name, .. }) if chosen.len() > 1 => Err(format!(
            "cannot have {name} beside others, because it has no test mode; add it to the file when you go live"
        )),
        _ if chosen.is_empty() => Err("must name a carrier".into()),
        _ => Ok(chosen),
    }
}

/// Splits each use of a flag into its carrier's name and the rest, which follows `separator`.
fn by_vendor<'a>(
    flag: &str,
    uses: &'a [String],
    (separator, example): (char, &str),
    vendors: &[&'static Vendor],
) -> anyhow::Result<Vec<(&'static str, &'a str)>> {
    let split = |typed: &'a String| {
        let (name, rest) = typed.split_once(separator).filter(|_| typed.contains('='))?;
        let vendor = vendors.iter().find(|vendor| vendor.name.eq_ignore_ascii_case(name.trim()))?;
        Some((vendor.name, rest))
    };
    let all = uses.iter().map(split).collect::<Option<_>>();
    all.ok_or_else(|| anyhow!("{flag}: must start with one of your carriers, as in {example}"))
}

fn account(
    interview: &Interview,
    vendor: &'static Vendor,
    values: &[(&str, &str)],
    services: &[(&str, &str)],
) -> anyhow::Result<Account> {
    let name = vendor.name;
    let own = values.iter().filter(|(of, _)| *of == name).filter_map(|(_, it)| it.split_once('='));
    let mut given: Vec<_> = own.map(|(key, value)| (key.trim(), value.trim())).collect();
    let mut take = |key: &str| given.extract_if(.., |(it, _)| *it == key).last().map(|(_, it)| it);
    let (mut values, mut title) = (Vec::new(), None);
    for (key, text) in vendor.values {
        let (flag, text) = (format!("--value {name}.{key}=…"), format!("{name}: {text}"));
        let answer =
            interview.required(&Question { flag: (&flag, take(key)), text: &text }, as_typed)?;
        values.push((key.to_string(), answer));
    }
    let chosen = services.iter().rfind(|(of, _)| *of == name).map(|(_, it)| *it);
    ensure!(
        vendor.service.is_some() || chosen.is_none(),
        "--service: {name} has no usual service to choose"
    );
    if let Some((key, usual)) = vendor.service {
        let draft = ProfileDraft::bundled(name)?;
        let title_of =
            |code: &str| draft.services().find(|it| it.0 == code).map(|it| it.1.to_owned());
        let list: String =
            draft.services().map(|(code, title)| format!("\n  {title} ({code})")).collect();
        if !list.is_empty() {
            interview.tell(&format!("{name} has these services, among others:{list}"))?;
        }
        let text = format!(
            "{name}: The usual service, if not {}",
            title_of(usual).as_deref().unwrap_or(usual)
        );
        let question = Question { flag: ("--service", chosen.or(take(key))), text: &text };
        let code = interview.ask(&question, false, |typed| read_service(typed, &draft))?;
        let code = code.unwrap_or_else(|| usual.into());
        title = title_of(&code);
        values.push((key.into(), code));
    }
    values.extend(given.into_iter().map(|(key, value)| (key.into(), value.into())));
    Ok(Account { vendor, values, service: title })
}

/// A service's code, from that code or from its title, with or without the carrier's name.
fn read_service(typed: &str, draft: &ProfileDraft) -> Result<String, String> {
    let is_it = |&(code, title): &(&str, &str)| {
        let short = title.split_once(' ').map_or(title, |(_, rest)| rest);
        [code, title, short].iter().any(|it| it.eq_ignore_ascii_case(typed))
    };
    match draft.services().filter(is_it).collect::<Vec<_>>()[..] {
        [(code, _)] => Ok(code.into()),
        // A vendor that resells many carriers has more codes than its profile lists.
        [] if typed.contains(['_', '/', ':']) && !typed.contains(' ') => Ok(typed.into()),
        _ => {
            let titles = || draft.services().map(|(_, title)| title);
            let all: String = titles().map(|title| format!(", {title}")).collect();
            Err(format!(
                "must be one service's code or title{}{}",
                all.replacen(',', ":", 1),
                did_you_mean(typed, titles())
            ))
        }
    }
}
