//! How two values of one field combine: which maps merge, and which lists add up.
//!
//! `fragment` merges presets by this table, and `empties` reads it to tell what inheritance will do.
//! Inheritance itself comes later and is typed: `resolve` picks a method of `Layers` for each field.
//! A project's file and zone.yaml follow another rule, in `load`, by which neither wins.

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A map of zonegen's fields, each with a shape of its own. A list or a single value of this
    /// shape is replaced.
    Fields,
    /// Such maps, by names that users choose.
    ByName,
    /// A map whose values replace each other whole.
    Entries,
    /// Data of any depth, in which a null is a value.
    Data,
    /// A list that both add to.
    Sum,
    /// zone.yaml's stands, so that no project lifts it.
    Pause,
    /// The user's value replaces the fragment's.
    Last,
}

impl Shape {
    pub fn of_field(key: &str) -> Self {
        match key {
            "apps" | "environments" | "secrets" => Self::ByName,
            "annotations" | "env" | "keys" | "labels" => Self::Entries,
            "chartValues" | "options" | "values" | "vars" => Self::Data,
            "claims" | "egress" | "freeze" | "ignoreDifferences" | "images" | "ingress"
            | "overlays" | "sharedSecrets" | "waive" => Self::Sum,
            "paused" => Self::Pause,
            "chart" | "path" | "podSecurity" | "selector" => Self::Last,
            _ => Self::Fields,
        }
    }

    pub fn of_entry(self, key: &str) -> Self {
        match self {
            Self::Fields => Self::of_field(key),
            Self::ByName => Self::Fields,
            Self::Data => Self::Data,
            Self::Entries | Self::Sum | Self::Pause | Self::Last => Self::Last,
        }
    }
}

/// Whether a nearer level's list is added to an inherited one. If not, it replaces that.
pub fn inherited_list_adds_up(key: &str) -> bool {
    match key {
        // These add to a preset's, and yet an environment's replace its project's.
        "claims" => false,
        // What the project's presets gave is inherited like the rest.
        "use" => true,
        _ => Shape::of_field(key) == Shape::Sum,
    }
}
