//! A sandbox beside a fresh Kubernetes API server: starting it, asking it, and waiting for it.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;

use crate::json::{items, name};
use crate::support::{Run, Sandbox, run};

/// Set in the copy of a test that runs inside its lab.
const INSIDE_LAB: &str = "ZONEGEN_LAB_TEST";
/// How long [`Lab::until`] waits before it fails the test.
const PATIENCE: Duration = Duration::from_secs(240);
/// After how long [`Lab::until`] looks for an AppProject that Argo CD has forgotten.
const SUSPICION: Duration = Duration::from_secs(45);

pub struct Lab {
    sandbox: Sandbox,
    /// Where `.ci/lab` keeps its kubeconfig and its logs.
    pub folder: PathBuf,
}

impl Deref for Lab {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

#[derive(PartialEq)]
enum Servers {
    Kubernetes,
    KubernetesAndArgo,
    /// Also a kubelet, so that pods run and packets are filtered.
    Node,
}

impl Lab {
    pub fn with_argo(test: impl FnOnce(&Self)) {
        Self::enter(Servers::KubernetesAndArgo, test);
    }

    pub fn with_node(test: impl FnOnce(&Self)) {
        Self::enter(Servers::Node, test);
    }

    pub fn without_argo(test: impl FnOnce(&Self)) {
        Self::enter(Servers::Kubernetes, test);
    }

    /// Runs the test in a lab of its own, since two zones cannot share one Argo CD. Each test comes
    /// here twice: first from cargo, to start a lab, and then inside that lab, to do its work.
    fn enter(servers: Servers, test: impl FnOnce(&Self)) {
        if env::var_os(INSIDE_LAB).is_none() {
            run_this_test_in_a_new_lab(servers);
            return;
        }

        test(&Self {
            sandbox: Sandbox::empty(),
            folder: env::var_os("LAB").unwrap().into(),
        });
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    pub fn audit_log(&self) -> PathBuf {
        self.folder.join("audit.log")
    }

    /// A program that is given the lab's cluster. Its arguments are split as a shell would.
    pub fn client(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = self.command(program);
        command.env("KUBECONFIG", self.kubeconfig());
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn run_client(&self, program: impl AsRef<Path>, arguments: &str) -> Run {
        run(&mut self.client(program, arguments), b"")
    }

    /// zonegen, with the lab's cluster in its kubeconfig.
    pub fn run_zonegen(&self, arguments: &str) -> Run {
        self.run_client(env!("CARGO_BIN_EXE_zonegen"), arguments)
    }

    pub fn kubectl(&self, arguments: &str) -> Run {
        self.run_client("kubectl", arguments)
    }

    pub fn kubectl_with(&self, arguments: &str, input: impl ToString) -> Run {
        let mut kubectl = self.client("kubectl", arguments);
        run(&mut kubectl, input.to_string().as_bytes())
    }

    /// Creates the objects of a manifest, which must succeed.
    #[track_caller]
    pub fn create(&self, manifest: impl ToString) {
        self.kubectl_with("create -f -", manifest).ok();
    }

    /// One object, named as in `-n shop-dev configmap/settings`; null if there is none.
    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        let arguments = format!("get {what} --ignore-not-found -o json");
        let found = self.kubectl(&arguments).ok();
        if found.stdout.is_empty() {
            return Value::Null;
        }
        found.json()
    }

    /// Every object of some kinds, named as in `-n shop-dev roles,jobs`.
    #[track_caller]
    pub fn list(&self, what: &str) -> Vec<Value> {
        items(&self.get(what)["items"]).to_vec()
    }

    /// The sorted names of the objects that [`Self::list`] finds.
    #[track_caller]
    pub fn names(&self, what: &str) -> Vec<String> {
        let mut names = Vec::new();
        for object in self.list(what) {
            names.push(name(&object).to_owned());
        }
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
                    panic!("not so: {what}\n{state}\n{}", self.describe_applications())
                }
                Err(_) if start.elapsed() > SUSPICION => self.release_forgotten_projects(),
                Err(_) => {}
            }
            thread::sleep(Duration::from_secs(1));
        }
    }

    /// Waits until [`Self::get`] finds an object, and returns it.
    #[track_caller]
    pub fn until_there(&self, what: &str) -> Value {
        self.until(&format!("there is {what}"), || match self.get(what) {
            Value::Null => Err("there is none".to_owned()),
            object => Ok(object),
        })
    }

    /// Waits until [`Self::get`] no longer finds an object.
    #[track_caller]
    pub fn until_gone(&self, what: &str) {
        self.until(&format!("{what} is gone"), || match self.get(what) {
            Value::Null => Ok(()),
            object => Err(object["metadata"]["finalizers"].to_string()),
        });
    }

    /// Waits until kubectl is refused with `reason`: admission policies take a moment to load.
    #[track_caller]
    pub fn until_refused(&self, arguments: &str, input: impl ToString, reason: &str) {
        self.until(&format!("`{arguments}` is refused"), || {
            let answer = self.kubectl_with(arguments, input.to_string());
            if answer.code == Some(1) && answer.stderr.contains(reason) {
                return Ok(());
            }
            Err(answer.stdout + &answer.stderr)
        });
    }
}

fn run_this_test_in_a_new_lab(servers: Servers) {
    let script = if servers == Servers::Node {
        "node"
    } else {
        "lab"
    };
    let mut lab = Command::new(format!("{}/.ci/{script}", env!("CARGO_MANIFEST_DIR")));
    lab.env(INSIDE_LAB, "1");
    lab.env_remove("LAB").env_remove("LAB_NO_ARGO");
    if servers == Servers::Kubernetes {
        lab.env("LAB_NO_ARGO", "1");
    }
    // Argo CD polls git slowly, or it would take most of a core. Tests call `Lab::refresh` instead.
    lab.env("LAB_POLL", "20");

    // The test harness names each thread after its test.
    let this_test = thread::current().name().unwrap().to_owned();
    lab.arg(env::current_exe().unwrap());
    lab.args(["--ignored", "--nocapture", "--exact", &this_test]);

    let finished = run(&mut lab, b"").ok().says(&["1 passed"]);
    eprint!("{}", finished.stderr);
}
