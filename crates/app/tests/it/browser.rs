//! As much WebDriver as the console's tests need.

use std::{
    process::Stdio,
    time::{SystemTime, UNIX_EPOCH},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::*;

pub const ENTER: &str = "\u{E007}";
pub const ESCAPE: &str = "\u{E00C}";
pub const NO_DIALOG: &str = "!document.querySelector('dialog')";

pub struct Browser {
    driver: Child,
    session: String,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub async fn start(test: &str) -> Option<Self> {
        let driver = Command::new("chromedriver")
            .arg("--port=0")
            // The tests' shops have no time zone, so their days are those of UTC.
            .env("TZ", "UTC")
            .stdout(Stdio::piped())
            .process_group(0)
            .spawn();
        let Ok(mut driver) = driver else {
            support::skip(test, "no chromedriver on PATH; install chromium and chromium-driver");
            return None;
        };
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines();
        let port = loop {
            let line = lines.next_line().await.unwrap().expect("chromedriver starts");
            if let Some((_, port)) = line.split_once("successfully on port ") {
                break port.trim_end_matches('.').to_owned();
            }
        };
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });

        let profile = tempfile::tempdir().unwrap();
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server --window-size=1280,860";
        let mut flags: Vec<String> = flags.split_whitespace().map(Into::into).collect();
        flags.push(format!("--user-data-dir={}", profile.path().display()));
        flags.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1".into());
        // Chromium will not start as root with its sandbox on.
        flags.extend(geteuid().is_root().then(|| "--no-sandbox".into()));

        let mut browser =
            Self { driver, session: format!("http://127.0.0.1:{port}/session"), _profile: profile };
        let capabilities = json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": flags } } } });
        let session = browser.call("", Some(capabilities)).await.unwrap();
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        Some(browser)
    }

    pub async fn open(&self, url: &str) {
        self.call("/url", Some(json!({ "url": url }))).await.unwrap();
    }

    pub async fn run(&self, script: &str) -> Value {
        self.call("/execute/sync", Some(json!({ "script": script, "args": [] }))).await.unwrap()
    }

    /// The visible text of what `selector` finds, once it includes `text`.
    pub async fn sees(&self, selector: &str, text: &str) -> String {
        let script = format!("return document.querySelector({selector:?})?.innerText ?? ''");
        let mut last_seen = Value::Null;
        let read = async || {
            let seen = self.run(&script).await;
            // The output is shown only if the test fails.
            if seen != last_seen {
                println!("{selector} says {seen}");
            }
            last_seen = seen;
            last_seen.as_str().filter(|all| all.contains(text)).map(Into::into)
        };
        eventually(&format!("{text:?} in {selector}"), read).await
    }

    /// Clicks the last link or button whose own text is `text`. A dialog's comes after the page's.
    pub async fn click(&self, text: &str) {
        self.on(
            &format!("(//*[self::a or self::button][text()={text:?}])[last()]"),
            "click",
            json!({}),
        )
        .await;
    }

    /// Replaces what is in the input with this id or name. A `\n` presses Enter.
    pub async fn fill(&self, input: &str, text: &str) {
        let path = format!("//*[self::input or self::textarea][@id={input:?} or @name={input:?}]");
        self.on(&path, "clear", json!({})).await;
        self.on(&path, "value", json!({ "text": text })).await;
    }

    /// Chooses the option with this value in the last list with this name.
    pub async fn choose(&self, list: &str, value: &str) {
        let path = format!("(//select[@name={list:?}])[last()]/option[@value={value:?}]");
        self.on(&path, "click", json!({})).await;
    }

    /// Clicks the `nth` checkbox, from 1, with this id or name.
    pub async fn tick(&self, input: &str, nth: usize) {
        self.on(&format!("(//input[@id={input:?} or @name={input:?}])[{nth}]"), "click", json!({}))
            .await;
    }

    /// Presses keys, wherever the focus is.
    pub async fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        let keyboard =
            json!({ "type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>() });
        self.call("/actions", Some(json!({ "actions": [keyboard] }))).await.unwrap();
    }

    /// Presses keys at a scanner's speed, however busy the machine is, by dating them all alike.
    pub async fn burst(&self, keys: &str) {
        let timestamp = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64();
        for character in keys.chars().map(String::from) {
            let (key, text) =
                if character == ENTER { ("Enter", "\r") } else { (&*character, &*character) };
            for kind in ["keyDown", "keyUp"] {
                let event =
                    json!({ "type": kind, "key": key, "text": text, "timestamp": timestamp });
                self.devtools("Input.dispatchKeyEvent", event).await;
            }
        }
    }

    /// Holds a key down, so that it repeats.
    pub async fn hold(&self, key: &str, code: u8) {
        let text = if key == "Enter" { "\r" } else { "" };
        for (kind, repeats) in
            [("keyDown", false), ("keyDown", true), ("keyDown", true), ("keyUp", false)]
        {
            let event = json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text, "autoRepeat": repeats });
            self.devtools("Input.dispatchKeyEvent", event).await;
        }
    }

    /// Answers the question that the page is asking with `confirm`.
    pub async fn answer(&self, is_yes: bool) {
        let path = if is_yes { "/alert/accept" } else { "/alert/dismiss" };
        eventually("a question", async || self.call(path, Some(json!({}))).await.ok()).await;
    }

    pub async fn sign_in(&self, url: &str, token: &str) {
        self.open(url).await;
        self.fill("token", &format!(" {token} \n")).await;
        self.sees("#views", "All orders\n").await;
    }

    /// Waits until a script's expression is true.
    pub async fn until(&self, expression: &str) {
        let script = format!("return Boolean({expression})");
        eventually(expression, async || (self.run(&script).await == true).then_some(())).await;
    }

    /// Sends a command of Chrome's DevTools protocol.
    pub async fn devtools(&self, command: &str, params: Value) {
        self.call("/goog/cdp/execute", Some(json!({ "cmd": command, "params": params })))
            .await
            .unwrap();
    }

    /// Holds the screen against axe-core's rules and the window's width: on a phone in the dark, then on a desk.
    pub async fn audit(&self, name: &str) {
        let axe =
            std::env::var("SHIPONCE_TEST_AXE").map(|path| std::fs::read_to_string(path).unwrap());
        if axe.is_err() {
            support::skip(
                &format!("axe-core on {name}"),
                "no SHIPONCE_TEST_AXE; `cargo xtask ci` sets it",
            );
        }
        for (width, scheme) in [(390, "dark"), (1280, "light")] {
            let size =
                json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
            self.devtools("Emulation.setDeviceMetricsOverride", size).await;
            let media =
                json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
            self.devtools("Emulation.setEmulatedMedia", media).await;
            self.screenshot(&format!("{name}-{scheme}")).await;
            let overflows = "return [...document.querySelectorAll('html, #listing, #order, #desk, #spending, dialog, .body')]
                .filter(part => part.scrollWidth > Math.min(part.clientWidth, innerWidth)).map(part => part.id || part.tagName)";
            assert_eq!(self.run(overflows).await, json!([]), "{name} at {width} px");
            if let Ok(axe) = &axe {
                let check = "return axe.run({ iframes: false, preload: false })
                    .then(({ violations }) => violations.map(({ id, nodes }) => [id, nodes.map(node => node.html)]))";
                assert_eq!(
                    self.run(&format!("{axe};\n{check}")).await,
                    json!([]),
                    "{name} at {width} px"
                );
            }
        }
    }

    /// Saves the page in the target folder, for a person to look at.
    async fn screenshot(&self, name: &str) {
        let png =
            BASE64_STANDARD.decode(self.call("/screenshot", None).await.unwrap().as_str().unwrap());
        std::fs::write(format!("{}/console-{name}.png", env!("CARGO_TARGET_TMPDIR")), png.unwrap())
            .unwrap();
    }

    async fn on(&self, path: &str, action: &str, body: Value) {
        let attempt = async || {
            let found = self
                .call("/element", Some(json!({ "using": "xpath", "value": path })))
                .await
                .ok()?;
            let id = found.as_object()?.values().next()?.as_str()?;
            self.call(&format!("/element/{id}/{action}"), Some(body.clone())).await.ok()
        };
        eventually(path, attempt).await;
    }

    async fn call(&self, path: &str, body: Option<Value>) -> Result<Value, Value> {
        let url = format!("{}{path}", self.session);
        let request =
            body.map_or(client().get(&url), |body| client().post(&url).body(body.to_string()));
        let response = request.send().await.unwrap();
        let succeeded = response.status().is_success();
        let value = response.text().await.unwrap().parse::<Value>().unwrap()["value"].take();
        if succeeded { Ok(value) } else { Err(value) }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if let Some(group) = self.driver.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}
