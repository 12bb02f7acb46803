//! Firefox and browser grids over WebDriver. With BiDi, one session serves many agents and guards their requests.

mod actions;
mod bidi;
mod classic;
mod firefox;
mod grid;
mod session;

use throng_shared::environment::{Means, Network, Outfit};

pub use self::firefox::provider as firefox;
pub use self::grid::provider as grid;
pub use self::session::await_closing;
use super::web::script;
use super::{DriverError, Result};

/// The page-side script with what WebDriver needs, further modules and some statements.
fn page_script(modules: &[&str], statements: &str) -> String {
    let own = [include_str!("../../../page/webdriver/errors.js"), include_str!("../../../page/webdriver/gestures.js")];
    script::with(&[&own, modules].concat(), statements)
}

/// Refuses an outfit that has any of these, or what no WebDriver browser can be given.
fn refuse_outfit(browser: &str, outfit: Outfit, wishes: &[(bool, &str)]) -> Result<()> {
    let never =
        [(outfit.network == Network::Slow, "a slow network"), (outfit.uses == Means::ScreenReader, "a screen reader")];
    match never.iter().chain(wishes).find(|(is_wished, _)| *is_wished) {
        Some((_, what)) => Err(unfit(browser, what)),
        None => Ok(()),
    }
}

fn unfit(browser: &str, what: &str) -> DriverError {
    DriverError::Launch(format!("{browser} cannot be given {what} over WebDriver; do without that, or use Chromium"))
}
