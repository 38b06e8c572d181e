//! Packs the binary as a tarball and as a Debian package, in `target/dist`.

use std::{
    env::consts::{ARCH, OS},
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::Command,
};

use anyhow::{Context, Result};
use clap::Args;

use crate::{
    build::{Binary, Build},
    shell::{is_on_path, read, root, skip, target_folder},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SCRIPTS: [&str; 3] = ["postinst", "prerm", "postrm"];

#[derive(Args)]
pub struct Dist {
    #[command(flatten)]
    binary: Binary,
}

impl Dist {
    pub fn run(self) -> Result<()> {
        let binary = self.binary.or_build(Build::Optimised)?;
        let dist = target_folder()?.join("dist");
        fs::create_dir_all(&dist)?;
        let work = tempfile::tempdir_in(&dist)?;

        let name = format!("shiponce-{VERSION}-{ARCH}-{OS}");
        let tree = work.path().join(&name);
        lay_out(&binary, &tree)?;
        let mut packages = vec![format!("{name}.tar.gz")];
        let mut tar = Command::new("tar");
        tar.args(["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "-czf"]);
        read(tar.arg(dist.join(&packages[0])).arg(&name).current_dir(&work))?;

        if is_on_path("dpkg-shlibdeps") {
            packages.push(debian_package(&tree, work.path(), &dist)?);
        } else {
            skip("the Debian package", "dpkg-shlibdeps is not installed (Debian: dpkg-dev)")?;
        }
        let sums = read(Command::new("sha256sum").args(&packages).current_dir(&dist))?;
        fs::write(dist.join("SHA256SUMS"), sums)?;
        packages.iter().for_each(|package| println!("{}", dist.join(package).display()));
        Ok(())
    }
}

/// Puts each file where it belongs below a prefix such as `/usr/local`.
fn lay_out(binary: &Path, prefix: &Path) -> Result<()> {
    let installed = prefix.join("bin/shiponce");
    write(&installed, fs::read(binary)?)?;
    read(Command::new("strip").arg(&installed))?;
    fs::set_permissions(&installed, Permissions::from_mode(0o755))?;

    let shiponce = || {
        let mut command = Command::new(&installed);
        command.env_clear();
        command
    };
    for (shell, file) in [
        ("bash", "bash-completion/completions/shiponce"),
        ("zsh", "zsh/site-functions/_shiponce"),
        ("fish", "fish/vendor_completions.d/shiponce.fish"),
    ] {
        write(&prefix.join("share").join(file), read(shiponce().args(["completions", shell]))?)?;
    }
    let man = prefix.join("share/man/man1");
    read(shiponce().arg("man-pages").arg(&man))?;
    read(Command::new("gzip").arg("-9nr").arg(man))?;

    copy("packaging/shiponce.service", &prefix.join("lib/systemd/system/shiponce.service"))?;
    let docs = prefix.join("share/doc/shiponce");
    copy("packaging/copyright", &docs.join("copyright"))?;
    let pages = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];
    let pages = pages.into_iter().chain(["packaging/env", "packaging/alerts.yml"]);
    read(Command::new("cp").args(["-r", "--parents"]).args(pages).arg(docs).current_dir(root()))?;
    open_to_all(prefix)
}

/// Moves the tree into a package, and returns the name of its file.
fn debian_package(tree: &Path, work: &Path, dist: &Path) -> Result<String> {
    let (top, control) = (work.join("root"), work.join("root/DEBIAN"));
    fs::create_dir_all(&control)?;
    let usr = top.join("usr");
    fs::rename(tree, &usr)?;
    // Debian's zsh looks for a package's completions there.
    fs::rename(usr.join("share/zsh/site-functions"), usr.join("share/zsh/vendor-completions"))?;
    copy("packaging/env", &top.join("etc/shiponce/env"))?;
    write(&control.join("conffiles"), "/etc/shiponce/env\n")?;
    for script in SCRIPTS {
        copy(&format!("packaging/debian/{script}"), &control.join(script))?;
    }

    // It names the C library that the binary was linked against, and insists on a source package.
    write(&work.join("debian/control"), "Source: shiponce\n")?;
    let mut shlibdeps = Command::new("dpkg-shlibdeps");
    let libraries = read(shlibdeps.arg("-O").arg(usr.join("bin/shiponce")).current_dir(work))?;
    let libraries = libraries.trim().strip_prefix("shlibs:Depends=").context("no libraries")?;
    let architecture = read(Command::new("dpkg").arg("--print-architecture"))?;
    let size = read(Command::new("du").args(["-sk", "--apparent-size"]).arg(&usr))?;
    let fields = fs::read_to_string(root().join("packaging/debian/control"))?
        .replace("@VERSION@", VERSION)
        .replace("@ARCHITECTURE@", architecture.trim())
        .replace("@SIZE@", size.split('\t').next().unwrap_or_default())
        .replace("@LIBRARIES@", libraries);
    write(&control.join("control"), fields)?;

    open_to_all(&top)?;
    for script in SCRIPTS {
        fs::set_permissions(control.join(script), Permissions::from_mode(0o755))?;
    }
    // It will hold secrets. systemd reads it before it becomes the service's user.
    fs::set_permissions(top.join("etc/shiponce/env"), Permissions::from_mode(0o600))?;
    let name = format!("shiponce_{VERSION}_{}.deb", architecture.trim());
    let mut build = Command::new("dpkg-deb");
    read(build.args(["--root-owner-group", "-Zgzip", "--build"]).arg(top).arg(dist.join(&name)))?;
    Ok(name)
}

/// The packer's umask must not decide who can read the installed files.
fn open_to_all(folder: &Path) -> Result<()> {
    read(Command::new("chmod").args(["-R", "u=rwX,go=rX,a-s"]).arg(folder)).map(drop)
}

fn copy(from: &str, to: &Path) -> Result<()> {
    write(to, fs::read(root().join(from)).with_context(|| from.to_owned())?)
}

fn write(file: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(file.parent().context("a file has a folder")?)?;
    fs::write(file, content).with_context(|| file.display().to_string())
}

/// Lints the shell scripts of the package and of the checks.
pub fn lint_scripts() -> Result<()> {
    if !is_on_path("shellcheck") {
        return skip("the lint of shell scripts", "shellcheck is not installed");
    }
    let mut shellcheck = Command::new("shellcheck");
    shellcheck.args(SCRIPTS.map(|script| format!("packaging/debian/{script}")));
    crate::shell::run(shellcheck.args([".ci/run", "xtask/src/manual/walk.sh"]).current_dir(root()))
}
