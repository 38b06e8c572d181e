//! nginx as an instant carrier, and as a proxy to one.

use std::{
    fs,
    process::{Child, Command},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use rustix::process::Signal;

use crate::shell::{free_port, signal};

pub struct Nginx {
    master: Child,
    port: u16,
    _folder: tempfile::TempDir,
}

impl Nginx {
    pub async fn carrier() -> Result<Self> {
        let routes = r#"location = /fees { return 200 '{"fee":800}'; }
            location = /shipments { return 201 '{"shipment_id":"shp_$request_id"}'; }"#;
        Self::start("", routes).await
    }

    pub async fn proxy_to(carrier: &Self) -> Result<Self> {
        let upstream = format!(
            "upstream carrier {{ server 127.0.0.1:{}; keepalive 128; keepalive_requests 10000000; }}",
            carrier.port
        );
        let route = "location = /api/shipping-fee { proxy_http_version 1.1; proxy_set_header Connection ''; proxy_pass http://carrier/fees; }";
        Self::start(&upstream, route).await
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    async fn start(upstream: &str, routes: &str) -> Result<Self> {
        let (folder, port) = (tempfile::tempdir()?, free_port()?);
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path tmp;"))
            .concat();
        let configuration = format!(
            "daemon off; pid pid; worker_processes auto; events {{ worker_connections 4096; }}
            http {{
                access_log off; default_type application/json; keepalive_requests 10000000; {temporary}
                {upstream}
                server {{ listen 127.0.0.1:{port}; {routes} }}
            }}"
        );
        fs::write(folder.path().join("nginx.conf"), configuration)?;
        let master = Command::new("nginx")
            .arg("-p")
            .arg(folder.path())
            .args(["-c", "nginx.conf", "-e", "stderr"])
            .spawn();
        let nginx = Self {
            master: master.context("nginx must be on PATH (Debian: nginx-light, in /usr/sbin)")?,
            port,
            _folder: folder,
        };
        for _ in 0..100 {
            if std::net::TcpStream::connect(("127.0.0.1", port)).is_ok() {
                return Ok(nginx);
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        bail!("nginx did not start")
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        if signal(self.master.id(), Signal::TERM).is_ok() {
            let _ = self.master.wait();
        }
    }
}
