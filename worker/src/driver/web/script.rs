//! The page-side modules, joined into the one script that runs before each page's own.

use std::sync::LazyLock;

/// In the order of their imports.
const MODULES: &[&str] = &[
    include_str!("../../../page/dom.js"),
    include_str!("../../../page/tell.js"),
    include_str!("../../../page/listeners.js"),
    include_str!("../../../page/activity.js"),
    include_str!("../../../page/survey.js"),
    include_str!("../../../page/fields.js"),
    include_str!("../../../page/widgets.js"),
    include_str!("../../../page/symptoms.js"),
    include_str!("../../../page/layout.js"),
    include_str!("../../../page/selector.js"),
    include_str!("../../../page/keyboard.js"),
    include_str!("../../../page/act.js"),
    include_str!("../../../page/drag.js"),
    include_str!("../../../page/drawn.js"),
    include_str!("../../../page/mask.js"),
    include_str!("../../../page/audit.js"),
    include_str!("../../../page/storage.js"),
    include_str!("../../../page/main.js"),
];

pub static PAGE: LazyLock<String> = LazyLock::new(|| with(&[], ""));

/// The script with further modules, which share its scope, and then some statements.
pub fn with(modules: &[&str], statements: &str) -> String {
    let lines = MODULES.iter().chain(modules).flat_map(|module| module.lines());
    let lines = lines.map(str::trim_start).filter(|line| !line.starts_with("import ") && !line.starts_with("// "));
    let body = lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect::<Vec<_>>().join("\n");
    format!("(() => {{ 'use strict'; if (window.__throng) return;\n{body}\n{statements}}})()\n//# sourceURL=throng\n")
}

/// A call of a function of `audit.js`. axe-core gets a `module` to export to, and no `define` of the app's.
pub fn with_axe(function: &str) -> String {
    let axe = include_str!("../../../vendor/axe.min.js");
    format!(
        "__throng.{function}(((module, define) => {{ {axe}\nreturn module.exports }})({{ exports: {{}} }}))\n//# sourceURL=throng\n"
    )
}
