//! What a command checks before it sends agents to the Android devices of this machine.

use throng_shared::campaign::Plan;
use throng_worker::android;

pub async fn prepare(plan: &Plan, has_apk: bool, devices: &[String]) -> anyhow::Result<()> {
    let Some(package) = plan.package() else { return Ok(()) };
    let has_physical = android::check_app(package, has_apk, devices).await?;
    if has_physical && !plan.setting.clears_app_data {
        eprintln!(
            "On a physical device the app keeps its data, so some bugs may not replay; --clear-app-data lets Throng delete it."
        );
    }
    Ok(())
}
