//! The check before a run: that the server, the key and the names are right, and whether the model takes pictures.

use std::io::Cursor;
use std::time::Duration;

use schemars::JsonSchema;
use serde_json::json;
use throng_shared::model::{Endpoint, Limits, ModelAccess, ModelPlan, NamedModel};

use super::failure::{Cause, Failure};
use super::provider::{Provider, Request};
use super::question::schema_of;

const SCREEN: (u32, u32) = (1280, 800);
const REPLY_TOKENS: u32 = 64;

#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    #[error("cannot use {model} at {origin}: {cause}. {advice}")]
    Refused { model: String, origin: String, cause: String, advice: &'static str },
    #[error("the budget is too small for a single call; raise --model-tokens or --model-cost")]
    Budget,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is sent")]
struct Ready {
    ready: bool,
}

/// Makes one small call to each model, and enters what it used and learned in `plan`. A vision model that is only
/// assumed is dropped if it takes no pictures. Returns what the user should be told.
pub async fn check(
    plan: &mut ModelPlan,
    access: &ModelAccess,
    is_vision_assumed: bool,
    patience: Duration,
) -> Result<Vec<String>, CheckError> {
    let (provider, text) = (Provider::default(), plan.text.clone());
    let timeout_ms = plan.limits.timeout_ms.min(patience.as_millis() as u64);
    let limits = Limits { timeout_ms, reply_tokens: REPLY_TOKENS.min(plan.limits.reply_tokens), ..plan.limits };
    let request = |model, endpoint, images| Request {
        model,
        endpoint,
        purpose: "check",
        instructions: include_str!("../../prompts/check.txt"),
        data: json!({"ready": true}).to_string(),
        images,
        schema: schema_of::<Ready>(None),
        limits,
    };
    let (vision, picture) = (plan.vision.clone(), [blank_screen()]);

    match probe(&provider, &request(&text, &access.text, &[][..]), plan).await? {
        Some(failure) if is_lasting(&failure) => return Err(refused(&text, &access.text, &failure)),
        Some(failure) => return Ok(vec![format!("{failure}; agents will try again, and go on without it meanwhile")]),
        None => {}
    }
    let Some(vision) = &vision else { return Ok(Vec::new()) };
    let before = plan.checked.input_tokens;
    let failure = match probe(&provider, &request(vision, &access.vision, &picture), plan).await {
        Err(CheckError::Budget) if is_vision_assumed => Some("the budget has no room for one".to_owned()),
        // llama.cpp and Ollama answer a picture with a 500 if the model cannot see.
        Ok(Some(failure @ Failure::Status { status: 200 | 400..429 | 500, .. })) if is_vision_assumed => {
            Some(failure.to_string())
        }
        Ok(Some(failure)) if is_lasting(&failure) => return Err(refused(vision, &access.vision, &failure)),
        other => other.map(|_| None)?,
    };
    plan.limits.image_tokens = plan.limits.image_tokens.max(plan.checked.input_tokens - before);
    plan.vision.take_if(|_| failure.is_some());
    Ok(failure.map(|why| format!("{} gets text only, and no pictures: {why}", vision.name)).into_iter().collect())
}

/// Any reply of a model will do, since what a model says is no matter of set-up.
async fn probe(
    provider: &Provider,
    request: &Request<'_>,
    plan: &mut ModelPlan,
) -> Result<Option<Failure>, CheckError> {
    if !plan.limits.allow(plan.checked + request.worst(), 100) {
        return Err(CheckError::Budget);
    }
    let (reply, usage) = provider.send(request).await;
    plan.checked = plan.checked + usage.unwrap_or(request.likely(""));
    Ok(reply.err().filter(|failure| !matches!(failure, Failure::Unusable(_))))
}

fn is_lasting(failure: &Failure) -> bool {
    !failure.is_passing() && !matches!(failure, Failure::Silent)
}

fn refused(model: &NamedModel, endpoint: &Endpoint, failure: &Failure) -> CheckError {
    let advice = match failure {
        Failure::Status { cause: Cause::Credit, .. } => "Add credit to the account",
        Failure::Status { status: 401 | 403, .. } if endpoint.key.is_none() => "Put the key in THRONG_MODEL_KEY",
        Failure::Status { status: 403, .. } | Failure::Status { cause: Cause::Key, .. } => "Check the key",
        Failure::Status { status: 400 | 422, .. } => {
            "Check the key and the name, and that the model has structured output"
        }
        Failure::Status { .. } | Failure::Foreign => {
            "Check the model's name, and the path of --model-url, which usually ends in /v1"
        }
        _ => "Check that the server is running and the address is right",
    };
    let (model, origin) = (model.name.clone(), endpoint.url.origin().ascii_serialization());
    CheckError::Refused { model, origin, cause: failure.to_string(), advice }
}

/// As large as a screenshot, so that the provider's count says what one costs.
fn blank_screen() -> Vec<u8> {
    let mut jpeg = Cursor::new(Vec::new());
    let blank = image::GrayImage::from_pixel(SCREEN.0, SCREEN.1, image::Luma([255]));
    blank.write_to(&mut jpeg, image::ImageFormat::Jpeg).expect("memory takes any image");
    jpeg.into_inner()
}
