//! A daemon with a web configuration file.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::{Authority, Daemon};

/// Its folder starts with web.yml, ca.crt, and server.crt and server.key for 127.0.0.1.
pub struct Secured {
    pub daemon: Daemon,
    pub authority: Authority,
    folder: TempDir,
}

impl Secured {
    pub const TLS: &str = "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n";
    /// Goes after [`Secured::TLS`].
    pub const MUTUAL: &str =
        "  client_auth_type: RequireAndVerifyClientCert\n  client_ca_file: ca.crt\n";

    pub fn start(web_config: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let authority = Authority::new("first");
        authority.issue("127.0.0.1").save(&folder.path().join("server"));
        fs::write(folder.path().join("ca.crt"), authority.pem()).unwrap();
        let file = folder.path().join("web.yml");
        fs::write(&file, web_config).unwrap();
        let daemon = Daemon::start(["--web.config.file", file.to_str().unwrap()]);
        Self { daemon, authority, folder }
    }

    /// The `basic_auth_users` section for one user.
    pub fn user(name: &str, password: &str) -> String {
        let hash = bcrypt::hash_with_salt(password, 4, [7; 16]).unwrap();
        format!("basic_auth_users:\n  {name}: {hash}\n")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }
}
