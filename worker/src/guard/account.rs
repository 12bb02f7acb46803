//! Keeps agents from deleting, disabling, demoting or locking the accounts that the crowd signs in with.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use throng_shared::config::Config;
use throng_shared::screen::{Role, Screen, Widget};
use throng_shared::{marker, pattern, route};

const MAX_LEARNED: usize = 32;
const HARMS: &str = "it could harm an account that the crowd signs in with";

/// The configured user names, and those that the app has greeted, in lower case.
pub struct Accounts {
    names: Mutex<BTreeSet<String>>,
    limit: usize,
}

/// What one screen has to do with those accounts.
pub struct Threats {
    names: Vec<String>,
    lists_accounts: bool,
    /// The screen is about one of them, or asks to confirm something that involves one.
    is_own: bool,
    is_confirmation: bool,
}

impl Accounts {
    pub fn new(config: &Config) -> Self {
        let accounts = config.login.iter().flat_map(|login| &login.accounts);
        let names: BTreeSet<String> = accounts.map(|account| account.username.to_lowercase()).collect();
        Self { limit: names.len() + MAX_LEARNED, names: Mutex::new(names) }
    }

    pub fn threats(&self, screen: &Screen) -> Threats {
        let names: Vec<String> = {
            let mut names = self.names.lock();
            if let Some(greeted) =
                screen.account.as_ref().filter(|name| names.len() < self.limit && !marker::is_in(name))
            {
                names.insert(greeted.to_lowercase());
            }
            names.iter().cloned().collect()
        };
        let heading = format!("{} {}", screen.dialog.as_deref().unwrap_or_default(), screen.heading).to_lowercase();
        let subject = format!("{} {heading}", route::template(&screen.url).to_lowercase());
        let lists_accounts = pattern!(r"user|account|member|people|staff|team|admins|administrators|employee|operator")
            .is_match(&subject);
        let mut threats = Threats { names, lists_accounts, is_own: false, is_confirmation: false };

        let is_settings =
            pattern!(r"(?-u:\b)(me|account|profile|settings|security|password|password_change|preferences)(?-u:\b)")
                .is_match(&subject)
                && !pattern!(r":id|regist|sign.?up|(?-u:\b)(add|create)(?-u:\b)").is_match(&subject);
        let shows_name = lists_accounts && screen.widgets.iter().any(|widget| threats.holds_name(widget));
        let is_about = threats.mentions(&heading) && (lists_accounts || screen.dialog.is_some());
        let has_own_row = screen.widgets.iter().any(|widget| threats.is_own_row(widget));
        threats.lists_accounts |= has_own_row;
        threats.is_confirmation = (is_about || has_own_row)
            && pattern!(r"are you sure|confirm|delete|remove|disable|deactivate").is_match(&heading);
        threats.is_own = is_settings || shows_name || is_about;
        threats
    }
}

impl Threats {
    pub fn of(&self, widget: &Widget) -> Option<&'static str> {
        let label = widget.label.to_lowercase();
        let names_the_harm = pattern!(
            r"(delete|close|remove|deactivate|disable|suspend|cancel|erase|lock) (my |your |this |the |all )?(account|profile)|(change|reset|update) (my |your )?password|(old|current) password|(delete|remove|disable|deactivate) all (users|members|accounts)|revoke (all|session)|(enable|set up|disable) (2fa|two.factor)|leave (this )?(team|organi[sz]ation|workspace)|konto löschen|passwort ändern|supprimer (mon|le) compte|eliminar (mi )?cuenta"
        );
        let is_current_password = widget.field.as_ref().is_some_and(|field| {
            field.kind == "password" && (self.is_own || pattern!("old|current").is_match(&widget.name.to_lowercase()))
        });
        let is_bulk = self.lists_accounts
            && (widget.bulk
                || pattern!(r"(select|check|toggle|delete|remove|disable) all").is_match(&label)
                || label == "all" && !(widget.role == Role::Link && widget.href.contains('?')));
        let changes_own = self.is_own && widget.row.is_none() && self.changes_standing(widget, &label);
        let confirms = self.is_confirmation && widget.role == Role::Button;
        let is_named = widget.row.is_none() && names_the_harm.is_match(&label);
        (is_named || is_current_password || is_bulk || changes_own || confirms || self.is_own_row(widget))
            .then_some(HARMS)
    }

    /// Whether the widget shows that its form sets the account's rights, which any odd control in that form may change.
    pub fn sets_rights(&self, widget: &Widget) -> bool {
        self.is_own
            && widget.row.is_none()
            && matches!(widget.role, Role::Checkbox | Role::Radio | Role::Select)
            && pattern!(r"(?i)role|permission|superuser|staff").is_match(&format!("{} {}", widget.label, widget.name))
    }

    fn changes_standing(&self, widget: &Widget, label: &str) -> bool {
        match widget.role {
            Role::Checkbox | Role::Radio | Role::Select => {
                let about = format!("{label} {}", widget.name.to_lowercase());
                pattern!(
                    r"active|enabled|disabled|staff|admin|superuser|role|permission|group|status|access|locked|banned"
                )
                .is_match(&about)
            }
            Role::Field => self.holds_name(widget) || pattern!(r"user ?name|login|role").is_match(label),
            _ => pattern!(r"delete|remove|disable|deactivate|suspend|demote|revoke|(?-u:\b)(ban|lock|block)(?-u:\b)")
                .is_match(label),
        }
    }

    fn holds_name(&self, widget: &Widget) -> bool {
        let is_search = pattern!(r"(?i)^q$|search|query|filter").is_match(&widget.name);
        let field =
            widget.field.as_ref().filter(|field| widget.role == Role::Field && field.kind != "search" && !is_search);
        let value = field.map(|field| field.value.trim());
        value.is_some_and(|value| self.names.iter().any(|name| name.eq_ignore_ascii_case(value)))
    }

    /// In a list of accounts any mention counts. Elsewhere a name in a row is usually that of an author.
    fn is_own_row(&self, widget: &Widget) -> bool {
        let Some(row) = widget.row.as_ref().filter(|_| !self.names.is_empty()) else { return false };
        let row = row.to_lowercase();
        let is_self = self.lists_accounts && row.contains("(you)");
        is_self || self.mentions(if self.lists_accounts { &row } else { row.split(' ').next().unwrap_or_default() })
    }

    fn mentions(&self, text: &str) -> bool {
        let stands_alone = |name: &str, start: usize| {
            !text[..start].ends_with(char::is_alphanumeric)
                && !text[start + name.len()..].starts_with(char::is_alphanumeric)
        };
        self.names.iter().any(|name| text.match_indices(name.as_str()).any(|(start, _)| stands_alone(name, start)))
    }
}
