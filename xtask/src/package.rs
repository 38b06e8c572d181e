//! Proves that each crate works from its package, outside the workspace and without the others.

use std::{fs, path::Path, process::Command};

use anyhow::{Result, ensure};

use crate::shell::{self, PACKAGES, cargo, read, root, target_folder};

const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Outsider {
    package: &'static str,
    options: &'static str,
    main: &'static str,
    /// Crates that must not be in its tree.
    without: &'static [&'static str],
}

const OUTSIDERS: [Outsider; 4] = [
    Outsider {
        package: "shiponce-domain",
        options: "",
        main: r#"use shiponce_domain::*; assert_eq!(PostalCode::parse(Country::JP, "〒100-0001").unwrap().as_str(), "1000001");"#,
        without: &["tokio", "reqwest"],
    },
    Outsider {
        package: "shiponce-testkit",
        options: "",
        main: r#"use shiponce_testkit::*; let fake = Fake::new(); fake.on(get("/")).reply(Reply::reset()); fake.assert_nothing_sent();"#,
        without: &["shiponce-domain"],
    },
    Outsider {
        package: "shiponce-gateway",
        options: "",
        main: r#"use shiponce_gateway::*; assert_eq!(HttpShippingGateway::standard("http://127.0.0.1", "t").unwrap().home_country(), Country::JP);"#,
        without: &["shiponce-testkit", "axum", "sqlx"],
    },
    Outsider {
        package: "shiponce-app",
        options: ", default-features = false",
        main: "use shiponce_app::*; assert_eq!(RetryPolicy::default().before_attempt(&Progress::new(OnDoubt::Hold)), Step::Send);",
        without: &["shiponce-testkit", "shiponce-gateway", "sqlx", "riverqueue", "reqwest"],
    },
];

pub fn run() -> Result<()> {
    shell::run(&mut cargo(
        "package --locked --allow-dirty --no-verify --workspace --exclude xtask",
    ))?;
    let (target, outside) = (target_folder()?, tempfile::tempdir()?);
    let mut patches = String::from("[patch.crates-io]\n");
    for package in PACKAGES {
        let archive = target.join(format!("package/{package}-{VERSION}.crate"));
        read(Command::new("tar").arg("-xzf").arg(archive).current_dir(&outside))?;
        patches += &format!("{package} = {{ path = '../{package}-{VERSION}' }}\n");
    }
    let cargo_in = |folder: &Path, arguments: &str| {
        let mut command = cargo(arguments);
        command.current_dir(folder).env("CARGO_TARGET_DIR", target.join("outside"));
        command
    };

    for Outsider { package, options, main, without } in OUTSIDERS {
        let folder = outside.path().join(format!("uses-{package}"));
        fs::create_dir_all(folder.join("src"))?;
        let head = format!("[package]\nname = 'uses-{package}'\nedition = '2024'\n[workspace]");
        let dependency =
            format!("[dependencies]\n{package} = {{ version = '={VERSION}'{options} }}");
        fs::write(folder.join("Cargo.toml"), format!("{head}\n{dependency}\n{patches}"))?;
        fs::write(folder.join("src/main.rs"), format!("fn main() {{ {main} }}"))?;
        fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
        shell::run(&mut cargo_in(&folder, "run --quiet"))?;

        let tree = read(&mut cargo_in(&folder, "tree --edges normal --prefix none"))?;
        for name in without {
            ensure!(
                !tree.lines().any(|line| line.starts_with(&format!("{name} "))),
                "{package} pulls in {name}"
            );
        }
        println!("{package} works alone, without {}", without.join(", "));
    }

    // The binary embeds migrations, profiles and the console, which its package must hold.
    let app = outside.path().join(format!("shiponce-app-{VERSION}"));
    let others: Vec<_> = patches.lines().filter(|line| !line.starts_with("shiponce-app")).collect();
    fs::write(
        app.join("Cargo.toml"),
        fs::read_to_string(app.join("Cargo.toml"))? + &others.join("\n"),
    )?;
    fs::copy(root().join("Cargo.lock"), app.join("Cargo.lock"))?;
    shell::run(&mut cargo_in(&app, "run --quiet -- --version"))
}
