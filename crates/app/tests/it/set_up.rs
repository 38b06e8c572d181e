//! From `shiponce init` to a first label: one file, as a new shop writes and checks it.

use std::{fs, path::Path, process::Stdio};

use tempfile::tempdir;
use tokio::process::Command;

use super::{process::run, *};

const ADDRESS: &str = "--name Depot --phone 775-555-0100 --email ship@shop.example --line1 1_West_Street \
    --city Reno --region Nevada --postal-code 89501 --country USA";

fn within(folder: &Path, arguments: &str) -> Command {
    let mut command = shiponce(arguments);
    command.current_dir(folder).stdin(Stdio::null());
    command
}

/// The example of the manual, which has every section.
fn example() -> &'static str {
    let manual = include_str!("../../../../docs/guides/carriers-and-prices.md");
    manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap()
}

async fn check(config: &str, flags: &str) -> (bool, String) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("shiponce.toml"), config).unwrap();
    let mut command = within(folder.path(), &format!("config check {flags}"));
    run(command.envs([("UPS_TOKEN", "id:s3cret"), ("USPS_TOKEN", "id:s3cret")])).await
}

#[tokio::test]
async fn init_writes_a_valid_file_in_test_mode_for_every_bundled_carrier() {
    for name in shiponce_gateway::Profile::bundled_names().filter(|name| *name != "standard") {
        let keys: &[_] = match name {
            "ups" | "fedex" | "dhl_express" => &["account"],
            "usps" | "usps_international" => &["crid", "mid", "account"],
            "shipengine" => &["carrier_id"],
            "shipandco" => &["carrier"],
            _ => &[],
        };
        let values: String =
            keys.iter().map(|key| format!(" --value {name}.{key}=012345")).collect();
        let flags =
            format!("init --carrier {name}{values} {ADDRESS} --weight 1lb8oz --size 10x8x4in");
        let folder = tempdir().unwrap();
        let (is_written, output) = run(&mut within(folder.path(), &flags)).await;
        let variable = format!("{}_TOKEN", name.to_uppercase());
        assert!(is_written && output.contains(&format!("export {variable}=")), "{output}");

        let token = if name == "shipengine" { "TEST_key" } else { "id:secret" };
        let (is_valid, output) =
            run(within(folder.path(), "config check").env(variable, token)).await;
        let mode = if name == "sendcloud" { "live" } else { "in test mode" };
        assert!(is_valid && output.contains(&format!("account {name}: {mode}")), "{output}");
    }
}

#[tokio::test]
async fn questions_give_the_same_file_as_flags_and_no_file_is_overwritten() {
    let folder = tempdir().unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let answers = "UPS\nA1B2C3\nups 2nd day air\nUSA\nDepot\n\n775-555-0100\nship@shop.example\n1_West_Street\n\n\
        Reno\nNevada\n89501\namerica/los angeles\n3:30 p.m.\n1 pound\n\n";
    fs::write(folder.path().join("answers"), answers).unwrap();
    let answers = fs::File::open(folder.path().join("answers")).unwrap();
    let (is_written, output) = run(within(folder.path(), "init").stdin(answers)).await;
    assert!(is_written && output.contains("UPS Ground (03)"), "{output}");
    assert!(output.contains("developer.ups.com"), "{output}");

    let flags = format!(
        "init --carrier ups --value ups.account=A1B2C3 --service ups=02 {ADDRESS} \
        --timezone America/Los_Angeles --cutoff 15:30 --weight 1lb"
    );
    assert!(run(&mut within(folder.path(), &format!("{flags} -o flags.toml"))).await.0);
    assert_eq!(read("shiponce.toml"), read("flags.toml"));

    let (is_written, output) = run(&mut within(folder.path(), &flags.replace("1lb", "2lb"))).await;
    assert!(!is_written && output.contains("exists already"), "{output}");
    assert_eq!(read("shiponce.toml"), read("flags.toml"));

    for (from, to, message) in [
        ("1lb", "1", "--weight: must be a weight with its unit"),
        ("1lb", "1,5kg", "--weight: must be a weight with its unit"),
        ("ups=02", "ups=2", "--service: must be one service's code or title"),
        ("--value ups.account=A1B2C3", "", "--value ups.account=… is required"),
        ("--carrier ups", "--carrier fedx", "did you mean `fedex`?"),
    ] {
        let flags = flags.replace(from, to) + " -o bad.toml";
        let (is_written, output) = run(&mut within(folder.path(), &flags)).await;
        assert!(!is_written && output.contains(message), "{output}");
    }
    assert!(!folder.path().join("bad.toml").exists());
}

#[tokio::test]
async fn a_file_as_people_type_it_gives_the_same_set_up() {
    let (is_valid, clean) = check(example(), "").await;
    assert!(is_valid && clean.contains("cutoff 15:00") && !clean.contains("Warning"), "{clean}");
    assert!(example().lines().count() <= 75);
    for (from, to) in [
        ("\"15:00\"", "\"3pm\""),
        ("\"15:00\"", "\"3:00 PM\""),
        ("\"15:00\"", "15:00"),
        ("\"15:00\"", "1500"),
        ("\"89501\"", "89501"),
        ("\"1000012345\"", "1000012345"),
        ("\"1.00\"", "1.0"),
        ("percent = 10", "percent = \"10%\""),
        ("= 2000", "= \"2000\""),
        ("\"cheapest\"", "\"Cheapest\""),
    ] {
        assert!(example().contains(from), "{from}");
        assert_eq!(check(&example().replacen(from, to, 1), "").await.1, clean, "{to}");
    }
}

#[tokio::test]
async fn a_mistake_gets_its_line_its_cause_and_the_nearest_key() {
    for (from, to, message) in [
        ("cutoff =", "cutof =", "origins.reno.cutof: unknown field; did you mean `cutoff`?"),
        ("postal_code =", "zip =", "origins.reno.zip: unknown field; did you mean `postal_code`?"),
        ("\"A1B2C3\"", "A1B2C3", "the value of `account` must be in quotes"),
        ("service = \"03\"", "service = 03", "the value of `service` must be in quotes"),
        ("\"15:00\"", "3pm", "the value of `cutoff` must be in quotes"),
        ("\"Reno\"", "“Reno”", "the value of `city` has curly quotes"),
        ("\"15:00\"", "\"3:00\"", "write \"03:00\" or \"15:00\""),
        ("\"15:00\"", "15.5", "origins.reno.cutoff: must be a time of day"),
        ("city =", "city\u{A0}=", "has an invisible character"),
        ("America/Los_Angeles", "Los Angeles", "did you mean `America/Los_Angeles`?"),
        ("account = \"A1B2C3\"", "acount = \"A1B2C3\"", "did you mean `account`?"),
        ("account = \"A1B2C3\", ", "", "accounts.ups.values.account: is needed by the account ups"),
        (
            "origin = \"reno\"",
            "origin = \"rino\"",
            "accounts.ups.origin: names no configured origin",
        ),
        ("\"1.00\"", "\"$1\"", "methods[0].price.add: must be a plain number"),
        ("\"1.00\"", "1.005", "methods[0].price.add: an amount in USD has at most 2 decimals"),
        ("percent = 10", "flat = 5", "methods[0].price.flat: is the whole price"),
        ("= 2000", "= 100", "boxes[0].max_grams: must be more than the empty box weighs"),
    ] {
        let line = example().lines().position(|line| line.contains(from)).unwrap() + 1;
        let (is_valid, output) = check(&example().replacen(from, to, 1), "").await;
        let has_line = [')', ':'].iter().any(|end| output.contains(&format!("line {line}{end}")));
        assert!(!is_valid && output.contains(message) && has_line, "{to}, line {line}: {output}");
    }
}

#[tokio::test]
async fn connect_tells_what_is_wrong_and_buys_nothing() {
    let token = || Reply::ok().json(json!({ "access_token": "access", "expires_in": 3600 }));
    let prices = || {
        let answer = include_str!("../../../gateway/tests/answers/usps-options.json");
        Reply::ok().json(serde_json::from_str::<Value>(answer).unwrap())
    };
    let payment = || Reply::ok().json(json!({ "paymentAuthorizationToken": "pays" }));
    let status = Reply::status;
    for (replies, service, message) in [
        (
            vec![token(), prices(), payment()],
            "PRIORITY_MAIL",
            "ok: PRIORITY_MAIL (USPS Priority Mail) costs 12.40 USD",
        ),
        (vec![status(401)], "PRIORITY_MAIL", "error: wrong secret"),
        (vec![status(404)], "PRIORITY_MAIL", "error: wrong host"),
        (vec![Reply::ok().body("<html>")], "PRIORITY_MAIL", "error: wrong host"),
        (vec![token(), status(403)], "PRIORITY_MAIL", "error: missing scope"),
        (vec![token(), prices(), status(401)], "PRIORITY_MAIL", "but not buy labels"),
        (vec![token(), prices(), payment()], "PRIORTY_MAIL", "error: unknown service PRIORTY_MAIL"),
        (vec![token(), status(503)], "PRIORITY_MAIL", "the carrier is out"),
    ] {
        let (carrier, count) = (Fake::new(), replies.len());
        let paths = [
            "/oauth2/v3/token",
            "/shipments/v3/options/search",
            "/payments/v3/payment-authorization",
        ];
        for (path, reply) in paths.into_iter().zip(replies) {
            carrier.on(post(path)).reply(reply);
        }
        let server = carrier.serve();
        let config = format!(
            "default_parcel = {{ pounds = 1, length_in = 9, width_in = 6, height_in = 2 }}
            [origins.reno]\nname = 'Reno Depot'\nline1 = '1 West St'\ncity = 'Reno'\nregion = 'NV'\npostal_code = '89501'
            [accounts.usps]\nprofile = 'usps'\ntoken_env = 'USPS_TOKEN'\nurl = '{}'
            values = {{ crid = 1, mid = 2, account = 3, service = '{service}' }}",
            server.url()
        );
        let (is_valid, output) = check(&config, "--connect").await;
        assert!(output.contains(message) && !output.contains("s3cret"), "{message}: {output}");
        assert_eq!(is_valid, message.starts_with("ok"), "{output}");
        carrier.assert_sent_count(count);
    }
}

#[tokio::test]
async fn serve_finds_the_file_in_its_folder_unless_it_runs_the_sandbox() {
    let (folder, carrier) = (tempdir().unwrap(), Fake::new());
    let server = carrier.serve();
    let config = format!(
        "[accounts.main]\nprofile = 'standard'\ntoken_env = 'TOKEN'\nurl = '{}'
        [[methods]]\nname = 'flat'\nvia = ['main']\nprice.flat = 500",
        server.url()
    );
    fs::write(folder.path().join("shiponce.toml"), config).unwrap();
    for (flag, fee) in [("", 500), ("--sandbox", 800)] {
        let mut command = within(folder.path(), &format!("serve --listen 127.0.0.1:0 {flag}"));
        let service =
            Service::spawn(command.envs([("TOKEN", "any"), ("SHIPONCE_API_TOKEN", "api")])).await;
        assert_eq!(service.get("/api/shipping-fee?postal_code=1000001").await.1["fee"], fee);
        service.kill().await;
    }
}

#[tokio::test]
async fn each_carrier_that_takes_a_ship_date_is_sent_it_in_its_own_form() {
    let folder = tempdir().unwrap();
    let to = json!({ "name": "Test Recipient", "phone": "202-555-0100", "line1": "1 Main St",
        "city": "Washington", "region": "DC", "postal_code": "20500" });
    let order = json!({ "order_id": "A-1", "to": to, "ship_date": "2099-01-05" });
    fs::write(folder.path().join("order.json"), order.to_string()).unwrap();
    for (name, sent) in [
        ("easypost", r#""label_date":"2099-01-05T12:00:00Z""#),
        ("fedex", r#""shipDatestamp":"2099-01-05""#),
        ("shipengine", r#""ship_date":"2099-01-05T00:00:00Z""#),
        ("shippo", r#""shipment_date":"2099-01-05T12:00:00Z""#),
        ("usps", r#""mailingDate":"2099-01-05""#),
    ] {
        let profile = format!("{}/../gateway/tests/shops/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        let (_, output) =
            run(within(folder.path(), "carrier check --order order.json").arg(profile)).await;
        assert!(output.contains(sent), "{output}");
    }
}

#[tokio::test]
async fn the_shipped_schema_is_that_of_the_types() {
    let printed: Value =
        serde_json::from_str(&run(&mut shiponce("config schema")).await.1).unwrap();
    let shipped = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/shiponce.schema.json")).unwrap();
    assert!(
        printed == serde_json::from_slice::<Value>(&shipped).unwrap(),
        "run: cargo run -- config schema > crates/app/shiponce.schema.json"
    );
}
