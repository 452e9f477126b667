//! Finds the fields that differ from one render to the next, by rendering a second time.
//!
//! That would double the cost of a run. But a chart that calls no random function needs no second
//! render. And whether a chart draws a password depends on which values are set, and hardly on what
//! they say. So once a chart has rendered alike twice, it is trusted for all values of the same
//! shape. A chart that has not is tried again each time.

use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::Call;
use super::vocabulary::Vocabulary;
use crate::kube::WHOLE_OBJECT;
use crate::review::rendered::RenderedObject;
use crate::sources::Pinning;
use crate::sources::cache::{Cache, Shelf};
use crate::text::Result;

pub(super) fn mark_unstable_fields(call: &Call, objects: &mut [RenderedObject]) -> Result<()> {
    let (job, vocabulary) = (call.job, &call.ready.vocabulary);
    let documents = call.values.documents();
    // A value may be a template itself, and one from the network is not at hand.
    let has_template = |text: &str| text.contains("{{");
    let may_bring_code = job.intake.pinning.get() != Pinning::Pinned
        || documents
            .iter()
            .any(|(_, values)| has_template(&values.to_string()))
        || call
            .values
            .parameters
            .iter()
            .any(|flag| has_template(flag) || flag.starts_with("--set-file"));
    if !vocabulary.draws() && !may_bring_code {
        return Ok(());
    }

    let shapes = documents
        .iter()
        .map(|(_, values)| shape(values, vocabulary));
    let switches =
        ["apiVersions", "kubeVersion", "skipCrds", "skipTests"].map(|field| &call.settings[field]);
    let key = Cache::key_of_rendering(&json!([
        job.snapshot.id,
        job.request.source["path"],
        job.request.capabilities,
        Vec::from_iter(shapes),
        call.values.parameters,
        switches,
    ]));
    let cache = &job.fetcher.cache;
    if cache.find(Shelf::Stable, &key).is_some() {
        return Ok(());
    }

    if vocabulary.reads_the_clock() {
        wait_for_the_next_second();
    }
    let again = call.run()?;
    for (position, object) in objects.iter_mut().enumerate() {
        match again.get(position) {
            Some(other) => object.compare_with_second_render(&other.body),
            None => object.unstable_fields = vec![WHOLE_OBJECT.to_owned()],
        }
    }
    if objects
        .iter()
        .all(|object| object.unstable_fields.is_empty())
        && job.intake.pinning.get() == Pinning::Pinned
    {
        cache.write(Shelf::Stable, &key, &[]);
    }
    Ok(())
}

/// The values, less what no condition of the chart is likely to tell apart.
fn shape(values: &Value, vocabulary: &Vocabulary) -> Value {
    match values {
        Value::String(text)
            if !text.is_empty() && !text.contains("{{") && !vocabulary.quotes(text) =>
        {
            "text".into()
        }
        // Whether there is a second replica may decide whether a cookie is drawn.
        Value::Number(number) if number.as_f64() > Some(1.0) && !vocabulary.draws() => 2.into(),
        Value::Array(items) => items.iter().map(|item| shape(item, vocabulary)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), shape(field, vocabulary)))
            .collect(),
        same => same.clone(),
    }
}

fn wait_for_the_next_second() {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let into_this_one = Duration::from_nanos(since_epoch.subsec_nanos().into());
    thread::sleep(Duration::from_secs(1).saturating_sub(into_this_one));
}
