//! Follows a page of the manual as its reader would, and checks the output that the page shows.
//!
//! Three kinds of fenced block are steps, taken in the page's order:
//!
//! - `console`: a shell runs each `$ COMMAND`, and the lines below it are what it prints. A command
//!   goes on after a line that ends in `\`.
//! - `yaml` that starts with `# PATH`: the whole text of that file.
//! - `diff` that starts with `# PATH`: an edit to that file.
//!
//! Any other block, `sh` included, is only an illustration.

use indoc::indoc;

use crate::manual;
use crate::support::Sandbox;
use crate::terminal::Terminal;

const FENCE: &str = "```";

const EDGE_KUBECONFIG: &str = indoc! {"
    current-context: edge
    contexts:
      - { name: edge, context: { cluster: edge, user: argocd } }
    clusters:
      - name: edge
        cluster: { server: 'https://edge.example.com:6443', certificate-authority-data: Q0E= }
    users:
      - { name: argocd, user: { token: not-a-real-token } }
"};

#[test]
fn getting_started() {
    let sandbox = Sandbox::empty();
    sandbox.write("../home/argocd-token", "not-a-real-token\n");
    sandbox.write("../home/edge.kubeconfig", EDGE_KUBECONFIG);
    follow("docs/getting-started.md", sandbox);
}

#[test]
fn addons() {
    follow("docs/addons.md", Sandbox::demo());
}

#[test]
fn schemas() {
    follow("docs/schemas.md", Sandbox::empty());
}

#[test]
fn findings() {
    follow("docs/findings.md", Sandbox::demo());
}

#[test]
fn network() {
    follow("docs/network.md", Sandbox::demo());
}

#[test]
fn overlays() {
    follow("docs/overlays.md", Sandbox::demo());
}

#[test]
fn publishing() {
    follow("docs/publishing.md", Sandbox::demo());
}

#[test]
fn deletions() {
    follow("docs/deletions.md", Sandbox::demo());
}

#[test]
fn on_call() {
    follow("docs/on-call.md", Sandbox::demo());
}

#[test]
fn secrets() {
    follow("docs/secrets.md", Sandbox::demo());
}

#[test]
fn many_teams() {
    let page = manual::read("docs/teams.md");
    let (_, team) = page
        .split_once("# zones/acme/projects/shop.yaml\n")
        .unwrap();
    assert!(team.lines().take_while(|line| *line != FENCE).count() <= 25);

    follow("docs/teams.md", Sandbox::empty());
}

/// Takes every step of the page, and asserts that the page shows what the commands printed.
fn follow(page: &str, sandbox: Sandbox) {
    let text = manual::read(page);
    assert!(text.contains("```console\n$ "), "{page} shows no command");

    let mut terminal = Terminal::new(sandbox);
    let mut expected = String::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        expected += &format!("{line}\n");
        let Some(language) = line.strip_prefix(FENCE) else {
            continue;
        };

        let block: Vec<&str> = lines.by_ref().take_while(|line| *line != FENCE).collect();
        if language == "console" {
            expected += &run_commands(&mut terminal, &block);
        } else {
            change_file(&terminal.sandbox, language, &block);
            expected += &text_of(&block);
        }
        expected += &format!("{FENCE}\n");
    }
    manual::assert_page(page, &expected);
}

/// The block as it should be: each of its commands, then what that prints.
fn run_commands(terminal: &mut Terminal, block: &[&str]) -> String {
    let mut transcript = String::new();
    let mut lines = block.iter();
    while let Some(line) = lines.next() {
        let Some(first_line) = line.strip_prefix("$ ") else {
            continue;
        };

        let mut command = first_line.to_owned();
        while command.ends_with('\\') {
            command += &format!("\n{}", lines.next().unwrap());
        }
        transcript += &format!("$ {command}\n{}", terminal.run(&command));
    }
    transcript
}

/// Writes or edits the file that the block's first line names, if it names one.
fn change_file(sandbox: &Sandbox, language: &str, block: &[&str]) {
    let Some(path) = block[0].strip_prefix("# ") else {
        return;
    };
    match language {
        "yaml" => sandbox.write(path, text_of(block)),
        "diff" => apply_diff(sandbox, path, &block[1..]),
        _ => {}
    }
}

fn apply_diff(sandbox: &Sandbox, path: &str, diff: &[&str]) {
    let mut before = String::new();
    let mut after = String::new();
    for line in diff {
        let (sign, content) = line.split_at(1);
        if sign != "+" {
            before += &format!("{content}\n");
        }
        if sign != "-" {
            after += &format!("{content}\n");
        }
    }

    let file = sandbox.read(path);
    let matches = file.matches(&before).count();
    assert_eq!(matches, 1, "{path} should have this once:\n{before}");
    sandbox.write(path, file.replace(&before, &after));
}

fn text_of(lines: &[&str]) -> String {
    lines.join("\n") + "\n"
}
