//! zonegen refuses nothing that the API server takes, and nearly all that it refuses.
//!
//! To try another minor, set `LAB_SERVER` to a folder with its kube-apiserver. `MUTANT_SEED` gives
//! other mutants, and `--nocapture` lists each miss.

use std::collections::{BTreeMap, BTreeSet};
use std::{env, thread};

use fastrand::Rng;
use regex::Regex;
use serde_json::Value;

use crate::mutants::{Mutant, mutant};
use crate::support::{Sandbox, documents, run};

const OBJECTS: &str = include_str!("schemas/objects.yaml");
const CRD: &str = include_str!("schemas/crd.yaml");

const MUTANTS: usize = 3000;
/// Each kubectl limits its own rate.
const BATCHES: usize = 6;

const DRY_RUN: [&str; 5] = [
    "apply",
    "--dry-run=server",
    "--validate=strict",
    "--namespace=default",
    "--output=name",
];
const LINT: [&str; 5] = ["lint", "--env", "shop/dev", "--format", "json"];

/// The codes by which zonegen says that the server would refuse an object.
const REFUSALS: [&str; 8] = [
    "invalid-metadata",
    "invalid-object-field",
    "invalid-object-name",
    "missing-object-field",
    "refused-by-server",
    "unknown-object-field",
    "unserved-api",
    "value-not-text",
];

#[test]
#[ignore = "needs the lab"]
fn the_verdict_on_a_slip_is_that_of_the_api_server() {
    let sandbox = zone_on_the_labs_cluster();
    let originals = documents(OBJECTS);
    let kinds: BTreeSet<&str> = originals
        .iter()
        .map(|object| object["kind"].as_str().unwrap())
        .collect();
    assert!(kinds.len() >= 25);

    sandbox.write("objects.yaml", OBJECTS);
    let dry_run = [&DRY_RUN[..], &["--filename=objects.yaml"]].concat();
    sandbox.kubectl(&dry_run, "").ok();
    let linted = sandbox.run(&[&LINT[..], &["objects.yaml"]].concat()).json();
    assert_eq!(refusals(&linted), Vec::<&Value>::new());
    assert_eq!(linted["notChecked"], Value::Null);

    let mutants = distinct_mutants(&originals);
    for (number, mutant) in mutants.iter().enumerate() {
        sandbox.write(&file(number), mutant.manifest.to_string());
    }
    let accepted = accepted_by_the_server(&sandbox);
    let ours = refused_by_lint(&sandbox);

    let mut false_errors = Vec::new();
    let (mut caught, mut missed) = (0, 0);
    for (number, Mutant { slip, .. }) in mutants.iter().enumerate() {
        match (accepted.contains(&number), ours.get(&number)) {
            (true, None) => {}
            (true, Some(message)) => false_errors.push(format!("{slip}\n    {message}")),
            (false, Some(_)) => caught += 1,
            (false, None) => {
                missed += 1;
                println!("missed: {slip}");
            }
        }
    }
    let refused = caught + missed;
    println!(
        "{} kinds, {MUTANTS} mutants; the server refuses {refused}, and zonegen {caught} of those",
        kinds.len()
    );
    assert!(false_errors.is_empty(), "{}", false_errors.join("\n"));
    assert!(caught * 100 >= refused * 95);
}

/// The zone has the server's version, and the CRDs that `cluster crds` saved from it.
fn zone_on_the_labs_cluster() -> Sandbox {
    let sandbox = Sandbox::acme();
    let version = sandbox
        .kubectl(&["get", "--raw", "/version"], "")
        .ok()
        .json();
    sandbox.edit(
        "1.34",
        &format!(
            "1.{}",
            version["minor"].as_str().unwrap().trim_end_matches('+')
        ),
    );

    sandbox.kubectl(&["apply", "-f", "-"], CRD).ok();
    let established = [
        "wait",
        "--for=condition=Established",
        "crd/queues.example.com",
    ];
    sandbox.kubectl(&established, "").ok();

    let mut save = sandbox.zonegen(&["cluster", "crds", "--group", "example.com"]);
    save.env("KUBECONFIG", env::var_os("KUBECONFIG").unwrap());
    run(&mut save, b"")
        .ok()
        .says(&["Saved 1 CRD in zones/acme/crds"]);
    sandbox
}

fn distinct_mutants(originals: &[Value]) -> Vec<Mutant> {
    let seed = env::var("MUTANT_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut random = Rng::with_seed(seed);
    let mut slips = BTreeSet::new();
    let mut mutants = Vec::new();
    while mutants.len() < MUTANTS {
        let original = random.choice(originals).unwrap();
        let mutant = mutant(&mut random, original, &label(mutants.len()));
        if slips.insert(mutant.slip.clone()) {
            mutants.push(mutant);
        }
    }
    mutants
}

fn label(number: usize) -> String {
    format!("n{number}")
}

/// Each has a file of its own, since kubectl stops reading a file at a fault.
fn file(number: usize) -> String {
    format!("batch-{}/{}.json", number % BATCHES, label(number))
}

/// The number in each `/n12` of the text.
fn numbers_in(text: &str) -> Vec<usize> {
    let label = Regex::new(r"/n(\d+)").unwrap();
    label
        .captures_iter(text)
        .map(|found| found[1].parse().unwrap())
        .collect()
}

fn accepted_by_the_server(sandbox: &Sandbox) -> BTreeSet<usize> {
    let try_batch = |batch: usize| {
        let folder = format!("--filename=batch-{batch}");
        sandbox
            .kubectl(&[&DRY_RUN[..], &[&folder]].concat(), "")
            .stdout
    };
    thread::scope(|scope| {
        let runs: Vec<_> = (0..BATCHES)
            .map(|batch| scope.spawn(move || try_batch(batch)))
            .collect();
        runs.into_iter()
            .flat_map(|run| numbers_in(&run.join().unwrap()))
            .collect()
    })
}

/// The message for each manifest that is refused.
fn refused_by_lint(sandbox: &Sandbox) -> BTreeMap<usize, String> {
    let report = run(sandbox.zonegen(&LINT).args((0..MUTANTS).map(file)), b"").json();
    let refusals = refusals(&report);
    let files: Vec<String> = refusals
        .iter()
        .map(|finding| finding["file"].to_string())
        .collect();
    let messages = refusals
        .iter()
        .map(|finding| finding["message"].to_string());
    numbers_in(&files.join(" "))
        .into_iter()
        .zip(messages)
        .collect()
}

fn refusals(report: &Value) -> Vec<&Value> {
    let is_refusal = |finding: &&Value| {
        finding["severity"] == "error" && REFUSALS.contains(&finding["code"].as_str().unwrap())
    };
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_refusal)
        .collect()
}
