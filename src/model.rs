//! The flags that choose a brain and its models.

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use throng_coordinator::report::wording::{dollars, one_line};
use throng_shared::campaign::Campaign;
use throng_shared::config::Secret;
use throng_shared::model::{Api, BrainKind, Endpoint, Limits, ModelAccess, ModelPlan, NamedModel, Price, Usage};
use throng_worker::model::{self, parse_dollars, parse_price, price_of};
use url::Url;

const OWN_KEY: &str = "THRONG_MODEL_KEY";
const DEFAULT_TOKENS: u64 = 1_000_000;
const DEFAULT_MICRODOLLARS: u64 = 2_000_000;
/// More than a screenshot costs at most providers. The check before the run raises it for the others.
const IMAGE_TOKENS: u64 = 2000;
const LONGEST_CHECK: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// What picks the agents' steps [default: hybrid with --model, else builtin]
    #[arg(long, ignore_case = true)]
    brain: Option<BrainArg>,
    /// The model to ask, such as gpt-5.4-mini, claude-haiku-4-5 or gemini-3.5-flash; it is sent what the app shows
    #[arg(long, value_name = "NAME", value_parser = name)]
    model: Option<String>,
    /// The base of an OpenAI-compatible API, such as http://localhost:11434/v1; its key is THRONG_MODEL_KEY
    #[arg(long, value_name = "URL", requires = "model", value_parser = base_url)]
    model_url: Option<Url>,
    /// The API that serves the model [default: openai with --model-url, else by the model's name]
    #[arg(long, value_name = "API", requires = "model", ignore_case = true)]
    model_api: Option<ApiArg>,
    /// The model that gets screenshots [default: --model, if it takes them]
    #[arg(long, value_name = "NAME", requires = "model", value_parser = name)]
    vision_model: Option<String>,
    /// The base of the vision model's API [default: --model-url]
    #[arg(long, value_name = "URL", requires = "vision_model", value_parser = base_url)]
    vision_model_url: Option<Url>,
    /// Send no screenshots
    #[arg(long, requires = "model", conflicts_with = "vision_model")]
    no_images: bool,
    /// The most tokens for the whole crowd, such as 500k, or `off` [default: 1m where the price is unknown]
    #[arg(long, value_name = "N|off", requires = "model", value_parser = token_cap)]
    model_tokens: Option<Cap>,
    /// The most US dollars for the whole crowd, or `off` [default: 2 where the price is known]
    #[arg(long, value_name = "USD|off", requires = "model", value_parser = cost_cap)]
    model_cost: Option<Cap>,
    /// US dollars for a million tokens in and out, such as 2.50,10
    #[arg(long, value_name = "IN,OUT", requires = "model", value_parser = price)]
    model_price: Option<Price>,
    /// The same for the vision model
    #[arg(long, value_name = "IN,OUT", requires = "vision_model", value_parser = price)]
    vision_model_price: Option<Price>,
    /// The most calls at once, for the whole crowd
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=1000))]
    model_concurrency: u32,
    /// How long to wait for one reply [default: a quarter of the duration, from 5s to 60s]
    #[arg(long, value_name = "TIME", requires = "model", value_parser = crate::campaign::duration)]
    model_timeout: Option<Duration>,
    /// The most tokens in one reply, thinking included
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(16..=100_000))]
    model_reply_tokens: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum BrainArg {
    Builtin,
    Hybrid,
    Llm,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ApiArg {
    Openai,
    Anthropic,
    Gemini,
}

#[derive(Clone, Copy)]
struct Cap(Option<u64>);

impl ModelArgs {
    /// Puts the choice into a campaign, before anything is started.
    pub async fn apply(&self, campaign: &mut Campaign) -> anyhow::Result<()> {
        let (plan, began) = (&mut campaign.plan, Instant::now());
        (plan.model, campaign.config.model) = self.connect(Duration::from_millis(plan.duration_ms)).await?.unzip();
        plan.duration_ms -= (began.elapsed().as_secs() * 1000).min(plan.duration_ms / 2);
        Ok(())
    }

    /// Checks the models that the user named, if any, for work that lasts `duration`.
    /// `throng_worker::model::Model::alone` takes the result.
    pub async fn connect(&self, duration: Duration) -> anyhow::Result<Option<(ModelPlan, ModelAccess)>> {
        let Some(name) = &self.model else {
            ensure!(
                self.brain.is_none_or(|brain| brain == BrainArg::Builtin),
                "that brain needs a model; add --model NAME"
            );
            return Ok(None);
        };
        let (text, text_endpoint) = self.locate(name, self.model_url.as_ref(), self.model_price)?;
        let (vision, vision_endpoint) = match &self.vision_model {
            Some(other) => {
                let price = self.vision_model_price.or(self.model_price.filter(|_| other == name));
                self.locate(other, self.vision_model_url.as_ref().or(self.model_url.as_ref()), price)?
            }
            None => (text.clone(), text_endpoint.clone()),
        };
        let access = ModelAccess { text: text_endpoint, vision: vision_endpoint };
        let mut plan = ModelPlan {
            brain: match self.brain {
                Some(BrainArg::Builtin) => BrainKind::Builtin,
                Some(BrainArg::Hybrid) | None => BrainKind::Hybrid,
                Some(BrainArg::Llm) => BrainKind::Llm,
            },
            limits: self.limits(text.price.is_some() && vision.price.is_some(), duration)?,
            vision: (!self.no_images).then_some(vision),
            checked: Usage::default(),
            text,
        };
        for remark in model::check(&mut plan, &access, self.vision_model.is_none(), LONGEST_CHECK).await? {
            eprintln!("warning: {}", one_line(&remark));
        }
        let caps: Vec<String> = (plan.limits.tokens.map(|tokens| format!("{tokens} tokens")).into_iter())
            .chain(plan.limits.microdollars.map(|cost| dollars(cost as f64 / 1e6)))
            .collect();
        let cap = if caps.is_empty() { "no cap".to_owned() } else { format!("a cap of {}", caps.join(" and ")) };
        eprintln!("Asking {name} at {}, with {cap}", access.text.url.origin().ascii_serialization());
        Ok(Some((plan, access)))
    }

    /// Either cap, once given, takes the place of the default one.
    fn limits(&self, is_priced: bool, duration: Duration) -> anyhow::Result<Limits> {
        let (tokens, microdollars) = match (self.model_tokens, self.model_cost) {
            (None, None) if is_priced => (None, Some(DEFAULT_MICRODOLLARS)),
            (None, None) => (Some(DEFAULT_TOKENS), None),
            (tokens, cost) => (tokens.and_then(|cap| cap.0), cost.and_then(|cap| cap.0)),
        };
        ensure!(
            is_priced || microdollars.is_none(),
            "--model-cost needs the price of each model; add --model-price IN,OUT (and --vision-model-price), \
             or use --model-tokens"
        );
        let timeout =
            self.model_timeout.unwrap_or((duration / 4).clamp(Duration::from_secs(5), Duration::from_secs(60)));
        Ok(Limits {
            tokens,
            microdollars,
            concurrency: self.model_concurrency,
            timeout_ms: timeout.as_millis() as u64,
            reply_tokens: self.model_reply_tokens,
            image_tokens: IMAGE_TOKENS,
        })
    }

    /// A provider's key goes to that provider only, and a list price holds there only.
    fn locate(&self, name: &str, url: Option<&Url>, price: Option<Price>) -> anyhow::Result<(NamedModel, Endpoint)> {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let api = match self.model_api {
            Some(api) => api,
            None if url.is_some() => ApiArg::Openai,
            None if starts(&["gpt-", "chatgpt-", "o1", "o3", "o4"]) && !starts(&["gpt-oss"]) => ApiArg::Openai,
            None if starts(&["claude-"]) => ApiArg::Anthropic,
            None if starts(&["gemini-"]) => ApiArg::Gemini,
            None => bail!(
                "{name} is not a model of OpenAI, Anthropic or Gemini by its name; add --model-url or --model-api"
            ),
        };
        let (api, home, variable) = match api {
            ApiArg::Openai => (Api::OpenAi, "https://api.openai.com/v1/", "OPENAI_API_KEY"),
            ApiArg::Anthropic => (Api::Anthropic, "https://api.anthropic.com/v1/", "ANTHROPIC_API_KEY"),
            ApiArg::Gemini => (Api::Gemini, "https://generativelanguage.googleapis.com/v1beta/", "GEMINI_API_KEY"),
        };
        let (endpoint, price) = match url {
            Some(url) => (Endpoint { api, url: url.clone(), key: key(OWN_KEY)? }, price),
            None => {
                // Where the other model is on a server of the user's, THRONG_MODEL_KEY is that server's.
                let own = key(OWN_KEY)?.filter(|_| self.vision_model_url.is_none());
                let key = key(variable)?.or(own).with_context(|| format!("{name} needs a key; export {variable}"))?;
                (Endpoint { api, url: home.parse()?, key: Some(key) }, price.or(price_of(name)))
            }
        };
        Ok((NamedModel { name: name.to_owned(), price }, endpoint))
    }
}

fn key(variable: &str) -> anyhow::Result<Option<Secret>> {
    let value = std::env::var_os(variable).unwrap_or_default().to_string_lossy().trim().to_owned();
    ensure!(value.bytes().all(|byte| byte.is_ascii_graphic()), "{variable} holds more than a key; set it again");
    Ok((!value.is_empty()).then_some(Secret(value)))
}

fn name(text: &str) -> anyhow::Result<String> {
    let name = text.trim();
    ensure!((1..=200).contains(&name.len()) && !name.contains(char::is_control), "it must be one short line");
    Ok(name.to_owned())
}

fn base_url(text: &str) -> anyhow::Result<Url> {
    let mut url = crate::campaign::web_address(text)?;
    ensure!(url.username().is_empty() && url.password().is_none(), "put the key in {OWN_KEY}, not in the address");
    url.set_path(&format!("{}/", url.path().trim_end_matches('/').trim_end_matches("/chat/completions")));
    Ok(url)
}

fn token_cap(text: &str) -> anyhow::Result<Cap> {
    let text = text.to_lowercase().replace(['_', ','], "");
    let number =
        text.replace('k', "e3").replace('m', "e6").parse::<f64>().ok().filter(|tokens| (1.0..1e15).contains(tokens));
    ensure!(number.is_some() || text == "off", "write it like 200000, 200k, 1.5m or off");
    Ok(Cap(number.map(|tokens| tokens as u64)))
}

fn cost_cap(text: &str) -> anyhow::Result<Cap> {
    let cost = parse_dollars(text).filter(|cost| *cost > 0);
    ensure!(cost.is_some() || text.eq_ignore_ascii_case("off"), "write it like 0.50, 5 or off");
    Ok(Cap(cost))
}

fn price(text: &str) -> anyhow::Result<Price> {
    parse_price(text).context("write it like 2.50,10")
}
