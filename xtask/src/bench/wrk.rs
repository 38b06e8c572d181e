use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::read;

pub struct Load {
    pub requests: f64,
    pub per_second: f64,
    pub p99_ms: f64,
    pub slowest_ms: f64,
}

/// Asks `server` for one fee over and over. Any error or failing status is an error.
pub async fn fees(server: &str, connections: u32, seconds: u32) -> Result<Load> {
    let mut wrk = Command::new("wrk");
    wrk.args(format!("-t1 -c{connections} -d{seconds}s --timeout 10s --latency").split(' '));
    wrk.arg(format!("{server}/api/shipping-fee?postal_code=1000001"));
    let output = tokio::task::spawn_blocking(move || read(&mut wrk)).await??;
    ensure!(!output.contains("Socket errors") && !output.contains("Non-2xx"), "{output}");

    let word = |marker: &str, index| {
        let line = output.lines().find(|line| line.contains(marker));
        line.and_then(|line| line.split_whitespace().nth(index))
            .with_context(|| format!("no {marker} in {output}"))
    };
    Ok(Load {
        requests: word(" requests in ", 0)?.parse()?,
        per_second: word("Requests/sec:", 1)?.parse()?,
        p99_ms: milliseconds(word(" 99% ", 1)?)?,
        slowest_ms: milliseconds(word("    Latency ", 3)?)?,
    })
}

fn milliseconds(time: &str) -> Result<f64> {
    for (unit, factor) in [("us", 0.001), ("ms", 1.0), ("s", 1000.0)] {
        if let Some(number) = time.strip_suffix(unit) {
            return Ok(number.parse::<f64>()? * factor);
        }
    }
    bail!("{time} is not a time")
}
