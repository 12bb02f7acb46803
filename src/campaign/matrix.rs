//! The flags that vary the environment. Each replaces its list in `throng.yaml`.

use anyhow::ensure;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use throng_shared::campaign::Campaign;
use throng_shared::config::Config;
use throng_shared::environment::{ColorScheme, Device, Locale, MAX_ENVIRONMENTS, Matrix, Network, Platform, TimeZone};

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Environments (each takes a list with commas; agents are spread over them pairwise)")]
pub struct MatrixArgs {
    /// A phone has a small screen and touch
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = either(["desktop", "phone"], [Device::Desktop, Device::Phone]))]
    viewport: Vec<Device>,
    /// Such as de-DE
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    locale: Vec<Locale>,
    /// Such as Asia/Tokyo
    #[arg(long, value_name = "NAME", value_delimiter = ',', alias = "timezone")]
    time_zone: Vec<TimeZone>,
    /// What the user prefers
    #[arg(long, value_name = "NAME", value_delimiter = ',', alias = "colour-scheme", value_parser = either(["light", "dark"], [ColorScheme::Light, ColorScheme::Dark]))]
    color_scheme: Vec<ColorScheme>,
    /// A slow one has 1.6 Mbit/s and 150 ms of delay
    #[arg(long, value_name = "SPEED", value_delimiter = ',', value_parser = either(["fast", "slow"], [Network::Fast, Network::Slow]))]
    network: Vec<Network>,
    /// Use other languages than English although the guards and your rules may not know their labels
    #[arg(long)]
    allow_translated_labels: bool,
}

fn either<T: Copy + Send + Sync + 'static>(
    names: [&'static str; 2],
    values: [T; 2],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).map(move |name| values[usize::from(name == names[1])])
}

fn replace<T: Copy + PartialEq>(list: &mut Vec<T>, flag: &[T]) {
    if !flag.is_empty() {
        list.clear();
        flag.iter().for_each(|value| _ = (!list.contains(value)).then(|| list.push(*value)));
    }
}

impl MatrixArgs {
    pub fn apply(&self, campaign: &mut Campaign, platforms: &[Platform]) -> anyhow::Result<()> {
        // One file may serve an app's web and Android forms, and an Android device is used as it is.
        let mut matrix =
            if campaign.plan.package().is_some() { Matrix::default() } else { campaign.config.environments.clone() };
        replace(&mut matrix.platforms, platforms);
        replace(&mut matrix.devices, &self.viewport);
        replace(&mut matrix.locales, &self.locale);
        replace(&mut matrix.time_zones, &self.time_zone);
        replace(&mut matrix.color_schemes, &self.color_scheme);
        replace(&mut matrix.networks, &self.network);
        let Config { login, exclude, mask, .. } = &campaign.config;
        let goes_by_labels = login.is_some() || !exclude.widgets.is_empty() || !mask.fields.is_empty();
        if let Some(locale) = matrix.locales.iter().find(|locale| locale.split('-').next() != Some("en")) {
            ensure!(
                !goes_by_labels || self.allow_translated_labels,
                "in {locale} the app's labels may be translated, but the guard of the crowd's accounts reads English, and \
                 `exclude.widgets` and `mask.fields` match labels; cover those pages under `exclude.urls` or list their \
                 translated labels, and pass --allow-translated-labels"
            );
        }
        let too_many = format!("these lists need more than {MAX_ENVIRONMENTS} environments; shorten the two longest");
        ensure!(matrix.fewest_environments() <= MAX_ENVIRONMENTS, "{too_many}");
        if let Some(value) = matrix.unusable_value() {
            anyhow::bail!(
                "none of the run's browsers or devices can be given {value}; leave that out, or use Chromium too"
            );
        }
        campaign.plan.setting.environments = matrix.environments();
        ensure!(campaign.plan.setting.environments.len() <= MAX_ENVIRONMENTS, "{too_many}");
        Ok(())
    }
}
