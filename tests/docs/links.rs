//! Every link in the README and the manual leads to a file, and to a heading if it names one.

use std::fs;
use std::path::{Path, PathBuf};

use crate::manual;

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in local_links(&text) {
            if !leads_somewhere(&page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

fn pages() -> Vec<PathBuf> {
    let mut pages = vec![manual::path("README.md")];
    for file in fs::read_dir(manual::path("docs")).unwrap() {
        let path = file.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    pages
}

/// The destination of each `[text](destination)` that is not a URL.
fn local_links(markdown: &str) -> Vec<&str> {
    let mut links = Vec::new();
    for after_text in markdown.split("](").skip(1) {
        let destination = after_text.split(')').next().unwrap();
        if !destination.contains("://") {
            links.push(destination);
        }
    }
    links
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let destination = if file.is_empty() {
        page.to_owned()
    } else {
        page.with_file_name(file)
    };

    if anchor.is_empty() {
        return destination.exists();
    }
    let Ok(text) = fs::read_to_string(destination) else {
        return false;
    };
    text.lines()
        .filter(|line| line.starts_with('#'))
        .any(|heading| anchor_of(heading) == anchor)
}

/// The anchor that GitHub and GitLab give a heading.
fn anchor_of(heading: &str) -> String {
    heading
        .trim_start_matches(['#', ' '])
        .to_lowercase()
        .replace(' ', "-")
        .replace(['\'', ',', '`'], "")
}
