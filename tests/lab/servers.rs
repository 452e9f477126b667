//! Real servers on the lab's loopback, which end with the lab: sshd, a TLS proxy, a registry and
//! Argo CD's API.

use std::fs::{self, File};
use std::net::TcpStream;

use indoc::formatdoc;

use crate::lab::Lab;

/// The certificate of the private CA, beside the spec.
pub const CA_FILE: &str = "../ca.crt";
/// The private key that the SSH server lets in, beside the spec.
pub const SSH_KEY_FILE: &str = "../client";

impl Lab {
    /// Makes a CA, and a certificate for `localhost` that it vouches for.
    pub fn make_certificates(&self) {
        let new = "req -x509 -newkey rsa:2048 -noenc -days 1";
        self.run_client(
            "openssl",
            &format!("{new} -subj /CN=CA -keyout ../ca.key -out {CA_FILE}"),
        )
        .ok();
        let server = "-subj /CN=localhost -addext subjectAltName=DNS:localhost \
                      -addext basicConstraints=CA:false -keyout ../tls.key -out ../tls.crt";
        self.run_client(
            "openssl",
            &format!("{new} -CA {CA_FILE} -CAkey ../ca.key {server}"),
        )
        .ok();
    }

    /// Puts TLS in front of an HTTP server, and returns the new URL.
    pub fn serve_with_tls(&self, plain_url: &str, port: u16) -> String {
        let listen = format!("OPENSSL-LISTEN:{port},fork,cert=../tls.crt,key=../tls.key,verify=0");
        let backend = plain_url.replace("http://", "TCP:");
        self.start("socat", &format!("{listen} {backend}"), port);
        format!("https://localhost:{port}")
    }

    /// Starts an OCI registry with TLS for one user, and returns its host and port.
    pub fn start_registry(&self, user: &str, password: &str) -> &'static str {
        let hash = self
            .run_client("argocd", &format!("account bcrypt --password {password}"))
            .ok();
        self.write("../htpasswd", format!("{user}:{}\n", hash.stdout.trim()));
        let configuration = formatdoc! {"
            version: 0.1
            storage: {{filesystem: {{rootdirectory: ../registry}}}}
            auth: {{htpasswd: {{realm: lab, path: ../htpasswd}}}}
            http: {{addr: '127.0.0.1:5000', tls: {{certificate: ../tls.crt, key: ../tls.key}}}}
        "};
        self.write("../registry.yaml", configuration);
        self.start("docker-registry", "serve ../registry.yaml", 5000);
        "localhost:5000"
    }

    /// Starts sshd, and returns the start of its repositories' URLs.
    pub fn start_sshd(&self) -> &'static str {
        for key in ["../host", SSH_KEY_FILE] {
            self.run_client("ssh-keygen", &format!("-q -t ed25519 -N '' -f {key}"))
                .ok();
        }
        // The lab has its own mounts, so the account `git` is only here.
        self.write(
            "../passwd",
            "root::0:0::/run:/bin/sh\ngit::1000:1000::/run:/bin/sh\n",
        );
        self.run_client("mount", "--bind ../passwd /etc/passwd")
            .ok();

        let folder = self.outside("").display().to_string();
        let configuration = formatdoc! {"
            ListenAddress 127.0.0.1:2222
            HostKey {folder}/host
            AuthorizedKeysFile {folder}/client.pub
            PasswordAuthentication no
            StrictModes no
            PerSourcePenalties no
            PidFile none
        "};
        self.write("../sshd.conf", configuration);
        // sshd must be started by its full path.
        let sshd = self.run_client("which", "sshd").ok().stdout;
        let sshd = fs::canonicalize(sshd.trim()).unwrap().display().to_string();
        // As root, it would need a folder of the host's to lock itself in.
        let as_git = "--map-user=1000 --map-group=1000";
        self.start(
            "unshare",
            &format!("{as_git} {sshd} -D -e -f {folder}/sshd.conf"),
            2222,
        );
        "ssh://git@localhost:2222"
    }

    /// Starts Argo CD's API server, with no login, and returns its URL.
    pub fn start_argo_api(&self) -> &'static str {
        let folder = self.folder.display();
        let arguments = format!(
            "ARGOCD_BINARY_NAME=argocd-server ARGOCD_FAKE_IN_CLUSTER=true ARGOCD_GPG_ENABLED=false \
             ARGOCD_TLS_DATA_PATH={folder}/tls ARGOCD_SSH_DATA_PATH={folder}/ssh \
             argocd --namespace argo-cpin --insecure --disable-auth --address 127.0.0.1 --port 8180 \
             --metrics-address 127.0.0.1 --metrics-port 8183 --redis 127.0.0.1:6379 \
             --repo-server 127.0.0.1:8081 --repo-server-plaintext"
        );
        self.start("env", &arguments, 8180);
        "http://127.0.0.1:8180"
    }

    #[expect(clippy::zombie_processes, reason = "every process ends with the lab")]
    fn start(&self, program: &str, arguments: &str, port: u16) {
        let log_file = self.folder.join(format!("port-{port}.log"));
        let log = File::create(&log_file).unwrap();
        let mut server = self.client(program, arguments);
        server
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();

        self.until(&format!("{program} listens"), || {
            TcpStream::connect(("127.0.0.1", port))
                .map_err(|_| fs::read_to_string(&log_file).unwrap())
        });
    }
}
