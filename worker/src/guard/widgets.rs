//! Which widgets agents leave alone, and why.

use throng_shared::config::{Glob, RuleKind};
use throng_shared::record::Blocked;
use throng_shared::screen::{Role, Screen, Widget};
use throng_shared::{pattern, route};

use super::{Accounts, Scope};

pub fn is_sign_out(widget: &Widget) -> bool {
    let says_so = pattern!(
        r"(?-u:\b)(log|sign)[ _-]?(me )?(out|off)(?-u:\b)|end session|switch (user|account)|abmelden|ausloggen|d[ée]connexion|déconnecter|cerrar sesión|^(salir|sair|esci)$|terminar sessão|disconnetti|uitloggen|afmelden|logga ut|logg ut|log ud|wyloguj|odhlásit|çıkış|выйти|выход|вийти|ログアウト|サインアウト|退出|登出|注销|로그아웃|تسجيل الخروج"
    );
    [&widget.label, &widget.name, &widget.test_id]
        .into_iter()
        .any(|text| !text.is_empty() && says_so.is_match(&text.to_lowercase()))
}

pub fn is_sign_in(label: &str) -> bool {
    pattern!(r"(?i)^\W*((log|sign)[ _-]?(in|on)|anmelden|connexion|se connecter|iniciar sesión|entrar|accedi|inloggen|войти|ログイン|登录|로그인)").is_match(label)
}

/// For each widget of the screen, the reason to leave it alone, if there is one.
pub fn review(screen: &Screen, scope: &Scope, accounts: &Accounts) -> Vec<Option<&'static str>> {
    let threats = accounts.threats(screen);
    let mut reasons: Vec<_> =
        screen.widgets.iter().map(|widget| objection(widget, scope).or_else(|| threats.of(widget))).collect();

    // Enter in any field submits a form, so a form that may not be sent is left alone whole.
    let mut closed = Vec::new();
    for (widget, reason) in
        screen.widgets.iter().zip(&reasons).filter(|(widget, reason)| widget.form.is_some() && reason.is_some())
    {
        let has_other_way = || {
            screen
                .widgets
                .iter()
                .zip(&reasons)
                .any(|(other, reason)| other.form == widget.form && other.submits && reason.is_none())
        };
        let is_password = widget.field.as_ref().is_some_and(|field| field.kind == "password");
        if is_password || threats.sets_rights(widget) || widget.submits && !has_other_way() {
            closed.push((widget.form, *reason));
        }
    }
    for (widget, reason) in screen.widgets.iter().zip(&mut reasons) {
        *reason = reason.or(closed.iter().find(|(form, _)| *form == widget.form).and_then(|(_, reason)| *reason));
    }
    reasons
}

fn objection(widget: &Widget, scope: &Scope) -> Option<&'static str> {
    let config = &scope.config;
    let named = |glob: &Glob| {
        [&widget.label, &widget.name, &widget.test_id].into_iter().any(|text| !text.is_empty() && glob.matches(text))
    };
    if is_sign_out(widget) {
        return Some("it signs out");
    }
    if scope.matches(RuleKind::ExcludeWidget, &config.exclude.widgets, named) {
        return Some("throng.yaml excludes it");
    }
    if !config.include.widgets.is_empty() && !scope.matches(RuleKind::IncludeWidget, &config.include.widgets, named) {
        return Some("throng.yaml does not include it");
    }
    if config.login.is_some() && !widget.role.takes_input() && is_sign_in(&widget.label) {
        return Some("agents are signed in already");
    }
    match widget.href.as_str() {
        href if href.is_empty() || href.starts_with("javascript:") || href.starts_with("blob:") => None,
        href if !href.starts_with("http") => Some("it opens another program"),
        href if scope.is_open(href) => scope.objection(href, widget.role == Role::Link),
        // The page's scripts may send the form elsewhere. If they do not, the request is blocked and counted.
        _ if widget.submits => None,
        href => {
            scope.note_blocked(route::origin(href), Blocked::Navigation);
            Some("it leads to another origin")
        }
    }
}
