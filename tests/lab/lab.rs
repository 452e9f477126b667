//! A sandbox beside a fresh Kubernetes API server.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, run};

/// Set in the copy of a test that runs inside its lab.
const INSIDE: &str = "ZONEGEN_LAB_TEST";
/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(240);

pub struct Lab {
    sandbox: Sandbox,
    folder: PathBuf,
}

impl Deref for Lab {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Lab {
    pub fn with_argo(test: impl FnOnce(&Self)) {
        Self::enter("", test);
    }

    pub fn without_argo(test: impl FnOnce(&Self)) {
        Self::enter("1", test);
    }

    /// Runs the calling test again inside `.ci/lab`: two zones cannot share one Argo CD.
    fn enter(no_argo: &str, test: impl FnOnce(&Self)) {
        if env::var_os(INSIDE).is_some() {
            return test(&Self {
                sandbox: Sandbox::empty(),
                folder: env::var_os("LAB").unwrap().into(),
            });
        }
        let mut lab = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/lab"));
        lab.env_remove("LAB")
            .env("LAB_NO_ARGO", no_argo)
            .env(INSIDE, "1")
            .arg(env::current_exe().unwrap());
        // Quick polling would take most of a core. Tests announce their commits instead.
        lab.env("LAB_POLL", "20").args([
            "--ignored",
            "--nocapture",
            "--exact",
            thread::current().name().unwrap(),
        ]);
        eprint!("{}", run(&mut lab, b"").ok().says(&["1 passed"]).stderr);
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    /// A program that is given the lab's cluster.
    pub fn client(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = self.command(program);
        command.env("KUBECONFIG", self.kubeconfig()).args(arguments);
        command
    }

    /// `line` is split as a shell would.
    pub fn kubectl(&self, line: &str) -> Run {
        self.kubectl_with(line, "")
    }

    pub fn kubectl_with(&self, line: &str, input: impl ToString) -> Run {
        run(
            self.client("kubectl", &[])
                .args(shlex::split(line).unwrap()),
            input.to_string().as_bytes(),
        )
    }

    /// As `-n shop-dev configmap/settings`; null if there is none.
    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        let found = self
            .kubectl(&format!("get {what} --ignore-not-found -o json"))
            .ok();
        if found.stdout.is_empty() {
            Value::Null
        } else {
            found.json()
        }
    }

    #[track_caller]
    pub fn list(&self, what: &str) -> Vec<Value> {
        self.get(what)["items"]
            .as_array()
            .cloned()
            .unwrap_or_default()
    }

    /// Sorted.
    #[track_caller]
    pub fn names(&self, what: &str) -> Vec<String> {
        let mut names: Vec<_> = self
            .list(what)
            .iter()
            .map(|it| name(it).to_owned())
            .collect();
        names.sort();
        names
    }

    /// Waits until `attempt` succeeds. Its error says what is the case instead.
    #[track_caller]
    pub fn until<T>(&self, what: &str, mut attempt: impl FnMut() -> Result<T, String>) -> T {
        let start = Instant::now();
        loop {
            match attempt() {
                Ok(result) => {
                    eprintln!("{:>5.1} s until {what}", start.elapsed().as_secs_f32());
                    return result;
                }
                Err(state) if start.elapsed() > PATIENCE => {
                    panic!("not so: {what}\n{state}\n{}", self.applications())
                }
                Err(_) => thread::sleep(Duration::from_secs(1)),
            }
        }
    }

    #[track_caller]
    pub fn until_there(&self, what: &str) -> Value {
        self.until(&format!("there is {what}"), || {
            Some(self.get(what))
                .filter(|it| !it.is_null())
                .ok_or_else(String::new)
        })
    }

    /// Waits until kubectl is refused with `reason`: admission policies take a moment to load.
    #[track_caller]
    pub fn until_refused(&self, line: &str, input: impl ToString, reason: &str) {
        self.until(&format!("`{line}` is refused"), || {
            let answer = self.kubectl_with(line, input.to_string());
            if answer.code == Some(1) && answer.stderr.contains(reason) {
                Ok(())
            } else {
                Err(answer.stdout + &answer.stderr)
            }
        });
    }

    /// What the API server has created in `namespace`, in its order.
    pub fn creations(&self, namespace: &str) -> Creations {
        let log = fs::read_to_string(self.folder.join("audit.log")).unwrap();
        let events = log
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let created = events.filter(|event| {
            let object = &event["objectRef"];
            let is_there = object["namespace"] == namespace
                || (object["resource"] == "namespaces" && object["name"] == namespace);
            is_there
                && event["responseStatus"]["code"] == 201
                && !text(&event["requestURI"]).contains("dryRun")
        });
        let title = |event: Value| {
            format!(
                "{}/{}",
                text(&event["objectRef"]["resource"]),
                text(&event["objectRef"]["name"])
            )
        };
        Creations(created.map(title).collect())
    }

    /// Whether a pod would be admitted.
    pub fn try_pod(&self, namespace: &str, pod: &Value) -> Run {
        self.until_there(&format!("-n {namespace} serviceaccount/default"));
        self.kubectl_with(
            &format!("create -n {namespace} --dry-run=server -o json -f -"),
            pod,
        )
    }

    /// The namespace refuses a privileged pod for the right reason, and admits a compliant one, which is returned.
    #[track_caller]
    pub fn assert_restricted(&self, namespace: &str) -> Value {
        let mut privileged = compliant_pod();
        privileged["spec"]["containers"][0]["securityContext"] = json!({"privileged": true});
        self.try_pod(namespace, &privileged)
            .fails(&["violates PodSecurity \"restricted:v1.34\"", "privileged"]);
        self.try_pod(namespace, &compliant_pod()).ok().json()
    }
}

/// Each as `networkpolicies/default-deny`.
#[derive(Debug)]
pub struct Creations(Vec<String>);

impl Creations {
    pub fn count(&self, object: &str) -> usize {
        self.0.iter().filter(|it| *it == object).count()
    }

    pub fn since(mut self, earlier: &Self) -> Self {
        Self(self.0.split_off(earlier.0.len()))
    }

    /// Every object of a step was first created after all those of the step before.
    #[track_caller]
    pub fn assert_order(&self, steps: &[&[&str]]) {
        let place = |object: &&str| {
            self.0
                .iter()
                .position(|it| it == object)
                .unwrap_or_else(|| panic!("no {object} in {self:#?}"))
        };
        for pair in steps.windows(2) {
            let (last, first) = (
                pair[0].iter().map(place).max(),
                pair[1].iter().map(place).min(),
            );
            assert!(
                last < first,
                "{:?} must precede {:?} in {self:#?}",
                pair[0],
                pair[1]
            );
        }
    }
}

/// It meets the restricted level and states no resources.
pub fn compliant_pod() -> Value {
    let context = json!({
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "runAsNonRoot": true,
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    let container = json!({"name": "main", "image": "registry.example.com/probe:1", "securityContext": context});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "probe"}, "spec": {"containers": [container]}})
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}
