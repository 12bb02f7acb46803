//! The page-side modules, joined into the one script that runs before each page's own.

use std::sync::LazyLock;

/// In the order of their imports.
const MODULES: &[&str] = &[
    include_str!("../../../page/dom.js"),
    include_str!("../../../page/listeners.js"),
    include_str!("../../../page/activity.js"),
    include_str!("../../../page/survey.js"),
    include_str!("../../../page/fields.js"),
    include_str!("../../../page/widgets.js"),
    include_str!("../../../page/symptoms.js"),
    include_str!("../../../page/layout.js"),
    include_str!("../../../page/selector.js"),
    include_str!("../../../page/act.js"),
    include_str!("../../../page/drawn.js"),
    include_str!("../../../page/keyboard.js"),
    include_str!("../../../page/mask.js"),
    include_str!("../../../page/audit.js"),
    include_str!("../../../page/main.js"),
];

pub static PAGE: LazyLock<String> = LazyLock::new(|| {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let body: Vec<&str> = lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect();
    format!("(() => {{ 'use strict'; if (window.__throng) return;\n{}\n}})()\n//# sourceURL=throng", body.join("\n"))
});

/// A call of a function of `audit.js`. axe-core gets a `module` to export to, and no `define` of the app's.
pub fn with_axe(function: &str) -> String {
    let axe = include_str!("../../../vendor/axe.min.js");
    format!(
        "__throng.{function}(((module, define) => {{ {axe}\nreturn module.exports }})({{ exports: {{}} }}))\n//# sourceURL=throng"
    )
}
